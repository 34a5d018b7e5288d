// Package store reads and writes the state of a project's plans and tickets: receipts and
// approvals in git refs, the journal and leases in the git directory, and the stamps and views
// that are derived from them in the Markdown.
package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strconv"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/jsoncodec"
	"teddy/mdstate"
	"teddy/mdstate/planfile"
	"teddy/mdstate/ticketfile"
	"teddy/phases/project"
)

// A receipt is a git blob: the approved Markdown with teddy's stamps, and then one line
//
//	<!-- teddy-receipt VERSION DIGEST JSON -->
//
// DIGEST is the SHA-256 of the Markdown. Decisions read the JSON; the stamps are for people.
// A blob without that line is version 1, which migrate.go reads.
const (
	formatVersion = 2
	trailerStart  = "<!-- teddy-receipt "
	trailerEnd    = " -->\n"
)

// planReceipt is the JSON of a plan's receipt.
type planReceipt struct {
	receiptHeader
	Frozen planfile.Frozen `json:"frozen"`
}

// receiptHeader is the part of a planReceipt that is decoded for a UnifiedPlan.
type receiptHeader struct {
	Title    string            `json:"title"`
	Progress planfile.Progress `json:"progress"`
}

func encodeReceipt[Data planReceipt | ticketfile.Record](text []byte, data Data) ([]byte, error) {
	// HTML escaping prevents a value from ending the comment.
	encoded, err := jsoncodec.Marshal(data, jsontext.EscapeForHTML(true), json.FormatNilSliceAsNull(true))
	return fmt.Appendf(
		slices.Clip(text),
		"\n%s%d %s %s%s",
		trailerStart,
		formatVersion,
		mdstate.ComputeDigest(string(text)),
		encoded,
		trailerEnd,
	), err
}

// decodeReceipt returns nil data for a receipt of version 1. The digest prevents the last line of such a
// receipt, which the plan's author controls, from being accepted as the trailer.
func decodeReceipt[Data planReceipt | receiptHeader | ticketfile.Record](
	blob []byte,
) (text []byte, data *Data, err error) {
	text, trailer, found := bytes.CutLast(blob, []byte("\n"+trailerStart))
	fields := bytes.SplitN(bytes.TrimSuffix(trailer, []byte(trailerEnd)), []byte(" "), 3)
	if !found || len(fields) != 3 || string(fields[1]) != mdstate.ComputeDigest(string(text)) {
		return blob, nil, nil
	}
	version, err := strconv.Atoi(string(fields[0]))
	if err = cmp.Or(err, requireKnownVersion(version)); err != nil {
		return nil, nil, err
	}
	data = new(Data)
	return text, data, jsoncodec.Unmarshal(fields[2], data)
}

func requireKnownVersion(version int) error {
	if version > formatVersion {
		return fmt.Errorf("it has format version %d, and this teddy reads up to %d; upgrade teddy", version, formatVersion)
	}
	return nil
}

// EncodeReceipt encodes state as a receipt. If the plan has no receipt in this clone, the text is
// state.Written.
func EncodeReceipt(ctx context.Context, p *project.Project, state *PlanState) ([]byte, error) {
	if err := p.Repo.ExpandHashes(ctx, state.Progress.CommitHashes()...); err != nil {
		return nil, err
	}
	text := cmp.Or(state.Approved, state.Written).WithEntries(state.Progress.Entries())
	return encodeReceipt(text, planReceipt{receiptHeader{state.Plan().Title, state.Progress}, state.Plan().Freeze()})
}

// ParseReceipt returns the plan that a receipt describes, without its file.
func ParseReceipt(file mdstate.PlanFile, blob []byte) (*PlanState, error) {
	text, receipt, err := decodeReceipt[planReceipt](blob)
	if err != nil {
		return nil, err
	}
	state := &PlanState{PlanFile: file}
	state.SetApproved(planfile.Parse(file.Path, text))
	if receipt == nil {
		state.Progress = migrateProgress(state.Approved)
	} else {
		state.Progress, state.frozen = receipt.Progress, state.Approved.WithFrozen(receipt.Frozen)
	}
	return state, nil
}

// writeBlobIfChanged points ref at a blob with content, unless it already does.
func writeBlobIfChanged(ctx context.Context, p *project.Project, ref string, content []byte) error {
	if stored, err := p.Repo.ResolveRef(ctx, ref); err != nil || git.MatchesBlobID(stored, content) {
		return err
	}
	return p.Repo.WriteBlobRef(ctx, ref, content)
}
