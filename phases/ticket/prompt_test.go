package ticket_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"teddy/internal/adapter/git"
	"teddy/internal/testutil/projecttest"
	"teddy/mdstate"
	"teddy/phases"
	"teddy/phases/service"
	"teddy/phases/ticket"
)

// startTicket returns a ticket at the stage code of a lifecycle whose next transition has these gates.
func startTicket(t *testing.T, gates string) (*projecttest.Project, *ticket.Ticket) {
	t.Helper()
	p := projecttest.New(t)
	p.WriteText(mdstate.WorkflowFile, "| From | To | Gates |\n|-|-|-|\n| new | code | workspace |\n"+
		"| code | demo | "+gates+" |\n| demo | qa | |\n| qa | done | person |\n")
	added := p.Perform(ticket.AddRequest{Title: "Work"}).Ticket
	return p, p.Perform(&ticket.AdvanceRequest{Ticket: added})
}

func TestConfirmationCoversOnlyTheTicketThatWasShown(t *testing.T) {
	for name, change := range map[string]func(*projecttest.Project, *ticket.Ticket) error{
		"a commit": func(_ *projecttest.Project, started *ticket.Ticket) error {
			_, err := git.Open(started.Workspace.Repos[0].Dir).Run(t.Context(), "commit", "--allow-empty", "-m", "Late")
			return err
		},
		"another advance": func(p *projecttest.Project, started *ticket.Ticket) error {
			p.Perform(&ticket.AdvanceRequest{Ticket: started})
			return nil
		},
	} {
		p, started := startTicket(t, "person")
		request := &ticket.AdvanceRequest{Ticket: started}
		_, err := service.New(p.Project).
			Perform(t.Context(), p.Actor, request, func(ticket.Prompt) error { return change(p, started) })
		if !phases.HasCode(err, phases.CodeTreeChanged) {
			t.Errorf("after %s during the prompt: got %v", name, err)
		}
	}
}

func TestEachGateStepRunsOnceAcrossPrompts(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	p, started := startTicket(t, fmt.Sprintf("`echo a >> %s`, person, `echo b >> %[1]s`, `echo a >> %[1]s`", log))
	p.Perform(&ticket.AdvanceRequest{Ticket: started})
	if text, err := os.ReadFile(log); string(text) != "a\nb\na\n" {
		t.Errorf("got %q, %v", text, err)
	}
}
