package ticket

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/privacy"
	"teddy/mdstate/configfile"
	"teddy/phases"
	"teddy/phases/devenv"
)

// newWorkspaceScanner returns a scanner for the secret values of w and of its source clones.
func newWorkspaceScanner(ctx context.Context, w *devenv.Workspace) (*privacy.Scanner, error) {
	scanner, err := privacy.NewUserScanner()
	if err != nil {
		return nil, err
	}
	scanner.AddSecretsFromEnv(strings.Join(w.Vars, "\n"))
	for _, repo := range w.Repos {
		for _, root := range []string{repo.Source, repo.Root()} {
			files, err := listSecretFiles(ctx, root, repo.CopyPatterns)
			if err != nil {
				return nil, err
			}
			for _, file := range files {
				if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.Size() < 1<<20 {
					text, _ := os.ReadFile(file) // the user cannot have committed an unreadable file
					scanner.AddSecretsFromEnv(string(text))
				}
			}
		}
	}
	return scanner, nil
}

// listSecretFiles lists the untracked, ignored or modified files under root that are named like secrets or match
// copyPatterns.
func listSecretFiles(ctx context.Context, root string, copyPatterns []string) ([]string, error) {
	checkout := git.Find(root)
	if _, err := os.Stat(root); err != nil || checkout == nil {
		return nil, nil //nolint:nilerr // a missing checkout has no secrets
	}
	isSecret := func(file string) bool {
		rel, _ := filepath.Rel(root, file)
		rel = filepath.ToSlash(rel)
		return phases.IsSecretPath(&configfile.Config{}, rel) ||
			slices.ContainsFunc(
				copyPatterns,
				func(pattern string) bool { return doublestar.MatchUnvalidated(path.Clean(pattern), rel) },
			)
	}
	local, err := checkout.ListLocalFiles(ctx)
	var files []string
	for _, entry := range local {
		_ = filepath.WalkDir(filepath.Join(checkout.Dir, entry), func(file string, info fs.DirEntry, err error) error {
			// Skip node_modules, which is large and contains only public packages.
			if err == nil && info.IsDir() && info.Name() == "node_modules" {
				return fs.SkipDir
			}
			if isSecret(file) {
				files = append(files, file)
			}
			return nil
		})
	}
	return files, err
}
