package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"teddy/internal/adapter/fault"
	"teddy/internal/adapter/process"
)

var errGitUnavailable = errors.New("teddy needs git 2.38 or newer on the PATH")

// Error is a git command that failed.
type Error struct {
	Args     []string
	ExitCode int
	Output   string
	LockFile string // the path of the lock file that caused the failure, if any
}

func (e *Error) Error() string { return fmt.Sprintf("git %s: %s", e.Args[0], e.Output) }

// hasExitCode reports whether err is an *Error with this exit code. Git's messages depend on the locale, so they are
// not matched.
func hasExitCode(err error, code int) bool {
	gitErr, ok := errors.AsType[*Error](err)
	return ok && gitErr.ExitCode == code
}

// Environ is the environment without the variables that point git at one
// repository. They are set when teddy runs from a git hook.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(
			[]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_OBJECT_DIRECTORY"},
			name,
		)
	})
}

// invocation is the input of one git process.
type invocation struct {
	args  []string
	stdin string
	env   []string
}

// runWithLockRetry runs git, and retries up to 10 times at 100 ms intervals while a lock file blocks it, because
// editors and shell prompts briefly lock the index.
func (r *Repo) runWithLockRetry(ctx context.Context, call invocation) (string, error) {
	for retries := 0; ; retries++ {
		if err := fault.Point("git " + call.args[0]); err != nil {
			return "", err
		}
		out, err := r.runOnce(ctx, call)
		if gitErr, ok := errors.AsType[*Error](err); !ok || gitErr.LockFile == "" || retries == 10 {
			return out, err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// findLockFile returns the existing lock file that message names, or "". Git quotes the path in every locale.
func (r *Repo) findLockFile(message string) string {
	isDelimiter := func(c rune) bool { return strings.ContainsRune("'\"«»„“”‘’\n", c) }
	for quoted := range strings.FieldsFuncSeq(message, isDelimiter) {
		if path := strings.TrimSpace(
			quoted,
		); strings.HasSuffix(path, ".lock") && filepath.IsAbs(path) &&
			strings.Contains(path, filepath.Base(r.CommonDir)) {
			if _, err := os.Stat(path); err == nil {
				return filepath.Clean(path)
			}
		}
	}
	return ""
}

// remoteTimeout is how long a remote may take to list its refs. Tests shorten it.
var remoteTimeout = time.Minute

// getTimeout returns the timeout of subcommand, or 0 (none) if it contacts no remote. Transfers get longer, because
// they may be large and a pre-push hook may be slow.
func getTimeout(subcommand string) time.Duration {
	switch subcommand {
	case "ls-remote":
		return remoteTimeout
	case "fetch", "push", "submodule":
		return 10 * remoteTimeout
	}
	return 0
}

// runOnce runs git in the foreground, so that ssh can ask for a passphrase.
func (r *Repo) runOnce(ctx context.Context, call invocation) (string, error) {
	result, err := process.Run(ctx, process.Command{
		Argv: append(
			[]string{
				"git", "-c", "core.fsync=committed,reference", "-c", "core.quotePath=false", "-c", "gc.auto=0", "-c",
				"maintenance.auto=false",
			},
			call.args...),
		Env: slices.Concat(
			Environ(),
			[]string{"GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GIT_EDITOR=:"},
			call.env,
		),
		Dir:        r.Dir,
		Stdin:      call.stdin,
		Timeout:    getTimeout(call.args[0]),
		Foreground: true,
	})
	stdout, stderr := string(result.Stdout), string(result.Stderr)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		err = errGitUnavailable
	case result.TimedOut:
		err = fmt.Errorf("git %s did not finish within %s; the remote may be down", call.args[0], getTimeout(call.args[0]))
	case err == nil && !result.OK():
		err = &Error{call.args, result.ExitCode, strings.TrimSpace(stderr + stdout), r.findLockFile(stderr)}
	}
	return stdout, err
}

// Run runs git and returns its output without the final newline.
func (r *Repo) Run(ctx context.Context, args ...string) (string, error) {
	return r.runWithStdin(ctx, "", args...)
}

func (r *Repo) runWithStdin(ctx context.Context, stdin string, args ...string) (string, error) {
	out, err := r.runWithLockRetry(ctx, invocation{args: args, stdin: stdin})
	return strings.TrimSuffix(out, "\n"), err
}

func (r *Repo) exec(ctx context.Context, args ...string) error {
	_, err := r.Run(ctx, args...)
	return err
}

// runPredicate runs a git command that exits with 0 for true and 1 for false.
func (r *Repo) runPredicate(ctx context.Context, args ...string) (bool, error) {
	err := r.exec(ctx, args...)
	if hasExitCode(err, 1) {
		return false, nil
	}
	return err == nil, err
}

func splitNUL(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

func joinNUL(prefix string, paths []string) string {
	var text strings.Builder
	for _, path := range paths {
		text.WriteString(prefix + path + "\x00")
	}
	return text.String()
}
