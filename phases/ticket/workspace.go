package ticket

import (
	"context"

	"teddy/internal/adapter/forge"
	"teddy/internal/adapter/shell"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/devenv"
	"teddy/phases/store"
)

// loadApprovedSpec returns t's Spec, or nil if it is invalid or has pending approvals.
func (m *Manager) loadApprovedSpec(ctx context.Context, t *Ticket) *devenv.Spec {
	if spec, err := m.loadSpec(t); err == nil && len(m.listPendingApprovals(ctx, t, spec)) == 0 {
		return &spec
	}
	return nil
}

func (m *Manager) newTeardownOptions(t *Ticket, spec *devenv.Spec) devenv.TeardownOptions {
	merged := map[string]string{}
	for _, pull := range t.Record.Pulls {
		if pull.State == forge.Merged {
			merged[pull.Repo] = pull.Commit
		}
	}
	return devenv.TeardownOptions{
		MergedCommits:   merged,
		Closed:          t.Record.Closed != nil,
		Ended:           t.Record.HasEnded(),
		Spec:            spec,
		Timeout:         m.config.Timeout,
		Location:        t.Locate(),
		BackupRefPrefix: store.ProjectRef(m.Project, "tickets/"+t.ID+"/tips/"),
	}
}

// tearDownEndedTicket tears down the workspace of an ended ticket. A refusal is only a warning, since the ticket has
// ended regardless.
func (m *Manager) tearDownEndedTicket(ctx context.Context, t *Ticket, spec *devenv.Spec) error {
	err := t.Workspace.Teardown(ctx, m.newTeardownOptions(t, spec))
	if refusal := phases.AsRefusal(err); refusal != nil {
		m.Warn("%s", refusal.Message)
		return m.recordLoopFailure(t, err)
	} else if err == nil && m.callerTicket == t.ID {
		m.Warn("the workspace that you were in was removed; return with: cd %s", shell.Quote(m.Root))
	}
	return err
}

// loadSpec returns the configuration of t's workspace. It does not check approvals.
func (m *Manager) loadSpec(t *Ticket) (devenv.Spec, error) {
	spec := devenv.Spec{Scope: t.Written.Scope, Config: m.config, Settings: m.settings}
	if spec.Scope.Branch == "" { // a manually written ticket may omit the branch
		if spec.Scope.Branch = t.Workspace.Branch; spec.Scope.Branch == "" {
			spec.Scope.Branch = m.settings.BranchFor(t.ID, t.Written.Title)
		}
	}
	var err error
	spec.Overlay, err = readOverlay(m.Project, spec.Scope.Overlay)
	problems := lintScope(m.Project, t.Written)
	if spec.Overlay != nil && len(markdown.FilterErrors(spec.Overlay.Problems)) > 0 {
		problems = spec.Overlay.Problems
	}
	if err == nil {
		err = phases.RefuseErrors(problems, "the workspace of ticket "+t.ID+" cannot be created", phases.OpCheck.Action())
	}
	return spec, err
}
