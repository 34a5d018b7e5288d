package unify

import (
	"context"
	"slices"
	"strings"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/shell"
	"teddy/phases"
	"teddy/phases/store"
	"teddy/phases/worktree"
)

// Manual commits in the integration worktree, or on a solo plan's branch, passed no task's gates. This file holds the
// checks for them.

// listUnstampedCommits returns the commits reachable from tips that are neither on the user's branch nor a task's.
func (u *unifier) listUnstampedCommits(ctx context.Context, tips ...string) ([]git.Commit, error) {
	revisions := append([]string{"--no-merges", u.branchTip, "^" + u.branchTip}, tips...)
	for _, stamp := range u.state.Progress.Tasks {
		if stamp.Commit != "" {
			revisions = append(revisions, "^"+stamp.Commit)
		}
	}
	commits, err := u.project.Repo.Log(ctx, revisions...)
	return slices.DeleteFunc(commits, func(c git.Commit) bool {
		return strings.HasPrefix(c.Subject, formatReapplyPrefix(u.state.ID))
	}), err
}

// quoteRepairDirectory returns the shell-quoted directory in which the user can fix unstamped commits.
func (u *unifier) quoteRepairDirectory(ctx context.Context) string {
	if workspace := worktree.Find(ctx, u.project, u.state, phases.IntegrationRole); workspace != nil {
		return shell.Quote(workspace.Root)
	}
	return shell.Quote(u.project.Root)
}

// requireInScope refuses a merged result that violates a boundary, or whose history contains a secret.
func (u *unifier) requireInScope(ctx context.Context) error {
	var stampedFiles []string
	for _, task := range u.review.Tasks {
		stampedFiles = append(stampedFiles, task.Files...)
	}
	touched, err := u.project.Repo.ListTouchedPaths(ctx, u.branchTip, u.candidate)
	if err != nil {
		return err
	}
	for _, path := range touched {
		file := u.project.ProjectPath(path)
		if !phases.IsSecretPath(u.config, file) || slices.Contains(stampedFiles, file) {
			continue
		}
		if tracked, _ := u.project.Repo.ResolveRevision(ctx, u.branchTip+":"+path); tracked == "" {
			return phases.Refuse(u.location(), phases.CodeSecret,
				"a commit outside any task holds %s, which must not land; take it out of that commit", file).
				WithNext(phases.ShellAction("git -C %s rm --cached -- %s && git -C %[1]s commit --amend --allow-empty",
					u.quoteRepairDirectory(ctx), shell.Quote(file)))
		}
	}
	changes, _, err := store.SplitChanges(ctx, u.project, u.branchTip, u.candidate)
	for _, change := range changes {
		if ruling := phases.CheckBoundaries(u.state.Plan(), change.Path); ruling.IsDenied() &&
			!slices.Contains(stampedFiles, change.Path) {
			return phases.Refuse(u.state.Plan().Locate(ruling.Offset), phases.CodeOutOfScope,
				"a commit outside any task changed %s, which %s; undo that, or amend the plan", change.Path, ruling.Reason).
				WithNext(phases.ShellAction("git log -p %s..%s -- %s", git.AbbreviateHash(u.branchTip),
					git.AbbreviateHash(u.candidate),
					shell.Quote(change.Path)))
		}
	}
	return err
}

// requireNoConflictMarkers refuses a conflict that was committed unresolved.
func (u *unifier) requireNoConflictMarkers(ctx context.Context) error {
	conflictedFiles, err := u.project.Repo.ListFilesWithConflictMarkers(ctx, u.candidate)
	for _, side := range append([]mergeSource{{commit: u.branchTip}}, u.sources...) {
		if err == nil && len(conflictedFiles) > 0 {
			var preexisting []string // for example, in documentation about merging
			preexisting, err = u.project.Repo.ListFilesWithConflictMarkers(ctx, side.commit)
			conflictedFiles = slices.DeleteFunc(conflictedFiles, func(path string) bool {
				return slices.Contains(preexisting, path) || !u.isPlanWork(path)
			})
		}
	}
	if err != nil || len(conflictedFiles) == 0 {
		return err
	}
	return phases.Refuse(u.location(), phases.CodeConflict,
		"%s still has conflict markers. Nothing has landed; resolve them in %s and commit",
		phases.JoinTruncated(conflictedFiles), u.quoteRepairDirectory(ctx)).
		WithNext(unifyAction(u.state))
}
