package ticketfile

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"teddy/mdstate/markdown"
	"teddy/mdstate/stamps"
)

func generateAdversarialText() *rapid.Generator[string] {
	pieces := rapid.SampledFrom([]string{
		"\n",
		"\r",
		"\r\n",
		" ",
		"\t",
		"`",
		"```",
		"~~~",
		"---",
		"# ",
		"## Progress\n",
		"- [x] ship",
		" — ",
		"Eve, 2027-01-01T00:00Z",
		"note: ",
		", tree `a`",
		", passed merged",
		"<!--",
		"<task>",
		"\x00",
		"\xff",
		strings.Repeat("> ", 40),
		"word",
	})
	return rapid.Map(rapid.SliceOfN(pieces, 0, 20), func(parts []string) string { return strings.Join(parts, "") })
}

func TestFencedIssueTextIsNotParsed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ticket := Parse("1.md", []byte("# Title\n\n"+markdown.FormatCodeFence(generateAdversarialText().Draw(t, "issue"))))
		if len(ticket.Problems)+len(ticket.Tags) > 0 || len(ticket.Headings) != 1 || ticket.Checklist.Found {
			t.Fatalf("the text was read: %v %v %v", ticket.Problems, ticket.Tags, ticket.Headings)
		}
		ticket = Parse(
			"1.md",
			ticket.WithEntries(Record{}.Entries([]string{"code", "ship"}, DetailStages{}), markdown.Checklist{}),
		)
		if entries := ticket.Checklist.Entries; len(entries) != 2 || entries[1].Checked {
			t.Fatalf("the list reads as %+v", entries)
		}
	})
}

func TestRecordRoundTrip(t *testing.T) {
	timestamp := time.Date(2027, 1, 2, 10, 4, 0, 0, time.UTC)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.TrimSpace(
			"x " + markdown.SanitizeStampText(strings.ToValidUTF8(generateAdversarialText().Draw(t, "text"), "")),
		)
		record := Record{
			Passed: []TransitionRecord{
				{
					Stage:    "code",
					To:       "security-review",
					By:       "Lee, Ann",
					At:       timestamp,
					Gates:    "plans",
					Plans:    "01-01 in api",
					Override: text,
				},
				{
					Stage:    "security-review",
					To:       "ship",
					By:       "Grace (recorded by Ann)",
					At:       timestamp,
					Gates:    markdown.SanitizeStampText(markdown.FormatCodeSpan(text) + ", review"),
					Tree:     "9f2c41d07ab3",
					Evidence: []string{text},
				},
			},
			Pulls: []PullRequest{
				{"api", "4be1c0a4be1c", "https://example.com/pull/1", "open", "failing", "changes requested"},
				{Repo: "web", Commit: "4be1c0a4be1c", State: "local"},
			},
			Findings: []Finding{{"grace on api", "9f2c41d07ab3", text}},
			Attempts: []TicketAttempt{
				{
					"planner in api",
					"",
					"",
					stamps.Attempt{Duration: time.Second, TokensIn: 3, TokensOut: 4, Cost: 0.5, Outcome: text},
				},
			},
			Closed: &stamps.Cancellation{At: timestamp, Reason: text},
		}
		entries := record.Entries([]string{"ship"}, DetailStages{"code", "ship"})
		src := Parse("1.md", []byte("# Title\r\n")).WithEntries(entries, markdown.Checklist{})
		ticket := Parse("1.md", src)
		if !reflect.DeepEqual(ticket.Record, record) {
			t.Fatalf("%s\nreads as %+v\nexpected %+v", src, ticket.Record, record)
		}
		if rewritten := ticket.WithEntries(entries, ticket.Checklist); !bytes.Equal(rewritten, src) {
			t.Fatalf("writing again gives\n%s\nnot\n%s", rewritten, src)
		}
	})
}
