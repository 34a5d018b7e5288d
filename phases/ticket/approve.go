package ticket

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/configfile"
	"teddy/mdstate/markdown"
	"teddy/mdstate/workflowfile"
	"teddy/phases"
	"teddy/phases/devenv"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/store"
)

// Approval is the settings of one file that the user must approve before teddy acts on them.
type Approval struct {
	File     string           `json:"file"`
	Settings mdstate.Settings `json:"settings"`
}

func (a Approval) toStoredApproval() store.Approval {
	return store.NewApproval("approved/"+project.UniqueSlug(mdstate.FileStem(a.File), a.File), a.Settings)
}

// isGranted reports whether exactly these settings are the file's most recently approved ones in this clone.
func (a Approval) isGranted(ctx context.Context, p *project.Project) bool {
	if len(a.Settings) == 0 {
		return true
	}
	approved, _, _ := a.toStoredApproval().Lookup(ctx, p) // an unreadable approval counts as not granted
	return approved
}

func (m *Manager) newConfigApproval() Approval {
	approval, config, settings := Approval{File: mdstate.ConfigFile}, m.config, m.settings
	approval.Settings.Add("copy", config.Copy...)
	approval.Settings.Add("setup", config.Setup...)
	approval.Settings.Add("test", config.Test...)
	approval.Settings.Add("worktrees", config.Worktrees)
	approval.Settings.Add("agent", config.Agent, config.AgentCmd)
	if settings.Push == configfile.PushAuto {
		approval.Settings.Add("push", "without asking")
	}
	if settings.Remote != "origin" {
		approval.Settings.Add("remote", settings.Remote)
	}
	approval.Settings.Add("base", settings.Base)
	approval.Settings.Add("reviewers", strings.Join(settings.Reviewers, ", "))
	approval.Settings.AddMap("forge", settings.Forges)
	return approval
}

// newLifecycleApproval covers the whole table, since removing a gate is as security-relevant as adding a command.
func (m *Manager) newLifecycleApproval() Approval {
	toSettings := func(lifecycle phases.Lifecycle) (settings mdstate.Settings) {
		for _, transition := range lifecycle.Machine {
			var gates []string
			for _, gate := range transition.Gates {
				gates = append(gates, string(gate))
			}
			settings = append(
				settings,
				mdstate.Setting{Name: string(transition.From + " → " + transition.To), Value: strings.Join(gates, "\n")},
			)
		}
		return settings
	}
	approval := Approval{mdstate.WorkflowFile, toSettings(m.Lifecycle)}
	builtIn := phases.NewLifecycle(workflowfile.ParseStageRows(defaultWorkflow().Doc))
	if slices.Equal(approval.Settings, toSettings(builtIn)) {
		approval.Settings = nil
	}
	return approval
}

// listPendingApprovals lists the approvals that t still needs. The approval of the ticket's own file is last.
func (m *Manager) listPendingApprovals(ctx context.Context, t *Ticket, spec devenv.Spec) []Approval {
	pending := slices.DeleteFunc(
		[]Approval{m.newConfigApproval(), m.newLifecycleApproval(), {spec.Overlay.Path, spec.Overlay.Settings()}},
		func(approval Approval) bool { return approval.isGranted(ctx, m.Project) },
	)
	if t.receipt == nil || t.receipt.Digest() != t.Written.Digest() {
		approval := Approval{File: t.Path}
		approval.Settings.Add("title", t.Written.Title)
		approval.Settings.Add("source", spec.Scope.Source)
		approval.Settings.Add("branch", spec.Scope.Branch)
		approval.Settings.Add("overlay", spec.Scope.Overlay)
		approval.Settings.Add("variant", spec.Scope.Variant)
		approval.Settings.Add("repos", strings.Join(spec.Scope.Repos, ", "))
		pending = append(pending, approval)
	}
	return pending
}

// NewUnapprovedError returns the refusal for the ticket id while the approvals in pending are missing.
func NewUnapprovedError(id string, pending []Approval) *phases.Refusal {
	files := make([]string, len(pending))
	for i, approval := range pending {
		files[i] = approval.File
	}
	return phases.Refuse(markdown.StartOfFile(files[0]), phases.CodeUnapproved,
		"nothing runs until a person approves %s in this clone", strings.Join(files, " and ")).
		WithNext(phases.OpApproveTicket.Action(id))
}

// requireApproved returns t's Spec once everything is approved; no other Spec may be run. It prompts for the pending
// approvals, or refuses if there is no prompter.
func (m *Manager) requireApproved(ctx context.Context, t *Ticket) (devenv.Spec, error) {
	if err := m.RequireRepo(); err != nil {
		return devenv.Spec{}, err
	}
	spec, err := m.loadSpec(t)
	if err != nil {
		return spec, err
	}
	pending := m.listPendingApprovals(ctx, t, spec)
	if len(pending) == 0 {
		return spec, nil
	} else if m.prompter == nil {
		return spec, NewUnapprovedError(t.ID, pending)
	}
	err = m.prompter.requireConfirmation(Prompt{Approvals: pending}, t.Locate(), phases.OpApproveTicket.Action(t.ID))
	if err != nil {
		return spec, err
	}
	for _, approval := range pending {
		if approval.File != t.Path {
			err = approval.toStoredApproval().Record(ctx, m.Project)
		} else {
			t.receipt = t.Written
			err = m.saveTicket(ctx, t)
		}
		if err != nil {
			return spec, err
		}
	}
	return spec, nil
}

// ApproveRequest asks the user for all of a ticket's pending approvals. Stamps from another clone are dropped, and
// their gates run again in this clone.
type ApproveRequest struct {
	Ticket *Ticket

	prompter prompter
}

// Describe implements service.Request.
func (r *ApproveRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpApproveTicket.Action(r.Ticket.ID), r.Ticket.Locate()
}

// Preview implements service.Request. It is empty if everything is approved.
func (r *ApproveRequest) Preview(ctx context.Context, call service.Call) (preview service.Preview[Prompt], err error) {
	m, t, err := reloadTicket(ctx, call, r.Ticket)
	if err != nil || !t.IsOpen() {
		return preview, err
	}
	spec, err := m.loadSpec(t)
	if err = cmp.Or(m.RequireRepo(), err); err != nil {
		return preview, err
	}
	return Prompt{Approvals: m.listPendingApprovals(ctx, t, spec)}.preview(), nil
}

// Execute implements service.Request.
func (r *ApproveRequest) Execute(ctx context.Context, call service.Call) (*Ticket, error) {
	return r.prompter.executeLocked(ctx, call, r.Ticket, func(m *Manager, t *Ticket) (err error) {
		if t.IsOpen() {
			_, err = m.requireApproved(ctx, t)
		}
		return err
	})
}
