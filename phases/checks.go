package phases

import (
	"fmt"
	"slices"

	"teddy/mdstate/configfile"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
)

// Check is a planfile.Check with the name that --accept uses for it.
type Check struct {
	Name string `json:"name"` // task-2, verification-1, test or setup
	Task int    `json:"task,omitzero"`
	planfile.Check
	Location markdown.SourceLocation `json:"-"`
}

// ListChecks lists every check of a plan: the tasks', the verification list's and CONFIG's test.
func ListChecks(plan *planfile.Plan, config *configfile.Config) []Check {
	var checks []Check
	for _, task := range plan.Tasks {
		if !task.IsCheckpoint() {
			checks = append(checks, Check{fmt.Sprint("task-", task.ID), task.ID, task.Verify, plan.Locate(task.Verify.Offset)})
		}
	}
	for i, check := range plan.Verification {
		checks = append(checks, Check{fmt.Sprint("verification-", i+1), 0, check, plan.Locate(check.Offset)})
	}
	for i, command := range config.Test {
		name := "test"
		if i > 0 {
			name = fmt.Sprint("test-", i+1)
		}
		checks = append(
			checks,
			Check{name, 0, planfile.Check{Kind: planfile.CheckCommand, Text: command}, config.Locate(config.KeyOffset("test"))},
		)
	}
	return checks
}

// FilterCommandChecks returns the checks of kind CheckCommand, which teddy runs.
func FilterCommandChecks(checks []Check) []Check {
	return slices.DeleteFunc(slices.Clone(checks), func(c Check) bool { return c.Kind != planfile.CheckCommand })
}
