package rollback

import (
	"context"
	"slices"
	"strings"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/shell"
	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/plan"
	"teddy/phases/store"
	"teddy/phases/unify"
)

// previewRollback fills in r.preview for a rollback. It refuses a rollback that would lose work.
func (r *rollback) previewRollback(ctx context.Context) (err error) {
	p, preview, unified := r.project, r.preview, r.state.Progress.Unified
	preview.TargetTag = unified.Tag
	tag, found, err := p.Repo.ResolveTag(ctx, preview.TargetTag)
	if err != nil {
		return err
	}
	if r.target = tag.Commit; !found {
		return phases.Refuse(r.location(), phases.CodeNoSafetyTag, "the safety tag %s is not in this clone",
			preview.TargetTag).
			WithNext(phases.ShellAction("git fetch --tags"))
	}
	if err := r.requireCleanCheckout(ctx); err != nil {
		return err
	}
	if err := r.requireNoDependant(); err != nil {
		return err
	}
	if err := r.findLandedCommit(ctx); err != nil {
		return err
	}
	if preview.BackupTag, err = p.Repo.FindAvailableTagName(
		ctx,
		store.PreRollbackTag+store.SanitizeRefName(r.state.ID),
		r.head,
	); err != nil {
		return err
	}
	if r.state.Approved == nil {
		if preview.Proposal, err = plan.NewProposal(p, r.state); err != nil {
			return err
		}
	}
	if r.request.Revert {
		return r.previewRevert(ctx)
	}
	if containsTarget, err := p.Repo.ContainsCommit(ctx, r.head, r.target); err != nil {
		return err
	} else if !containsTarget {
		return phases.Refuse(r.location(), phases.CodeHistoryRewritten,
			"%s was rewritten, and no longer contains %s", preview.Branch, preview.TargetTag).
			WithNext(rollbackAction(r.state).WithSwitch("revert"))
	}
	if err := r.previewReset(ctx, r.landedCommit); err != nil {
		return err
	}
	r.findReopenedPlans(ctx)
	return nil
}

func (r *rollback) requireCleanCheckout(ctx context.Context) error {
	if branch, err := r.project.Repo.CurrentBranch(ctx); err != nil {
		return err
	} else if branch != r.preview.Branch {
		return phases.Refuse(r.location(), phases.CodeWrongBranch,
			"plan %s landed on %s, which is not checked out", r.state.ID, r.preview.Branch).
			WithNext(phases.ShellAction("git switch %s", shell.Quote(r.preview.Branch)))
	}
	status, err := r.project.Repo.Status(ctx)
	status = slices.DeleteFunc(status, func(c git.Change) bool {
		return c.Status == "?" || phases.IsTeddyPath(r.project.ProjectPath(c.Path))
	})
	if err != nil || len(status) == 0 {
		return err
	}
	return phases.Refuse(r.location(), phases.CodeDirty,
		"there are uncommitted changes to %s; commit or restore them first", phases.JoinTruncated(git.ChangedPaths(status))).
		WithNext(phases.ShellAction("git status"))
}

func (r *rollback) requireNoDependant() error {
	files, err := r.project.ListPlans()
	if err != nil {
		return err
	}
	graph := store.NewGraph(r.project, files)
	for _, file := range slices.Backward(files) {
		if file.HasSummary && file.Path != r.state.Path &&
			slices.ContainsFunc(graph.ReadDependencies(file), func(f mdstate.PlanFile) bool { return f.Path == r.state.Path }) {
			return phases.Refuse(markdown.StartOfFile(file.Path), phases.CodeHasDependant,
				"plan %s is unified, and depends on %s", file.ID, r.state.ID).
				WithNext(phases.OpRollback.Action(file.ID))
		}
	}
	return nil
}

func (r *rollback) findLandedCommit(ctx context.Context) error {
	commits, err := r.project.Repo.Log(ctx, r.head, "--glob="+store.PlanRef(r.project, r.state.ID, store.LandedRef+"-*"),
		"^"+r.target)
	verifiedCommit := r.state.Progress.Unified.Commit
	for _, commit := range commits {
		mergesVerified := len(commit.Parents) == 1 || strings.HasPrefix(commit.Parents[1], verifiedCommit)
		if unify.ParseUnifiedPlanID(commit) != r.state.ID || commit.Parents[0] != r.target || !mergesVerified {
			continue
		}
		if onBranch, _ := r.project.Repo.ContainsCommit(ctx, r.head, commit.ID); onBranch || r.landedCommit == "" {
			r.landedCommit = commit.ID
		}
	}
	return err
}

