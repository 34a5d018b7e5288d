package ticket

import (
	"context"
	"slices"
	"strings"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/shell"
	"teddy/mdstate"
	"teddy/phases"
	"teddy/phases/devenv"
	"teddy/phases/store"
)

// findMergeBase returns the merge base of the ticket's branch and the base branch of repo.
func (t *Ticket) findMergeBase(ctx context.Context, repo *devenv.Repo) (string, error) {
	base, err := repo.ResolveBaseTip(ctx)
	if err != nil {
		return "", err
	} else if base == "" {
		return "", t.refuse(phases.CodeBaseGone, "%s has no branch %s", repo.Name, repo.Base).
			WithNext(phases.ShellAction("git -C %s fetch", shell.Quote(repo.Source)))
	}
	return repo.Git().Run(ctx, "merge-base", base, t.tips[repo.Name])
}

// listChangedFiles lists the files that t changes in repo, excluding teddy's managed files.
func (m *Manager) listChangedFiles(ctx context.Context, t *Ticket, repo *devenv.Repo) ([]string, error) {
	mergeBase, err := t.findMergeBase(ctx, repo)
	if err != nil {
		return nil, err
	}
	code, _, err := store.SplitChanges(ctx, m.openRepoProject(repo), mergeBase, t.tips[repo.Name])
	return git.ChangedPaths(code), err
}

// listPlans returns the plans that were unified in t's worktree of repo, and the open plan there, if any.
func (m *Manager) listPlans(
	ctx context.Context,
	t *Ticket,
	repo *devenv.Repo,
) (unified []*store.PlanState, open *store.PlanState, err error) {
	if repo.Worktree() == nil || t.Tree == "" {
		return nil, nil, nil
	}
	p := m.openRepoProject(repo)
	files, err := p.ListPlans()
	if len(files) == 0 {
		return nil, nil, err
	}
	mergeBase, err := t.findMergeBase(ctx, repo)
	if err != nil {
		return nil, nil, err
	}
	baseFiles, err := p.Repo.ListFilesInCommits(ctx, p.RepoPath(mdstate.PhasesDir), []string{mergeBase})
	if err != nil {
		return nil, nil, err
	}
	existsInBase := func(file string) bool {
		return slices.Contains(baseFiles, strings.TrimPrefix(file, mdstate.PhasesDir+"/"))
	}
	for _, file := range files {
		if existsInBase(file.SummaryPath()) {
			continue
		}
		switch state, err := store.LoadPlan(ctx, p, file); {
		case err != nil:
			return nil, nil, err
		case state.State == phases.Unified && state.Approved != nil:
			unified = append(unified, state)
		case state.State.IsOpen() && (state.Approved != nil || !existsInBase(file.Path)) &&
			(open == nil || state.State.IsActive()):
			open = state
		}
	}
	return unified, open, nil
}

// Diff returns t's diff in every repository. It passes options to git diff.
func (m *Manager) Diff(ctx context.Context, t *Ticket, options ...string) (string, error) {
	if t.Tree == "" {
		return "", nil
	}
	var combined strings.Builder
	for _, repo := range t.Workspace.Repos {
		mergeBase, err := t.findMergeBase(ctx, repo)
		if err != nil {
			return "", err
		}
		repoOptions := options
		if len(t.Workspace.Repos) > 1 {
			repoOptions = append([]string{"--src-prefix=a/" + repo.Name + "/", "--dst-prefix=b/" + repo.Name + "/"}, options...)
		}
		// Exclude the managed files, except CONFIG.md, which contains commands.
		p := m.openRepoProject(repo)
		excludedPaths := slices.DeleteFunc(
			store.ManagedRepoPaths(p),
			func(path string) bool { return path == p.RepoPath(mdstate.ConfigFile) },
		)
		patch, err := repo.Git().Diff(ctx, mergeBase, t.tips[repo.Name], repoOptions, excludedPaths)
		if combined.WriteString(patch); err != nil {
			return "", err
		}
	}
	return combined.String(), nil
}
