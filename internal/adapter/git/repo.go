// Package git is teddy's only interface to git.
//
// Refs and loose blobs are read in process, which is faster than starting a
// program. Everything that writes goes through the git program: go-git's
// writes are not atomic, skip hooks and filters, and its reset deletes ignored files.
package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
)

// Repo is one checkout of a repository. Paths in parameters and results are relative to Dir.
type Repo struct {
	Dir       string // the root of the working tree
	GitDir    string
	CommonDir string // differs from GitDir in a linked worktree

	configCache sync.Map
	packs       atomic.Pointer[[]packFile] // listed at the first read of a packed object
}

// Find returns the checkout that contains dir, or nil. It starts no process.
func Find(dir string) *Repo {
	for {
		if repo := Open(dir); repo != nil {
			return repo
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return nil
		}
		dir = parent
	}
}

// Open returns the checkout whose root is dir, or nil.
func Open(dir string) *Repo {
	gitDir := filepath.Join(dir, ".git")
	if target, ok := readPathFile(gitDir, "gitdir: "); ok {
		gitDir = target
	}
	if _, err := os.Stat(filepath.Join(gitDir, "HEAD")); err != nil {
		return nil
	}
	common, ok := readPathFile(filepath.Join(gitDir, "commondir"), "")
	if !ok {
		common = gitDir
	}
	return &Repo{Dir: dir, GitDir: gitDir, CommonDir: common}
}

// readPathFile returns the path that follows prefix in file, resolving a relative path against the file's directory.
func readPathFile(file, prefix string) (string, bool) {
	text, err := os.ReadFile(file)
	target, ok := strings.CutPrefix(strings.TrimRight(string(text), "\r\n"), prefix)
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(file), target)
	}
	return filepath.Clean(target), ok && err == nil
}

// readBoolConfig returns "true", "false" or "" (unset) for the config key name. The result is cached.
func (r *Repo) readBoolConfig(ctx context.Context, name string) string {
	value, ok := r.configCache.Load(name)
	if !ok {
		value, _ = r.Run(ctx, "config", "--type=bool", name)
		r.configCache.Store(name, value)
	}
	return fmt.Sprint(value)
}

// UserName returns the author name that git would use for a commit.
func (r *Repo) UserName(ctx context.Context) (string, error) {
	ident, err := r.Run(ctx, "var", "GIT_AUTHOR_IDENT")
	name, _, _ := strings.Cut(ident, " <")
	return name, err
}

// AbbreviateHash abbreviates a commit for a stamp, at a length that stays unique.
func AbbreviateHash(commit string) string { return commit[:min(len(commit), 12)] }
