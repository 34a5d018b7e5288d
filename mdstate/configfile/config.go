// Package configfile parses CONFIG.md.
package configfile

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
)

// Config is the front matter of CONFIG.md.
type Config struct {
	*markdown.Doc `yaml:"-"`

	Copy      markdown.StringList // untracked files that every worktree needs
	Setup     markdown.StringList // commands that prepare a new worktree
	Test      markdown.StringList // commands that the merged result must pass
	Timeout   time.Duration
	Worktrees string // the parent directory of worktrees
	// CommitPrefix precedes a task's name in its commit message, as a commit-msg hook may require.
	CommitPrefix string `yaml:"commit_prefix"`

	Agent          string
	AgentCmd       string `yaml:"agent_cmd"`
	Model          string
	Jobs           int
	Attempts       int
	AttemptTimeout time.Duration `yaml:"attempt_timeout"`
	Budget         float64       // US dollars per plan

	// Sections that their features read with DecodeNode.
	On, Tickets, Hooks yaml.Node
}

var configKeys = []string{
	"copy",
	"setup",
	"test",
	"timeout",
	"worktrees",
	"commit_prefix",
	"agent",
	"agent_cmd",
	"model",
	"jobs",
	"attempts",
	"attempt_timeout",
	"budget",
	"on",
	"tickets",
	"hooks",
}

// Parse reads CONFIG.md; an empty source gives the defaults.
func Parse(file string, src []byte) *Config {
	c := &Config{Doc: markdown.Parse(file, src), Timeout: 10 * time.Minute, Attempts: 3, AttemptTimeout: 30 * time.Minute}
	c.DecodeFrontMatter(c)
	for i, problem := range c.Problems {
		if key := c.keyOnLine(problem.Line); key == "timeout" || key == "attempt_timeout" {
			c.Problems[i].Fix = "give a number and its unit, as in 90s or 10m"
		}
	}
	const positive, nonNegative = "greater than 0", "at least 0"
	ranges := map[string]struct {
		value    any
		isValid  bool
		expected string
	}{
		"timeout":         {c.Timeout, c.Timeout > 0, positive},
		"attempt_timeout": {c.AttemptTimeout, c.AttemptTimeout > 0, positive},
		"attempts":        {c.Attempts, c.Attempts > 0, positive},
		"jobs":            {c.Jobs, c.Jobs >= 0, nonNegative},
		"budget":          {c.Budget, c.Budget >= 0, nonNegative},
	}
	for _, key := range c.FrontMatterKeys() {
		if !slices.Contains(configKeys, key.Value) {
			problem := c.Warnf(c.NodeOffset(key), "unknown-setting", "teddy has no setting %q", key.Value).
				WithFix(fmt.Sprint("use one of ", configKeys))
				// Ignoring a misspelt key could skip the tests or a budget.
			if intended := findIntendedKey(key.Value); intended != "" && c.KeyOffset(intended) == 0 {
				problem.Severity, problem.Fix = markdown.Error, fmt.Sprintf("rename it to %q, or remove it", intended)
			}
			c.AddProblem(problem)
		} else if setting, hasRange := ranges[key.Value]; hasRange && !setting.isValid {
			c.AddProblem(
				c.Errorf(c.NodeOffset(key), "bad-setting", "%s must be %s, got %v", key.Value, setting.expected, setting.value).
					WithFix("give a value that is " + setting.expected + ", or remove the setting"),
			)
		}
	}
	for _, file := range c.Copy {
		if !filepath.IsLocal(file) {
			c.AddProblem(
				c.Errorf(c.KeyOffset("copy"), "outside-path", "copy names %q, which is outside the project", file).
					WithFix("give a path from the project's root"),
			)
		}
	}
	return c
}

// KeyOffset returns the byte offset of the setting name, or 0 if it is absent.
func (c *Config) KeyOffset(name string) int {
	for _, key := range c.FrontMatterKeys() {
		if key.Value == name {
			return c.NodeOffset(key)
		}
	}
	return 0
}

func (c *Config) keyOnLine(line int) string {
	for _, key := range c.FrontMatterKeys() {
		if c.FrontMatter.Line+key.Line == line {
			return key.Value
		}
	}
	return ""
}

// Digest identifies the settings that decide what runs and where. It is empty
// when there are none.
func (c *Config) Digest() string {
	if len(c.Copy)+len(c.Setup)+len(c.Test)+len(c.Worktrees)+len(c.Agent)+len(c.AgentCmd) == 0 {
		return ""
	}
	return mdstate.ComputeDigest(
		fmt.Sprintf("%q %q %q %q %q %q", c.Copy, c.Setup, c.Test, c.Worktrees, c.Agent, c.AgentCmd),
	)
}

// Settings lists the settings that the Digest covers.
func (c *Config) Settings() mdstate.Settings {
	var settings mdstate.Settings
	settings.Add("copy", c.Copy...)
	settings.Add("setup", c.Setup...)
	settings.Add("test", c.Test...)
	settings.Add("agent", c.Agent)
	settings.Add("agent_cmd", c.AgentCmd)
	settings.Add("worktrees", c.Worktrees)
	return settings
}
