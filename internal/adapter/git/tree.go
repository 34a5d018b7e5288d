package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// TreeSpec describes a tree: Base, with the other fields applied to it in order.
type TreeSpec struct {
	Base     string
	From     string            // the source tree of FromTree
	FromTree []string          // paths to copy from From; a missing one is removed
	FromDisk []string          // paths to copy from the working tree; a missing one is removed
	Content  map[string][]byte // nil content removes the path
}

// WriteTree writes the tree of an overlay. The checkout's index is not touched.
func (r *Repo) WriteTree(ctx context.Context, o TreeSpec) (string, error) {
	if len(o.FromTree)+len(o.FromDisk)+len(o.Content) == 0 {
		return r.ResolveRevision(ctx, o.Base+"^{tree}")
	}
	var tree string
	err := r.withTempIndex(ctx, o, func(env []string) (err error) {
		tree, err = r.runWithLockRetry(ctx, invocation{args: []string{"write-tree"}, env: env})
		return err
	})
	return strings.TrimSpace(tree), err
}

// RunPreCommitHook runs the user's pre-commit hook as if these paths were being committed.
func (r *Repo) RunPreCommitHook(ctx context.Context, paths []string) error {
	hook, err := r.Run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks/pre-commit")
	if _, statErr := os.Stat(hook); err != nil || len(paths) == 0 || os.IsNotExist(statErr) {
		return err
	}
	return r.withTempIndex(ctx, TreeSpec{Base: "HEAD", FromDisk: paths}, func(env []string) error {
		_, err := r.runWithLockRetry(
			ctx,
			invocation{args: []string{"hook", "run", "--ignore-missing", "pre-commit"}, env: env},
		)
		return err
	})
}

func (r *Repo) withTempIndex(ctx context.Context, o TreeSpec, action func(env []string) error) error {
	dir, err := os.MkdirTemp("", "teddy-index-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	env := []string{"GIT_INDEX_FILE=" + filepath.Join(dir, "index")}
	if _, err := r.runWithLockRetry(
		ctx,
		invocation{args: []string{"read-tree", "--no-sparse-checkout", o.Base}, env: env},
	); err != nil {
		return err
	}
	if err := r.copyEntries(ctx, env, o.From, o.FromTree); err != nil {
		return err
	}
	if len(o.FromDisk) > 0 {
		if _, err := r.runWithLockRetry(
			ctx,
			invocation{
				[]string{"update-index", "--add", "--remove", "--replace", "-z", "--stdin"},
				joinNUL("", o.FromDisk),
				env,
			},
		); err != nil {
			return err
		}
	}
	entries := map[string]string{}
	for path, content := range o.Content {
		if entries[path] = ""; content != nil {
			blob, err := r.runWithStdin(ctx, string(content), "hash-object", "-w", "--stdin", "--path", path)
			if err != nil {
				return err
			}
			entries[path] = r.getFileMode(ctx, path) + " " + blob
		}
	}
	if err := r.setEntries(ctx, env, entries); err != nil {
		return err
	}
	return action(env)
}

func (r *Repo) getFileMode(ctx context.Context, path string) string {
	if info, err := os.Stat(filepath.Join(r.Dir, path)); err == nil && info.Mode()&0o100 != 0 {
		if r.readBoolConfig(ctx, "core.fileMode") != "false" {
			return "100755"
		}
	}
	return "100644"
}

// copyEntries sets the entries of paths to those of tree, in the index that env selects.
func (r *Repo) copyEntries(ctx context.Context, env []string, tree string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	entries, topLevelDirs := map[string]string{}, map[string]bool{}
	args := []string{"ls-tree", "-r", "-z", tree, "--"}
	for _, path := range paths {
		entries[path] = ""
		if top, _, _ := strings.Cut(path, "/"); !topLevelDirs[top] {
			args, topLevelDirs[top] = append(args, ":(literal)"+top), true
		}
	}
	listing, err := r.Run(ctx, args...)
	if err != nil {
		return err
	}
	for _, line := range splitNUL(listing) {
		entry, path, _ := strings.Cut(line, "\t")
		if _, requested := entries[path]; requested {
			entries[path] = entry
		}
	}
	return r.setEntries(ctx, env, entries)
}

// setEntries writes entries (path to "mode id") to the index that env selects. An empty value removes the path.
func (r *Repo) setEntries(ctx context.Context, env []string, entries map[string]string) error {
	var updates strings.Builder
	var removed []string
	for path, entry := range entries {
		if entry == "" {
			removed = append(removed, path)
		} else {
			updates.WriteString(entry + "\t" + path + "\x00")
		}
	}
	for _, call := range []invocation{
		{[]string{"update-index", "--force-remove", "-z", "--stdin"}, joinNUL("", removed), env},
		{[]string{"update-index", "-z", "--index-info"}, updates.String(), env},
	} {
		if call.stdin != "" {
			if _, err := r.runWithLockRetry(ctx, call); err != nil {
				return err
			}
		}
	}
	return nil
}
