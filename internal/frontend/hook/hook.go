// Package hook handles the hook events of agent clients: it injects the project's state into the model's context,
// and checks tool calls against the plan. It starts no process and lists only a few directories, because it runs on
// every prompt and every tool call.
package hook

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"teddy/internal/client"
	"teddy/internal/frontend/trellis"
	"teddy/phases/project"
	"teddy/phases/session"
	"teddy/phases/store"
)

// invocation is one hook event from one client.
type invocation struct {
	*SessionContext
	client  client.Client
	event   client.Event
	payload payload
	cwd     string // the base of the agent's relative paths
	memory  session.Cache

	cachedPlan   *store.PlanState // the result of loadApplyingPlan; may be nil
	isPlanCached bool
}

// Run handles one event, and returns the exit code. The code is 0 unless the client expects a denial as an exit
// code, because many clients block the action on any other code.
func Run(
	ctx context.Context,
	client client.Client,
	event client.Event,
	dir string,
	stdin io.Reader,
	stdout, stderr io.Writer,
) (code int) {
	if FindDisablingSetting() != "" {
		return 0
	}
	c := &invocation{client: client, event: event}
	defer func() {
		if panicValue := recover(); panicValue != nil {
			code = c.writeResponse(c.reportFailure(fmt.Errorf("%v", panicValue), stderr), stdout, stderr)
		}
	}()
	if markerPath := os.Getenv(project.EnvHookMarker); markerPath != "" {
		if file, err := os.OpenFile(markerPath, os.O_WRONLY|os.O_CREATE, 0o666); err == nil {
			file.Close()
		}
	}
	var err error
	if c.payload, err = readPayload(stdin); err != nil {
		fmt.Fprintf(stderr, "teddy: the %s hook continues without its input: %v\n", event, err)
	}
	if !c.resolveSession(dir) {
		return 0
	}
	result, err := c.dispatchEvent(ctx)
	if err != nil {
		result = c.reportFailure(err, stderr)
	}
	return c.writeResponse(result, stdout, stderr)
}

// FindDisablingSetting returns the environment setting (NAME=VALUE) that disables all hooks, or "".
func FindDisablingSetting() string {
	for _, setting := range []string{"TEDDY_HOOKS=0", "TRELLIS_HOOKS=0", "TRELLIS_DISABLE_HOOKS=1"} {
		if name, value, _ := strings.Cut(setting, "="); os.Getenv(name) == value {
			return setting
		}
	}
	return ""
}

// resolveSession finds the project and the session, and reports whether the event needs handling.
func (c *invocation) resolveSession(dir string) bool {
	c.cwd, _ = filepath.Abs(dir)
	searchDirs := append(c.payload.listDirectories(), c.cwd, os.Getenv("CLAUDE_PROJECT_DIR"),
		os.Getenv("FACTORY_PROJECT_DIR"))
	// CodeBuddy's IDE always sends "/" as the working directory.
	if info, err := os.Stat(searchDirs[0]); err == nil && info.IsDir() && searchDirs[0] != "/" {
		c.cwd, _ = filepath.Abs(searchDirs[0])
	}
	c.SessionContext = &SessionContext{}
	for _, searchDir := range searchDirs {
		if sessionContext, found := FindSessionContext(searchDir); found {
			c.SessionContext = sessionContext
			break
		}
	}
	if caller := c.payload.detectForeignClient(); caller != "" && c.client.Name == "claude" {
		// Cursor and Copilot also run Claude Code's hooks. If their own are installed, skip this duplicate event.
		c.client, _ = client.Lookup(caller)
		if src, _ := os.ReadFile(filepath.Join(c.checkoutRoot(), c.client.HookFile)); c.client.IsRegisteredIn(src) {
			return false
		}
	}
	if c.client.Name == "copilot" && c.payload.EventName != "" {
		c.client.Dialect = client.CopilotAsClaude
	}
	if c.Session = session.IdentityFromEnvironment().Key; c.Session == "" {
		c.Session = c.payload.sessionKey(c.client.Name)
	}
	if c.Root() != "" {
		c.memory = c.Store().CacheFor(cmp.Or(c.Session, c.client.Name))
	}
	return c.Root() != "" || c.event == client.PreTool // an edit from outside may target a file in a project
}

func (c *invocation) dispatchEvent(ctx context.Context) (response, error) {
	switch c.event {
	case client.SessionStart:
		return c.handleSessionStart(ctx), nil
	case client.Prompt:
		return c.handlePrompt(ctx), nil
	case client.Stop:
		return c.handleStop(ctx)
	case client.Subagent:
		if tool := c.payload.parseToolCall(); tool.kind == spawnTool {
			return c.handleSpawn(ctx, tool), nil
		}
		return newInjection(c.buildSubagentContext(ctx, c.payload.agentType(), "")), nil
	}
	return c.handlePreTool(ctx)
}

// reportFailure injects err into the context if the event supports that, or else prints it. It never blocks the
// agent.
func (c *invocation) reportFailure(err error, stderr io.Writer) response {
	if c.event == client.PreTool || c.event == client.Stop {
		fmt.Fprintf(stderr, "teddy: the %s hook skipped its checks: %v\n", c.event, err)
		return response{}
	}
	return newInjection(formatReadError(err, "The project's state was left out"))
}

// formatReadError formats err for the model. omission is a sentence that names what was omitted as a result.
func formatReadError(err error, omission string) string {
	hint := "; `teddy check` says more"
	if strings.HasPrefix(err.Error(), trellis.Dir+"/") { // check needs .teddy, and reads no Trellis task
		hint = ""
	}
	return fmt.Sprintf("teddy cannot read %s. %s. Tell the user, and repair it before other work%s.",
		truncateBytes(strings.Join(strings.Fields(err.Error()), " "), 400), omission, hint)
}
