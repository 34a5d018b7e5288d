package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"teddy/internal/testutil/plantest"
)

// parityPlan has two tasks in wave 1, one that waits for them, and a checkpoint that is ready at once.
var parityPlan = plantest.Plan("01-01", "api:1:1.txt:test -s 1.txt", "web:1:2.txt", "api:2:3.txt", "protect=README.md",
	`raw=<task type="checkpoint:decision" wave="1" after=""><name>Choose</name><decision>Red or blue?</decision></task>`)

// fixture is a shell script that takes a new project to a starting state. $PLAN is the
// path of the plan, $PLAN_TEXT its text, and $API the worktree of the role api during APPLY.
type fixture struct{ name, script string }

func (f fixture) extend(name, script string) fixture {
	return fixture{name, f.script + "\n" + script}
}

var (
	idleFixture = fixture{"idle", `
		mkdir -p .claude/skills/rest .claude/skills/sql .teddy/overlays
		echo 'Design endpoints.' >.claude/skills/rest/SKILL.md; echo 'Write queries.' >.claude/skills/sql/SKILL.md
		printf '%s\n' --- 'provision: [{run: "true"}]' --- >.teddy/overlays/shop.md
		printf '%s\n' --- 'on: {approved: "true"}' --- >.teddy/CONFIG.md
		teddy flows add sql; teddy install --claude`}
	draftFixture    = fixture{"draft", `mkdir -p "${PLAN%/*}"; printf %s "$PLAN_TEXT" >"$PLAN"; teddy sync`}
	approvedFixture = draftFixture.extend("approved", `teddy approve --yes`)
	applyingFixture = approvedFixture.extend("applying", `teddy apply`)
	appliedFixture  = applyingFixture.extend("applied",
		`teddy answer 4 blue; teddy apply --agent-cmd 'echo work >$TEDDY_TASK.txt'`)
	unifiedFixture = appliedFixture.extend("unified", `teddy unify --yes`)
	ticketFixture  = fixture{"ticket", `teddy ticket add --title Price; teddy ticket approve t1 --yes`}
	reviewFixture  = ticketFixture.extend("review", `
		printf '%s\n' --- 'test: test -f a.txt' --- >.teddy/CONFIG.md; teddy ticket advance t1 --yes
		(cd "$HOME"/.local/share/teddy/worktrees/*/tickets/t1/repo; echo work >a.txt; git add a.txt; git commit -qm Work)
		teddy ticket advance t1 --to review --as-is 'no plan'`)
)

// Shell scripts that change a fixture before the operation.
const (
	writeTask1     = `echo work >"$API/1.txt"`
	editPlan       = `sed -i.bak 's/3.txt with care/3.txt well/' "$PLAN"; rm "$PLAN.bak"; teddy sync`
	invalidatePlan = `sed -i.bak '/<verify>test -f 3.txt/d' "$PLAN"; rm "$PLAN.bak"; teddy sync || true`
	changeSettings = `printf '%s\n' --- 'test: test -f README.md' --- >.teddy/CONFIG.md`
	requireSkill   = `mkdir -p .claude/skills/rest; echo 'Design endpoints.' >.claude/skills/rest/SKILL.md
		teddy flows add rest --priority required; teddy check --fix; rm -r .claude; teddy approve --yes`
	failPlanner = `printf '%s\n' --- 'attempts: 1' 'agent_cmd: exit 3' --- >.teddy/CONFIG.md
		teddy ticket approve t1 --yes; teddy loop tick || true`
)

type actor string

const (
	actorPerson   actor = "person"
	actorTeammate actor = "teammate" // an agent launched for the role api
)

// operation is one request in the syntax of each front end. A front end whose field is zero does not offer it.
type operation struct {
	command       string // the arguments of teddy, for the CLI and the hook
	tool          toolCall
	checkbox      checkboxEdit
	isHumanOnly   bool
	isLongRunning bool // the command runs until it is interrupted
}

