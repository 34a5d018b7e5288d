package store

import (
	"bytes"
	"slices"
	"strings"

	"teddy/internal/adapter/jsoncodec"
	"teddy/mdstate"
	"teddy/mdstate/planfile"
	"teddy/mdstate/stamps"
	"teddy/mdstate/ticketfile"
	"teddy/phases"
)

// Format version 1 stored state as human-readable text. These functions parse it, and the next write stores it
// in the current format.

// migrateProgress reads the stamps in the text of a plan's receipt. Its commit hashes stay abbreviated.
func migrateProgress(approved *planfile.Plan) planfile.Progress {
	progress := approved.Progress.Clone()
	for i := range progress.Tasks {
		task := &progress.Tasks[i]
		// A launched agent was named "ROLE (agent TOKEN)", with four characters of base32.
		_, token, found := strings.CutLast(task.Holder, " (agent ")
		task.Launched = found && len(token) == 5 && strings.TrimLeft(token, "abcdefghijklmnopqrstuvwxyz234567") == ")"
		task.AwaitsManualCheck = strings.HasPrefix(task.PendingQuestion, "check by hand: ")
	}
	return progress
}

// migrateTicketRecord reads the stamps in the text of a ticket's receipt. Its hashes stay abbreviated.
func migrateTicketRecord(record ticketfile.Record) ticketfile.Record {
	record.Attempts = slices.Clone(record.Attempts)
	for i := range record.Attempts {
		attempt := &record.Attempts[i]
		if question, asked := strings.CutPrefix(attempt.Outcome, "it asks: "); asked {
			attempt.Status, attempt.Question = stamps.AttemptNeedsInput, question
		} else if strings.HasPrefix(attempt.Outcome, "failed: ") {
			attempt.Status = stamps.AttemptFailed
		}
	}
	return record
}

// migrateJournalEvent returns the event of a journal entry from its command line.
func migrateJournalEvent(command string) phases.Event {
	switch {
	case strings.HasPrefix(command, "teddy unify "):
		return phases.Unify
	case strings.HasSuffix(command, " --undo"):
		return phases.Undo
	}
	return phases.Rollback
}

// migrateLaunch returns the action of a version 1 launch record, which is a command line, or the zero Action if
// the record is not for plan.
func migrateLaunch(record []byte, plan string) phases.Action {
	if !strings.HasPrefix(string(record)+" ", "teddy apply "+plan+" ") {
		return phases.Action{}
	}
	return phases.Action{Script: string(record)}
}

// migrateApproval returns the digest of an approval. That was an abbreviated digest on one
// line, or a JSON array of settings or of `on` commands.
func migrateApproval(blob []byte) (string, error) {
	if !bytes.HasPrefix(blob, []byte("[")) {
		return string(bytes.TrimSpace(blob)), nil
	}
	var rows []map[string]string
	err := jsoncodec.Unmarshal(blob, &rows)
	var settings mdstate.Settings
	for _, row := range rows {
		settings = append(settings, mdstate.Setting{Name: row["name"] + row["on"], Value: row["value"] + row["command"]})
	}
	return settings.Digest(), err
}
