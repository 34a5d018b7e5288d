//go:build clients

package clienttest

import (
	"encoding/json"
	"strings"
	"testing"

	"teddy/internal/client"
	"teddy/internal/testutil/plantest"
)

func TestLoopPlansCodesAndReviewsATicket(t *testing.T) {
	for _, name := range client.HeadlessNames() {
		t.Run(name, func(t *testing.T) {
			const draft = ".teddy/phases/01-ticket-t1/01-01-PLAN.md"
			harness := New(t, name)
			harness.RunTeddy("init")
			harness.CommitAll()
			harness.RunTeddy("ticket", "add", "--title", "Greet", "--body", "Say hello in a file.")
			var shown struct{ Repos map[string]string }
			if err := json.Unmarshal([]byte(harness.RunTeddy("worktree", "provision", "t1", "--json")), &shown); err != nil {
				t.Fatal(err)
			}
			root := shown.Repos["repo"]
			drafting := []Step{WriteFile(draft, plantest.Plan("01-01", ":1:hello.txt"))}
			// Copilot's create tool cannot overwrite a file.
			if name == "copilot" {
				drafting = nil
				for _, edit := range [][2]string{
					{"what this plan achieves, and why.", "Greet."},
					{"name the behaviour", "It greets"},
					{"name the task<", "Greet<"},
					{"the paths or globs it may change", "hello.txt"},
					{"a starting point", "the project"},
					{"something happens", "the task is done"},
					{"a result can be seen", "hello.txt is there"},
					{"what to do", "Greet."},
					{"a command, in backticks, that fails until the work is right", "`test -f hello.txt`"},
					{`a path or glob that is off limits, or "None"`, "None"},
				} {
					drafting = append(
						drafting,
						CallTool("edit", Args{"path": root + "/" + draft, "old_str": "TODO: " + edit[0], "new_str": edit[1]}),
					)
				}
			}
			harness.Model.AddScript("Draft a plan for ticket t1", append(drafting, Reply(`{"summary": "one task"}`))...)
			harness.Model.AddScript("Task 1 of plan", WriteFile("hello.txt", "hello\n"), Reply("Done."))
			harness.Model.AddScript("Review ticket t1", Reply("I have read it.\n"+`{"summary": "APPROVE: it greets"}`))
			if out := harness.RunTeddy(
				"loop", "tick", "--agent", name,
			); !strings.Contains(out, "awaits approval") ||
				!harness.Model.HasReceived("Say hello in a file.") {
				t.Fatalf("after the first tick:\n%s", out)
			}
			harness.RunTeddy("-C", root, "approve", "--yes")
			out := harness.RunTeddy("loop", "tick", "--agent", name)
			if ticket := harness.ReadFile(
				".teddy/tickets/t1.md",
			); !strings.Contains(out, "ready to ship") || !strings.Contains(ticket, "review — "+name+" (reviewer agent)") ||
				!harness.Model.HasReceived("+hello") {
				t.Errorf("after the second tick:\n%s\n%s", out, ticket)
			}
		})
	}
}
