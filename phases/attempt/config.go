package attempt

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"teddy/mdstate/configfile"
	"teddy/mdstate/planfile"
	"teddy/phases"
)

// AgentConfig specifies the agent to launch, and its limits.
type AgentConfig struct {
	Agent, AgentCmd, Model string
	Jobs, Attempts         int
	Timeout                time.Duration // of one attempt
	Budget                 float64       // US dollars for a plan, or for a ticket's planners and reviewers

	usesDefaultAgent bool // Agent and AgentCmd are from CONFIG.md
}

// WithDefaults fills the unset fields from config. It is idempotent.
func (c AgentConfig) WithDefaults(config *configfile.Config) AgentConfig {
	if !c.HasAgent() {
		c.Agent, c.AgentCmd, c.usesDefaultAgent = config.Agent, config.AgentCmd, true
	}
	if c.Agent == config.Agent || config.Agent == "" { // a model name is specific to its client
		c.Model = cmp.Or(c.Model, config.Model)
	}
	c.Jobs, c.Attempts = cmp.Or(c.Jobs, config.Jobs), cmp.Or(c.Attempts, config.Attempts)
	c.Timeout, c.Budget = cmp.Or(c.Timeout, config.AttemptTimeout), cmp.Or(c.Budget, config.Budget)
	return c
}

// ForRole is WithDefaults for a role, which may name its own agent and model. Only an AgentCmd
// that was requested, and not CONFIG's, replaces the role's agent.
func (c AgentConfig) ForRole(config *configfile.Config, role planfile.Role) AgentConfig {
	resolved := c.WithDefaults(config)
	if role.Agent != "" && role.Agent != resolved.Agent {
		resolved.Agent, resolved.Model = role.Agent, ""
	}
	if role.Agent != "" && resolved.usesDefaultAgent {
		resolved.AgentCmd = ""
	}
	resolved.Model = cmp.Or(role.Model, resolved.Model)
	return resolved
}

// HasAgent reports whether there is a client or a command to launch.
func (c AgentConfig) HasAgent() bool { return c.Agent != "" || c.AgentCmd != "" }

// Name returns the agent's name for stamps.
func (c AgentConfig) Name() string { return cmp.Or(c.Agent, "agent_cmd") }

// AddFlags adds the settings that are not zero to an action.
func (c AgentConfig) AddFlags(action phases.Action) phases.Action {
	action = action.WithFlag("agent", c.Agent).WithFlag("agent-cmd", c.AgentCmd).WithFlag("model", c.Model)
	if c.Jobs != 0 {
		action = action.WithFlag("jobs", strconv.Itoa(c.Jobs))
	}
	if c.Attempts != 0 {
		action = action.WithFlag("attempts", strconv.Itoa(c.Attempts))
	}
	if c.Timeout != 0 {
		action = action.WithFlag("timeout", c.Timeout.String())
	}
	if c.Budget != 0 {
		action = action.WithFlag("budget", fmt.Sprint(c.Budget))
	}
	return action
}
