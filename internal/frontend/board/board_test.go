package board

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"teddy/internal/testutil/plantest"
	"teddy/internal/testutil/projecttest"
	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/apply"
)

func TestOnlyReadRequestsForLocalhostAreServed(t *testing.T) {
	b, _ := startBoard(t, projecttest.New(t))
	if !strings.HasPrefix(b.URL(), "http://127.0.0.1:") {
		t.Errorf("URL is %s, expected a 127.0.0.1 address", b.URL())
	}
	for _, test := range []struct {
		method, path, host string
		expected           int
	}{
		{"GET", "/", "", 200},
		{"GET", "/", "LOCALHOST:9000", 200},
		{"GET", "/board.css", "[::1]:9000", 200},
		{"HEAD", "/events", "", 200},
		{"GET", "/", "example.com", 403},
		{"GET", "/events", "example.com", 403},
		{"GET", "/", "localhost.example.com", 403},
		{"GET", "/", "127.0.0.1.example.com:80", 403},
		{"POST", "/", "", 405},
		{"DELETE", "/", "", 405},
		{"GET", "/.teddy/STATE.md", "", 404},
		{"GET", "/?plan=../STATE.md", "", 404},
		{"GET", "/?task=x", "", 200},
	} {
		if got, _ := fetch(t, test.method, "http://"+b.listener.Addr().String()+test.path, test.host); got != test.expected {
			t.Errorf("%v: got status %d", test, got)
		}
	}
}

func TestShowingEveryTaskWritesNothingAndRunsNothing(t *testing.T) {
	p := newShopProject(t)
	p.WriteDraft("03-01", ":1:a.go:`touch ran`")
	before := p.SnapshotFiles()
	b, _ := startBoard(t, p)
	for task := range 9 {
		assertPageContains(t, fmt.Sprint(b.URL(), "&task=", task), "Discount codes", `!role="alert"`)
	}
	assertPageContains(t, b.URL()+"&plan=03-01", "touch ran")
	if !maps.Equal(before, p.SnapshotFiles()) {
		t.Error("the project changed")
	}
}

func TestDiffsAndLogsRequireTheKey(t *testing.T) {
	b, _ := startBoard(t, newShopProject(t))
	urlWithoutKey, _, _ := strings.Cut(b.URL(), "key=")
	assertPageContains(t, b.URL()+"&task=2", "code.Percent", "3:func Total")
	for _, key := range []string{"", "key=wrong&"} {
		assertPageContains(
			t,
			urlWithoutKey+key+"task=2",
			"Price a basket", "need the key", "!code.Percent", "!3:func Total",
			"!"+b.key,
		)
	}
}

func TestLongOutputIsTruncatedWithCommandForFullText(t *testing.T) {
	p := projecttest.New(t)
	p.WriteDraft("01-01", ":1:a.txt")
	p.StartPlan(t.Context(), "01-01")
	p.FinishTask(t.Context(), "01-01", 1, strings.Repeat("-- line\n", 2500))
	p.WriteText(
		mdstate.RuntimeDir+"/"+apply.TaskLogFile("01-01", 1),
		"the start\n"+strings.Repeat("noise\n", 20_000)+"10%\r100%\r\n",
	)
	b, _ := startBoard(t, p)
	assertPageContains(
		t,
		b.URL(),
		"+2500", "503 more lines", "git diff ", "noise\n100%\n", "!the start", "teddy task log 1 --plan 01-01",
	)
}

func TestALogThatLinksOutOfTheProjectIsNotRead(t *testing.T) {
	p := projecttest.New(t)
	p.WriteDraft("01-01", ":1:a.txt")
	private := filepath.Join(t.TempDir(), "private")
	p.WriteText(private, "not for the board")
	log, err := p.RuntimePath(apply.TaskLogFile("01-01", 1))
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(private, log); err != nil {
		t.Skip(err)
	}
	b, _ := startBoard(t, p)
	assertPageContains(t, b.URL(), "Task 1", "!not for the board")
}

func TestAcceptedFailureShowsAsFailed(t *testing.T) {
	p := projecttest.New(t)
	p.WriteDraft("01-01", "api:1:a.go:`test ! -f b.go`", "web:1:b.go")
	p.StartPlan(t.Context(), "01-01")
	p.FinishTask(t.Context(), "01-01", 1, "a")
	p.FinishTask(t.Context(), "01-01", 2, "b")
	b, _ := startBoard(t, p)
	assertPageContains(t, b.URL(), "is-PASS", "!is-FAIL")
	p.UnifyPlan(t.Context(), "01-01", "task-1")
	assertPageContains(t, b.URL(), "is-PASS", "is-FAIL", "is-failed")
}

func TestEditInvalidatesCachedPlan(t *testing.T) {
	p := projecttest.New(t)
	p.WriteUnifiedPlans(40)
	b, _ := startBoard(t, p)
	assertPageContains(t, b.URL()+"&q=same", "0 plans found", "40 of 40 plans")
	file := plantest.Path("1000-03")
	p.WriteText(file, strings.Replace(p.ReadText(file), "Some work", "Same size", 1))
	if err := p.Remove(p.PlanFileAt(plantest.Path("1000-04")).SummaryPath()); err != nil {
		t.Fatal(err)
	}
	assertPageContains(t, b.URL()+"&q=same", "1 plan found", "39 of 40 plans", "teddy approve 1000-04")
}

