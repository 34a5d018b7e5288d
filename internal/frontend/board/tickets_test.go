package board

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"teddy/internal/testutil/projecttest"
	"teddy/mdstate/ticketfile"
	"teddy/phases/ticket"
)

func addTicket(tb testing.TB, p *projecttest.Project, fields ticket.Fields) *ticket.Ticket {
	tb.Helper()
	return p.Perform(ticket.AddRequest{Fields: fields}).Ticket
}

// startTicket advances a new ticket to the code stage, and returns the project in its worktree.
func startTicket(t *testing.T, p *projecttest.Project, fields ticket.Fields) *projecttest.Project {
	t.Helper()
	for _, args := range [][]string{{"add", "."}, {"commit", "-m", "Add teddy"}} {
		if _, err := p.Repo.Run(t.Context(), args...); err != nil {
			t.Fatal(err)
		}
	}
	started := p.Perform(&ticket.AdvanceRequest{Ticket: addTicket(t, p, fields)})
	return p.OpenCheckout(started.Workspace.Repos[0].Root())
}

func TestBrowserFollowsATicketIntoItsWorktree(t *testing.T) {
	b, p := newBrowser(t), projecttest.New(t)
	board, _ := startBoard(t, p)
	b.open(board.URL())
	b.waitUntil(`!$("#to-tickets a")`)
	worktreeProject := startTicket(
		t, p,
		ticket.Fields{ID: "42", Title: "Totals are off by a <b>cent</b>", Source: "https://example.com/shop/issues/42"},
	)
	addTicket(t, p, ticket.Fields{ID: "43", Title: "Remember the basket"})
	addTicket(t, p, ticket.Fields{ID: "44", Title: "Sort by price"})
	addTicket(t, p, ticket.Fields{ID: "17", Title: "Show stock levels", Ended: true})
	b.waitForText("#waiting", "it needs a plan")
	b.waitForText("#to-tickets", "3 open")

	b.click("#to-tickets a")
	b.waitForText("#stage-code", "Totals are off by a <b>cent</b>")
	b.waitForText("#stage-merged", "Show stock levels")
	b.waitForText("#stage-code .command", `teddy -C …/42/my-project plan "TITLE"`)
	b.waitUntil(`navigator.clipboard.writeText = (text) => window.copied = text`)
	b.click("#stage-code .command")
	b.waitUntil(fmt.Sprintf("window.copied?.includes(%q)", worktreeProject.Root))
	b.saveScreenshot("tickets")
	b.emulateDisplay("dark", 375, 1100)
	b.waitUntil(`document.documentElement.scrollWidth <= innerWidth`)
	b.saveScreenshot("tickets-narrow")
	b.emulateDisplay("light", 1360, 900)

	b.click(`#stage-code a[href*="ticket=42"]`)
	b.waitForText("#workspace", "Ticket 42")
	worktreeProject.WriteDraft("01-01", "api:1:a.go", "web:2:b.go")
	worktreeProject.StartPlan(t.Context(), "01-01")
	worktreeProject.FinishTask(t.Context(), "01-01", 1, "package cents\n")
	b.click("#task-1.is-verified")
	b.waitForText("#diff", "+package cents")
	b.saveScreenshot("workspace")
}

func TestTicketsAreShownWithoutAWrite(t *testing.T) {
	p := projecttest.New(t)
	worktreeProject := startTicket(t, p, ticket.Fields{ID: "1", Title: "First"})
	worktreeProject.WriteDraft("01-01", ":1:a.go")
	addTicket(t, p, ticket.Fields{ID: "2", Title: "Second", Source: "tracker:2"})
	p.WriteText(ticketfile.FilePath("3"), "---\nbranch: [\n---\n")
	before, worktreeBefore := p.SnapshotFiles(), worktreeProject.SnapshotFiles()
	b, _ := startBoard(t, p)
	assertPageContains(
		t,
		b.URL()+"&view=tickets",
		"First", "Second", "unreadable", "plan 01-01 in ", "awaits approval", "!tracker:2",
		`!role="alert"`,
	)
	assertPageContains(t, b.URL()+"&ticket=1", "Plan 01-01", "ticket=1", `!role="alert"`)
	urlWithoutKey, _, _ := strings.Cut(b.URL(), "key=")
	assertPageContains(t, urlWithoutKey+"view=tickets", "the reason shows with the key", "!awaits approval")
	for _, query := range []string{"ticket=9", "ticket=2", "ticket=1&repo=other"} {
		if status, _ := fetch(t, http.MethodGet, urlWithoutKey+query, ""); status != http.StatusNotFound {
			t.Errorf("%s gave %d", query, status)
		}
	}
	if !maps.Equal(before, p.SnapshotFiles()) || !maps.Equal(worktreeBefore, worktreeProject.SnapshotFiles()) {
		t.Error("the project changed")
	}
}

func TestEditInvalidatesCachedTicket(t *testing.T) {
	p := projecttest.New(t)
	file := addTicket(t, p, ticket.Fields{ID: "1", Title: "Old name", Ended: true}).Path
	p.BackdateFiles(file)
	b, _ := startBoard(t, p)
	for range 2 {
		assertPageContains(t, b.URL()+"&view=tickets", "Old name")
	}
	p.WriteText(file, strings.Replace(p.ReadText(file), "Old name", "New name", 1))
	assertPageContains(t, b.URL()+"&view=tickets", "New name")
}

func TestATicketLinksToItsPullRequestsOnTheWebOnly(t *testing.T) {
	manager, err := ticket.Open(projecttest.New(t).Project)
	if err != nil {
		t.Fatal(err)
	}
	pulls := []ticketfile.PullRequest{
		{Repo: "api", URL: "https://example.com/pull/7", State: "open", Checks: "failing"},
		{Repo: "web", URL: "file:///pull/8"},
	}
	if got := fmt.Sprint(
		newTicketCard(manager, ticket.Status{ID: "1", Pulls: pulls}, pageLocation{}).Links,
	); got != "[{api: open, failing https://example.com/pull/7 failing}]" {
		t.Errorf("got %s", got)
	}
}

func BenchmarkTickets(b *testing.B) {
	p := projecttest.New(b)
	for i := range 10 {
		addTicket(b, p, ticket.Fields{Title: fmt.Sprint("Open ", i)})
	}
	merged := p.ReadText(addTicket(b, p, ticket.Fields{Title: "Merged", Ended: true}).Path)
	for i := range 989 {
		p.WriteText(ticketfile.FilePath(fmt.Sprint("old-", i)), merged)
		p.BackdateFiles(ticketfile.FilePath(fmt.Sprint("old-", i)))
	}
	board, _ := startBoard(b, p)
	assertPageContains(b, board.URL())
	for b.Loop() {
		assertPageContains(b, board.URL()+"&view=tickets", "10 open, of 1000")
	}
}
