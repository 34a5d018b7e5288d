package ticket

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/privacy"
	"teddy/internal/adapter/shell"
	"teddy/mdstate/markdown"
	"teddy/phases"
)

// Scan runs the privacy scan of a ticket's commits at any stage, and pushes nothing.
func (m *Manager) Scan(ctx context.Context, t *Ticket) error {
	if t.Tree == "" {
		return nil
	}
	var shipments []*Shipment
	for _, repo := range t.Workspace.Repos {
		shipments = append(shipments, m.newShipment(ctx, t, repo))
	}
	transition := m.Lifecycle.FindTransitionWithGate(phases.GateShip)
	c := &transitionContext{Manager: m, ticket: t, transition: transition, evidence: &evidence{}, input: &GateInput{}}
	return c.scanShipments(ctx, shipments)
}

// scanShipments scans everything that would be published: each commit's diff and message, the branch name and the pull
// request. A local file or its secrets cannot be overridden. A file that is only named like a secret needs both
// AllowFiles and AllowFindings.
func (c *transitionContext) scanShipments(ctx context.Context, shipments []*Shipment) error {
	scanner, err := newWorkspaceScanner(ctx, c.ticket.Workspace)
	if err != nil {
		return err
	}
	report := &scanReport{scanner: scanner}
	for _, s := range shipments {
		if err := cmp.Or(c.scanFileNames(ctx, report, s), c.scanText(ctx, report, s)); err != nil {
			return err
		}
		if len(report.blocking) > 0 {
			mergeBase, _ := c.ticket.findMergeBase(ctx, s.repo)
			return c.ticket.refuse(phases.CodePrivateFile, "the commits of %s contain private files or secrets; "+
				"remove them from the history. Nothing was pushed", s.Repo).
				WithOutput(formatFindings(report.blocking)).
				WithNext(phases.ShellAction("git -C %s rebase --interactive %s", shell.Quote(s.repo.Dir),
					git.AbbreviateHash(mergeBase)))
		}
	}
	if len(report.overridable) == 0 {
		return nil
	}
	summary := "the privacy scan has " + phases.Pluralize(len(report.overridable), "finding")
	if len(report.allowedFiles) > 0 {
		summary += ", with the files " + strings.Join(report.allowedFiles, ", ")
	}
	if markdown.ToSingleLine(c.input.AllowFindings) != "" {
		c.recordOverride(summary, c.input.AllowFindings)
		return nil
	}
	next := c.retryAction()
	for _, file := range report.allowedFiles {
		next = next.WithFlag("allow-file", file)
	}
	return c.ticket.refuse(phases.CodePrivacy,
		"%s, so nothing was pushed. Remove them from the commits, or override with --allow-findings", summary).
		WithOutput(formatFindings(report.overridable)).WithNext(next.WithPlaceholder("allow-findings", `"WHY"`))
}

// scanReport collects one line for each finding of the privacy scan.
type scanReport struct {
	scanner      *privacy.Scanner
	blocking     []string // the findings that AllowFindings cannot override
	overridable  []string
	allowedFiles []string // the files named like secrets that AllowFiles lists
}

func (r *scanReport) scanLine(location, text string) {
	for _, finding := range r.scanner.ScanLine(text) {
		line := fmt.Sprintf("%s: %s (%s)", location, finding.Kind, finding.Hint)
		if finding.Kind == privacy.KindLocalSecret {
			r.blocking = append(r.blocking, line)
		} else {
			r.overridable = append(r.overridable, line)
		}
	}
}

func formatFindings(lines []string) string {
	const maxLines = 40
	if len(lines) > maxLines {
		lines = append(lines[:maxLines:maxLines], fmt.Sprintf("and %d more", len(lines)-maxLines))
	}
	return strings.Join(lines, "\n")
}

// scanFileNames checks the names of the files that the outgoing commits add.
func (c *transitionContext) scanFileNames(ctx context.Context, report *scanReport, s *Shipment) error {
	added, err := s.repo.Git().ListAddedPaths(ctx, s.outgoingRevisions()...)
	p := c.openRepoProject(s.repo)
	for _, file := range added {
		switch displayPath := path.Join(s.Repo, file); {
		case s.repo.IsLocalFile(p.ProjectPath(file)):
			report.blocking = append(report.blocking, displayPath+": a local file")
		case !s.repo.IsPrivateFile(p.ProjectPath(file)):
		case slices.Contains(c.input.AllowFiles, displayPath):
			report.overridable = append(report.overridable, displayPath+": named like a secret")
			report.allowedFiles = append(report.allowedFiles, displayPath)
		default:
			report.blocking = append(
				report.blocking,
				displayPath+": named like a secret; if it is meant to be shared, ship with --allow-file "+shell.Quote(displayPath),
			)
		}
		report.scanLine(path.Join(s.Repo, file)+", its name", file)
	}
	return err
}

func (c *transitionContext) scanText(ctx context.Context, report *scanReport, s *Shipment) error {
	lines, err := s.repo.Git().ListAddedLines(ctx, s.outgoingRevisions()...)
	for _, line := range lines {
		if line.Path != "" {
			report.scanLine(
				fmt.Sprintf("%s/%s:%d in %s", s.Repo, line.Path, line.Line, git.AbbreviateHash(line.Commit)),
				line.Text,
			)
			continue
		}
		if trailer, _, _ := strings.Cut(line.Text, " <"); strings.Contains(strings.ToLower(trailer), "-by: ") {
			line.Text = trailer // an email address in a trailer is as public as the author's
		}
		report.scanLine(s.Repo+", the message of "+git.AbbreviateHash(line.Commit), line.Text)
	}
	report.scanLine(s.Repo+", the branch's name", s.Branch)
	if s.forgeRepo.Kind != "" {
		// The forge's own URL is not private on that forge.
		body := strings.ReplaceAll(s.body, "https://"+s.forgeRepo.Host+"/", "")
		for line := range strings.Lines(c.ticket.Written.Title + "\n" + body) {
			report.scanLine(s.Repo+", the pull request", line)
		}
	}
	return err
}