type toolCall struct {
	Name   string `json:"-"`
	ID     int    `json:"id,omitempty"`
	As     string `json:"as,omitempty"`
	Reason string `json:"reason,omitempty"`
	Text   string `json:"text,omitempty"`
	Kind   string `json:"kind,omitempty"`
}

// checkboxEdit changes the first empty box whose line starts with label.
type checkboxEdit struct {
	file, label, suffix string
	staysEmpty          bool
}

func newHumanOperation(command string) operation {
	return operation{command: command, isHumanOnly: true}
}

func newClaimOperation(taskID int) operation {
	return operation{command: fmt.Sprint("task claim ", taskID), tool: toolCall{Name: "claim", ID: taskID}}
}

func newDoneOperation(taskID int) operation {
	return operation{
		command:  fmt.Sprint("task done ", taskID),
		tool:     toolCall{Name: "done", ID: taskID},
		checkbox: checkboxEdit{label: strconv.Itoa(taskID) + "."},
	}
}

func newBlockOperation(taskID int) operation {
	return operation{
		command:  fmt.Sprintf("task block %d --reason obsolete", taskID),
		tool:     toolCall{Name: "block", ID: taskID, Reason: "obsolete"},
		checkbox: checkboxEdit{label: strconv.Itoa(taskID) + ".", suffix: " — blocked: obsolete", staysEmpty: true},
	}
}

// outcome is either a refusal's code, which also requires an unchanged state, or the resulting state.
type outcome struct {
	code   string
	query  string     // the arguments of the teddy command that shows the state; "status" by default
	fields jsonFields // in the JSON output of query
	script string     // a shell command that must succeed, for a state that no query shows
}

// expectPlan returns the outcome with a plan in state, and its tasks in taskStatuses.
func expectPlan(state string, taskStatuses ...string) outcome {
	fields := jsonFields{"/state": state}
	for index, status := range taskStatuses {
		fields[fmt.Sprintf("/tasks/%d/status", index)] = status
	}
	return outcome{fields: fields}
}

func expectTicket(fields jsonFields) outcome { return outcome{query: "ticket show t1", fields: fields} }
func expectRefusal(code string) outcome      { return outcome{code: code} }

type parityRow struct {
	name      string
	fixture   fixture
	setup     string
	operation operation
	actor     actor
	expected  outcome
}