func TestPageRendersDespiteInvalidPlans(t *testing.T) {
	p := projecttest.New(t)
	p.WriteText(plantest.Path("01-01"), strings.Repeat("x", markdown.MaxFileSize+1))
	p.WriteText(plantest.Path("01-02"), "")
	p.WriteDraft("01-03", "a:1 after=2:a", "b:2 after=1:b")
	p.WriteText(plantest.Path("01-04"), strings.Repeat("<task type=\"auto\">\n</task>\n", phases.MaxGraphTasks+1))
	p.WriteText(".teddy/phases/01-z/01-02-PLAN.md", "")
	b, _ := startBoard(t, p)
	assertPageContains(t, b.URL(), "larger than 4 MiB", "is-unreadable", "01-03", "4 drafts")
	assertPageContains(t, b.URL()+"&plan=01-02", "teddy renumber")
	assertPageContains(t, b.URL()+"&plan=01-03", "tasks have a dependency cycle", `id="task-2"`)
	assertPageContains(t, b.URL()+"&plan=01-04", "too many tasks")
}

func TestAmendmentsAndBlockersArePendingActions(t *testing.T) {
	p := projecttest.New(t)
	file := p.WriteDraft("01-01", "api:1:a.go")
	p.StartPlan(t.Context(), "01-01")
	p.WriteText(file, strings.Replace(p.ReadText(file), "with care", "with haste", 1))
	p.WriteText(mdstate.StateFile, "## Blockers\n\n- The staging host is down\n")
	b, _ := startBoard(t, p)
	assertPageContains(
		t,
		b.URL(),
		"<title>(2) ", "claims are paused", "teddy amend", "The staging host is down", "with care", "!with haste",
	)
}

func TestEveryPlanOfTheCorpusRenders(t *testing.T) {
	p := projecttest.New(t)
	files := projecttest.ReadCorpusPlans(t)
	for i, text := range files {
		p.WriteText(plantest.Path(fmt.Sprint(i, "-01")), text)
		if i%2 == 0 {
			p.WriteText(p.PlanFileAt(plantest.Path(fmt.Sprint(i, "-01"))).SummaryPath(), "")
		}
	}
	for i := range files {
		pg := &page{}
		var err error
		if pg.Plan, err = newPlanView(
			t.Context(),
			p.Project,
			p.LoadPlanState(t.Context(), fmt.Sprint(i, "-01")),
			pageLocation{Key: "k"},
		); err == nil {
			_, err = pg.render()
		}
		if err != nil || len(pg.Plan.Layout.Cards) != len(pg.Plan.ByID) {
			t.Fatalf("plan %d: %v", i, err)
		}
	}
}

func TestEdgeRouteAvoidsOccupiedCells(t *testing.T) {
	from, to := phases.TaskNode{Row: 0, Column: 0}, phases.TaskNode{Row: 1, Column: 2}
	for expected, occupied := range map[string]map[[2]int]bool{
		"M90 50H190C200 50 200 150 210 150":                      {{1, 1}: true},
		"M90 50C100 50 100 150 110 150H210":                      {{0, 1}: true},
		"M90 50C100 50 100 96 110 96H190C200 96 200 150 210 150": {{0, 1}: true, {1, 1}: true},
	} {
		if got := routeEdge(from, to, occupied); got != expected {
			t.Errorf("occupied cells %v: got %s, expected %s", occupied, got, expected)
		}
	}
}

// BenchmarkPage measures fetching the page of a running plan: with an empty cache, with a warm cache, and from a save
// until the page shows it.
func BenchmarkPage(b *testing.B) {
	for _, plans := range []int{10, 1000, 10_000} {
		p := projecttest.New(b)
		p.WriteUnifiedPlans(plans)
		file := p.WriteDraft("9000-01", "api:1:a.go", "web:1:b.go", "api:2:c.go")
		p.StartPlan(b.Context(), "9000-01")
		p.FinishTask(b.Context(), "9000-01", 1, "package a\n")
		board, stop := startBoard(b, p)
		url := board.URL() + "&task=1"
		b.Run(fmt.Sprint("first/", plans), func(b *testing.B) {
			for b.Loop() {
				board.plans = planCache{}
				assertPageContains(b, url, "package a")
			}
		})
		b.Run(fmt.Sprint("again/", plans), func(b *testing.B) {
			var page string
			for b.Loop() {
				page = assertPageContains(b, url, "package a")
			}
			b.ReportMetric(float64(len(page))/1000, "kB/page")
		})
		b.Run(fmt.Sprint("save/", plans), func(b *testing.B) {
			text := p.ReadText(file)
			for b.Loop() {
				title, changed := fmt.Sprint("Saved at ", time.Now().UnixNano()), board.nextChange()
				p.WriteText(file, strings.Replace(text, "Some work", title, 1))
				<-changed
				assertPageContains(b, url, title)
			}
		})
		stop()
	}
}
