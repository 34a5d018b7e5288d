package configfile

import "reflect"

// HookConfig is the hooks section of CONFIG.md.
type HookConfig struct {
	SkipKeyword string `yaml:"skip_keyword"`
	SkillGate   bool   `yaml:"skill_gate"`
	StopLimit   int    `yaml:"stop_limit"`
}

// DefaultHookConfig returns the values of the hook settings that CONFIG.md omits.
func DefaultHookConfig() HookConfig {
	return HookConfig{SkipKeyword: "no-teddy", SkillGate: true, StopLimit: 2}
}

// HookSettings decodes the hooks section, and adds its invalid values to Problems.
func (c *Config) HookSettings() HookConfig {
	settings := DefaultHookConfig()
	if !c.Hooks.IsZero() {
		c.DecodeNode(&c.Hooks, &settings)
	}
	return settings
}

// LintHooks adds the invalid values and unknown keys of the hooks section to Problems. The hooks themselves
// ignore an unknown key.
func (c *Config) LintHooks() {
	c.HookSettings()
	c.ReportUnknownKeys(&c.Hooks, reflect.TypeFor[HookConfig]())
}
