package hook

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"teddy/internal/adapter/realpath"
	"teddy/internal/adapter/shell"
	"teddy/mdstate"
	"teddy/phases"
)

// teddyCall is a parsed teddy command line: its positional arguments and its flag names.
type teddyCall struct{ arguments, flags []string }

func parseTeddyCall(c command) teddyCall {
	var call teddyCall
	for i := 1; i < len(c.words) && c.words[i] != "--"; i++ {
		word := c.words[i]
		flag, value, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
		switch {
		case !strings.HasPrefix(word, "-"):
			call.arguments = append(call.arguments, word)
		case slices.Contains([]string{"C", "reason", "note"}, strings.TrimLeft(word, "-")):
			i++ // skip the flag's value
		case value != "false":
			call.flags = append(call.flags, flag)
		}
	}
	return call
}

func (t teddyCall) isSubcommand(names ...string) bool {
	return len(t.arguments) >= len(names) && slices.Equal(t.arguments[:len(names)], names)
}

func (t teddyCall) hasAnyFlag(flags ...string) bool {
	return slices.ContainsFunc(t.flags, func(flag string) bool { return slices.Contains(flags, flag) })
}

// describeHumanOnlyAction returns the description of the call's action if it is phases.HumanOnly, or "".
func (t teddyCall) describeHumanOnlyAction() string {
	if t.hasAnyFlag("help", "h", "dry-run") {
		return ""
	}
	for wordCount := 1; wordCount <= min(len(t.arguments), 2); wordCount++ {
		action := phases.Operation(strings.Join(t.arguments[:wordCount], " ")).Action()
		for _, flag := range t.flags {
			if flag == "y" {
				flag = "yes"
			}
			action = action.WithSwitch(flag)
		}
		if privilege, description := action.RequiredPrivilege(); privilege == phases.HumanOnly {
			return description
		}
	}
	return ""
}

// checkTeddyCommand asks the user to confirm a human-only teddy command. It denies the command if the client cannot
// ask, or if the caller is a launched agent or a sub-agent.
func (c *invocation) checkTeddyCommand(ctx context.Context, command command) response {
	call := parseTeddyCall(command)
	action := call.describeHumanOnlyAction()
	if action == "" && (call.isSubcommand("sync") || call.isSubcommand("watch")) &&
		!call.hasAnyFlag("help", "h", "status", "stop") && c.Teddy != nil {
		action = findHumanOnlyTick(ctx, c.Teddy)
	}
	if action == "" {
		return response{}
	}
	words := make([]string, len(command.words))
	for i, word := range command.words {
		words[i] = strings.ReplaceAll(shell.Quote(strings.ReplaceAll(word, unknownWord, "…")), "'…'", "…")
	}
	line := truncateBytes(strings.Join(words, " "), 300)
	switch {
	case c.launched || c.payload.subagentID() != "":
		return newDenial("only a person may %s, and you work for a lead. Report what you need, and stop.", action)
	case c.client.Name == "cursor" && c.payload.EventName == "preToolUse":
		return response{} // Cursor's beforeShellExecution hook runs next, and can ask
	case c.client.Dialect.Ask == "":
		return newDenial("only a person may %s, and teddy cannot ask them through %s. "+
			"Ask the user to run this in their own terminal: %s", action, c.client.Title, line)
	}
	return response{
		kind: responseAsk, text: fmt.Sprintf("teddy: only a person may %s. The agent wants to run: %s", action, line),
	}
}

// checkGitCommand denies a git command that changes teddy's receipts or safety tags, and a teammate's git command
// that changes the main checkout or the shared stash.
func (c *invocation) checkGitCommand(ctx context.Context, command command) response {
	words := command.words[1:]
	for len(words) > 1 && strings.HasPrefix(words[0], "-") {
		if words[0] == "-C" {
			if command.dir = command.resolvePath(words[1]); command.dir == "" {
				command.dir = unknownWord
			}
		}
		if words[0] == "-C" || words[0] == "-c" {
			words = words[1:]
		}
		words = words[1:]
	}
	if len(words) == 0 || c.Teddy == nil || c.Teddy.Repo == nil {
		return response{}
	}
	hasArgument := func(prefix string) bool {
		return slices.ContainsFunc(words[1:], func(word string) bool { return strings.HasPrefix(word, prefix) })
	}
	mutatingSubcommands := []string{
		"add", "am", "apply", "checkout", "cherry-pick", "clean", "commit",
		"merge", "mv", "pull", "rebase", "reset", "restore", "revert", "rm", "switch",
	}
	switch subcommand := words[0]; {
	case subcommand == "update-ref" && (hasArgument("refs/teddy/") || hasArgument("refs/tags/teddy/")),
		subcommand == "tag" && hasArgument("teddy/pre-") &&
			(hasArgument("-d") || hasArgument("-f") || hasArgument("--delete") || hasArgument("--force")):
		return newDenial("teddy's receipts and safety tags are its evidence, and only teddy changes them. " +
			"`teddy status` says what to run.")
	case subcommand == "stash" && !hasArgument("list") && !hasArgument("show") && c.isConfinedToWorktree(ctx):
		return newDenial("every worktree shares one stash, so a teammate must not use it. Leave your changes in place.")
	case slices.Contains(mutatingSubcommands, subcommand) && command.dir != unknownWord && c.isConfinedToWorktree(ctx):
		dir := realpath.Resolve(filepath.Clean(command.dir))
		if mdstate.IsWithin(c.Teddy.Repo.Dir, dir) && c.locateTarget(dir).worktree == nil {
			return newDenial("`git %s` would change the main checkout, %s. %s",
				subcommand, c.Teddy.Repo.Dir, c.formatWorktreeHint(ctx))
		}
	}
	return response{}
}
