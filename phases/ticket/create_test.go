package ticket

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"teddy/internal/testutil/plantest"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/service"
)

func newProject(tb testing.TB) *project.Project {
	tb.Helper()
	for _, entry := range append(plantest.IsolatedEnv(tb.TempDir()), project.EnvRole+"=") {
		name, value, _ := strings.Cut(entry, "=")
		tb.Setenv(name, value)
	}
	root, err := project.RealPath(tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	cmd := exec.Command("sh", "-ec", "git init -qb main; git commit -qm Start --allow-empty; mkdir .teddy")
	if cmd.Dir = root; cmd.Run() != nil {
		tb.Fatal("git failed")
	}
	return project.New(root)
}

func createTestTicket(tb testing.TB, p *project.Project, fields Fields) *Ticket {
	tb.Helper()
	m, err := Open(p)
	if err != nil {
		tb.Fatal(err)
	}
	t, _, err := m.createTicket(tb.Context(), fields)
	if err != nil {
		tb.Fatal(err)
	}
	return t
}

func TestImportedStampsDoNotSatisfyTestOrReviewGates(t *testing.T) {
	p := newProject(t)
	for _, fields := range []Fields{
		{Stage: "code"}, {Stage: "ship"}, {Ended: true}, {Stage: "code", CloseReason: "not now"},
	} {
		fields.Title = "Imported"
		createTestTicket(t, p, fields)
	}
	statuses, err := List(t.Context(), p)
	var stages []string
	for _, s := range statuses {
		stages = append(stages, string(s.Stage))
	}
	if got, expected := strings.Join(stages, " "), "code test merged closed"; err != nil || got != expected {
		t.Errorf("the stages are %q, %v; expected %q", got, err, expected)
	}
}

func TestRecreatedTicketKeepsIDAndStamps(t *testing.T) {
	p := newProject(t)
	first := createTestTicket(t, p, Fields{Title: "Login", ID: "7", Stage: "code", Source: "elsewhere/7"})
	if err := os.Remove(p.Abs(first.Path)); err != nil {
		t.Fatal(err)
	}
	if other := createTestTicket(t, p, Fields{Title: "Other", ID: "7"}); other.ID != "7-2" || other.Stage != "ticket" {
		t.Errorf("other ticket has ID %s and stage %s, expected 7-2 and ticket", other.ID, other.Stage)
	}
	recreated := createTestTicket(t, p, Fields{Title: "Login", ID: "7", Scope: first.Written.Scope})
	if recreated.ID != "7" || recreated.Stage != "code" {
		t.Errorf("recreated ticket has ID %s and stage %s, expected 7 and code", recreated.ID, recreated.Stage)
	}
}

func TestUnreadableTicketIsNotDuplicated(t *testing.T) {
	p, fields := newProject(t), Fields{Title: "Login", Source: "elsewhere/7"}
	first := createTestTicket(t, p, fields)
	if err := p.Write(first.Path, []byte("---\nsource: elsewhere/7\nbranch: not a branch\n---\n")); err != nil {
		t.Fatal(err)
	}
	m, err := Open(p)
	if err != nil {
		t.Fatal(err)
	}
	if _, created, err := m.createTicket(t.Context(), fields); created || phases.AsRefusal(err) == nil {
		t.Errorf("created = %t, err = %v; expected false and a refusal", created, err)
	}
}

// BenchmarkSummarizeTickets measures `loop status` with 200 ended tickets and 5 in the code stage.
func BenchmarkSummarizeTickets(b *testing.B) {
	p := newProject(b)
	m, err := Open(p)
	if err != nil {
		b.Fatal(err)
	}
	for n := range 205 {
		if t := createTestTicket(b, p, Fields{Title: "Work", ID: fmt.Sprint(n), Ended: n >= 5}); t.IsOpen() {
			if _, err := service.New(m.Project).Execute(b.Context(), p.Actor, &AdvanceRequest{Ticket: t}, ""); err != nil {
				b.Fatal(err)
			}
		}
	}
	for b.Loop() {
		if overview, err := SummarizeTickets(b.Context(), project.New(p.Root)); err != nil || overview.Open != 5 {
			b.Fatal(overview, err)
		}
	}
}
