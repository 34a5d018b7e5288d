package git

import (
	"context"
	"slices"
)

// CommitPaths commits the working tree's version of paths and no other change, running the user's hooks. It does
// nothing if HEAD already has that content.
func (r *Repo) CommitPaths(ctx context.Context, message string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	if _, err := r.runWithStdin(
		ctx,
		joinNUL("", paths),
		"update-index", "--add", "--remove", "--replace", "-z", "--stdin",
	); err != nil {
		return err
	}
	out, err := r.Run(ctx, "diff-index", "--cached", "--name-only", "--no-renames", "-z", r.headOrEmpty(ctx), "--")
	staged := splitNUL(out)
	if paths = intersect(paths, staged); err != nil || len(paths) == 0 {
		return err
	}
	commit := []string{"commit", "--quiet", "--cleanup=whitespace", "--message", message}
	if len(paths) == len(staged) { // --only cannot commit a file that became a directory
		return r.exec(ctx, commit...)
	}
	_, err = r.runWithStdin(
		ctx,
		joinNUL(":(literal)", paths),
		append(commit, "--only", "--pathspec-from-file=-", "--pathspec-file-nul")...)
	return err
}

// headOrEmpty returns the id of HEAD or, before the first commit, of the empty tree.
func (r *Repo) headOrEmpty(ctx context.Context) string {
	head, _ := r.Head(ctx)
	if head == "" {
		head, _ = r.Run(ctx, "mktree")
	}
	return head
}

func intersect(a, b []string) []string {
	slices.Sort(b)
	return slices.DeleteFunc(slices.Clone(a), func(path string) bool {
		_, found := slices.BinarySearch(b, path)
		return !found
	})
}

// CommitTree creates a commit of tree without updating any ref. The commit is signed if commit.gpgSign is set.
func (r *Repo) CommitTree(ctx context.Context, tree, message string, parents ...string) (string, error) {
	var options []string
	if r.readBoolConfig(ctx, "commit.gpgSign") == "true" {
		options = []string{"-S"}
	}
	return r.commitTree(ctx, tree, message, parents, options)
}

// CommitTreeUnsigned is CommitTree without signing, for commits that are never added to the user's branches.
func (r *Repo) CommitTreeUnsigned(ctx context.Context, tree, message string, parents ...string) (string, error) {
	return r.commitTree(ctx, tree, message, parents, nil)
}

func (r *Repo) commitTree(ctx context.Context, tree, message string, parents, options []string) (string, error) {
	for _, parent := range slices.Compact(parents) {
		options = append(options, "-p", parent)
	}
	return r.runWithStdin(ctx, message+"\n", append(append([]string{"commit-tree"}, options...), tree+"^{tree}")...)
}
