package store

import (
	"context"
	"fmt"

	"teddy/mdstate/ticketfile"
	"teddy/phases"
	"teddy/phases/project"
)

// TicketReceipt is the approved text of a ticket, and what teddy has recorded of it.
type TicketReceipt struct {
	Text   *ticketfile.Ticket
	Record ticketfile.Record
}

func ticketReceiptRef(p *project.Project, id string) string {
	return ProjectRef(p, "tickets/"+id+"/receipt")
}

// ReadTicketReceipt returns nil if this clone has no receipt for the ticket.
func ReadTicketReceipt(ctx context.Context, p *project.Project, id string) (*TicketReceipt, error) {
	if p.Repo == nil {
		return nil, nil
	}
	blob, err := p.Repo.ReadBlobRef(ctx, ticketReceiptRef(p, id))
	if blob == nil || err != nil {
		return nil, err
	}
	text, record, err := decodeReceipt[ticketfile.Record](blob)
	if err != nil {
		return nil, fmt.Errorf("read the receipt of ticket %s: %w", id, err)
	}
	parsed := ticketfile.Parse(ticketfile.FilePath(id), text)
	if record == nil {
		return &TicketReceipt{parsed, migrateTicketRecord(parsed.Record)}, nil
	}
	return &TicketReceipt{parsed, *record}, nil
}

// WriteTicketReceipt replaces a ticket's receipt; the caller holds the ticket's lock. It refuses a stage that
// the previous receipt lacks, unless results are those of that stage's gates. A first receipt is not checked,
// since its stages were imported.
func WriteTicketReceipt(
	ctx context.Context,
	p *project.Project,
	receipt TicketReceipt,
	results phases.GateResults,
) error {
	if p.Repo == nil {
		return nil
	}
	previous, err := ReadTicketReceipt(ctx, p, receipt.Text.ID)
	if err != nil {
		return err
	}
	if passed, transition := receipt.Record.Passed, results.Transition(); previous != nil {
		for _, stamp := range passed[min(len(passed), len(previous.Record.Passed)):] {
			if stamp.Stage != string(transition.From) && (stamp.To != "" || stamp.Stage != string(transition.To)) {
				return fmt.Errorf("ticket %s: no gate results for the stage %q", receipt.Text.ID, stamp.Stage)
			}
		}
	}
	blob, err := encodeReceipt(receipt.Text.Src, receipt.Record)
	if err != nil {
		return err
	}
	return writeBlobIfChanged(ctx, p, ticketReceiptRef(p, receipt.Text.ID), blob)
}
