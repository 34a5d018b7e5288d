package plan

import (
	"cmp"
	"context"
	"slices"

	"teddy/mdstate/configfile"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/mdstate/stamps"
	"teddy/phases"
	"teddy/phases/gate"
	"teddy/phases/lint"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/store"
)

// Proposal is what a person is asked to approve: the plan, and every command that it will run.
type Proposal struct {
	Plan               string                `json:"plan"`
	Title              string                `json:"title"`
	Digest             string                `json:"digest"`
	Roles              []string              `json:"roles"`
	TaskCount          int                   `json:"tasks"`
	Checks             []phases.Check        `json:"checks"`
	Copy               []string              `json:"copy,omitempty"`
	Setup              []string              `json:"setup,omitempty"`
	Agents             []string              `json:"agents,omitempty"`
	WorktreesDirectory string                `json:"worktrees,omitempty"`
	Warnings           []markdown.Diagnostic `json:"warnings"`

	config        *configfile.Config
	previewDigest string
}

// NewProposal returns the Proposal for the current text of the plan file.
func NewProposal(p *project.Project, state *store.PlanState) (*Proposal, error) {
	config, err := p.LoadConfig()
	if err != nil {
		return nil, err
	}
	plan := state.Written
	proposal := &Proposal{
		Plan:               state.ID,
		Title:              plan.Title,
		Digest:             stamps.ShortHash(plan.Digest()),
		Roles:              phases.ListRoles(plan),
		TaskCount:          len(plan.Tasks),
		Checks:             phases.ListChecks(plan, config),
		Copy:               config.Copy,
		Setup:              config.Setup,
		WorktreesDirectory: config.Worktrees,
		config:             config,
		previewDigest:      computePreviewDigest(state, config),
	}
	for _, agent := range []string{config.Agent, config.AgentCmd} {
		if agent != "" {
			proposal.Agents = append(proposal.Agents, agent)
		}
	}
	for _, role := range plan.Roles {
		if role.Agent != "" {
			proposal.Agents = append(proposal.Agents, role.Agent+" for "+role.Name.Value)
		}
	}
	return proposal, nil
}

// computePreviewDigest returns a digest of everything that a Proposal shows.
func computePreviewDigest(state *store.PlanState, config *configfile.Config) string {
	return service.Digest(state.ID, state.Written.Digest(), config.Digest())
}

// lintForApproval implements the gate GateWellFormed. It returns the warnings to show to the approver.
func lintForApproval(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	event phases.Event,
) ([]markdown.Diagnostic, error) {
	diagnostics, err := lint.CheckPlan(ctx, p, state)
	if err != nil {
		return nil, err
	}
	err = phases.RefuseErrors(diagnostics, "cannot "+string(event)+" plan "+state.ID, state.CheckAction())
	return slices.DeleteFunc(diagnostics, lint.IsResolvedByApproval), err
}

// requireConfirmed implements the gate Confirmed: the plan and config are unchanged since the preview.
func requireConfirmed(call service.Call, state *store.PlanState, config *configfile.Config, retry phases.Action) error {
	stale := phases.Refuse(state.LocateEntry(planfile.ApprovedKey), phases.CodePlanChanged,
		"plan %s or CONFIG.md changed after the preview", state.ID)
	return call.RequireConfirmation(computePreviewDigest(state, config), stale.WithNext(retry))
}

// recordApproval records the current text of the plan file and config as approved.
func recordApproval(ctx context.Context, p *project.Project, state *store.PlanState, config *configfile.Config) error {
	signature, err := p.Signature(ctx)
	if err != nil {
		return err
	}
	state.SetApproved(state.Written)
	state.Progress.Approved = &planfile.Approval{
		By:     signature,
		At:     p.Now(),
		Digest: state.Written.Digest(),
		Config: config.Digest(),
	}
	return newSettingsApproval(config).Record(ctx, p)
}

// ApproveRequest binds a person's approval to a draft, or renews it after CONFIG's commands changed.
type ApproveRequest struct{ Plan *store.PlanState }

// Describe implements service.Request.
func (r ApproveRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpApprove.Action(r.Plan.ID), r.Plan.LocateEntry(planfile.ApprovedKey)
}

func (r ApproveRequest) isApproved(p *project.Project) bool {
	_, err := gate.ApprovedConfig(p, r.Plan)
	return err == nil && r.Plan.State.IsOpen() && r.Plan.State != phases.Amending
}

// Preview implements service.Request. It is empty for a plan whose approval is still valid.
func (r ApproveRequest) Preview(
	ctx context.Context,
	call service.Call,
) (preview service.Preview[*Proposal], err error) {
	p := call.Project()
	if err := p.RequireRepo(); err != nil || r.isApproved(p) {
		return preview, err
	}
	proposal, err := NewProposal(p, r.Plan)
	if err != nil {
		return preview, err
	}
	err = gate.Precheck(ctx, p, r.Plan, phases.Approve, gate.Checks{
		phases.GateWellFormed: func(state *store.PlanState) (err error) {
			proposal.Warnings, err = lintForApproval(ctx, p, state, phases.Approve)
			return err
		},
	})
	return service.Preview[*Proposal]{Details: proposal, Digest: proposal.previewDigest}, err
}

// Execute implements service.Request.
func (r ApproveRequest) Execute(ctx context.Context, call service.Call) (*store.PlanState, error) {
	p := call.Project()
	config, err := p.LoadConfig()
	if err = cmp.Or(p.RequireRepo(), err); err != nil {
		return nil, err
	} else if r.isApproved(p) {
		return r.Plan, store.RepairPlan(ctx, p, r.Plan)
	}
	checks := gate.Checks{
		phases.GateWellFormed: func(state *store.PlanState) error {
			_, err := lintForApproval(ctx, p, state, phases.Approve)
			return err
		},
		phases.GateConfirmed: func(state *store.PlanState) error {
			return requireConfirmed(call, state, config, phases.OpApprove.Action(state.ID))
		},
	}
	return gate.Transition(ctx, p, r.Plan, phases.Approve, checks, func(state *store.PlanState) error {
		return recordApproval(ctx, p, state, config)
	})
}

// WithdrawRequest revokes an approval before APPLY.
type WithdrawRequest struct {
	service.NoPreview
	Plan *store.PlanState
}

// Describe implements service.Request. Withdrawal has no command of its own, and needs the same privilege as approval.
func (r WithdrawRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return ApproveRequest{r.Plan}.Describe()
}

// Execute implements service.Request.
func (r WithdrawRequest) Execute(ctx context.Context, call service.Call) (*store.PlanState, error) {
	return gate.Transition(ctx, call.Project(), r.Plan, phases.Withdraw, nil, func(state *store.PlanState) error {
		state.Progress = state.Written.InitialProgress()
		return nil
	})
}
