package install

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"teddy/internal/adapter/process"
	"teddy/internal/client"
	"teddy/internal/frontend/hook"
	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/workflowfile"
	"teddy/phases"
	"teddy/phases/plan"
	"teddy/phases/project"
	"teddy/phases/session"
)

// CheckStatus is the outcome of a diagnostic check.
type CheckStatus string

// The outcomes.
const (
	OK      CheckStatus = "ok"
	Skipped CheckStatus = "skipped"
	Warning CheckStatus = "warning"
	Failing CheckStatus = "error"
)

// Finding is the result of one diagnostic check.
type Finding struct {
	Client  string      `json:"client,omitempty"` // "" for a check that applies to all clients
	Step    string      `json:"step"`
	Status  CheckStatus `json:"status"`
	Message string      `json:"message"`
	Advice  string      `json:"advice,omitempty"`
	Fixable bool        `json:"fixable,omitzero"` // by `doctor --fix`
}

// FixCommand is the advice for every problem that teddy can repair itself.
const FixCommand = "teddy doctor --fix"

const probeTimeout = 20 * time.Second

type doctor struct {
	sessionContext *hook.SessionContext
	identity       session.Identity
	client         client.Client
	findings       []Finding
}

func (d *doctor) addFinding(step string, health CheckStatus, advice, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	d.findings = append(d.findings, Finding{d.client.Name, step, health, message, advice, advice == FixCommand})
}

// Diagnose checks the project's state and workflow, and for each of clients its settings, prompt hook and shell
// session. The only program that it runs is the teddy on the PATH, never a command from the settings.
func Diagnose(ctx context.Context, sessionContext *hook.SessionContext, clients []client.Client) []Finding {
	d := &doctor{
		sessionContext: sessionContext,
		identity:       session.IdentifyShellSession(sessionContext.Store(), session.ContextCommand),
	}
	program := d.checkProgram()
	d.checkState(ctx)
	d.checkWorkflow()
	if len(clients) == 0 {
		d.addFinding("clients", Warning, "teddy install --"+strings.Join(client.Names()[:3], " | --")+" …",
			"no agent client calls teddy here")
	}
	for _, d.client = range clients {
		if !d.checkRegistration(ctx) {
			continue
		}
		if program != "" && hook.FindDisablingSetting() == "" {
			d.probePromptHook(ctx, program)
		}
		d.checkLastHookRun()
		d.checkShellSession()
	}
	return d.findings
}

func (d *doctor) checkProgram() string {
	if setting := hook.FindDisablingSetting(); setting != "" {
		d.addFinding("switch", Failing, "unset "+strings.Split(setting, "=")[0], "%s turns every hook off", setting)
	}
	path, err := exec.LookPath("teddy")
	if err != nil {
		d.addFinding("program", Failing, "put teddy's directory on the PATH",
			"teddy is not on the PATH, so its hooks do nothing")
		return ""
	}
	self, _ := os.Executable()
	selfInfo, _ := os.Stat(self)
	if pathInfo, _ := os.Stat(path); !os.SameFile(selfInfo, pathInfo) {
		d.addFinding("program", Warning, "put this teddy first on the PATH", "the hooks run %s, not this %s", path, self)
	} else {
		d.addFinding("program", OK, "", "%s", path)
	}
	return path
}

// repairAdvice returns the advice for a file that cannot be read.
func (d *doctor) repairAdvice() string {
	if d.sessionContext.Teddy == nil { // check needs .teddy
		return "repair that file"
	}
	return "teddy check"
}

func (d *doctor) checkState(ctx context.Context) {
	view, err := d.sessionContext.BuildView(ctx, d.identity, 0)
	switch {
	case err != nil:
		d.addFinding("state", Failing, d.repairAdvice(), "%v", err)
	case view.Problem != "":
		d.addFinding("state", Failing, d.repairAdvice(), "%s", view.Problem)
	case view.Trellis != nil:
		d.addFinding("state", OK, "", "this session's Trellis task %s is %s", view.Trellis.ID, view.State)
	case view.Plan != "":
		d.addFinding("state", OK, "", "plan %s is %s", view.Plan, view.State)
	case d.sessionContext.Teddy == nil:
		d.addFinding("state", OK, "", "a Trellis project; %s",
			phases.Pluralize(d.sessionContext.Trellis.CountSessions(), "session file"))
	default:
		d.addFinding("state", OK, "", "no plan is open")
	}
}

func (d *doctor) checkWorkflow() {
	src, err := d.sessionContext.Trellis.Read(mdstate.WorkflowFile)
	workflow := workflowfile.Parse(mdstate.WorkflowFile, src)
	var missingBlocks []string
	if d.sessionContext.Teddy != nil {
		missingBlocks = plan.ListMissingBlocks(workflow)
	}
	switch errs := markdown.FilterErrors(workflow.Problems); {
	case err != nil:
		d.addFinding("workflow", Failing, d.repairAdvice(), "%v", err)
	case len(errs) > 0:
		d.addFinding("workflow", Failing, errs[0].Fix, "%s: %s", errs[0].SourceLocation, errs[0].Message)
	case len(missingBlocks) > 0:
		d.addFinding("workflow", Warning, FixCommand, "%s has no block for %s",
			mdstate.WorkflowFile, phases.JoinTruncated(missingBlocks))
	case len(workflow.Blocks) == 0:
		d.addFinding("workflow", Warning, "add [workflow-state:STATUS] blocks to it",
			"%s has no block, so every prompt gets the fallback line", mdstate.WorkflowFile)
	default:
		d.addFinding("workflow", OK, "", "%s has %s", mdstate.WorkflowFile, phases.Pluralize(len(workflow.Blocks), "block"))
	}
}

