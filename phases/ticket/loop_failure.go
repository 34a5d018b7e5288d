package ticket

import (
	"teddy/internal/adapter/jsoncodec"
	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/stamps"
	"teddy/phases"
	"teddy/phases/project"
)

// loopFailure is the last error that stopped the loop at a ticket. It is stored with the logs, since it may quote them.
type loopFailure struct {
	Stage   phases.State
	Tree    string
	Message string
	Next    phases.Action
}

func newLoopFailure(err error, next phases.Action) loopFailure {
	if refusal := phases.AsRefusal(err); refusal != nil {
		return loopFailure{Message: refusal.Message, Next: refusal.Next.Or(next)}
	} else if err != nil {
		return loopFailure{Message: markdown.ToSingleLine(err.Error()), Next: next}
	}
	return loopFailure{}
}

func runtimeFilePath(t *Ticket, name string) string {
	return mdstate.RuntimeDir + "/tickets/" + t.ID + "/" + name
}

func (m *Manager) recordLoopFailure(t *Ticket, cause error) error {
	failure := newLoopFailure(cause, phases.OpTickLoop.Action())
	failure.Stage, failure.Tree = t.Stage, stamps.ShortHash(t.Tree)
	text, err := jsoncodec.Marshal(failure)
	if err != nil {
		return err
	}
	return m.Write(runtimeFilePath(t, "problem.json"), text)
}

func (m *Manager) clearLoopFailure(t *Ticket) { _ = m.Remove(runtimeFilePath(t, "problem.json")) }

func (m *Manager) readLoopFailure(t *Ticket) loopFailure {
	var failure loopFailure
	text, _ := m.Read(runtimeFilePath(t, "problem.json"))
	if jsoncodec.Unmarshal(text, &failure) != nil || failure.Stage != t.Stage ||
		t.IsOpen() && failure.Tree != stamps.ShortHash(t.Tree) {
		return loopFailure{}
	}
	return failure
}

func (m *Manager) saveFailureOutput(t *Ticket, output string) error {
	return project.WritePrivate(m.Abs(runtimeFilePath(t, "failure-"+stamps.ShortHash(t.Tree)+".log")), []byte(output))
}

// readFailureOutput returns the output of the failed tests on the current tree, or "".
func (m *Manager) readFailureOutput(t *Ticket) string {
	text, _ := m.Read(runtimeFilePath(t, "failure-"+stamps.ShortHash(t.Tree)+".log"))
	return string(text)
}
