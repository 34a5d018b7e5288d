package attempt

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"teddy/internal/adapter/process"
	"teddy/internal/adapter/shell"
	"teddy/internal/client"
	"teddy/internal/client/headless"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
)

// Spec is the input of one attempt.
type Spec struct {
	Role     string
	Dir      string
	Brief    string
	Env      []string // added to teddy's own
	Commands []string // the shell commands that the agent may run
	Session  string   // the conversation to resume, from an earlier Report
	Budget   float64  // US dollars left; 0 for no limit
	LogFile  string   // the runtime file that receives the agent's output
	LogTitle string
}

// Report is the result of one attempt.
type Report struct {
	headless.Report
	RanWithoutHooks bool // the agent is a client, and teddy's hooks did not run in it
}

// Executor runs an agent once.
type Executor interface {
	Execute(ctx context.Context, spec Spec) (Report, error)
}

// LocalExecutor runs an agent as a child process: a client, or a shell command.
type LocalExecutor struct {
	project *project.Project
	config  AgentConfig
	preset  headless.Preset
}

// NewLocalExecutor returns the executor for config. It refuses, at location, a client that is unknown or not
// installed.
func NewLocalExecutor(p *project.Project, config AgentConfig, location markdown.SourceLocation) (LocalExecutor, error) {
	executor := LocalExecutor{project: p, config: config}
	if config.AgentCmd != "" {
		return executor, nil
	}
	agentClient, _ := client.Lookup(config.Agent)
	if agentClient.Headless == nil {
		return executor, phases.Refuse(location, phases.CodeUnknownAgent, "unknown agent %q: expected one of %s",
			config.Agent, strings.Join(client.HeadlessNames(), ", ")).
			WithNext(phases.OpApply.Action().WithPlaceholder("agent", "NAME"))
	}
	executor.preset = *agentClient.Headless
	if _, err := exec.LookPath(executor.preset.Program); err != nil {
		return executor, phases.Refuse(location, phases.CodeMissingAgent, "%s is not installed, or not on PATH",
			executor.preset.Program).
			WithNext(phases.ShellAction("npm install --global %s", executor.preset.Package))
	}
	return executor, nil
}

// Execute implements Executor.
func (e LocalExecutor) Execute(ctx context.Context, spec Spec) (report Report, err error) {
	scratch, err := os.MkdirTemp("", "teddy-agent-")
	if err != nil {
		return report, err
	}
	defer os.RemoveAll(scratch)
	config, hookMarker := e.config, filepath.Join(scratch, "hooks-ran")
	request := headless.Request{
		Dir:        spec.Dir,
		Model:      config.Model,
		Session:    spec.Session,
		Budget:     spec.Budget,
		ScratchDir: scratch,
		Commands:   spec.Commands,
	}
	invocation := headless.Invocation{Argv: shell.ScriptArgv(config.AgentCmd)}
	if config.AgentCmd == "" {
		if invocation, err = e.preset.BuildInvocation(request); err != nil {
			return report, err
		}
	}
	result, err := e.project.RunLogged(
		ctx,
		spec.LogFile,
		cmp.Or(spec.LogTitle, spec.Role)+": "+cmp.Or(config.AgentCmd, config.Agent),
		process.Command{
			Argv:    invocation.Argv,
			Dir:     spec.Dir,
			Stdin:   spec.Brief,
			Timeout: config.Timeout,
			Env: slices.Concat(
				invocation.Env,
				spec.Env,
				[]string{
					project.EnvRole + "=" + spec.Role,
					project.EnvRoot + "=" + e.project.Root,
					project.EnvHookMarker + "=" + hookMarker,
				},
			),
		},
	)
	if err != nil {
		return report, err
	} else if config.AgentCmd != "" {
		return readCommandResult(result)
	}
	if report.Report = e.preset.ParseOutput(request, result.Stdout, result.Stderr, result.ExitCode); result.TimedOut {
		report.Failure, report.RateLimited = "the agent "+result.FailureReason(), false
	}
	_, err = os.Stat(hookMarker)
	report.RanWithoutHooks = err != nil
	return report, nil
}

func readCommandResult(result process.Result) (report Report, err error) {
	if result.ExitCode == 126 || result.ExitCode == 127 { // bash could not start the command, so a retry is useless
		return report, phases.Refuse(markdown.SourceLocation{}, phases.CodeMissingAgent,
			"the agent command cannot be run: exit status %d", result.ExitCode).
			WithOutput(result.Tail).
			WithNext(phases.OpApply.Action().WithPlaceholder("agent-cmd", "COMMAND"))
	}
	if report.Result = headless.ReadResult(string(result.Stdout)); !result.OK() {
		report.Failure = strings.TrimSpace(
			"the agent " + result.FailureReason() + "\n\n" + markdown.IndentedCode(result.Tail),
		)
	}
	return report, nil
}
