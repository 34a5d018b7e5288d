package phases

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"teddy/internal/adapter/shell"
)

// Action is a next step: an operation with its arguments, or a shell command. The terminal prints
// it as a command line. The zero Action means that there is none.
type Action struct {
	Operation Operation
	Arguments []Argument
	Dir       string // the working directory; "" for the caller's
	// Script is the command line of an Action that has no Operation, such as a git command.
	Script string
}

// Argument is a flag of an Action or, without a Flag, a positional argument.
type Argument struct {
	Flag  string `json:"flag,omitzero"`
	Value string `json:"value,omitzero"` // "" for a boolean flag
	// Placeholder is set if Value, such as "WHY", must be replaced by the user. Such a Value is not shell-quoted.
	Placeholder bool `json:"placeholder,omitzero"`
}

// Action returns the operation with positional arguments.
func (o Operation) Action(values ...string) Action {
	action := Action{Operation: o}
	for _, value := range values {
		action = action.WithFlag("", value)
	}
	return action
}

// ForTask returns the operation with a task id as its argument.
func (o Operation) ForTask(id int) Action { return o.Action(strconv.Itoa(id)) }

// ShellAction returns an Action for a command other than teddy. The caller shell-quotes values.
func ShellAction(format string, values ...any) Action {
	return Action{Script: fmt.Sprintf(format, values...)}
}

// NewPlanAction is the next step of a project with no open plan.
func NewPlanAction() Action { return OpNewPlan.Action().WithPlaceholder("", `"TITLE"`) }

// AmendAction accepts the edit of a plan that is being applied.
func AmendAction() Action { return OpAmend.Action().WithReasonPlaceholder() }

// AnswerAction answers the question of a task.
func AnswerAction(task int) Action { return OpAnswer.ForTask(task).WithPlaceholder("", `"TEXT"`) }

func (a Action) withArgument(argument Argument) Action {
	a.Arguments = append(slices.Clip(a.Arguments), argument)
	return a
}

// WithFlag adds a flag and its value, unless the value is "".
func (a Action) WithFlag(flag, value string) Action {
	if value == "" {
		return a
	}
	return a.withArgument(Argument{Flag: flag, Value: value})
}

// WithSwitch adds a boolean flag.
func (a Action) WithSwitch(flag string) Action { return a.withArgument(Argument{Flag: flag}) }

// WithPlaceholder adds a flag, or for "" a positional argument, whose value the user must supply.
func (a Action) WithPlaceholder(flag, placeholder string) Action {
	return a.withArgument(Argument{Flag: flag, Value: placeholder, Placeholder: true})
}

// WithReasonPlaceholder adds --reason "WHY".
func (a Action) WithReasonPlaceholder() Action { return a.WithPlaceholder("reason", `"WHY"`) }

// HasFlag reports whether the action has one of the flags.
func (a Action) HasFlag(flags ...string) bool {
	return slices.ContainsFunc(a.Arguments, func(argument Argument) bool { return slices.Contains(flags, argument.Flag) })
}

// InDirectory returns the action with dir as its working directory, unless it already has one.
func (a Action) InDirectory(dir string) Action {
	if arguments, isGit := strings.CutPrefix(a.Script, "git "); isGit && !strings.HasPrefix(arguments, "-C ") {
		a.Script = "git -C " + shell.Quote(dir) + " " + arguments
	} else if a.Operation != "" {
		a.Dir = cmp.Or(a.Dir, dir)
	}
	return a
}

// IsZero reports whether there is no action.
func (a Action) IsZero() bool { return a.Operation == "" && a.Script == "" }

// Or returns fallback if the action is zero, and the action otherwise.
func (a Action) Or(fallback Action) Action {
	if a.IsZero() {
		return fallback
	}
	return a
}

// String returns the action's command line.
func (a Action) String() string {
	if a.Operation == "" {
		return a.Script
	}
	words := []string{"teddy"}
	if a.Dir != "" {
		words = append(words, "-C", shell.Quote(a.Dir))
	}
	words = append(words, string(a.Operation))
	for _, argument := range a.Arguments {
		if argument.Flag != "" {
			words = append(words, "--"+argument.Flag)
		}
		if argument.Placeholder {
			words = append(words, argument.Value)
		} else if argument.Value != "" {
			words = append(words, shell.Quote(argument.Value))
		}
	}
	return strings.Join(words, " ")
}

// MarshalText encodes the action as its command line.
func (a Action) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText decodes a command line into Script.
func (a *Action) UnmarshalText(text []byte) error {
	*a = Action{Script: string(text)}
	return nil
}
