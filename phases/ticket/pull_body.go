package ticket

import (
	"context"
	"strings"

	"teddy/internal/adapter/forge"
	"teddy/mdstate/markdown"
	"teddy/mdstate/ticketfile"
	"teddy/templates"
)

// The markers around teddy's section of a pull request's body. Text outside them is preserved.
const sectionStart, sectionEnd = "<!-- teddy:start -->", "<!-- teddy:end -->"

func replaceBodySection(body, section string) string {
	section = sectionStart + "\n" + section + sectionEnd
	before, rest, hasStart := strings.Cut(body, sectionStart)
	if _, after, hasEnd := strings.Cut(rest, sectionEnd); hasStart && hasEnd {
		return before + section + after
	}
	return strings.TrimSpace(body + "\n\n" + section)
}

// renderPullBody renders the SUMMARY's tables and the ticket's stamps. It includes neither the issue's text nor command
// output.
func (c *transitionContext) renderPullBody(ctx context.Context, s *Shipment, closesIssue bool) (string, error) {
	const maxBodyLength = 60_000 // GitHub's limit is 65,536 characters
	type planSummary struct{ ID, Title, Criteria, Checks string }
	body := struct {
		Issue  string
		Closes bool
		Plans  []planSummary
		Passed []ticketfile.TransitionRecord
	}{Closes: closesIssue}
	if repo, number, ok := forge.ParseIssueURL(c.ticket.Written.Source); ok {
		body.Issue = repo.IssueURL(number)
	}
	for _, stamp := range abbreviateStamps(c.ticket.ValidStamps) {
		if stamp.Tree != "" || stamp.Override != "" {
			body.Passed = append(body.Passed, stamp)
		}
	}
	unified, _, err := c.listPlans(ctx, c.ticket, s.repo)
	if err != nil {
		return "", err
	}
	for _, state := range unified {
		src, err := c.openRepoProject(s.repo).Read(state.SummaryPath())
		if err != nil {
			return "", err
		}
		doc := markdown.Parse(state.SummaryPath(), src)
		table := func(heading string) string {
			section, _ := doc.Section(heading)
			for _, table := range doc.Tables(section) {
				return strings.TrimSpace(doc.Text(table.Span))
			}
			return ""
		}
		body.Plans = append(
			body.Plans,
			planSummary{state.ID, state.Plan().Title, table("acceptance criteria"), table("checks on the merged result")},
		)
	}
	text, err := templates.Render("pull.md", body)
	// GitLab runs a line that starts with a slash as a command.
	escaped := strings.NewReplacer("\n/", "\n\\/", "<!--", `\<!--`).
		Replace(strings.ReplaceAll(string(text), `\<!--`, "<!--"))
	return strings.TrimSpace(markdown.Truncate(escaped, maxBodyLength)) + "\n", err
}