// checkRegistration checks the client's files, and reports whether any of them registers a teddy hook.
func (d *doctor) checkRegistration(ctx context.Context) bool {
	root := d.sessionContext.Root()
	changes, err := Install(ctx, root, []client.Client{d.client}, Options{DryRun: true})
	if err != nil {
		d.addFinding("hooks", Failing, "teddy install --"+d.client.Name, "%s",
			strings.Replace(err.Error(), ", so teddy changed nothing", "", 1))
		return false
	}
	if len(d.client.ListRegisteredFiles(root)) == 0 {
		d.addFinding("hooks", Failing, FixCommand, "%s does not call teddy", d.client.HookFile)
		return false
	}
	staleCount, editedCount := 0, 0
	for _, change := range changes {
		switch {
		case change.IsHookFile && change.Action == Kept:
			d.addFinding("hooks", Warning, "teddy install --force --"+d.client.Name,
				"%s was edited, so upgrades do not replace it", change.File)
		case change.IsHookFile && change.Action == Unchanged:
			d.addFinding("hooks", OK, "", "%s calls teddy on %s", change.File, phases.Pluralize(len(d.client.Hooks), "event"))
			d.checkSettings(change.File)
		case change.IsHookFile:
			d.addFinding("hooks", Failing, FixCommand, "%s lacks some of teddy's hooks, or has old ones", change.File)
		case change.Action == Kept:
			editedCount++
		case change.Action != Unchanged:
			staleCount++
		}
	}
	if staleCount > 0 {
		d.addFinding("skills", Warning, FixCommand, "%s missing or old", phases.Pluralize(staleCount, "prompt"))
	} else {
		d.addFinding("skills", OK, "", "%s",
			strings.TrimSuffix(fmt.Sprintf("up to date in %s; %d edited", d.client.SkillsDir, editedCount), "; 0 edited"))
	}
	return true
}

// checkSettings reports settings in file that disable or duplicate the registered hooks.
func (d *doctor) checkSettings(file string) {
	if d.client.Format == client.FormatPlugin {
		return
	}
	src, _ := readFile(d.sessionContext.Root(), file)
	if !d.client.AllowsJSONC && !json.Valid([]byte(strings.TrimPrefix(string(src), byteOrderMark))) {
		d.addFinding("hooks", Warning, "remove them",
			"%s has comments or trailing commas, and %s may ignore the whole file for that", file, d.client.Title)
	}
	for _, settingsFile := range []string{file, strings.Replace(file, "settings.json", "settings.local.json", 1)} {
		text, _ := readFile(d.sessionContext.Root(), settingsFile)
		doc, err := parseJSONC(string(text))
		if err != nil {
			continue
		}
		for _, setting := range []struct {
			pointer jsonPointer
			value   string
		}{
			{jsonPointer{"disableAllHooks"}, "true"},
			{jsonPointer{"hooksDisabled"}, "true"},
			{jsonPointer{"hooksConfig", "enabled"}, "false"},
		} {
			if v := doc.findValue(setting.pointer); v != nil && doc.src[v.StartOffset:v.EndOffset] == setting.value {
				d.addFinding("hooks", Failing, "remove that setting", "%s sets %s to %s",
					settingsFile, strings.Join(setting.pointer, "."), setting.value)
				return
			}
		}
	}
	if strings.Contains(string(src), "inject-workflow-state.py") {
		d.addFinding("hooks", Warning, "remove Trellis' hooks from it",
			"%s also runs Trellis' own hooks, so the context is injected twice", file)
	}
}

// probePromptHook runs the prompt hook as the client would.
func (d *doctor) probePromptHook(ctx context.Context, program string) {
	result, err := process.Run(ctx, process.Command{
		Argv: append(
			[]string{program},
			strings.Fields(d.client.FormatHookCommand(client.Prompt))[1:]...),
		Dir:        d.sessionContext.Root(),
		Env:        append(os.Environ(), project.EnvHookMarker+"="),
		Stdin:      "{}",
		Timeout:    probeTimeout,
		Foreground: true,
	})
	out := slices.Concat(result.Stdout, result.Stderr)
	if err != nil {
		out = []byte(err.Error())
	}
	if err != nil || !result.OK() || !strings.Contains(string(out), "<workflow-state>") {
		d.addFinding("answer", Failing, d.client.FormatHookCommand(client.Prompt),
			"the prompt hook returned no <workflow-state> block: %s",
			markdown.Truncate(markdown.ToSingleLine(string(out)), 200))
	} else {
		d.addFinding("answer", OK, "", "the prompt hook answers with %d bytes", len(out))
	}
}

// checkLastHookRun reports whether the client has ever run the hooks, because clients silently skip untrusted
// hooks.
func (d *doctor) checkLastHookRun() {
	if lastRun := d.sessionContext.Store().LastHookRun(d.client.Name); lastRun.IsZero() {
		d.addFinding("client", Warning, strings.TrimSuffix("start a new session; "+d.client.TrustInstruction, "; "),
			"%s has not run the hooks here yet", d.client.Title)
	} else {
		d.addFinding("client", OK, "", "%s last started a session here at %s",
			d.client.Title, lastRun.Format("2006-01-02 15:04"))
	}
}

func (d *doctor) checkShellSession() {
	switch {
	case strings.HasPrefix(d.identity.Key, d.client.Name+"_"):
		d.addFinding("shell", OK, "", "this shell belongs to %s, according to %s", d.identity.Key, d.identity.Source)
	case client.DetectFromEnvironment(os.Getenv) == d.client.Name && d.identity.Key == "":
		d.addFinding("shell", Failing, "start a new session", "this is a shell of %s, but it has no session ID",
			d.client.Title)
	default:
		d.addFinding("shell", Skipped, "", "not checked from here; have the agent run `teddy context --source`")
	}
}
