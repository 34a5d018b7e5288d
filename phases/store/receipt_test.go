package store_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"teddy/internal/testutil/projecttest"
	"teddy/mdstate/stamps"
	"teddy/mdstate/ticketfile"
	"teddy/phases"
	"teddy/phases/apply"
	"teddy/phases/service"
	"teddy/phases/store"
	"teddy/phases/ticket"
)

func startPlan(t *testing.T) (*projecttest.Project, *store.PlanState) {
	t.Helper()
	p := projecttest.New(t)
	p.WriteDraft("01-01", "api:1:a.txt:test -f a.txt")
	p.StartPlan(t.Context(), "01-01")
	return p, p.LoadPlanState(t.Context(), "01-01")
}

// editReceipt replaces text in the JSON of a plan's receipt, and loads the plan.
func editReceipt(t *testing.T, p *projecttest.Project, oldText, newText string) (*store.PlanState, error) {
	t.Helper()
	ref := store.ReceiptRef(p.Project, "01-01")
	blob, err := p.Repo.ReadBlobRef(t.Context(), ref)
	before, after, found := strings.CutLast(string(blob), oldText)
	if err != nil || !found || !strings.Contains(before+oldText, "<!-- teddy-receipt ") {
		t.Fatalf("the receipt's trailer lacks %q: %v\n%s", oldText, err, blob)
	}
	if err := p.Repo.WriteBlobRef(t.Context(), ref, []byte(before+newText+after)); err != nil {
		t.Fatal(err)
	}
	return store.FindPlan(t.Context(), p.Project, "01-01")
}

func TestReceiptHoldsFullHashes(t *testing.T) {
	p, state := startPlan(t)
	head, err := p.Repo.Head(t.Context())
	if progress := state.Progress; err != nil || progress.Started.Base != head || len(progress.Approved.Digest) != 64 {
		t.Errorf(
			"got the base %q and the digest %q; HEAD is %q, %v",
			progress.Started.Base,
			progress.Approved.Digest,
			head,
			err,
		)
	}
}

// The edited receipt is what a release that read the plan's text differently would have stored.
func TestFrozenCheckOverridesPlanText(t *testing.T) {
	p, _ := startPlan(t)
	state, err := editReceipt(t, p, `"text":"test -f a.txt"`, `"text":"false"`)
	if err != nil || state.Edited {
		t.Fatalf("got %+v, %v", state, err)
	}
	p.WriteText(filepath.Join(p.ClaimTask(t.Context(), "01-01", 1), "a.txt"), "text\n")
	_, err = service.New(p.Project).Execute(t.Context(), p.Actor, apply.FinishRequest{Plan: state, ID: 1}, "")
	if !phases.HasCode(err, phases.CodeCheckFailed) {
		t.Errorf("got %v, expected the frozen check to fail", err)
	}
}

func TestReceiptOfLaterVersionIsRefused(t *testing.T) {
	p, _ := startPlan(t)
	if _, err := editReceipt(
		t,
		p,
		"<!-- teddy-receipt 2 ",
		"<!-- teddy-receipt 3 ",
	); err == nil ||
		!strings.Contains(err.Error(), "version 3") {
		t.Errorf("got %v", err)
	}
}

func TestCommitNeedsGateResultsOfItsTransition(t *testing.T) {
	p, state := startPlan(t)
	passing := phases.Checks{phases.GateOnBranch: func() error { return nil }}
	claimResults, err := phases.PlanMachine.Evaluate(phases.Applying, phases.Claim, passing)
	if err != nil {
		t.Fatal(err)
	}
	for name, results := range map[string]phases.GateResults{"no results": {}, "the results of a claim": claimResults} {
		transaction, err := store.Begin(t.Context(), p.Project, state)
		if err != nil {
			t.Fatal(err)
		}
		transaction.Plan.Progress.Cancelled = &stamps.Cancellation{At: time.Now()}
		err = transaction.Commit(t.Context(), results)
		transaction.Close()
		if after := p.LoadPlanState(t.Context(), "01-01").State; err == nil || after != phases.Applying {
			t.Errorf("with %s: got the state %s and %v", name, after, err)
		}
	}
}

func TestTicketStageNeedsGateResults(t *testing.T) {
	p := projecttest.New(t)
	receipt := store.TicketReceipt{Text: p.Perform(ticket.AddRequest{Title: "Work"}).Ticket.Written}
	receipt.Record.Passed = []ticketfile.TransitionRecord{{Stage: "ticket", To: "code"}}
	if err := store.WriteTicketReceipt(t.Context(), p.Project, receipt, phases.GateResults{}); err == nil {
		t.Error("a stage was recorded without gate results")
	}
}
