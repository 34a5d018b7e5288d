package ticketfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/stamps"
	"teddy/mdstate/workflowfile"
)

// Record is the structured form of a ticket's stamps.
type Record struct {
	Passed   []TransitionRecord   `json:"passed,omitzero"`
	Pulls    []PullRequest        `json:"pulls,omitzero"`
	Findings []Finding            `json:"findings,omitzero"`
	Attempts []TicketAttempt      `json:"attempts,omitzero"`
	Closed   *stamps.Cancellation `json:"closed,omitzero"`
}

// TransitionRecord is the stamp of a stage that a ticket has left, or ended in.
type TransitionRecord struct {
	Stage    string    `json:"stage"`
	To       string    `json:"to,omitempty"` // "" for the final stage
	By       string    `json:"by"`
	At       time.Time `json:"at"`
	Gates    string    `json:"gates,omitempty"`
	Tree     string    `json:"tree,omitempty"` // the tree hash that the gates checked; "" if not tree-bound
	Plans    string    `json:"plans,omitempty"`
	Evidence []string  `json:"evidence,omitempty"`
	Override string    `json:"override,omitempty"`
}

// PullRequest is the shipped commit of one repository, with the state of its pull request.
type PullRequest struct {
	Repo   string `json:"repo"`
	Commit string `json:"commit"`
	URL    string `json:"url,omitempty"` // "" without a forge
	State  string `json:"state"`
	Checks string `json:"checks,omitempty"`
	Review string `json:"review,omitempty"`
}

// Finding is a reason to return a ticket for rework. It is open while the ticket's tree hash equals Tree.
type Finding struct {
	By   string `json:"by"`
	Tree string `json:"tree"`
	Text string `json:"text"`
}

// TicketAttempt is one run of a planner or a reviewer.
type TicketAttempt struct {
	Job      string `json:"job,omitzero"`
	Tree     string `json:"tree,omitzero"`     // "" once the attempt is excluded from the limit
	Question string `json:"question,omitzero"` // what an agent that needs input asked; in the receipt only
	stamps.Attempt
}

// ClosedKey is the key of the entry of a closed ticket.
const ClosedKey = "closed"

// DetailStages names the stages under which the record's details are listed.
type DetailStages struct{ Code, Ship string }

// Entries formats the record as checklist entries, followed by an unticked entry for each of remainingStages.
func (r Record) Entries(remainingStages []string, detailStages DetailStages) []markdown.Entry {
	r = r.Abbreviated()
	var entries []markdown.Entry
	for _, transition := range r.Passed {
		entries = append(entries, transition.formatEntry())
	}
	for _, stage := range remainingStages {
		entries = append(entries, markdown.Entry{Key: markdown.EntryKey(stage), Label: stage})
	}
	if c := r.Closed; c != nil {
		entries = append(
			entries,
			markdown.Entry{Key: ClosedKey, Label: ClosedKey, Checked: true, Stamp: stamps.FormatTime(c.At) + ": " + c.Reason},
		)
	}
	add := func(stage, key, value string) {
		index := max(0, slices.IndexFunc(entries, func(e markdown.Entry) bool { return e.Label == stage }))
		entries[index].Details = append(entries[index].Details, markdown.Detail{Key: key, Value: value})
	}
	for i, a := range r.Attempts {
		add(
			detailStages.Code,
			fmt.Sprint("attempt ", i+1),
			fmt.Sprintf("%s, tree `%s`, %s", a.Job, cmp.Or(a.Tree, "none"), a.Attempt),
		)
	}
	for _, f := range r.Findings {
		add(detailStages.Code, "finding", fmt.Sprintf("%s, tree `%s`: %s", f.By, f.Tree, f.Text))
	}
	for _, p := range r.Pulls {
		text := fmt.Sprintf("%s, commit `%s`, %s", p.Repo, p.Commit, p.State)
		for _, part := range []markdown.Detail{
			{Key: ", checks ", Value: p.Checks}, {Key: ", review ", Value: p.Review}, {Key: ", at ", Value: p.URL},
		} {
			if part.Value != "" {
				text += part.Key + part.Value
			}
		}
		add(detailStages.Ship, "pull", text)
	}
	return markdown.NormalizeEntries(entries)
}

