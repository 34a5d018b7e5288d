package worktree

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"teddy/mdstate"
	"teddy/mdstate/configfile"
	"teddy/phases"
	"teddy/phases/project"
)

// A git-ignored file that is part of a task's work prevents the removal of its worktree, because no commit contains it.

// recordIgnoredWork returns those of files that git ignores and that have no copy in the user's checkout, and records
// them in the worktree's git directory.
func (w *Workspace) recordIgnoredWork(ctx context.Context, files []string, work *Work) ([]string, error) {
	if w.InPlace {
		return nil, nil
	}
	var found []string
	for _, file := range slices.Compact(slices.Sorted(slices.Values(files))) {
		path := w.project.RepoPath(file)
		if _, err := os.Lstat(filepath.Join(w.Repo.Dir, path)); err != nil || work.containsPath(path) ||
			hasIdenticalCopy(w.Repo, w.project.Repo, path) {
			continue
		}
		if ignored, err := w.Repo.IsIgnored(ctx, path); err != nil {
			return nil, err
		} else if ignored {
			found = append(found, file)
		}
	}
	if len(found) == 0 {
		return nil, nil
	}
	return found, mdstate.WriteFile(w.ignoredWorkFile(),
		[]byte(strings.Join(slices.Concat(w.listIgnoredWork(), found), "\n")))
}

func (w *Workspace) ignoredWorkFile() string { return filepath.Join(w.Repo.GitDir, "teddy-precious") }

// listIgnoredWork returns the recorded git-ignored files that a task wrote and that still exist.
func (w *Workspace) listIgnoredWork() []string {
	text, _ := os.ReadFile(w.ignoredWorkFile())
	files := slices.Compact(slices.Sorted(strings.SplitSeq(string(text), "\n")))
	return slices.DeleteFunc(files, func(file string) bool {
		return file == "" || !(mdstate.Store{Root: w.Root}).Exists(file)
	})
}

// listEditedSecrets returns the copied .env files and keys that were modified after the worktree was provisioned. Other
// copied files, such as a database, are excluded because every check modifies them.
func (w *Workspace) listEditedSecrets(config *configfile.Config) []string {
	provisionTime, hasMetadata := project.RoleMetadataModTime(w.Repo)
	if !hasMetadata {
		return nil
	}
	var edited []string
	recorded := w.listIgnoredWork()
	for _, pattern := range config.Copy {
		// provision has already validated pattern.
		matches, _ := doublestar.Glob(os.DirFS(w.Root), path.Clean(pattern), doublestar.WithNoFollow())
		for _, file := range matches {
			info, err := os.Stat(filepath.Join(w.Root, file))
			if err == nil && info.Mode().IsRegular() && info.ModTime().After(provisionTime) &&
				phases.IsSecretPath(&configfile.Config{}, file) &&
				!slices.Contains(recorded, file) {
				edited = append(edited, file)
			}
		}
	}
	return edited
}
