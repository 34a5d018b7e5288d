package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// IsSubmodule reports whether the checkout is a submodule of another.
func (r *Repo) IsSubmodule() bool {
	return !r.IsLinkedWorktree() && r.GitDir != filepath.Join(r.Dir, ".git") &&
		strings.Contains(filepath.ToSlash(r.GitDir), "/modules/")
}

func (r *Repo) hasSubmodules() bool {
	_, err := os.Stat(filepath.Join(r.Dir, ".gitmodules"))
	return err == nil
}

// UpdateSubmodules checks out the named submodules, or all, at the commits that HEAD records.
func (r *Repo) UpdateSubmodules(ctx context.Context, paths ...string) error {
	if !r.hasSubmodules() {
		return nil
	}
	return r.exec(
		ctx,
		append([]string{"submodule", "--quiet", "update", "--init", "--recursive", "--checkout", "--"}, paths...)...)
}

// UpdateChangedSubmodules updates the submodules whose commit differs between since and HEAD.
func (r *Repo) UpdateChangedSubmodules(ctx context.Context, since string) error {
	if !r.hasSubmodules() {
		return nil
	}
	changes, err := r.ListChanges(ctx, since, "HEAD")
	if changes = slices.DeleteFunc(changes, func(c Change) bool { return !c.Submodule }); len(changes) == 0 {
		return err
	}
	return r.UpdateSubmodules(ctx, ChangedPaths(changes)...)
}

// HasUnpushedSubmoduleWork reports whether a submodule has changes, or commits that no remote has.
func (r *Repo) HasUnpushedSubmoduleWork(ctx context.Context) (bool, error) {
	if !r.hasSubmodules() {
		return false, nil
	}
	out, err := r.Run(
		ctx, "submodule", "--quiet", "foreach", "--recursive",
		"git status --porcelain && git rev-list -1 HEAD --branches --not --remotes",
	)
	return out != "", err
}