func listParityRows() []parityRow {
	const ticketPath = ".teddy/tickets/t1.md"
	var (
		approve = operation{command: "approve 01-01 --yes", checkbox: checkboxEdit{label: "Approved"}, isHumanOnly: true}
		apply   = operation{command: "apply 01-01", checkbox: checkboxEdit{label: "Applied"}}
		answer  = operation{
			command:     "answer 4 blue",
			checkbox:    checkboxEdit{label: "4.", suffix: " — note: blue"},
			isHumanOnly: true,
		}
		amend = operation{
			command:     "amend --reason clearer --yes",
			checkbox:    checkboxEdit{label: "Approved", suffix: " — reason: clearer"},
			isHumanOnly: true,
		}
		unify = operation{command: "unify 01-01 --yes", checkbox: checkboxEdit{label: "Unified"}, isHumanOnly: true}
		note  = operation{
			command: "note 'Use SQLite' --decision",
			tool:    toolCall{Name: "note", Text: "Use SQLite", Kind: "decision"},
		}
		advance = operation{command: "ticket advance t1", checkbox: checkboxEdit{file: ticketPath, label: "ticket"}}
		endCode = operation{command: "ticket advance t1", checkbox: checkboxEdit{file: ticketPath, label: "code"}}
		review  = operation{
			command:     "ticket review t1 --approve --by Grace",
			checkbox:    checkboxEdit{file: ticketPath, label: "review", suffix: " — note: by Grace"},
			isHumanOnly: true,
		}

		doneAsGrace = operation{command: "task done 1 --as grace", tool: toolCall{Name: "done", ID: 1, As: "grace"}}
		startLoop   = operation{command: "loop start", isHumanOnly: true, isLongRunning: true}
		noted       = outcome{script: "grep -q 'Use SQLite' .teddy/STATE.md"}
	)
	rows := []parityRow{
		{"approve", draftFixture, "", approve, actorPerson, expectPlan("approved")},
		{"approve an invalid plan", draftFixture, invalidatePlan, approve, actorPerson, expectRefusal("invalid")},
		{"apply a draft", draftFixture, "", apply, actorPerson, expectRefusal("wrong-state")},

		{"apply", approvedFixture, "", apply, actorPerson, expectPlan("applying", "pending", "pending", "pending")},
		{
			"apply with changed settings", approvedFixture, changeSettings,
			apply, actorPerson, expectRefusal("settings-changed"),
		},
		{"apply with a missing skill", draftFixture, requireSkill, apply, actorPerson, expectRefusal("missing-skill")},
		{"claim before apply", approvedFixture, "", newClaimOperation(1), actorPerson, expectRefusal("wrong-state")},
		{"done before apply", approvedFixture, "", newDoneOperation(1), actorPerson, expectRefusal("wrong-state")},
		{"block before apply", approvedFixture, "", newBlockOperation(1), actorPerson, expectRefusal("wrong-state")},

		{
			"claim", applyingFixture, "",
			newClaimOperation(1), actorPerson, expectPlan("applying", "running", "pending", "pending"),
		},
		{
			"claim", applyingFixture, "",
			newClaimOperation(1), actorTeammate, expectPlan("applying", "running", "pending", "pending"),
		},
		{
			"claim a task that is not ready", applyingFixture, "",
			newClaimOperation(3), actorPerson, expectRefusal("not-ready"),
		},
		{"claim while amending", applyingFixture, editPlan, newClaimOperation(1), actorPerson, expectRefusal("wrong-state")},

		{
			"done", applyingFixture, writeTask1,
			newDoneOperation(1), actorPerson, expectPlan("applying", "done", "pending", "pending"),
		},
		{
			"done", applyingFixture, writeTask1,
			newDoneOperation(1), actorTeammate, expectPlan("applying", "done", "pending", "pending"),
		},
		{
			"done with a failing check", applyingFixture, `touch "$API/1.txt"`,
			newDoneOperation(1), actorPerson, expectRefusal("check-failed"),
		},
		{
			"done with a failing check", applyingFixture, `touch "$API/1.txt"`,
			newDoneOperation(1), actorTeammate, expectRefusal("check-failed"),
		},
		{
			"done with a protected file changed", applyingFixture, writeTask1 + `; echo edit >"$API/README.md"`,
			newDoneOperation(1), actorPerson, expectRefusal("out-of-scope"),
		},
		{
			"done with another role's file changed", applyingFixture, writeTask1 + `; echo edit >"$API/2.txt"`,
			newDoneOperation(1), actorPerson, expectRefusal("out-of-scope"),
		},
		{
			"done with changed settings", applyingFixture, writeTask1 + "; " + changeSettings,
			newDoneOperation(1), actorPerson, expectRefusal("settings-changed"),
		},
		{
			"done for a task that is not ready", applyingFixture, "",
			newDoneOperation(3), actorPerson, expectRefusal("not-ready"),
		},
		{
			"done for another holder", applyingFixture, "teddy task claim 1 --as ada; " + writeTask1,
			doneAsGrace, actorPerson, expectRefusal("held"),
		},
		{"done for another role", applyingFixture, "", newDoneOperation(2), actorTeammate, expectRefusal("other-role")},

		{
			"block", applyingFixture, "",
			newBlockOperation(1), actorPerson, expectPlan("applying", "blocked", "pending", "pending"),
		},
		{
			"block", applyingFixture, "",
			newBlockOperation(1), actorTeammate, expectPlan("applying", "blocked", "pending", "pending"),
		},
		{"block for another role", applyingFixture, "", newBlockOperation(2), actorTeammate, expectRefusal("other-role")},

		{"note", applyingFixture, "", note, actorPerson, noted},
		{"note", applyingFixture, "", note, actorTeammate, noted},

		{"answer", applyingFixture, "", answer, actorPerson, expectPlan("applying", "pending", "pending", "pending", "done")},
		{"amend", applyingFixture, editPlan, amend, actorPerson, expectPlan("applying", "pending", "pending", "pending")},
		{"amend to an invalid plan", applyingFixture, invalidatePlan, amend, actorPerson, expectRefusal("invalid")},
		{
			"cancel", applyingFixture, "", newHumanOperation("cancel 01-01 --yes"), actorPerson,
			outcome{fields: jsonFields{"/state": "idle", "/plans/unified": "0"}},
		},

		{
			"unify", appliedFixture, "",
			unify, actorPerson, outcome{fields: jsonFields{"/state": "idle", "/plans/unified": "1"}, script: "test -f 3.txt"},
		},
		{"unify with pending tasks", applyingFixture, "", unify, actorPerson, expectRefusal("wrong-state")},
		{
			"unify with changed settings", appliedFixture, changeSettings,
			unify, actorPerson, expectRefusal("settings-changed"),
		},
		{
			"unify with a failing check", appliedFixture,
			`printf '%s\n' --- 'test: test -f missing' --- >.teddy/CONFIG.md; teddy approve 01-01 --yes`, unify, actorPerson,
			expectRefusal("check-failed"),
		},
		{
			"rollback", unifiedFixture, "",
			newHumanOperation("rollback --yes"), actorPerson, expectPlan("applied", "done", "done", "done", "done"),
		},

		{
			"ticket advance", ticketFixture, "",
			advance, actorPerson, expectTicket(jsonFields{"/stage": "code", "/workspace/state": "provisioned"}),
		},
		{
			"ticket advance without code", ticketFixture, "teddy ticket advance t1",
			endCode, actorPerson, expectRefusal("waiting"),
		},
		{"ticket review", reviewFixture, "", review, actorPerson, expectTicket(jsonFields{"/stage": "ship"})},
		{
			"ticket review --finding", reviewFixture, "", newHumanOperation("ticket review t1 --by Grace --finding incomplete"),
			actorPerson, expectTicket(jsonFields{"/stage": "code", "/findings/length": "1"}),
		},
		{
			"ticket review --agent-cmd", reviewFixture, "",
			newHumanOperation(`ticket review t1 --agent-cmd "echo '{\"summary\": \"APPROVE\"}'"`), actorPerson,
			expectTicket(jsonFields{"/stage": "ship"}),
		},

		{
			"apply --skip-skills", draftFixture, requireSkill,
			newHumanOperation("apply --skip-skills --reason unavailable"), actorPerson, expectPlan("applying"),
		},
		{
			"uninstall", idleFixture, "",
			newHumanOperation("uninstall"), actorPerson, outcome{script: "test ! -e .claude/settings.json"},
		},
		{
			"flows add", idleFixture, "", newHumanOperation("flows add rest"), actorPerson,
			outcome{query: "flows list", fields: jsonFields{"/mappings/length": "2"}},
		},
		{
			"flows remove", idleFixture, "", newHumanOperation("flows remove sql"), actorPerson,
			outcome{query: "flows list", fields: jsonFields{"/mappings/length": "0"}},
		},
		{
			"flows reject", idleFixture, "", newHumanOperation("flows reject sql --reason unused"), actorPerson,
			outcome{query: "flows list", fields: jsonFields{"/mappings/length": "0"}},
		},
		{
			"watch --approve", idleFixture, "",
			newHumanOperation("watch --approve --yes"), actorPerson, outcome{script: "teddy watch --approve"},
		},
		{
			"overlay approve", idleFixture, "", newHumanOperation("overlay approve shop --yes"), actorPerson,
			outcome{query: "overlay list", fields: jsonFields{"/overlays/0/approved": "true"}},
		},
		{"loop start", ticketFixture, "", startLoop, actorPerson, expectTicket(jsonFields{"/stage": "code"})},
		{
			"ticket approve", ticketFixture, changeSettings,
			newHumanOperation("ticket approve t1 --yes"), actorPerson, outcome{script: "teddy ticket approve t1"},
		},
		{
			"ticket retry", ticketFixture, failPlanner, newHumanOperation("ticket retry t1"), actorPerson,
			outcome{script: "teddy loop tick --json | grep -q '\"attempts\":2'"},
		},
		{
			"ticket close", ticketFixture, "",
			newHumanOperation("ticket close t1 --reason obsolete"), actorPerson, expectTicket(jsonFields{"/open": "false"}),
		},
		{
			"ticket reopen", ticketFixture, "teddy ticket close t1 --reason obsolete",
			newHumanOperation("ticket reopen t1"), actorPerson, expectTicket(jsonFields{"/open": "true"}),
		},
	}
	// Each human-only operation that succeeds for a person is refused for a teammate in the same state.
	for _, row := range rows {
		if row.operation.isHumanOnly && row.expected.code == "" {
			row.actor, row.expected = actorTeammate, expectRefusal("teammate")
			rows = append(rows, row)
		}
	}
	return rows
}

