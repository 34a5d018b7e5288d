package worktree

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"

	"teddy/mdstate/configfile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
	"teddy/phases/verify"
)

// provision checks out the submodules of a new worktree, copies files into it and runs the setup commands.
func (w *Workspace) provision(ctx context.Context, config *configfile.Config, overwritten []string) error {
	if err := w.Repo.UpdateSubmodules(ctx); err != nil {
		return fmt.Errorf("check out the submodules of %s (is each one's commit pushed?): %w", w.Root, err)
	}
	if err := os.MkdirAll(w.Root, 0o777); err != nil {
		return err
	}
	if err := w.overwriteFiles(overwritten); err != nil {
		return err
	}
	for _, pattern := range config.Copy {
		matches, err := doublestar.Glob(os.DirFS(w.project.Root), path.Clean(pattern), doublestar.WithNoFollow())
		if err != nil {
			return fmt.Errorf("copy %s: %w", pattern, err)
		}
		for _, match := range matches {
			if err := w.copyFromCheckout(match); err != nil {
				return fmt.Errorf("copy %s: %w", match, err)
			}
		}
	}
	return w.runSetup(ctx, config)
}

// overwriteFiles copies files from the user's checkout, replacing the committed versions.
func (w *Workspace) overwriteFiles(files []string) error {
	root, err := os.OpenRoot(w.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		_ = root.Remove(file) // the committed version, if there is one
		if err := w.copyFromCheckout(file); err != nil {
			return fmt.Errorf("copy %s: %w", file, err)
		}
	}
	return nil
}

func (w *Workspace) runSetup(ctx context.Context, config *configfile.Config) error {
	role := project.RoleDisplayName(w.Role)
	for _, command := range config.Setup {
		result, err := verify.Run(ctx, w.project, verify.Command{
			Script:        command,
			Dir:           w.Root,
			Timeout:       config.Timeout,
			LogFile:       store.LogFile(w.planID, "setup-"+store.RoleSlug(w.Role)),
			Progress:      project.Event{Role: role, Text: "setup"},
			ReportsResult: true,
		})
		if err != nil {
			return err
		}
		if !result.OK() {
			next := phases.OpApply
			if w.Role == phases.IntegrationRole {
				next = phases.OpUnify
			}
			return phases.Refuse(config.Locate(config.KeyOffset("setup")), phases.CodeSetupFailed,
				"the setup command `%s` %s in %s", command, result.FailureReason(), w.Root).
				WithOutput(result.Tail).
				WithNext(next.Action(w.planID))
		}
	}
	return nil
}

// copyFromCheckout copies the file or directory name from the user's checkout, and overwrites nothing. If name is a
// symlink, it is followed. Symlinks inside a directory are copied as symlinks, so that a relative one resolves inside
// the worktree.
func (w *Workspace) copyFromCheckout(name string) error {
	source, err := filepath.EvalSymlinks(w.project.Abs(name))
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(w.Root) // a tracked symlink must not redirect the copy outside the worktree
	if err != nil {
		return err
	}
	defer root.Close()
	return filepath.WalkDir(source, func(from string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		rel, _ := filepath.Rel(source, from)
		to := filepath.Join(name, rel)
		if _, err := root.Lstat(to); err == nil {
			return nil
		}
		if err := root.MkdirAll(filepath.Dir(to), 0o777); err != nil {
			return err
		}
		switch {
		case entry.Type() == fs.ModeSymlink:
			target, err := os.Readlink(from)
			if err != nil {
				return err
			}
			return root.Symlink(target, to)
		case entry.Type().IsRegular():
			return copyFile(from, root, to)
		}
		return nil
	})
}

func copyFile(from string, root *os.Root, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	out, err := root.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	if _, err := io.Copy(out, in); err != nil {
		_ = out.Close()
		_ = root.Remove(to)
		return err
	}
	return out.Close()
}
