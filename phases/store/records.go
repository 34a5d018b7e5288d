package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"teddy/mdstate"
	"teddy/phases/project"
)

// record is the name of a small state file in the checkout's git directory, like git's MERGE_HEAD. It is never
// cloned, and the cost of reading it is independent of the repository size.
type record string

// The records.
const (
	latestRecord  record = "latest" // the path of the plan that was last worked on
	journalRecord record = "step"   // the JournalEntry in progress
	agentsRecord  record = "agents" // exists while launched agents may have unreverted ticks
	launchRecord  record = "launch" // the command that last launched agents
)

func recordPath(p *project.Project, r record) string {
	return filepath.Join(p.StateDirectory(), string(r))
}

// readRecord returns nil if the record does not exist.
func readRecord(p *project.Project, r record) ([]byte, error) {
	if p.Repo == nil {
		return nil, nil
	}
	text, err := os.ReadFile(recordPath(p, r))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

// writeRecord replaces a record durably.
func writeRecord(p *project.Project, r record, text []byte) error {
	return mdstate.WriteFile(recordPath(p, r), text)
}