// TestFrontEndParity runs each row through every front end that offers its operation, and through the pre-tool hook.
func TestFrontEndParity(t *testing.T) {
	t.Parallel()
	rowsByFixture := map[fixture][]parityRow{}
	for _, row := range listParityRows() {
		rowsByFixture[row.fixture] = append(rowsByFixture[row.fixture], row)
	}
	for fixture, rows := range rowsByFixture {
		// Worktrees record absolute paths, so the rows of a fixture run in turn, in copies at one path.
		t.Run(fixture.name, func(t *testing.T) {
			t.Parallel()
			project := newParityProject(t, fixture)
			for _, row := range rows {
				t.Run(row.name+" as "+string(row.actor), func(t *testing.T) { project.runRow(t, row) })
			}
		})
	}
}

// parityProject is a project in DIRECTORY/current, which is restored from snapshots beside it.
type parityProject struct {
	directory   string
	root        string
	apiWorktree string // empty outside APPLY
	environment []string
}

func newParityProject(t *testing.T, f fixture) *parityProject {
	t.Helper()
	directory, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	home := filepath.Join(directory, "current", "home")
	p := &parityProject{
		directory: directory,
		root:      filepath.Join(directory, "current", "repo"),
		environment: append(plantest.IsolatedEnv(home), "PATH="+os.Getenv("PATH"), "PLAN="+plantest.Path("01-01"),
			"PLAN_TEXT="+parityPlan),
	}
	if err := errors.Join(os.MkdirAll(home, 0o777), os.MkdirAll(p.root, 0o777)); err != nil {
		t.Fatal(err)
	}
	p.runScript(t, "git init -q -b main --template=; echo 'A project.' >README.md\n"+
		"teddy init; git add -A; git commit -qm Start\n"+f.script)
	p.apiWorktree = p.queryState(t, "status")["/worktrees/api"]
	p.copyTree(t, "current", "fixture")
	return p
}

