package hook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"

	"teddy/internal/frontend/trellis"
	"teddy/mdstate"
	"teddy/mdstate/configfile"
	"teddy/mdstate/markdown"
	"teddy/phases/project"
	"teddy/phases/session"
	"teddy/phases/store"
	"teddy/phases/ticket"
)

// SessionContext is a session and the project that it works in: a teddy project, a Trellis project, or both.
type SessionContext struct {
	Teddy   *project.Project
	Trellis *trellis.Project
	Session string

	launched bool // teddy launched the agent, so it is not interactive
}

// FindSessionContext returns the context of the project that contains dir, and whether there is one.
func FindSessionContext(dir string) (*SessionContext, bool) {
	if dir == "" {
		return nil, false
	}
	dir, err := project.RealPath(dir)
	if err != nil {
		return nil, false
	}
	if p, err := project.Open(dir); err == nil {
		return NewSessionContext(p), true
	}
	found, ok := trellis.Find(dir)
	return &SessionContext{Trellis: &found}, ok
}

// NewSessionContext returns the context of the teddy project p.
func NewSessionContext(p *project.Project) *SessionContext {
	s := &SessionContext{Teddy: p, Trellis: &trellis.Project{Store: p.Store}, launched: p.Actor.Role != ""}
	if os.Getenv("TEDDY_TICKET") != "" && os.Getenv(project.EnvPlan) == "" {
		p.Actor.Role = "" // a ticket's planner or reviewer is not restricted to a task
	}
	return s
}

// Root returns the project's root directory, or "" outside a project.
func (s *SessionContext) Root() string {
	if s.Trellis == nil {
		return ""
	}
	return s.Trellis.Root
}

// Store returns the store for the hooks' session data.
func (s *SessionContext) Store() session.Store {
	if s.Teddy == nil {
		return s.Trellis.RuntimeStore()
	}
	return session.NewStore(s.Teddy.Store)
}

// checkoutRoot returns the project root in the checkout that the agent works in.
func (s *SessionContext) checkoutRoot() string {
	if s.Teddy != nil && s.Teddy.Actor.WorktreePlan != "" {
		for _, worktree := range s.Teddy.ListWorktrees() {
			if worktree.Plan == s.Teddy.Actor.WorktreePlan && worktree.Role == s.Teddy.Actor.WorktreeRole {
				return s.Teddy.RootInCheckout(worktree.Repo)
			}
		}
	}
	return s.Root()
}

// sessionState is the current plan, Trellis task or ticket stage of a session.
type sessionState struct {
	plan        *store.PlanState // nil when no plan is open
	trellisTask trellis.Task     // unset if its ID is ""
	ticketStage string           // set in a ticket's workspace while no plan is open
	stageBlock  string           // the workflow block of ticketStage, from the ticket's project
	readErr     error            // the first error in reading the state
}

// readSessionState reads the state. The order of precedence is an active plan, the session's Trellis task, any
// other open plan, then a ticket's stage.
func (s *SessionContext) readSessionState(ctx context.Context) sessionState {
	var current sessionState
	if s.Teddy != nil {
		current.plan, current.readErr = loadCurrentPlan(ctx, s.Teddy)
		if current.plan != nil && current.plan.State.IsActive() {
			return current
		}
	}
	if task, err := s.Trellis.ReadActiveTask(s.Session); task.ID != "" {
		return sessionState{trellisTask: task, readErr: cmp.Or(err, current.readErr)}
	}
	if s.Teddy != nil && current.plan == nil && current.readErr == nil {
		current.ticketStage, current.stageBlock, _ = ticket.GetWorkspaceStage(ctx, s.Teddy)
	}
	return current
}

// readHookConfig reads the hook settings in CONFIG.md. The settings are usable even if it returns an error.
func (s *SessionContext) readHookConfig() (configfile.HookConfig, error) {
	hookConfig := configfile.DefaultHookConfig()
	if s.Teddy == nil {
		return hookConfig, nil
	}
	src, err := s.Teddy.Read(mdstate.ConfigFile)
	if !bytes.Contains(src, []byte("hooks:")) {
		return hookConfig, err
	}
	config := configfile.Parse(mdstate.ConfigFile, src)
	hookConfig = config.HookSettings()
	return hookConfig, findFirstError(config.Problems)
}

func findFirstError(problems []markdown.Diagnostic) error {
	if errs := markdown.FilterErrors(problems); len(errs) > 0 {
		return errors.New(errs[0].SourceLocation.String() + ": " + errs[0].Message)
	}
	return nil
}
