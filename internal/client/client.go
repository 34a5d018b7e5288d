// Package client is the registry of agent clients: the paths of each client's hooks and skills, its event names,
// and its response format.
package client

import (
	"slices"
	"strings"

	"teddy/internal/client/headless"
)

// Event is a hook event on which a client calls teddy.
type Event string

// The events.
const (
	SessionStart Event = "session-start"
	Prompt       Event = "prompt"
	PreTool      Event = "pre-tool"
	Subagent     Event = "subagent"
	Stop         Event = "stop"
)

// Events lists every event.
func Events() []Event { return []Event{SessionStart, Prompt, PreTool, Subagent, Stop} }

// HookFileFormat is the format of a file that registers hooks.
type HookFileFormat int

// The hook file formats.
const (
	FormatMatcherGroups HookFileFormat = iota // hooks.EVENT[].hooks[].command
	FormatCommandList                         // hooks.EVENT[].command
	FormatPerShell                            // hooks.EVENT[].bash and .powershell
	FormatTriggerList                         // hooks[].trigger and .action.command
	FormatPlugin                              // a plugin that calls teddy
)

// Hook maps a client's event name to one of teddy's events.
type Hook struct {
	Event Event
	Name  string
}

// Client is one agent client.
type Client struct {
	Name, Title string

	HookFile        string // registers the hooks
	Format          HookFileFormat
	OverridingFiles []string // take precedence over the hook file if they exist, so they get the hooks too
	SchemaVersion   string   // the JSON value that the hook file needs under "version"
	Hooks           []Hook
	Timeout         int  // in the client's own unit
	AllowsJSONC     bool // the hook file may hold comments and trailing commas
	// WindowsKey is the JSON key for a hook's UsesPowerShell command, if the client has one.
	WindowsKey     string
	UsesPowerShell bool // on Windows, the client runs the single command in UsesPowerShell

	SkillsDir        string // the skills directory
	SlashCommandPath string // the path of a slash command, with %s for its name; "" if the client uses skills instead

	Dialect        Dialect
	MaxContextSize int // the maximum size in bytes of injected context that the client does not truncate

	// Headless is how teddy launches the client. It is nil if teddy cannot.
	Headless *headless.Preset

	ShellVars         []string // one of them is set in the shell of the client's agent
	SessionVars       []string // hold the session's id in the agent's shell
	HasOwnSubagentIDs bool     // a sub-agent's shell has a different session ID, which no hook receives
	TrustInstruction  string   // what the user must do before the client runs a project's hooks
}

// HookName returns the client's name for an event, or "" if it has none.
func (c Client) HookName(event Event) string {
	if index := slices.IndexFunc(c.Hooks, func(h Hook) bool { return h.Event == event }); index >= 0 {
		return c.Hooks[index].Name
	}
	return ""
}

// FormatHookCommand returns the command line that the client runs on event.
func (c Client) FormatHookCommand(event Event) string {
	return "teddy hook " + string(event) + " --platform " + c.Name
}

// IsRegisteredIn reports whether the text of a hook file calls teddy for this client.
func (c Client) IsRegisteredIn(src []byte) bool {
	text := string(src)
	return strings.Contains(text, "teddy") &&
		(c.Format == FormatPlugin || strings.Contains(text, " hook ") && strings.Contains(text, " --platform "+c.Name))
}

// Lookup returns the client with the given name.
func Lookup(name string) (Client, bool) {
	for _, c := range All() {
		if c.Name == name {
			return c, true
		}
	}
	return Client{}, false
}

// Names lists the clients' names.
func Names() []string {
	var names []string
	for _, c := range All() {
		names = append(names, c.Name)
	}
	return names
}

// HeadlessNames lists the clients that teddy can launch.
func HeadlessNames() []string {
	var names []string
	for _, client := range All() {
		if client.Headless != nil {
			names = append(names, client.Name)
		}
	}
	return names
}

// DetectFromEnvironment returns the name of the client whose shell this process runs in, or "".
// Some clients imitate Claude Code's variables, so it comes last.
func DetectFromEnvironment(getenv func(string) string) string {
	for _, client := range slices.Backward(All()) {
		if slices.ContainsFunc(client.ShellVars, func(name string) bool { return getenv(name) != "" }) {
			return client.Name
		}
	}
	return ""
}
