package headless

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"teddy/mdstate/markdown"
)

// Preset defines how to start one client non-interactively and how to parse its output.
type Preset struct {
	Program string // the executable to look for
	Package string // the npm package that installs it

	buildInvocation func(Request, *scratchWriter) Invocation // the arguments after Program
	parseOutput     func(req Request, stdout, stderr []byte) turnResult
	// cumulativeUsage is set if a resumed client's usage includes the earlier attempts.
	cumulativeUsage bool
}

// turnResult is the parsed output of one run of a client, with usage as the client reports it.
type turnResult struct {
	finished   bool      // the output reports that the turn succeeded
	failure    string    // the client's error message, if any
	httpStatus int       // the model API's HTTP status, if reported
	resetAt    time.Time // when an exhausted quota resets, if reported
	message    string    // the agent's last message
	session    string
	usage      usage
}

// BuildInvocation returns the process to start in req.Dir. It may write files in req.Scratch.
func (p Preset) BuildInvocation(req Request) (Invocation, error) {
	req.Session, req.Commands = parseSession(req.Session).id, expandSubcommands(req.Commands)
	files := &scratchWriter{dir: req.ScratchDir}
	invocation := p.buildInvocation(req, files)
	if files.err != nil {
		return Invocation{}, fmt.Errorf("prepare %s: %w", p.Program, files.err)
	}
	invocation.Argv = slices.Insert(invocation.Argv, 0, p.Program)
	return invocation, nil
}

// ParseOutput builds the Report for a finished process. An attempt succeeded only if both its output and exitCode
// indicate success: some clients exit 0 after an API error.
func (p Preset) ParseOutput(req Request, stdout, stderr []byte, exitCode int) Report {
	t := p.parseOutput(req, stdout, stderr)
	next, attemptUsage := session{id: t.session}, t.usage
	if p.cumulativeUsage {
		next, attemptUsage = parseSession(req.Session).advance(t.session, t.usage)
	}
	report := Report{
		Session:   next.String(),
		TokensIn:  attemptUsage.inputTokens,
		TokensOut: attemptUsage.outputTokens,
		Cost:      attemptUsage.cost,
		Result:    ReadResult(t.message),
	}
	if t.finished && exitCode == 0 {
		return report
	}
	reason := cmp.Or(t.failure, extractErrorMessage(stderr))
	report.Failure = cmp.Or(
		markdown.Truncate(markdown.ToSingleLine(reason), 300),
		fmt.Sprintf("%s exited with code %d before it finished its turn", p.Program, exitCode),
	)
	report.RateLimited, report.RetryAfter = parseRateLimit(t.httpStatus, reason)
	if report.RateLimited && !t.resetAt.IsZero() {
		report.RetryAfter = max(time.Until(t.resetAt), 0)
	}
	return report
}

// optionalFlag returns the argument flag=value, or nil if value is empty.
func optionalFlag(flag, value string) []string {
	if value == "" {
		return nil
	}
	return []string{flag + "=" + value}
}

// The presets. The registry in package client says which client has which.
var (
	Claude = Preset{
		Program:         "claude",
		Package:         "@anthropic-ai/claude-code",
		buildInvocation: buildClaudeInvocation,
		parseOutput:     parseClaudeOutput,
		cumulativeUsage: true,
	}
	Codex = Preset{
		Program:         "codex",
		Package:         "@openai/codex",
		buildInvocation: buildCodexInvocation,
		parseOutput:     parseCodexOutput,
		cumulativeUsage: true,
	}
	Gemini = Preset{
		Program:         "gemini",
		Package:         "@google/gemini-cli",
		buildInvocation: buildGeminiInvocation,
		parseOutput:     parseGeminiOutput,
	}
	OpenCode = Preset{
		Program:         "opencode",
		Package:         "opencode-ai",
		buildInvocation: buildOpenCodeInvocation,
		parseOutput:     parseOpenCodeOutput,
	}
	Pi = Preset{
		Program:         "pi",
		Package:         "@earendil-works/pi-coding-agent",
		buildInvocation: buildPiInvocation,
		parseOutput:     parsePiOutput,
	}
	Copilot = Preset{
		Program:         "copilot",
		Package:         "@github/copilot",
		buildInvocation: buildCopilotInvocation,
		parseOutput:     parseCopilotOutput,
		cumulativeUsage: true,
	}
)