// copyTree replaces the subdirectory destination with a copy of source that keeps modification times.
func (p *parityProject) copyTree(t *testing.T, source, destination string) {
	t.Helper()
	source, destination = filepath.Join(p.directory, source), filepath.Join(p.directory, destination)
	if err := os.RemoveAll(destination); err != nil {
		t.Fatal(err)
	}
	if output, err := exec.CommandContext(t.Context(), "cp", "-a", source, destination).CombinedOutput(); err != nil {
		t.Fatalf("copy %s to %s: %v\n%s", source, destination, err, output)
	}
}

// newCommand returns script as a shell command with the environment and working directory of caller.
func (p *parityProject) newCommand(t *testing.T, caller actor, script string) *exec.Cmd {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-ec", script)
	command.Dir, command.Env = p.root, append(slices.Clone(p.environment), "API="+p.apiWorktree)
	command.Stderr = t.Output()
	if caller == actorTeammate {
		command.Dir = cmp.Or(p.apiWorktree, p.root)
		command.Env = append(command.Env, "TEDDY_ROLE=api", "TEDDY_PLAN=01-01", "TEDDY_TASK=1", "TEDDY_ROOT="+p.root)
	}
	return command
}

func (p *parityProject) runScript(t *testing.T, script string) string {
	t.Helper()
	output, err := p.newCommand(t, actorPerson, script).Output()
	if err != nil {
		t.Fatalf("script %q: %v\n%s", script, err, output)
	}
	return string(output)
}

