// Package ticket advances a ticket through the lifecycle in workflow.md, from an issue to merged pull requests. As with
// a plan, a stamp is valid only if it has a receipt in this clone, and only commands that the user approved in this
// clone are run.
package ticket

import (
	"cmp"
	"context"
	"sync"

	"teddy/mdstate"
	"teddy/mdstate/configfile"
	"teddy/mdstate/markdown"
	"teddy/mdstate/workflowfile"
	"teddy/phases"
	"teddy/phases/devenv"
	"teddy/phases/lint"
	"teddy/phases/project"
	"teddy/templates"
)

// Manager is a project with the ticket settings and the lifecycle that Open read.
type Manager struct {
	*project.Project
	// CallerProject is the project that was passed to Open, which may be a ticket's workspace.
	CallerProject *project.Project
	Lifecycle     phases.Lifecycle

	config   *configfile.Config
	settings configfile.TicketConfig
	workflow *workflowfile.Workflow
	prompter *prompter // nil if the request cannot prompt

	callerTicket string // the ID of the ticket whose workspace is CallerProject, or ""
}

var defaultWorkflow = sync.OnceValue(func() *workflowfile.Workflow {
	src, _ := templates.Render("lifecycle.md", struct{}{}) // the template has no fields, so it cannot fail
	return workflowfile.Parse(mdstate.WorkflowFile, src)
})

// ResolveHomeProject returns the project that owns p's tickets. If p is a ticket's workspace, whose copies are stale,
// that is the project that created the workspace.
func ResolveHomeProject(p *project.Project) *project.Project {
	metadata, ok := project.ReadTicketMetadata(p.Repo)
	if !ok {
		return p
	}
	return p.OpenRelated(metadata.Root)
}

// Open reads the settings and the lifecycle, and refuses them if they have errors. It starts no process.
func Open(p *project.Project) (*Manager, error) {
	metadata, _ := project.ReadTicketMetadata(p.Repo)
	m := &Manager{Project: ResolveHomeProject(p), CallerProject: p, callerTicket: metadata.Ticket}
	var err error
	if m.config, err = m.LoadConfig(); err != nil {
		return nil, err
	}
	m.settings = m.config.TicketSettings()
	if err := phases.RefuseErrors(m.config.Problems, "CONFIG.md cannot be read", phases.OpCheck.Action()); err != nil {
		return nil, err
	}
	src, err := m.Read(mdstate.WorkflowFile)
	if err != nil {
		return nil, err
	}
	m.workflow = workflowfile.Parse(mdstate.WorkflowFile, src)
	rows, problems := parseLifecycleTable(m.workflow)
	// Use the default table, but report parse errors: an unparsable file may contain a stricter one.
	if len(rows) == 0 {
		rows, problems = workflowfile.ParseStageRows(defaultWorkflow().Doc), m.workflow.Problems
	}
	m.Lifecycle = phases.NewLifecycle(rows)
	return m, phases.RefuseErrors(
		problems,
		"the ticket lifecycle cannot be run",
		phases.OpCheck.Action(mdstate.WorkflowFile),
	)
}

// parseLifecycleTable returns the rows of workflow's lifecycle table, if it has one, and their diagnostics.
func parseLifecycleTable(workflow *workflowfile.Workflow) ([]workflowfile.StageRow, []markdown.Diagnostic) {
	knownCount := len(workflow.Problems)
	rows := workflowfile.ParseStageRows(workflow.Doc)
	if parseErrors := workflow.Problems[knownCount:]; len(rows) == 0 || len(parseErrors) > 0 {
		return rows, parseErrors
	}
	return rows, lint.CheckLifecycle(workflow, rows)
}

// GetStageGuidance returns workflow.md's guidance for stage, or else the built-in guidance.
func (m *Manager) GetStageGuidance(stage phases.State) string {
	custom, _ := m.workflow.Block(string(stage))
	builtIn, _ := defaultWorkflow().Block(string(stage))
	return cmp.Or(custom, builtIn)
}

// GetWorkspaceStage returns the stage and its guidance if p is the workspace of an open ticket. It starts no process.
func GetWorkspaceStage(ctx context.Context, p *project.Project) (stage, block string, ok bool) {
	if _, isWorkspace := project.ReadTicketMetadata(p.Repo); !isWorkspace {
		return "", "", false
	}
	m, err := Open(p)
	if err != nil {
		return "", "", false
	}
	t, err := m.loadTicket(ctx, m.callerTicket)
	if err != nil || !t.IsOpen() {
		return "", "", false
	}
	return string(t.Stage), m.GetStageGuidance(t.Stage), true
}

// scopeAction returns action in a form that runs in the project at root from the caller's directory.
func (m *Manager) scopeAction(root string, action phases.Action) phases.Action {
	if root == m.CallerProject.Root {
		return action
	}
	return action.InDirectory(root)
}

// findCodeTransition returns the transition out of the code stage, which is the stage that findings return a ticket to.
func (m *Manager) findCodeTransition() phases.Transition {
	if transition := m.Lifecycle.FindTransitionWithGate(phases.GatePlans, phases.GateCommits); transition.From != "" {
		return transition
	}
	return m.Lifecycle.FindTransitionWithGate(phases.GateTests, phases.GateReview)
}

// openRepoProject returns the project in the worktree of repo, which has its own plans and state.
func (m *Manager) openRepoProject(repo *devenv.Repo) *project.Project {
	p := m.OpenRelated(repo.Root())
	p.Actor = phases.Actor{Role: m.Actor.TeammateRole(), Client: m.Actor.Client}
	return p
}
