package mcp

import (
	"cmp"
	"context"

	"teddy/internal/frontend/hook"
	"teddy/mdstate/markdown"
	"teddy/mdstate/statefile"
	"teddy/phases/apply"
	"teddy/phases/check"
	"teddy/phases/plan"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/session"
	"teddy/phases/status"
	"teddy/phases/store"
)

func getStatus(ctx context.Context, p *project.Project, _ struct{}) (status.Status, error) {
	return status.GetProjectStatus(ctx, p)
}

type lintResult struct {
	Diagnostics []markdown.Diagnostic `json:"diagnostics"`
}

func lintProject(ctx context.Context, p *project.Project, _ struct{}) (lintResult, error) {
	found, err := check.LintProject(ctx, p)
	return lintResult{found}, err
}

// identifyCaller returns the calling session. A session ticket takes precedence over the environment, because a
// server outlives the session that started it.
func identifyCaller(p *project.Project, tool string) session.Identity {
	store := session.NewStore(p.Store)
	if identity := store.RedeemToken(tool); identity.Key != "" {
		return identity
	}
	return session.IdentifyShellSession(store, tool)
}

func getContext(ctx context.Context, p *project.Project, _ struct{}) (hook.View, error) {
	return hook.NewSessionContext(p).BuildView(ctx, identifyCaller(p, session.ContextCommand), 0)
}

type claimInput struct {
	ID   int    `json:"id,omitzero"   jsonschema:"the task; by default the first that is ready"`
	Role string `json:"role,omitempty" jsonschema:"take only a task of this role"`
	As   string `json:"as,omitempty"   jsonschema:"the name that holds the task; by default its role"`
}

func claimTask(ctx context.Context, p *project.Project, in claimInput) (*apply.ClaimResult, error) {
	identity := identifyCaller(p, session.ClaimCommand)
	state, err := store.SelectPlanForTasks(ctx, p)
	if err != nil {
		return nil, err
	}
	request := apply.ClaimRequest{Plan: state, ID: in.ID, Role: in.Role, Holder: in.As, Session: identity.Key}
	return service.New(p).Execute(ctx, p.Actor, request, "")
}

type finishInput struct {
	ID   int    `json:"id"             jsonschema:"the task"`
	As   string `json:"as,omitempty"   jsonschema:"the name that it was claimed under"`
	Note string `json:"note,omitempty" jsonschema:"what you checked; needed for a manual check, or if nothing changed"`
}

func finishTask(ctx context.Context, p *project.Project, in finishInput) (*apply.FinishResult, error) {
	state, err := store.SelectPlanForTasks(ctx, p)
	if err != nil {
		return nil, err
	}
	return service.New(p).
		Execute(ctx, p.Actor, apply.FinishRequest{Plan: state, ID: in.ID, Holder: in.As, Note: in.Note}, "")
}

type blockInput struct {
	ID     int    `json:"id"           jsonschema:"the task"`
	Reason string `json:"reason"       jsonschema:"why it cannot go on"`
	As     string `json:"as,omitempty" jsonschema:"the name that it was claimed under"`
}

func blockTask(ctx context.Context, p *project.Project, in blockInput) (*apply.TaskUpdate, error) {
	state, err := store.SelectPlanForTasks(ctx, p)
	if err != nil {
		return nil, err
	}
	request := apply.BlockRequest{Plan: state, ID: in.ID, Holder: in.As, Reason: in.Reason}
	return service.New(p).Execute(ctx, p.Actor, request, "")
}

type noteInput struct {
	Text string             `json:"text"`
	Kind statefile.NoteKind `json:"kind,omitempty" jsonschema:"note (the default), decision or blocker"`
	To   string             `json:"to,omitempty"   jsonschema:"the role whose briefs get the note"`
}

func addNote(ctx context.Context, p *project.Project, in noteInput) (statefile.Note, error) {
	kind := cmp.Or(in.Kind, statefile.PlainNote)
	return service.New(p).Execute(ctx, p.Actor, plan.NoteRequest{Kind: kind, Text: in.Text, Role: in.To}, "")
}
