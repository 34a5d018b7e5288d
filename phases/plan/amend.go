package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/apply"
	"teddy/phases/gate"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/status"
	"teddy/phases/store"
)

// Amendment is the preview of an AmendRequest: the edit of a running plan that a person is asked to accept.
type Amendment struct {
	*Proposal
	phases.Amendment
	Diff        string              `json:"diff"`
	TasksBefore []status.TaskStatus `json:"before"`
}

// AmendRequest accepts the edit of a plan that is being applied, logs it, and renews the approval.
type AmendRequest struct {
	Plan   *store.PlanState
	Reason string
}

// Describe implements service.Request.
func (r AmendRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpAmend.Action(r.Plan.ID), r.Plan.LocateEntry(planfile.ApprovedKey)
}

func (r AmendRequest) isUnedited() bool {
	return r.Plan.State == phases.Applying || r.Plan.State == phases.Applied
}

// gateChecks returns the gates GateWellFormed and GateStartedTasksUnchanged. Evaluating them sets the fields of a.
func (a *Amendment) gateChecks(ctx context.Context, p *project.Project) gate.Checks {
	return gate.Checks{
		phases.GateWellFormed: func(state *store.PlanState) (err error) {
			a.Diff = udiff.Unified("approved", "edited", state.Approved.CanonicalText(), state.Written.CanonicalText())
			a.Warnings, err = lintForApproval(ctx, p, state, phases.Amend)
			if refusal := phases.AsRefusal(err); refusal != nil {
				refusal.Output = a.Diff // shows the user which edits to revert
			}
			return err
		},
		phases.GateStartedTasksUnchanged: func(state *store.PlanState) error {
			var problems []markdown.Diagnostic
			a.Amendment, problems = phases.ComputeAmendment(state.Approved, state.Written, state.Progress)
			return phases.RefuseErrors(problems, "cannot amend plan "+state.ID, state.CheckAction())
		},
	}
}

// Preview implements service.Request. It is empty for a plan that was not edited.
func (r AmendRequest) Preview(ctx context.Context, call service.Call) (preview service.Preview[*Amendment], err error) {
	if r.isUnedited() {
		return preview, nil
	}
	p, amendment := call.Project(), &Amendment{}
	if amendment.Proposal, err = NewProposal(p, r.Plan); err != nil {
		return preview, err
	}
	if err := gate.Precheck(ctx, p, r.Plan, phases.Amend, amendment.gateChecks(ctx, p)); err != nil {
		return preview, err
	}
	if markdown.ToSingleLine(r.Reason) == "" {
		return preview, phases.Refuse(r.Plan.LocateEntry(planfile.ApprovedKey), phases.CodeNoReason,
			"an amendment needs a reason").
			WithNext(phases.AmendAction())
	}
	amendment.TasksBefore = status.GetPlanStatus(ctx, p, r.Plan).Tasks
	return service.Preview[*Amendment]{Details: amendment, Digest: amendment.previewDigest}, nil
}

// Execute implements service.Request.
func (r AmendRequest) Execute(ctx context.Context, call service.Call) (*store.PlanState, error) {
	p, state := call.Project(), r.Plan
	if r.isUnedited() {
		return state, syncAmendmentLog(ctx, p, state)
	}
	preview, err := r.Preview(ctx, call)
	if err != nil {
		return nil, err
	}
	amendment := preview.Details
	checks := amendment.gateChecks(ctx, p)
	checks[phases.GateConfirmed] = func(state *store.PlanState) error {
		return requireConfirmed(call, state, amendment.config, phases.AmendAction())
	}
	if err := checks[phases.GateConfirmed](state); err != nil {
		return nil, err
	}
	for _, id := range slices.Concat(amendment.Cancelled, amendment.Changed) {
		if edited := state.Written.Task(id); edited == nil || edited.Role.Value != state.Approved.Task(id).Role.Value {
			if err := apply.SaveUnfinishedWork(ctx, p, state, id); err != nil {
				return nil, err
			}
		}
	}
	state, err = gate.Transition(ctx, p, state, phases.Amend, checks, func(state *store.PlanState) error {
		state.Progress = amendment.Progress
		entry := amendment.newLogEntry(state, r.Reason)
		entry.Time = p.Now()
		if err := recordApproval(ctx, p, state, amendment.config); err != nil {
			return err
		}
		logged := planfile.Parse(state.Path, state.Written.WithAmendment(entry))
		logged.AssignTaskIDs(state.Progress.Tasks, nil)
		state.SetApproved(logged)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return state, syncAmendmentLog(ctx, p, state)
}

// syncAmendmentLog copies the amendment log from the receipt, which is written first, into the plan file.
func syncAmendmentLog(ctx context.Context, p *project.Project, state *store.PlanState) error {
	unlock, err := p.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	err = p.Update(state.Path, func(src []byte) ([]byte, error) {
		return planfile.Parse(state.Path, src).WithAmendmentsOf(state.Approved), nil
	})
	if err != nil {
		return err
	}
	if state, err = store.ReloadPlan(ctx, p, state); err != nil {
		return err
	}
	return store.RefreshViews(ctx, p, state)
}

func (a *Amendment) newLogEntry(state *store.PlanState, reason string) planfile.Amendment {
	formatTasks := func(ids []int) []string {
		var names []string
		for _, id := range ids {
			names = append(names, fmt.Sprintf("%d (%s)", id, a.Progress.Task(id).Label))
		}
		return names
	}
	before, after := state.Approved, state.Written
	sameText := func(x, y markdown.LocatedText) bool { return x.Value == y.Value }
	sameCriterion := func(x, y planfile.Criterion) bool { return x.Text == y.Text }
	sameCheck := func(x, y planfile.Check) bool { return x.Text == y.Text }
	var changedParts []string
	for _, part := range []struct {
		formatTasks string
		same        bool
	}{
		{"tasks", len(a.Changed)+len(a.Added)+len(a.Cancelled) == 0},
		{"criteria", slices.EqualFunc(before.Criteria, after.Criteria, sameCriterion)},
		{"boundaries", sameText(before.Boundaries.LocatedText, after.Boundaries.LocatedText)},
		{"the team", slices.EqualFunc(before.Roles, after.Roles, func(x, y planfile.Role) bool {
			return sameText(x.Name, y.Name) && slices.EqualFunc(x.Owns, y.Owns, sameText) &&
				x.Agent == y.Agent && x.Model == y.Model
		})},
		{"verification", slices.EqualFunc(before.Verification, after.Verification, sameCheck)},
	} {
		if !part.same {
			changedParts = append(changedParts, part.formatTasks)
		}
	}
	if len(changedParts) == 0 {
		changedParts = []string{"wording"}
	}
	return planfile.Amendment{
		Description: strings.Join(changedParts, ", "),
		Reason:      reason,
		Affected:    formatTasks(a.Changed),
		Added:       formatTasks(a.Added),
		Cancelled:   formatTasks(a.Cancelled),
	}
}