func (r *rollback) previewRevert(ctx context.Context) (err error) {
	preview := r.preview
	if r.landedCommit == "" {
		return phases.Refuse(r.location(), phases.CodeHistoryRewritten,
			"the commit that landed plan %s is not in this clone", r.state.ID).
			WithNext(phases.ShellAction("git log"))
	}
	preview.Mode = ModeRevert
	if preview.Commits, err = r.project.Repo.Log(ctx, r.landedCommit, "^"+r.target); err != nil {
		return err
	}
	tree, err := r.buildRevertedTree(ctx)
	if err != nil {
		return err
	}
	preview.Files, _, err = store.SplitChanges(ctx, r.project, r.head, tree)
	return err
}

// previewReset lists the commits and files that a reset to r.target drops. Unless Force is set, it refuses to drop
// commits that are pushed, or that are not reachable from expectedHead.
func (r *rollback) previewReset(ctx context.Context, expectedHead string) (err error) {
	repo, preview := r.project.Repo, r.preview
	if preview.Commits, err = repo.Log(ctx, r.head, "^"+r.target); err != nil {
		return err
	}
	if preview.UnrelatedCommits = preview.Commits; expectedHead != "" {
		if preview.UnrelatedCommits, err = repo.Log(ctx, r.head, "^"+r.target, "^"+expectedHead); err != nil {
			return err
		}
	}
	unpushed, err := repo.Log(ctx, r.head, "--not", r.target, "--remotes")
	if err != nil {
		return err
	}
	preview.PushedCount = len(preview.Commits) - len(unpushed)
	if preview.Files, _, err = store.SplitChanges(ctx, r.project, r.head, r.target); err != nil || r.request.Force ||
		preview.PushedCount+len(preview.UnrelatedCommits) == 0 {
		return err
	}
	return r.newWouldLoseError()
}

func (r *rollback) newWouldLoseError() error {
	preview := r.preview
	var losses, lines []string
	if preview.PushedCount > 0 {
		losses = append(losses, phases.Pluralize(preview.PushedCount, "pushed commit"))
	}
	if len(preview.UnrelatedCommits) > 0 {
		losses = append(
			losses,
			phases.Pluralize(len(preview.UnrelatedCommits), "commit")+" that plan "+r.state.ID+" did not make",
		)
	}
	for _, commit := range preview.Commits {
		line := git.AbbreviateHash(commit.ID) + " " + commit.Subject
		if preview.IsUnrelated(commit) {
			line += "  (not the plan's)"
		}
		lines = append(lines, line)
	}
	advice := "Use --revert to undo only the plan, or --force to drop them"
	next := rollbackAction(r.state).WithSwitch("revert")
	if preview.Mode == ModeUndo {
		advice, next = "Use --force to drop them, or unify the plan again", phases.OpUnify.Action(r.state.ID)
	}
	return phases.Refuse(r.location(), phases.CodeWouldLose,
		"resetting to %s would drop %s. %s", preview.TargetTag, strings.Join(losses, " and "), advice).
		WithOutput(strings.Join(lines, "\n")).
		WithNext(next)
}

// findReopenedPlans finds the later plans whose commits a forced reset also removes from the branch.
func (r *rollback) findReopenedPlans(ctx context.Context) {
	for _, commit := range r.preview.UnrelatedCommits {
		id := unify.ParseUnifiedPlanID(commit)
		if id == "" || id == r.state.ID || slices.Contains(r.preview.ReopenedPlans, id) {
			continue
		}
		if other, err := store.FindPlan(ctx, r.project, id); err == nil && other.State == phases.Unified &&
			other.Progress.Unified != nil {
			r.reopenedPlans, r.preview.ReopenedPlans = append(r.reopenedPlans, other), append(r.preview.ReopenedPlans, id)
		}
	}
}
