// Package mcp serves status, lint and task operations as Model Context Protocol tools. It offers no human-only
// action: those use the command line, where the user can be asked to confirm.
package mcp

import (
	"context"
	"encoding/json/jsontext"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"teddy/internal/adapter/jsoncodec"
	"teddy/phases"
	"teddy/phases/project"
)

const instructions = "teddy enforces PLAN → APPLY → UNIFY. " +
	"During APPLY: claim a task, work in the directory that it names, then call done or block. " +
	"Approving, amending, answering, unifying and rolling back are the user's, on the command line."

// Opener opens the project. It runs for each tool call, because files change between calls.
type Opener func() (*project.Project, error)

// Serve handles requests on stdin and stdout until the client disconnects.
func Serve(ctx context.Context, open Opener, version string) error {
	return NewServer(open, version).Run(ctx, &sdk.StdioTransport{})
}

// NewServer returns a server with teddy's tools.
func NewServer(open Opener, version string) *sdk.Server {
	s := sdk.NewServer(&sdk.Implementation{Name: "teddy", Version: version},
		&sdk.ServerOptions{Instructions: instructions})
	registerTool(s, open, newReadOnlyTool("status", "The project's status: the plan, its tasks and the next step."),
		getStatus)
	registerTool(s, open, newReadOnlyTool("check", "Lint the plans and teddy's other files. It runs no command."),
		lintProject)
	registerTool(s, open, newReadOnlyTool("context",
		"This session's own tasks with their briefs, and the workflow's advice for the current state."), getContext)
	registerTool(s, open, newMutatingTool("claim", "Take a ready task. Gives its brief, and the directory to work in."),
		claimTask)
	registerTool(s, open, newMutatingTool("done",
		"Finish a task: teddy runs its approved check, commits the change and stamps it."), finishTask)
	registerTool(s, open, newMutatingTool("block",
		"Stop a task that cannot be finished. Its unfinished work is saved under a git ref."), blockTask)
	registerTool(s, open,
		newMutatingTool("note", "Record a note, decision or blocker in STATE.md, or pass a note to a role."), addNote)
	return s
}

func newReadOnlyTool(name, description string) *sdk.Tool {
	return &sdk.Tool{
		Name:        name,
		Description: description,
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)},
	}
}

func newMutatingTool(name, description string) *sdk.Tool {
	return &sdk.Tool{Name: name, Description: description, Annotations: &sdk.ToolAnnotations{DestructiveHint: new(false)}}
}

// registerTool registers a tool. Its result, or its refusal, is the JSON that --json prints.
func registerTool[In, Out any](
	s *sdk.Server,
	open Opener,
	tool *sdk.Tool,
	run func(context.Context, *project.Project, In) (Out, error),
) {
	sdk.AddTool(s, tool, func(ctx context.Context, _ *sdk.CallToolRequest, in In) (*sdk.CallToolResult, any, error) {
		p, err := open()
		var out Out
		if err == nil {
			out, err = run(ctx, p, in)
		}
		if err == nil {
			text, err := jsoncodec.Marshal(out)
			return nil, jsontext.Value(text), err
		}
		text, err := jsoncodec.Marshal(map[string]*phases.Refusal{"error": phases.ToRefusal(err, phases.OpStatus.Action())})
		return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: string(text)}}}, nil, err
	})
}
