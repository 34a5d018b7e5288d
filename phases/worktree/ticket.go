package worktree

import (
	"cmp"
	"context"

	"teddy/internal/adapter/git"
	"teddy/mdstate/configfile"
	"teddy/phases/project"
)

// NewTicketWorkspace returns the workspace for a ticket's worktree of the project source. Its baseline is separate from
// those of the ticket's plans.
func NewTicketWorkspace(source *project.Project, ticket, branch string, worktree *git.Repo) *Workspace {
	w := newWorkspace(source, "ticket-"+ticket, "ticket", worktree)
	w.Branch = branch
	return w
}

// ProvisionFiles checks out the submodules, and copies in the untracked files that match patterns.
func (w *Workspace) ProvisionFiles(ctx context.Context, patterns, overwritten []string) error {
	err := w.RunAndRecordGenerated(
		ctx,
		func() error { return w.provision(ctx, &configfile.Config{Copy: patterns}, overwritten) },
	)
	return cmp.Or(err, w.RecordBaseline(ctx, NoTaskID))
}

// RunAndRecordByProducts calls run, and adds the files that it writes to the baseline: new files and, if includeTracked
// is set, changes to tracked files. Changes that existed before the call stay outside the baseline.
func (w *Workspace) RunAndRecordByProducts(ctx context.Context, includeTracked bool, run func() error) error {
	changedFiles, err := w.ListUncommittedChanges(ctx)
	if err != nil {
		return err
	}
	runErr := w.RunAndRecordGenerated(ctx, run)
	ctx = context.WithoutCancel(ctx) // an interrupted command wrote files too
	dirty, err := w.Repo.Status(ctx)
	for _, change := range dirty {
		if change.Status != "?" && !includeTracked {
			changedFiles = append(changedFiles, w.project.ProjectPath(change.Path))
		}
	}
	return cmp.Or(runErr, err, w.recordBaselineExcept(ctx, NoTaskID, w.newPathMatcher(changedFiles)))
}
