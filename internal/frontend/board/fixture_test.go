package board

import (
	"context"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"teddy/internal/testutil/plantest"
	"teddy/internal/testutil/projecttest"
	"teddy/mdstate"
	"teddy/mdstate/stamps"
	"teddy/phases"
	"teddy/phases/gate"
	"teddy/phases/store"
)

// startBoard runs a board until the test ends or stop is called.
func startBoard(tb testing.TB, p *projecttest.Project) (b *Board, stop func()) {
	tb.Helper()
	b, err := Listen(p.Project, 0)
	if err != nil {
		tb.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	ready, done := make(chan struct{}), make(chan error, 1)
	go func() { done <- b.Serve(ctx, func() { close(ready) }) }()
	select {
	case <-ready:
	case err := <-done:
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		stop()
		if err := <-done; err != nil {
			tb.Error(err)
		}
	})
	return b, stop
}

// fetch sends a request to a test's own board; host replaces its Host header unless it is "".
func fetch(tb testing.TB, method, url, host string) (status int, body string) {
	tb.Helper()
	request, err := http.NewRequestWithContext(tb.Context(), method, url, nil)
	if err != nil {
		tb.Fatal(err)
	}
	request.Host = host
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		tb.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		tb.Fatal(err)
	}
	return response.StatusCode, string(text)
}

// assertPageContains checks that the page at url contains each of texts. A text that starts with "!" must be absent.
func assertPageContains(tb testing.TB, url string, texts ...string) string {
	tb.Helper()
	_, body := fetch(tb, http.MethodGet, url, "")
	for _, text := range texts {
		if text, negated := strings.CutPrefix(text, "!"); strings.Contains(body, text) == negated {
			tb.Fatalf("page contains %q: expected %v:\n%s", text, !negated, body)
		}
	}
	return body
}

// newShopProject creates an example project with a running plan. Its costs are fictitious.
func newShopProject(t *testing.T) *projecttest.Project {
	t.Helper()
	p := projecttest.New(t)
	p.WriteText(mdstate.ProjectFile, "# Corner Shop\n")
	p.WriteText(
		mdstate.RoadmapFile,
		"| Phase | Name | Plans | Status |\n|-|-|-|-|\n| 01 | Catalogue | 2 | Complete |\n"+
			"| 02 | Checkout | 3 | In progress |\n"+
			"| 03 | Order history | 2 | Not started |\n| 04 | Returns | 1 | Not started |\n",
	)
	titles := map[string]string{
		"01-01": "List products", "01-02": "Search by name", "02-01": "Keep a basket", "02-03": "Pay by card",
	}
	for id, title := range titles {
		p.WriteText(plantest.Path(id), strings.Replace(plantest.Plan(id, ":1:a.go"), "Some work", title, 1))
		if id != "02-03" {
			p.WriteText(p.PlanFileAt(plantest.Path(id)).SummaryPath(), "# Summary\n")
		}
	}
	plan, err := os.ReadFile("testdata/checkout-plan.md")
	if err != nil {
		t.Fatal(err)
	}
	p.WriteText(plantest.Path("02-02"), string(plan))
	p.WriteText("api/price.go", "package api\n\nfunc Total(b Basket) Cents {\n\treturn b.Subtotal()\n}\n")
	for _, args := range [][]string{{"add", "api"}, {"commit", "-m", "Add prices"}} {
		if _, err := p.Repo.Run(t.Context(), args...); err != nil {
			t.Fatal(err)
		}
	}
	p.StartPlan(t.Context(), "02-02")
	p.FinishTask(t.Context(), "02-02", 1, "package store\n")
	p.FinishTask(
		t.Context(),
		"02-02", 2,
		"package api\n\nfunc Total(b Basket, code Code) Cents {\n\treturn b.Subtotal() * Cents(100-code.Percent) / 100\n}\n",
	)
	p.FinishTask(t.Context(), "02-02", 3, "<input name=code>\n")
	p.ClaimTask(t.Context(), "02-02", 4)
	_, err = gate.Transition(
		t.Context(),
		p.Project,
		p.LoadPlanState(t.Context(), "02-02"),
		phases.Record, nil,
		func(state *store.PlanState) error {
			for i, seconds := range []int{192, 127, 84} {
				task, duration := &state.Progress.Tasks[i], time.Duration(seconds)*time.Second
				task.Duration, task.Attempts = duration, []stamps.Attempt{
					{
						Duration:  duration,
						TokensIn:  400 * seconds,
						TokensOut: 20 * seconds,
						Cost:      float64(seconds) / 400,
						Outcome:   "done",
					},
				}
			}
			return nil
		},
	)
	if err != nil {
		t.Fatal(err)
	}
	return p
}
