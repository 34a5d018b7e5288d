package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The functions in this file distinguish content that git checked out from content that a user edited.

// IndexLockPath returns the path of the lock file that exists while a git command changes the index or the working
// tree.
func (r *Repo) IndexLockPath() string { return filepath.Join(r.GitDir, "index.lock") }

// IndexModTime returns the modification time of the index, which is later than that of any file that git checked out.
func (r *Repo) IndexModTime() time.Time {
	info, err := os.Stat(filepath.Join(r.GitDir, "index"))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// ReadBlobs returns the content of each name, such as "HEAD:path" or ":0:path", and nil where git has none.
func (r *Repo) ReadBlobs(ctx context.Context, names ...string) ([][]byte, error) {
	out, err := r.runWithLockRetry(
		ctx,
		invocation{args: []string{"cat-file", "--batch=%(objectsize)", "-z"}, stdin: joinNUL("", names)},
	)
	if err != nil {
		return nil, err
	}
	blobs := make([][]byte, len(names))
	for i, name := range names {
		if rest, missing := strings.CutPrefix(out, name+" missing\n"); missing {
			out = rest
			continue
		}
		header, rest, _ := strings.Cut(out, "\n")
		size, err := strconv.Atoi(header)
		if err != nil || size >= len(rest) {
			return nil, &Error{Args: []string{"cat-file"}, Output: header}
		}
		blobs[i], out = []byte(rest[:size]), rest[size+1:]
	}
	return blobs, nil
}

// FileVersions is the content of a working tree file in HEAD and in the index.
type FileVersions struct {
	Head, Index []byte
	Committed   bool // a commit reachable from a branch, tag or reflog has the file's exact content
}

// ReadFileVersions returns the Versions of path, whose working tree file has this content.
func (r *Repo) ReadFileVersions(ctx context.Context, path string, content []byte) (FileVersions, error) {
	id, err := r.runWithStdin(ctx, string(content), "hash-object", "--stdin", "--path", path)
	if err != nil {
		return FileVersions{}, err
	}
	blobs, err := r.ReadBlobs(ctx, "HEAD:"+path, ":0:"+path, id)
	if err != nil {
		return FileVersions{}, err
	}
	commit := ""
	if blobs[2] != nil { // the blob rarely exists, so the history search rarely runs
		commit, err = r.Run(
			ctx, "log", "-1", "--format=%H", "--no-show-signature", "--diff-merges=first-parent", "--no-patch", "--full-history",
			"--branches", "--remotes", "--tags", "--reflog",
			"--find-object="+id,
			"--",
			":(literal)"+path,
		)
	}
	return FileVersions{blobs[0], blobs[1], commit != ""}, err
}

// HasOnlyLocalCommits reports whether every commit of HEAD that changes path was created in this checkout, according to
// its reflog. It is true for a path that was never committed.
func (r *Repo) HasOnlyLocalCommits(ctx context.Context, path string) (bool, error) {
	if head, err := r.Head(ctx); head == "" {
		return err == nil, err
	}
	commits, err := r.Run(ctx, "rev-list", "HEAD", "--", ":(literal)"+path)
	if commits == "" || err != nil {
		return err == nil, err
	}
	localCommits, err := r.Run(
		ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%H", "--grep-reflog=^commit", "HEAD", "--",
	)
	return !slices.ContainsFunc(
		strings.Fields(commits),
		func(commit string) bool { return !strings.Contains(localCommits, commit) },
	), err
}
