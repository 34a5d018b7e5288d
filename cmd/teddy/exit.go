package main

import (
	"context"
	"errors"
	"slices"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/shell"
	"teddy/mdstate/markdown"
	"teddy/phases"
)

// The exit codes.
const (
	exitSuccess = iota
	exitRefused
	exitUsage
	exitNothingReady
)

// exitCode is the error of a command that has already printed its output; it only sets the exit code.
type exitCode int

func (exitCode) Error() string { return "the command failed" }

// reportError prints err, and returns the exit code for it; 0 if err is nil.
func (a *app) reportError(err error) int {
	a.progress.Clear()
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code)
	}
	refusal := a.toRefusal(err)
	if a.isJSON || slices.Contains(a.args, "--json") { // a bad flag stops parsing before --json is seen
		_ = printJSON(map[string]*phases.Refusal{"error": refusal})
	} else {
		a.stderr.PrintRefusal(refusal)
	}
	switch refusal.Code {
	case phases.CodeUsage:
		return exitUsage
	case phases.CodeNothingReady:
		return exitNothingReady
	}
	return exitRefused
}

func (a *app) toRefusal(err error) *phases.Refusal {
	refusal := phases.ToRefusal(err, a.commandLine())
	if refusal.Code != phases.CodeFailed {
		return refusal
	}
	if errors.Is(err, context.Canceled) {
		return phases.Refuse(markdown.SourceLocation{}, phases.CodeInterrupted, "interrupted; nothing is lost").
			WithNext(a.commandLine())
	}
	if failure, ok := errors.AsType[*git.Error](err); ok && failure.LockFile != "" {
		return phases.Refuse(
			markdown.SourceLocation{},
			phases.CodeGitLocked,
			"another git process holds %s. If none is running, the lock is stale: remove it, and run this again",
			failure.LockFile,
		).
			WithNext(phases.ShellAction("rm %s", shell.Quote(failure.LockFile)))
	}
	return refusal
}
