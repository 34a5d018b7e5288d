package ticket

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/configfile"
	"teddy/mdstate/markdown"
	"teddy/mdstate/overlayfile"
	"teddy/mdstate/ticketfile"
	"teddy/mdstate/workflowfile"
	"teddy/phases/project"
)

// ListLintFiles lists a project's tickets and overlays, for Lint.
func ListLintFiles(p *project.Project) ([]string, error) {
	var files []string
	for _, dir := range []string{mdstate.OverlaysDir, mdstate.TicketsDir} {
		stems, err := p.ListFileStems(dir)
		if err != nil {
			return nil, err
		}
		for _, stem := range stems {
			files = append(files, dir+"/"+stem+".md")
		}
	}
	return files, nil
}

// Lint returns the ticket-specific diagnostics for file, whose content is src: a ticket, an overlay, workflow.md's
// table or CONFIG.md's tickets section. It returns nil for other files. If p is nil, it skips the checks that need a
// project. It runs no command.
func Lint(ctx context.Context, p *project.Project, file string, src []byte) []markdown.Diagnostic {
	switch name, dir := strings.ToUpper(path.Base(file)), path.Base(path.Dir(file)); {
	case name == "WORKFLOW.MD":
		_, problems := parseLifecycleTable(workflowfile.Parse(file, src))
		return problems
	case name == "CONFIG.MD":
		config := configfile.Parse(file, src)
		knownCount := len(config.Problems)
		if overlay := config.TicketSettings().Overlay; p != nil && overlay != "" &&
			!p.Exists(overlayfile.PathForName(overlay)) {
			return append(config.Problems[knownCount:], newUnknownOverlayDiagnostic(config.Doc, overlay, "tickets", "overlay"))
		}
		return config.Problems[knownCount:]
	case name == "README.MD":
	case dir == path.Base(mdstate.OverlaysDir):
		return overlayfile.Parse(file, src).Problems[len(markdown.Parse(file, src).Problems):]
	case dir == path.Base(mdstate.TicketsDir):
		written := ticketfile.Parse(file, src)
		diagnostics := lintSyntax(written)
		if len(diagnostics) == 0 && p != nil {
			diagnostics = lintState(ctx, p, written)
		}
		return diagnostics[len(markdown.Parse(file, src).Problems):]
	}
	return nil
}

func lintSyntax(t *ticketfile.Ticket) []markdown.Diagnostic {
	diagnostics := slices.Clone(t.Problems)
	if !mdstate.IsSafeName(t.ID) {
		diagnostics = append(diagnostics, t.Errorf(0, "bad-id", "%q is not a valid ticket id", t.ID).
			WithFix("name the file with letters, digits and -"))
	}
	if len(diagnostics) == 0 && t.Branch != "" && !mdstate.IsValidBranchName(t.Branch) {
		diagnostics = append(diagnostics, t.Errorf(t.FrontMatterOffset("branch"), "bad-branch",
			"%q is not a valid branch name", t.Branch).
			WithFix("use letters, digits, - and /"))
	}
	return diagnostics
}

func newUnknownOverlayDiagnostic(doc *markdown.Doc, name string, keys ...string) markdown.Diagnostic {
	return doc.Errorf(doc.FrontMatterOffset(keys...), "unknown-overlay",
		"there is no overlay %q in %s", name, mdstate.OverlaysDir).
		WithFix("`teddy overlay new NAME` writes one")
}

func lintScope(p *project.Project, t *ticketfile.Ticket) []markdown.Diagnostic {
	overlay, _ := readOverlay(p, t.Overlay)
	if overlay == nil {
		return []markdown.Diagnostic{newUnknownOverlayDiagnostic(t.Doc, t.Overlay, "overlay")}
	}
	names := listRepoNames(p, overlay)
	var diagnostics []markdown.Diagnostic
	for i, name := range t.Repos {
		if !slices.Contains(names, name) {
			diagnostics = append(diagnostics, t.Errorf(t.FrontMatterOffset("repos", fmt.Sprint(i)), "unknown-repo",
				"there is no repository %q", name).
				WithFix("use one of "+strings.Join(names, ", ")))
		}
	}
	return diagnostics
}

func lintState(ctx context.Context, p *project.Project, written *ticketfile.Ticket) []markdown.Diagnostic {
	m, err := Open(p)
	// Errors in the settings are reported for their own files, and a workspace has only a stale copy of the ticket.
	if err != nil || m.callerTicket != "" {
		return nil
	}
	t, err := m.loadFromReceipt(ctx, written)
	if err != nil {
		return []markdown.Diagnostic{written.Errorf(0, "unreadable", "%v", err)}
	} else if !t.IsOpen() {
		return nil
	}
	diagnostics, entries := lintScope(p, written), m.buildProgressEntries(t)
	offsetOf := func(key string) int { entry, _ := written.Checklist.Entry(key); return entry.Offset }
	alteredIndex := slices.IndexFunc(entries, t.stampDiffers)
	switch {
	case t.receipt == nil && alteredIndex >= 0:
		return append(diagnostics, written.Warnf(offsetOf(entries[alteredIndex].Key), "no-receipt",
			"this clone has no receipt for the stamp, so it authorises nothing").
			WithFix("`teddy ticket approve "+t.ID+"` approves the ticket in this clone"))
	case len(t.InvalidatedStamps) > 0:
		return append(diagnostics, written.Warnf(offsetOf(markdown.EntryKey(t.InvalidatedStamps[0].Stage)), "void-stamp",
			"the stamp is void, since the code or the lifecycle changed after it").
			WithFix("`teddy ticket advance "+t.ID+"` passes the stage again"))
	case alteredIndex >= 0:
		return append(diagnostics, written.Warnf(offsetOf(entries[alteredIndex].Key), "altered-stamp",
			"the stamp of %q is not the one that teddy wrote", entries[alteredIndex].Label).
			WithFix("`teddy sync` restores it"))
	}
	return diagnostics
}
