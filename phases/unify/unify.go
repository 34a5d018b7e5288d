// Package unify implements the UNIFY phase: it merges a plan's work outside the user's checkout, checks the result,
// lands it in one ref update, and writes the SUMMARY.
package unify

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/shell"
	"teddy/mdstate/configfile"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/gate"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/store"
	"teddy/phases/worktree"
)

// Request unifies a plan: it merges the work, checks the result and lands it.
type Request struct {
	Plan   *store.PlanState
	Accept []string // the checks that may fail
	Reason string   // why their failure is accepted

	previewed *unifier // set by Preview, so that Execute can reuse the review
}

// Describe implements service.Request.
func (r *Request) Describe() (phases.Action, markdown.SourceLocation) {
	return unifyAction(r.Plan), r.Plan.LocateEntry(planfile.UnifiedKey)
}

// Preview implements service.Request. It is empty for a plan that is unified, or whose landing was interrupted.
func (r *Request) Preview(ctx context.Context, call service.Call) (preview service.Preview[*Review], err error) {
	p := call.Project()
	entry, err := store.ReadJournal(p)
	if err = cmp.Or(p.RequireRepo(), err); err != nil || entry.IsFor(phases.Unify, r.Plan.ID) {
		return preview, err
	}
	u := &unifier{project: p, call: call, request: r}
	if u.state, err = store.ReloadPlan(ctx, p, r.Plan); err != nil || u.state.State == phases.Unified {
		return preview, err
	}
	if err := u.prepare(ctx); err != nil {
		return preview, err
	}
	r.previewed = u
	return service.Preview[*Review]{Details: u.review, Digest: computePreviewDigest(u.state)}, nil
}

// computePreviewDigest returns a digest of the approved text and each task's commit.
func computePreviewDigest(state *store.PlanState) string {
	values := []string{state.ID, state.Approved.Digest()}
	for _, stamp := range state.Progress.Tasks {
		values = append(values, stamp.Commit)
	}
	return service.Digest(values...)
}

// Result is the result of a Request.
type Result struct {
	Plan           string                   `json:"plan"`
	Result         phases.Result            `json:"result"`
	Branch         string                   `json:"branch,omitempty"`
	Tag            string                   `json:"tag,omitempty"`
	Summary        string                   `json:"summary"`
	Criteria       []phases.CriterionResult `json:"criteria,omitempty"`
	Checks         []CheckOutcome           `json:"checks,omitempty"`
	KeptBranches   []worktree.PlanBranch    `json:"kept"`
	AlreadyUnified bool                     `json:"already,omitzero"`
}

// unifier holds the state of one Request while the gates of the Unify event are evaluated.
type unifier struct {
	project *project.Project
	state   *store.PlanState
	call    service.Call
	request *Request
	config  *configfile.Config
	review  *Review

	branchTip        string        // the tip of the user's branch
	sources          []mergeSource // the commits to merge into branchTip
	candidate        string        // the merged result
	unstampedCommits []git.Commit  // the commits in candidate that no task created
	outcomes         []CheckOutcome
	verifiedCommit   string // the candidate, once every check has passed on it or was accepted
}

var errBranchMoved = errors.New("the branch moved while the merged result was checked")

// Execute implements service.Request.
func (r *Request) Execute(ctx context.Context, call service.Call) (*Result, error) {
	p := call.Project()
	if err := p.RequireRepo(); err != nil {
		return nil, err
	}
	unlock, err := worktree.Lock(ctx, p, r.Plan.ID, phases.IntegrationRole)
	if err != nil {
		return nil, err
	}
	defer unlock()
	resumed, err := store.ResumeJournal(ctx, p, phases.Unify, r.Plan.ID)
	if err != nil {
		return nil, err
	}
	u := &unifier{project: p, call: call, request: r}
	if u.state, err = store.ReloadPlan(ctx, p, r.Plan); err != nil {
		return nil, err
	}
	if resumed {
		return u.cleanUp(ctx)
	} else if u.state.State == phases.Unified {
		result, err := u.newResult()
		result.AlreadyUnified = true
		return result, err
	}
	if r.previewed != nil && call.Confirms(computePreviewDigest(r.previewed.state)) {
		u.review = r.previewed.review
	}
	if err := u.prepare(ctx); err != nil {
		return nil, err
	}
	if err := u.requireConfirmed(u.state); err != nil {
		return nil, err
	}
	if err := u.verifyCandidate(ctx); err != nil {
		return nil, err
	}
	if err := u.landOrRecheck(ctx); err != nil {
		return nil, err
	}
	return u.cleanUp(ctx)
}

// landOrRecheck lands the verified result. If the branch has moved, it merges and checks again, at most maxRechecks
// times.
func (u *unifier) landOrRecheck(ctx context.Context) error {
	const maxRechecks = 3
	for rechecks := 0; ; rechecks++ {
		if err := u.land(ctx); !errors.Is(err, errBranchMoved) || rechecks == maxRechecks {
			return err
		}
		u.project.Warn("%v; checking again", errBranchMoved)
		if err := u.readSources(ctx); err != nil {
			return err
		}
		if err := u.verifyCandidate(ctx); err != nil {
			return err
		}
	}
}