func (p *parityProject) queryState(t *testing.T, query string) jsonFields {
	t.Helper()
	fields, err := parseJSONFields(p.runScript(t, "teddy --json "+query))
	if err != nil {
		t.Fatal(err)
	}
	return fields
}

// readStatuses returns the state of the plan, the status of each task, and the stage of each ticket.
func (p *parityProject) readStatuses(t *testing.T) jsonFields {
	t.Helper()
	fields := p.queryState(t, "status; teddy --json ticket list --all")
	maps.DeleteFunc(fields, func(pointer, _ string) bool {
		return !slices.Contains([]string{"state", "status", "stage", "open"}, pointer[strings.LastIndex(pointer, "/")+1:])
	})
	return fields
}

func (p *parityProject) runRow(t *testing.T, row parityRow) {
	t.Helper()
	snapshot := "fixture"
	p.copyTree(t, snapshot, "current")
	if row.setup != "" {
		snapshot = "row"
		p.runScript(t, row.setup)
		p.copyTree(t, "current", snapshot)
	}
	var initialStatuses jsonFields
	if row.expected.code != "" {
		initialStatuses = p.readStatuses(t)
	}

	t.Run("hook", func(t *testing.T) {
		expected := ""
		if row.operation.isHumanOnly {
			expected = map[actor]string{actorPerson: "ask", actorTeammate: "deny"}[row.actor]
		}
		if decision := p.callHook(t, row); decision != expected {
			t.Errorf("the decision on `teddy %s` is %q, expected %q", row.operation.command, decision, expected)
		}
	})
	for _, frontEnd := range []struct {
		name      string
		isOffered bool
		call      func(*testing.T, parityRow) (refusalCode string)
	}{
		{"cli", true, p.callCLI},
		{"mcp", row.operation.tool != toolCall{}, p.callMCP},
		{"checkbox", row.operation.checkbox != checkboxEdit{}, p.editCheckbox},
	} {
		if !frontEnd.isOffered {
			continue
		}
		t.Run(frontEnd.name, func(t *testing.T) {
			p.copyTree(t, snapshot, "current")
			if code := frontEnd.call(t, row); code != row.expected.code {
				t.Fatalf("the refusal code is %q, expected %q", code, row.expected.code)
			}
			if row.expected.code != "" {
				if err := compareFields(initialStatuses, p.readStatuses(t)); err != nil {
					t.Errorf("the refused operation changed the state:\n%v", err)
				}
			}
			if row.expected.fields != nil {
				if err := compareFields(row.expected.fields, p.queryState(t, cmp.Or(row.expected.query, "status"))); err != nil {
					t.Error(err)
				}
			}
			if row.expected.script != "" {
				p.runScript(t, row.expected.script)
			}
		})
	}
}

// teddyResponse holds the fields of teddy's JSON output that carry a refusal.
type teddyResponse struct {
	Error  struct{ Code string }
	Events []struct{ Event, Code string }
}

