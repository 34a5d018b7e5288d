package phases

import (
	"fmt"

	"teddy/mdstate/planfile"
	"teddy/mdstate/stamps"
)

// EvidenceItem is a labelled value from a task's check or stamp.
type EvidenceItem struct{ Label, Text string }

// ListEvidence lists the task's check and every value that stamp records. stamp is nil for a plan that predates
// teddy.
func ListEvidence(task planfile.Task, stamp *planfile.TaskStamp) []EvidenceItem {
	var items []EvidenceItem
	add := func(label string, texts ...string) {
		for _, text := range texts {
			if text != "" {
				items = append(items, EvidenceItem{label, text})
			}
		}
	}
	if task.Verify.Kind == planfile.CheckCommand {
		add("Check", task.Verify.Text)
	} else {
		add("Manual check", task.Verify.Text)
	}
	if stamp == nil {
		return items
	}
	add("Worker", stamp.Holder)
	if !stamp.Started.IsZero() {
		add("Started", stamp.Started.UTC().Format(stamps.TimeLayout))
	}
	if stamp.Status == planfile.Done && stamp.Duration > 0 {
		add("Took", stamps.RoundDuration(stamp.Duration).String())
	}
	add("Commit", stamps.ShortHash(stamp.Commit))
	for i, attempt := range stamp.Attempts {
		add(fmt.Sprint("Attempt ", i+1), attempt.String())
	}
	add("Question", stamp.PendingQuestion)
	add("Answer", stamp.Answers...)
	add("Deviation", stamp.Deviations...)
	add("Handover", stamp.Handover)
	add("Note", stamp.Note)
	return items
}
