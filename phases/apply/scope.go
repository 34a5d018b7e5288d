package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/shell"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/store"
)

// prepareWork brings the task's workspace up to date, and reads its change from git.
func (f *finisher) prepareWork(ctx context.Context) (err error) {
	var start string
	if f.workspace, start, err = prepareWorkspace(ctx, f.project, f.state, f.task); err != nil {
		return blockOnConflict(ctx, f.project, f.state, f.task.ID, err)
	}
	f.workspace.Claimed = f.workspace.Claimed || isLaunchedAgent(f.project, f.request.Holder)
	return f.readWork(ctx, start)
}

// requireInScope implements the gate GateInScope: the task changed no file that the plan forbids.
func (f *finisher) requireInScope(state *store.PlanState) error {
	var refused []string
	var firstRefused git.Change
	plan, location := state.Plan(), state.LocateTask(f.task.ID)
	for _, change := range f.work.Files {
		if ruling := phases.CheckAccess(plan, f.task, change.Path); ruling.IsDenied() {
			if refused = append(refused, change.Path+", which "+ruling.Reason); len(refused) > 1 {
				continue
			}
			if firstRefused = change; !state.Edited {
				location = plan.Locate(ruling.Offset)
			}
		}
	}
	if len(refused) == 0 {
		return nil
	}
	return phases.Refuse(location, phases.CodeOutOfScope,
		"task %d changed %s", f.task.ID, strings.Join(refused[:min(len(refused), 8)], "; and ")).
		WithNext(f.revertAction(firstRefused))
}

func (f *finisher) readWork(ctx context.Context, start string) (err error) {
	plan, location := f.state.Plan(), f.state.LocateTask(f.task.ID)
	if f.work, err = f.workspace.ReadWork(ctx, plan, f.task, f.config, start); err != nil {
		return err
	}
	if len(f.work.Unmerged) > 0 {
		return phases.Refuse(location, phases.CodeUnmerged,
			"task %d has unmerged paths: %s", f.task.ID, phases.JoinTruncated(f.work.Unmerged)).
			WithNext(phases.ShellAction("git -C %s status", shell.Quote(f.workspace.Root)))
	}
	if err := f.requireInScope(f.state); err != nil {
		return err
	}
	f.deviations, f.verified = nil, false
	for _, change := range f.work.Files {
		if ruling := phases.CheckAccess(plan, f.task, change.Path); ruling.Access != phases.Declared {
			verb := cmp.Or(map[string]string{"A": "added", "D": "deleted"}[change.Status], "changed")
			f.deviations = append(f.deviations, verb+" "+change.Path+", which "+ruling.Reason)
		}
	}
	f.collectDeviations()
	switch {
	case f.request.Note != "":
	case len(f.work.Files) == 0:
		return phases.Refuse(location, phases.CodeNoChange,
			"task %d changed nothing in %s; if that is intended, give the reason with --note", f.task.ID, f.workspace.Root).
			WithNext(phases.OpFinishTask.ForTask(f.task.ID).WithPlaceholder("note", `"WHY"`))
	case f.task.Verify.Kind == planfile.CheckManual:
		return phases.Refuse(location, phases.CodeNeedsNote,
			"task %d is checked by hand: %s", f.task.ID, markdown.Truncate(markdown.ToSingleLine(f.task.Verify.Text), 300)).
			WithNext(f.retryAction())
	}
	return nil
}

// revertAction returns the shell command that reverts change.
func (f *finisher) revertAction(change git.Change) phases.Action {
	dir, file := shell.Quote(f.workspace.Root), shell.Quote(change.Path)
	if change.Status == "A" {
		return phases.ShellAction("rm %s", shell.Quote(f.workspace.Root+"/"+change.Path))
	}
	return phases.ShellAction(
		"git -C %s restore --source=%s --staged --worktree -- %s",
		dir,
		git.AbbreviateHash(f.work.Start),
		file,
	)
}

func (f *finisher) collectDeviations() {
	const maxListedFiles = 20
	if omittedCount := len(f.deviations) - maxListedFiles; omittedCount > 0 {
		f.deviations = append(f.deviations[:maxListedFiles], fmt.Sprintf("changed %d more undeclared files", omittedCount))
	}
	if len(f.work.Excluded) > 0 {
		f.deviations = append(f.deviations, "left out of the commit: "+phases.JoinTruncated(f.work.Excluded))
	}
	unconfirmedFiles := slices.DeleteFunc(slices.Clone(f.request.reportedFiles), func(file string) bool {
		return slices.ContainsFunc(f.work.Files, func(c git.Change) bool { return strings.HasSuffix("/"+file, "/"+c.Path) })
	})
	if len(unconfirmedFiles) > 0 {
		f.deviations = append(f.deviations,
			"the agent said it changed "+phases.JoinTruncated(unconfirmedFiles)+", and git shows no such change")
	}
	if len(f.work.Ignored) > 0 {
		f.deviations = append(f.deviations,
			"wrote "+phases.JoinTruncated(f.work.Ignored)+", which git ignores, so it stays in the worktree")
	}
	if len(f.work.PreviouslyModified) > 0 {
		f.deviations = append(
			f.deviations,
			"took earlier uncommitted changes along: "+phases.JoinTruncated(f.work.PreviouslyModified),
		)
	}
}
