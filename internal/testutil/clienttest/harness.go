//go:build clients

package clienttest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"teddy/internal/client"
	"teddy/internal/client/headless"
)

const processTimeout = 8 * time.Minute

// Harness is one client with its own HOME, model and git repository.
type Harness struct {
	Client string
	Dir    string // the repository, on main with one commit
	Home   string
	Env    []string // the whole environment of every process; append to it freely
	Model  *Model

	t *testing.T
}

// Output is the output and exit code of a finished process.
type Output struct {
	Stdout, Stderr []byte
	ExitCode       int
}

func (o Output) String() string {
	return fmt.Sprintf("exit code %d\n%s\n%s", o.ExitCode, o.Stdout, o.Stderr)
}

// New sets up a client from Names.
func New(t *testing.T, client string) *Harness {
	t.Helper()
	requireLoopbackOnly(t)
	root := t.TempDir()
	r := &Harness{
		Client: client,
		Dir:    filepath.Join(root, "repo"),
		Home:   filepath.Join(root, "home"),
		Model:  newModel(t, client),
		t:      t,
	}
	r.Env = []string{"HOME=" + r.Home, "TMPDIR=" + t.TempDir(), "PATH=" + testPath() + ":/usr/bin:/bin", "SHELL=/bin/bash"}
	r.findProgram(client)
	replacer := strings.NewReplacer("$URL", r.Model.URL, "$REPO", r.Dir)
	for _, variable := range clientConfigs[client].env {
		r.Env = append(r.Env, replacer.Replace(variable))
	}
	for name, text := range clientConfigs[client].files {
		r.WriteFile(filepath.Join(r.Home, name), replacer.Replace(text))
	}
	r.WriteFile(filepath.Join(r.Home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n")
	r.WriteFile("README.md", "A test project.\n")
	r.RunGit("init", "--quiet", "--initial-branch=main")
	r.CommitAll()
	return r
}

func testPath() string { return os.Getenv("TEDDY_TEST_PATH") }

func requireLoopbackOnly(t *testing.T) {
	t.Helper()
	interfaces, err := net.Interfaces()
	hasExternalInterface := slices.ContainsFunc(interfaces, func(i net.Interface) bool {
		return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0
	})
	if err != nil || hasExternalInterface || testPath() == "" {
		t.Fatal("these tests need a network with only loopback: run scripts/test-clients.sh")
	}
}

// findProgram returns the path of name in TEDDY_TEST_PATH, so that the developer's own client is never run.
func (r *Harness) findProgram(name string) string {
	r.t.Helper()
	for _, dir := range filepath.SplitList(testPath()) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	r.t.Fatalf("%s is not in %s", name, testPath())
	return ""
}

func (r *Harness) newCommand(dir string, invocation headless.Invocation) *exec.Cmd {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), processTimeout)
	r.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, r.findProgram(invocation.Argv[0]), invocation.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, slices.Concat(r.Env, invocation.Env, []string{"PWD=" + dir}), 5*time.Second
	return cmd
}

// Run starts teddy, git or a client in dir and waits for it. Any exit code is returned.
func (r *Harness) Run(dir, stdin string, invocation headless.Invocation) Output {
	r.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := r.newCommand(dir, invocation)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		r.t.Fatal(err)
	}
	return Output{stdout.Bytes(), stderr.Bytes(), cmd.ProcessState.ExitCode()}
}

// RunTeddy runs the built teddy in the repository and returns its output. It must succeed.
func (r *Harness) RunTeddy(args ...string) string {
	r.t.Helper()
	return r.mustRun("teddy", args)
}

// RunGit runs git in the repository and returns its output. It must succeed.
func (r *Harness) RunGit(args ...string) string {
	r.t.Helper()
	return r.mustRun("git", args)
}

func (r *Harness) mustRun(program string, args []string) string {
	r.t.Helper()
	out := r.Run(r.Dir, "", headless.Invocation{Argv: append([]string{program}, args...)})
	if out.ExitCode != 0 {
		r.t.Fatalf("%s %q: %s", program, args, out)
	}
	return string(out.Stdout)
}

// CommitAll commits everything in the repository.
func (r *Harness) CommitAll() {
	r.t.Helper()
	r.RunGit("add", "--all")
	r.RunGit("commit", "--quiet", "--allow-empty", "--message=Set up")
}

// RunPrompt runs the client for one turn through its preset, in req.Dir or else the
// repository. Its output goes to the test's log.
func (r *Harness) RunPrompt(prompt string, req headless.Request) headless.Report {
	r.t.Helper()
	req.Dir, req.ScratchDir = cmp.Or(req.Dir, r.Dir), r.t.TempDir()
	agentClient, _ := client.Lookup(r.Client)
	preset := agentClient.Headless
	if preset == nil {
		return r.promptCodeBuddy(prompt, req)
	}
	invocation, err := preset.BuildInvocation(req)
	if err != nil {
		r.t.Fatal(err)
	}
	out := r.Run(req.Dir, prompt, invocation)
	r.t.Logf("%q: %s", invocation.Argv, out)
	return preset.ParseOutput(req, out.Stdout, out.Stderr, out.ExitCode)
}

// CodeBuddy has hooks but no preset, so its report holds only Failure.
func (r *Harness) promptCodeBuddy(prompt string, req headless.Request) headless.Report {
	r.t.Helper()
	argv := []string{
		"codebuddy", "-p", "--model=mock", "--output-format=json", "--permission-mode=acceptEdits", "--allowedTools", "Skill",
		"Agent",
	}
	for _, command := range req.Commands {
		argv = append(argv, "Bash("+command+")")
	}
	out := r.Run(req.Dir, prompt, headless.Invocation{Argv: argv})
	r.t.Logf("%q: %s", argv, out)
	if out.ExitCode != 0 {
		return headless.Report{Failure: out.String()}
	}
	return headless.Report{}
}

// WriteFile writes text to path, creating its directories. A relative path is resolved against the repository.
func (r *Harness) WriteFile(path, text string) {
	r.t.Helper()
	if err := os.MkdirAll(filepath.Dir(r.resolvePath(path)), 0o755); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(r.resolvePath(path), []byte(text), 0o644); err != nil {
		r.t.Fatal(err)
	}
}

// ReadFile returns a file's text, or "" if there is no such file.
func (r *Harness) ReadFile(path string) string {
	r.t.Helper()
	data, err := os.ReadFile(r.resolvePath(path))
	if err != nil && !os.IsNotExist(err) {
		r.t.Fatal(err)
	}
	return string(data)
}

func (r *Harness) resolvePath(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.Dir, path)
}
