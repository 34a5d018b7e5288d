package attempt_test

import (
	"testing"

	"teddy/mdstate/configfile"
	"teddy/mdstate/planfile"
	"teddy/phases/attempt"
)

func TestAgentPrecedenceForRole(t *testing.T) {
	for name, test := range map[string]struct {
		requested attempt.AgentConfig
		config    configfile.Config
		role      planfile.Role
		expected  [3]string // agent, agent command and model
	}{
		"CONFIG is the default": {
			config: configfile.Config{Agent: "claude", Model: "opus"}, expected: [3]string{"claude", "", "opus"},
		},
		"another client does not get CONFIG's model": {
			requested: attempt.AgentConfig{Agent: "codex"}, config: configfile.Config{Agent: "claude", Model: "opus"},
			expected: [3]string{"codex", "", ""},
		},
		"a role overrides CONFIG's command": {
			config: configfile.Config{AgentCmd: "run"}, role: planfile.Role{Agent: "pi", Model: "small"},
			expected: [3]string{"pi", "", "small"},
		},
		"a requested command overrides a role": {
			requested: attempt.AgentConfig{AgentCmd: "run"}, role: planfile.Role{Agent: "pi"},
			expected: [3]string{"pi", "run", ""},
		},
	} {
		// A ticket fills in the defaults before its plan does.
		for _, requested := range []attempt.AgentConfig{test.requested, test.requested.WithDefaults(&test.config)} {
			resolved := requested.ForRole(&test.config, test.role)
			if got := [3]string{resolved.Agent, resolved.AgentCmd, resolved.Model}; got != test.expected {
				t.Errorf("%s: got %q, expected %q", name, got, test.expected)
			}
		}
	}
}