func decodeResponse(t *testing.T, output []byte) (response teddyResponse) {
	t.Helper()
	t.Logf("response: %s", output)
	if err := json.Unmarshal(output, &response); err != nil {
		t.Fatal(err)
	}
	return response
}

// checkFailureSignal requires that the exit code or the error flag agrees with refusalCode.
func checkFailureSignal(t *testing.T, hasFailed bool, refusalCode string) {
	t.Helper()
	if hasFailed != (refusalCode != "") {
		t.Errorf("the front end signals failure=%t with the refusal code %q", hasFailed, refusalCode)
	}
}

func (p *parityProject) callCLI(t *testing.T, row parityRow) string {
	t.Helper()
	command := p.newCommand(t, row.actor, "exec teddy --json "+row.operation.command)
	stdout, err := command.StdoutPipe()
	if err := cmp.Or(err, command.Start()); err != nil {
		t.Fatal(err)
	}
	var output json.RawMessage
	if err := json.NewDecoder(stdout).Decode(&output); err != nil {
		t.Fatalf("decode the output: %v; exit: %v", err, command.Wait())
	}
	code := decodeResponse(t, output).Error.Code
	if row.operation.isLongRunning && code == "" {
		if err := command.Process.Signal(os.Interrupt); err != nil {
			t.Error(err)
		}
	}
	checkFailureSignal(t, command.Wait() != nil, code)
	return code
}

func (p *parityProject) callMCP(t *testing.T, row parityRow) string {
	t.Helper()
	transport := &sdk.CommandTransport{Command: p.newCommand(t, row.actor, "exec teddy mcp")}
	client, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	result, err := client.CallTool(t.Context(), &sdk.CallToolParams{
		Name: row.operation.tool.Name, Arguments: row.operation.tool,
	})
	if err := errors.Join(err, client.Close()); err != nil {
		t.Fatal(err)
	}
	code := decodeResponse(t, []byte(result.Content[0].(*sdk.TextContent).Text)).Error.Code
	checkFailureSignal(t, result.IsError, code)
	return code
}

func (p *parityProject) editCheckbox(t *testing.T, row parityRow) string {
	t.Helper()
	edit := row.operation.checkbox
	path := filepath.Join(p.root, cmp.Or(edit.file, plantest.Path("01-01")))
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, after, found := strings.Cut(string(text), "- [ ] "+edit.label)
	if !found {
		t.Fatalf("no empty box before %q in:\n%s", edit.label, text)
	}
	box := "- [x] "
	if edit.staysEmpty {
		box = "- [ ] "
	}
	edited := before + box + edit.label + strings.Replace(after, "\n", edit.suffix+"\n", 1)
	if err := os.WriteFile(path, []byte(edited), 0o666); err != nil {
		t.Fatal(err)
	}
	output, err := p.newCommand(t, row.actor, "exec teddy sync --json").Output()
	response := decodeResponse(t, output)
	code := response.Error.Code
	for _, event := range response.Events {
		if event.Event == "refused" {
			code = cmp.Or(code, event.Code)
		}
	}
	checkFailureSignal(t, err != nil, code)
	return code
}

// callHook returns the permission decision of the pre-tool hook on the row's command, or "" if it prints nothing.
func (p *parityProject) callHook(t *testing.T, row parityRow) string {
	t.Helper()
	command := p.newCommand(t, row.actor, "exec teddy hook pre-tool --platform claude")
	command.Stdin = strings.NewReader(
		buildHookPayload("session_id=s", "cwd="+command.Dir, "tool_name=Bash", ".command=teddy "+row.operation.command),
	)
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	if len(output) == 0 {
		return ""
	}
	var response struct {
		HookSpecificOutput struct{ PermissionDecision string }
	}
	if err := json.Unmarshal(output, &response); err != nil || response.HookSpecificOutput.PermissionDecision == "" {
		t.Fatalf("the output %q holds no decision: %v", output, err)
	}
	return response.HookSpecificOutput.PermissionDecision
}