func unifyAction(state *store.PlanState) phases.Action { return phases.OpUnify.Action(state.ID) }

func (u *unifier) location() markdown.SourceLocation { return u.state.LocateEntry(planfile.UnifiedKey) }

// readSources reads the tip of the user's branch, which must contain the plan's base, and the commits to merge into it.
func (u *unifier) readSources(ctx context.Context) (err error) {
	started := u.state.Progress.Started
	if u.config, err = gate.ApprovedConfig(u.project, u.state); err != nil {
		return err
	}
	if u.branchTip, err = u.project.Repo.ResolveRef(ctx, git.BranchRefPrefix+started.Branch); err != nil {
		return err
	}
	if u.branchTip == "" {
		return phases.Refuse(u.state.LocateEntry(planfile.AppliedKey), phases.CodeBaseGone,
			"the branch %s no longer exists", started.Branch).
			WithNext(phases.ShellAction("git branch %s %s", shell.Quote(started.Branch), git.AbbreviateHash(started.Base)))
	}
	if containsBase, err := u.project.Repo.ContainsCommit(ctx, u.branchTip, started.Base); err != nil {
		return err
	} else if !containsBase {
		return phases.Refuse(u.state.LocateEntry(planfile.AppliedKey), phases.CodeBaseGone,
			"%s was rewritten, and no longer contains the plan's base %s. "+
				"Merging the base restores the replaced commits; to exclude them, cancel the plan",
			started.Branch, git.AbbreviateHash(started.Base)).
			WithNext(phases.ShellAction("git merge %s", git.AbbreviateHash(started.Base)))
	}
	if u.state.HasSummary {
		summary := u.state.SummaryPath()
		return phases.Refuse(markdown.StartOfFile(summary), phases.CodeStraySummary,
			"this file already exists, and UNIFY would overwrite it with the SUMMARY").
			WithNext(phases.ShellAction("mv %s %s", shell.Quote(summary), shell.Quote(summary+".old")))
	}
	u.sources, err = listSources(ctx, u.project, u.state)
	return err
}

// prepare checks the gates that need no merge, and builds the review unless u.review is set.
func (u *unifier) prepare(ctx context.Context) (err error) {
	if err := gate.Precheck(ctx, u.project, u.state, phases.Unify, nil); err != nil {
		return err
	}
	if err := u.readSources(ctx); err != nil || u.review != nil {
		return err
	}
	if u.review, err = u.newReview(ctx); err != nil {
		return err
	}
	var names []string
	for _, check := range phases.FilterCommandChecks(u.review.Checks) {
		names = append(names, check.Name)
	}
	for _, name := range u.request.Accept {
		if !slices.Contains(names, normalizeCheckName(name)) {
			return phases.Refuse(u.location(), phases.CodeUnknownCheck,
				"there is no check %q to accept, only %s", name, phases.JoinTruncated(names)).
				WithNext(unifyAction(u.state))
		}
		if markdown.ToSingleLine(u.request.Reason) == "" {
			return phases.Refuse(u.location(), phases.CodeNoReason, "accepting a failure needs a reason").
				WithNext(unifyAction(u.state).WithFlag("accept", name).WithPlaceholder("reason", `"WHY"`))
		}
	}
	return nil
}

// cleanUp removes the worktrees, branches and temporary refs of the landed plan, and clears the journal.
func (u *unifier) cleanUp(ctx context.Context) (result *Result, err error) {
	if u.state, err = store.ReloadPlan(ctx, u.project, u.state); err != nil {
		return nil, err
	}
	if result, err = u.newResult(); err != nil {
		return nil, err
	}
	result.KeptBranches, err = worktree.RemovePlanWorktrees(ctx, u.project, u.state.ID, u.state.Progress.Unified.Commit)
	if err != nil {
		return nil, err
	}
	for _, ref := range []string{candidateRef, store.UndoRef} {
		if err := u.project.Repo.DeleteRef(ctx, store.PlanRef(u.project, u.state.ID, ref)); err != nil {
			return nil, err
		}
	}
	return result, store.ClearJournal(u.project)
}

func (u *unifier) newResult() (*Result, error) {
	result := &Result{Plan: u.state.ID, Result: phases.Pass, Summary: u.state.SummaryPath(), Checks: u.outcomes}
	if progress := u.state.Progress; progress.Unified != nil && progress.Started != nil {
		result.Branch, result.Tag = progress.Started.Branch, progress.Unified.Tag
	}
	if u.review != nil {
		result.Criteria = u.evaluateCriteria()
	}
	summary, err := u.project.Read(result.Summary)
	if planfile.IsFailedSummary(summary) {
		result.Result = phases.Fail
	}
	return result, err
}
