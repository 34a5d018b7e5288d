package ticket

import (
	"context"
	"maps"

	"teddy/internal/adapter/jsoncodec"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/service"
)

// Prompt is what the user must confirm before a request continues: Approvals, or a Decision.
type Prompt struct {
	Approvals []Approval
	Decision  *Decision
}

// Decision is a transition that the user must confirm.
type Decision struct {
	Ticket    string       `json:"ticket"`
	From      phases.State `json:"from"`
	To        phases.State `json:"to"`
	Shipments []*Shipment  `json:"shipments,omitempty"` // set for a push
}

func (prompt Prompt) digest() string {
	if prompt.Decision == nil && len(prompt.Approvals) == 0 {
		return ""
	}
	text, _ := jsoncodec.Marshal(prompt) // a Prompt has no value that can fail to encode
	return service.Digest(string(text))
}

func (prompt Prompt) preview() service.Preview[Prompt] {
	return service.Preview[Prompt]{Details: prompt, Digest: prompt.digest()}
}

// prompter passes a Prompt from the Execute that reached it to the request's next Preview.
// Which prompts a request reaches depends on the gates that pass before them.
type prompter struct {
	call     service.Call
	pending  Prompt
	evidence *evidence // of the transition that paused at the pending prompt
	// pausedTicket is the ticket as it was at that prompt. Its lock is not held while a person reads the prompt.
	pausedTicket *Ticket
}

func (p *prompter) preview() service.Preview[Prompt] { return p.pending.preview() }

// executeLocked wraps the function executeLocked for a request that can prompt.
func (p *prompter) executeLocked(
	ctx context.Context,
	call service.Call,
	t *Ticket,
	change func(*Manager, *Ticket) error,
) (*Ticket, error) {
	p.call, p.pending = call, Prompt{}
	return executeLocked(ctx, call, t, func(m *Manager, t *Ticket) error {
		if paused := p.pausedTicket; paused != nil && (paused.Stage != t.Stage || !maps.Equal(paused.tips, t.tips)) {
			return t.refuse(phases.CodeTreeChanged, "the code or the stage of ticket %s changed after you were asked", t.ID).
				WithNext(phases.OpShowTicket.Action(t.ID))
		}
		m.prompter, p.pausedTicket = p, t
		return change(m, t)
	})
}

// requireConfirmation returns nil if the actor has confirmed the prompt, and otherwise makes it the pending one.
func (p *prompter) requireConfirmation(prompt Prompt, location markdown.SourceLocation, retry phases.Action) error {
	if p.call.Confirms(prompt.digest()) {
		return nil
	}
	p.pending = prompt
	return service.NewUnconfirmedError(location, retry)
}

// MarshalJSON encodes the Decision, or else the Approvals.
func (prompt Prompt) MarshalJSON() ([]byte, error) {
	if prompt.Decision != nil {
		return jsoncodec.Marshal(prompt.Decision)
	}
	return jsoncodec.Marshal(map[string][]Approval{"approvals": prompt.Approvals})
}
