package configfile

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Triggers are the keys of CONFIG's `on`: the states of a plan, the outcomes of a task, and a refused tick.
var Triggers = []string{
	"draft",
	"approved",
	"applying",
	"amending",
	"applied",
	"unified",
	"cancelled",
	"done",
	"blocked",
	"waiting",
	"refused",
}

// TriggerCommand is a command that CONFIG.md runs on a trigger.
type TriggerCommand struct {
	Trigger string `json:"on"`
	Command string `json:"command"`
}

// TriggerCommands decodes the `on` section in file order, and adds its diagnostics to Problems.
func (c *Config) TriggerCommands() []TriggerCommand {
	if c.On.Kind != yaml.MappingNode {
		if c.On.Value != "" || len(c.On.Content) > 0 {
			c.AddProblem(
				c.Errorf(c.KeyOffset("on"), "bad-setting", "on must be a YAML mapping").
					WithFix("indent lines such as `applied: COMMAND` below it"),
			)
		}
		return nil
	}
	var commands []TriggerCommand
	for pair := range slices.Chunk(c.On.Content, 2) {
		trigger := pair[0].Value
		if !slices.Contains(Triggers, trigger) {
			c.AddProblem(
				c.Warnf(c.NodeOffset(pair[0]), "unknown-setting", "unknown trigger %q", trigger).
					WithFix(fmt.Sprint("use one of ", Triggers)),
			)
			continue
		}
		for _, command := range c.ReadStrings(pair[1]) {
			commands = append(commands, TriggerCommand{trigger, command.Value})
		}
	}
	return commands
}
