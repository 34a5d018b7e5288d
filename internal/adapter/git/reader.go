package git

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// errNeedsGitCLI means that an in-process read is unsupported, as with reftable, and the caller must run git. Reading a
// ref in process takes a tenth of the time of starting git.

var errNeedsGitCLI = errors.New("in-process read is unsupported; the git CLI is required")

const symbolicRefPrefix = "ref: "

// readRef returns the value of name (HEAD or a full ref name) without resolving a symbolic ref, or "" if there is no
// such ref.
func (r *Repo) readRef(name string) (string, error) {
	dir := r.CommonDir
	if name == "HEAD" {
		dir = r.GitDir
	} else if !strings.HasPrefix(name, "refs/") || strings.Contains(name, "..") {
		return "", errNeedsGitCLI
	}
	if r.usesReftable() {
		return "", errNeedsGitCLI
	}
	// Git packs a ref before it removes the loose file, so reading the loose file first misses no ref.
	loose, err := os.ReadFile(filepath.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return readPackedRef(filepath.Join(r.CommonDir, "packed-refs"), name)
	}
	if value := string(bytes.TrimSpace(loose)); isObjectID(value) || strings.HasPrefix(value, symbolicRefPrefix) {
		return value, nil
	}
	return "", errNeedsGitCLI
}

func isObjectID(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// ResolveRef returns the object that a full ref name points to, or "" if there is no such ref.
func (r *Repo) ResolveRef(ctx context.Context, name string) (string, error) {
	value, err := r.readRef(name)
	if target, symbolic := strings.CutPrefix(value, symbolicRefPrefix); symbolic {
		value, err = r.readRef(target)
	}
	if err == nil && (value == "" || isObjectID(value)) {
		return value, nil
	}
	return r.ResolveRevision(ctx, name)
}

// CurrentBranch returns the branch that is checked out, or "" if HEAD is detached.
func (r *Repo) CurrentBranch(ctx context.Context) (string, error) {
	if head, _ := r.readRef("HEAD"); strings.HasPrefix(head, symbolicRefPrefix) {
		return strings.TrimPrefix(head[len(symbolicRefPrefix):], BranchRefPrefix), nil
	}
	ref, err := r.Run(ctx, "symbolic-ref", "--quiet", "HEAD")
	if hasExitCode(err, 1) {
		return "", nil
	}
	return strings.TrimPrefix(ref, BranchRefPrefix), err
}

// ReadBlobRef returns the content of the blob that a ref points to, or nil if there is no such ref.
func (r *Repo) ReadBlobRef(ctx context.Context, name string) ([]byte, error) {
	id, err := r.ResolveRef(ctx, name)
	if err != nil {
		return nil, err
	}
	return r.ReadBlob(ctx, id)
}

func (r *Repo) usesReftable() bool {
	_, err := os.Lstat(filepath.Join(r.CommonDir, "reftable"))
	return err == nil
}