func (r TransitionRecord) formatEntry() markdown.Entry {
	stamp := r.By + ", " + stamps.FormatTime(r.At)
	if r.Tree != "" {
		stamp += ", tree `" + r.Tree + "`"
	}
	if r.To != "" {
		stamp += ", to " + r.To
	}
	if r.Gates != "" {
		stamp += ", passed " + r.Gates
	}
	return markdown.Entry{
		Key:     markdown.EntryKey(r.Stage),
		Label:   r.Stage,
		Checked: true,
		Stamp:   stamp,
		Details: slices.Concat(
			markdown.NewDetails("plans", r.Plans),
			markdown.NewDetails("noted", r.Evidence...),
			markdown.NewDetails("override", r.Override),
		),
	}
}

func readTicketRecord(list markdown.Checklist) Record {
	var r Record
	for _, e := range list.Entries {
		stamp, gates, _ := strings.Cut(e.Stamp, ", passed ")
		if by, timestamp, rest := stamps.CutSignature(stamp); rest != "" && e.Key != ClosedKey {
			_, to, _ := strings.Cut(rest, ", to ")
			r.Passed = append(r.Passed, TransitionRecord{
				Stage: workflowfile.NormalizeStageName(e.Label),
				To:    to,
				By:    by,
				At:    timestamp,
				Gates: gates,
				Tree:  stamps.CodeSpanAfter(rest, ", tree "),
				Plans: strings.Join(
					e.DetailValues("plans"),
					", ",
				),
				Evidence: e.DetailValues("noted"),
				Override: strings.Join(e.DetailValues("override"), "; "),
			})
		} else if timestamp := stamps.ParseTimeAfter(e.Stamp, ""); e.Key == ClosedKey && !timestamp.IsZero() {
			_, reason, _ := strings.Cut(e.Stamp, ": ")
			r.Closed = &stamps.Cancellation{At: timestamp, Reason: reason}
		}
		for _, detail := range e.Details {
			r.readDetail(detail)
		}
	}
	return r
}

func (r *Record) readDetail(detail markdown.Detail) {
	author, rest, _ := strings.Cut(detail.Value, ", tree `")
	tree, rest, _ := strings.Cut(rest, "`")
	switch key, _, _ := strings.Cut(detail.Key, " "); key {
	case "attempt":
		r.Attempts = append(
			r.Attempts,
			TicketAttempt{author, strings.TrimPrefix(tree, "none"), "", stamps.ParseAttempt(strings.TrimPrefix(rest, ", "))},
		)
	case "finding":
		r.Findings = append(r.Findings, Finding{author, tree, strings.TrimPrefix(rest, ": ")})
	case "pull":
		var p PullRequest
		rest, p.URL, _ = strings.Cut(detail.Value, ", at ")
		rest, p.Review, _ = strings.Cut(rest, ", review ")
		rest, p.Checks, _ = strings.Cut(rest, ", checks ")
		p.Repo, rest, _ = strings.Cut(rest, ", commit `")
		p.Commit, p.State, _ = strings.Cut(rest, "`, ")
		r.Pulls = append(r.Pulls, p)
	}
}

// FindPull returns the pull request of repo, or nil.
func (r *Record) FindPull(repo string) *PullRequest {
	if index := slices.IndexFunc(r.Pulls, func(p PullRequest) bool { return p.Repo == repo }); index >= 0 {
		return &r.Pulls[index]
	}
	return nil
}

// HasEnded reports whether the ticket has reached the end of its lifecycle.
func (r *Record) HasEnded() bool { return len(r.Passed) > 0 && r.Passed[len(r.Passed)-1].To == "" }

// CombinedTree identifies the trees of several repositories, with one hash.
func CombinedTree(trees []string) string {
	if len(trees) == 1 {
		return trees[0]
	}
	return mdstate.ComputeDigest(strings.Join(trees, " "))
}

// TreeHashes returns a pointer to every tree hash in the record.
func (r *Record) TreeHashes() []*string {
	var hashes []*string
	for i := range r.Passed {
		hashes = append(hashes, &r.Passed[i].Tree)
	}
	for i := range r.Findings {
		hashes = append(hashes, &r.Findings[i].Tree)
	}
	for i := range r.Attempts {
		hashes = append(hashes, &r.Attempts[i].Tree)
	}
	return hashes
}

// Abbreviated returns a copy of the record with short hashes, as stamps and output show them.
func (r Record) Abbreviated() Record {
	r.Passed, r.Pulls = slices.Clone(r.Passed), slices.Clone(r.Pulls)
	r.Findings, r.Attempts = slices.Clone(r.Findings), slices.Clone(r.Attempts)
	for _, hash := range r.TreeHashes() {
		*hash = stamps.ShortHash(*hash)
	}
	for i := range r.Pulls {
		r.Pulls[i].Commit = stamps.ShortHash(r.Pulls[i].Commit)
	}
	return r
}
