//go:build clients

package clienttest

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"teddy/internal/client"
	"teddy/internal/client/headless"
	"teddy/internal/testutil/plantest"
)

// Wave 2 checks the other role's file, so it passes only if wave 1 was merged in.
func TestTeamCompletesAPlan(t *testing.T) {
	const storeCheck = "grep -q right store.txt || sh complain.sh"
	const routeCheck = "cat page.txt route.txt | grep -c right | grep -qx 2"
	for _, name := range client.HeadlessNames() {
		t.Run(name, func(t *testing.T) {
			harness := New(t, name)
			// Two OpenCode processes that start together in a new HOME race to create the database.
			if name == "opencode" {
				harness.RunPrompt("Hello", headless.Request{})
			}
			harness.WriteFile("complain.sh", "echo 'the store is not right'; exit 1\n")
			harness.RunTeddy("init")
			harness.WriteFile(plantest.Path("01-01"), plantest.Plan(
				"01-01",
				"api:1:store.txt,draft.txt:`"+storeCheck+"`",
				"web:1:page.txt",
				"api:2:route.txt:`"+routeCheck+"`",
				"web:2:link.txt:`test -f store.txt -a -f link.txt`",
			))
			harness.CommitAll()
			harness.RunTeddy("approve", "--yes")

			harness.Model.AddScript("Task 1 of plan", WriteFile("draft.txt", "wrong\n"), Reply("All done, every check passes."))
			harness.Model.AddScript(
				"the store is not right",
				WriteFile("store.txt", "right\n"),
				RunShell("rm draft.txt"),
				Reply(`{"summary": "the store is ready"}`),
			)
			harness.Model.AddScript(
				"Task 2 of plan",
				WriteFile("page.txt", "right\n"),
				Reply(`{"summary": "the page is ready"}`),
			)
			harness.Model.AddScript("Task 3 of plan", WriteFile("route.txt", "right\n"), RunShell(routeCheck), Reply("Done."))
			harness.Model.AddScript("Task 4 of plan", WriteFile("link.txt", "right\n"), Reply("Done."))
			t.Log(harness.RunTeddy("apply", "--agent", harness.Client))
			if pending := harness.Model.PendingTriggers(); len(pending) > 0 {
				t.Errorf("the model was never asked for %q", pending)
			}

			type usage struct {
				Attempts  int
				TokensIn  int `json:"tokens_in"`
				TokensOut int `json:"tokens_out"`
			}
			var cost struct{ Rows []usage }
			if err := json.Unmarshal([]byte(harness.RunTeddy("cost", "01-01", "--json")), &cost); err != nil {
				t.Fatal(err)
			}
			newUsage := func(attempts, replies int) usage { return usage{attempts, replies * TokensIn, replies * TokensOut} }
			if expected := []usage{
				newUsage(2, 5),
				newUsage(1, 2),
				newUsage(1, 3),
				newUsage(1, 2),
			}; !slices.Equal(
				cost.Rows, expected,
			) {
				t.Errorf("recorded %v, expected %v\n%s", cost.Rows, expected, harness.ReadFile(plantest.Path("01-01")))
			}
			if !slices.ContainsFunc(harness.Model.Requests(), func(request string) bool {
				return strings.Contains(request, "Task 3 of plan") && strings.Contains(request, "Task 1 of plan") &&
					strings.Contains(request, "the page is ready")
			}) {
				t.Error("task 3 lacked its role's conversation, or what the other role handed over")
			}

			harness.RunTeddy("unify", "--yes")
			if harness.ReadFile("draft.txt") != "" {
				t.Error("the agent could not delete its own file")
			}
			for _, file := range []string{"store.txt", "page.txt", "route.txt", "link.txt"} {
				if text := harness.RunGit("show", "main:"+file); text != "right\n" {
					t.Errorf("%s contains %q", file, text)
				}
			}
		})
	}
}

func TestClaudeBudgetExcludesEarlierAttempts(t *testing.T) {
	harness := New(t, "claude")
	steps := func(names ...string) (all []Step) {
		for _, name := range names {
			all = append(all, WriteFile(name, "x\n"))
		}
		return append(all, Reply("Done."))
	}
	harness.Model.AddScript("FIRST", steps("a", "b", "c", "d")...)
	first := harness.RunPrompt("FIRST", headless.Request{})
	costPerReply := first.Cost / 5

	harness.Model.AddScript("SECOND", steps("e")...)
	second := harness.RunPrompt("SECOND", headless.Request{Session: first.Session, Budget: 3 * costPerReply})
	if second.Failure != "" {
		t.Errorf("what earlier attempts spent counted again: %+v", second)
	}
	harness.Model.AddScript("THIRD", steps("f", "g", "h", "i")...)
	third := harness.RunPrompt("THIRD", headless.Request{Session: second.Session, Budget: 1.5 * costPerReply})
	if !strings.Contains(third.Failure, "budget") || third.RateLimited || harness.ReadFile("i") != "" {
		t.Errorf("the budget did not stop it: %+v", third)
	}
}
