package ticket

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"teddy/internal/adapter/forge"
	"teddy/internal/adapter/git"
	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/stamps"
	"teddy/mdstate/ticketfile"
	"teddy/mdstate/workflowfile"
	"teddy/phases"
	"teddy/phases/service"
	"teddy/phases/store"
	"teddy/templates"
)

// Fields is the input for a new ticket. Only Title is required.
type Fields struct {
	Title string
	Body  string // untrusted text, stored in a code fence
	ticketfile.Scope
	ID          string // the preferred ID; another is chosen if it is in use
	Stage       string // for an import, the stage in the source tool
	Ended       bool   // for an import, whether it is finished
	CloseReason string // for an import, the reason it was closed
}

// AddRequest writes a ticket for the issue at a URL or, without one, for the Fields alone.
// A title in the Fields replaces the issue's.
type AddRequest struct {
	service.NoPreview
	IssueURL string
	Fields
}

// AddResult is the result of an AddRequest.
type AddResult struct {
	Ticket  *Ticket
	Created bool // false if an existing ticket was returned
}

// Describe implements service.Request.
func (r AddRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpAddTicket.Action(r.IssueURL), markdown.SourceLocation{}
}

// Execute implements service.Request.
func (r AddRequest) Execute(ctx context.Context, call service.Call) (added AddResult, err error) {
	m, err := Open(call.Project())
	if err != nil {
		return added, err
	}
	if r.IssueURL == "" {
		added.Ticket, added.Created, err = m.createTicket(ctx, r.Fields)
	} else {
		added.Ticket, added.Created, err = m.createFromIssue(ctx, r.IssueURL, r.Fields)
	}
	return added, err
}

func (m *Manager) createFromIssue(ctx context.Context, issueURL string, fields Fields) (*Ticket, bool, error) {
	repo, number, ok := forge.ParseIssueURL(issueURL)
	if !ok {
		return nil, false, phases.Refuse(markdown.SourceLocation{}, phases.CodeUsage,
			"%q is not the URL of a GitHub or GitLab issue", issueURL).
			WithNext(phases.OpAddTicket.Action().WithPlaceholder("title", `"TITLE"`))
	}
	if kind := forge.Kind(m.settings.Forges[repo.Host]); kind == forge.GitLab {
		repo.Kind = kind
	}
	fields.Source, fields.ID = repo.IssueURL(number), fmt.Sprint(number)
	if t, err := m.findBySource(ctx, fields.Source); t != nil || err != nil {
		return t, false, err
	}
	repo.Untrusted = !m.hasRemoteOnHost(ctx, repo.Host)
	issue, err := repo.Client().GetIssue(ctx, number)
	if err != nil {
		return nil, false, wrapForgeError(err, markdown.SourceLocation{}, phases.OpAddTicket.Action(fields.Source))
	}
	fields.Title = cmp.Or(fields.Title, markdown.ToSingleLine(issue.Title), "Issue "+fields.ID)
	fields.Body = strings.TrimSpace(issue.Body + "\n\n" + fields.Body)
	if m.Exists(ticketfile.FilePath(fields.ID)) {
		fields.ID = path.Base(repo.Path) + "-" + fields.ID
	}
	return m.createTicket(ctx, fields)
}

func (m *Manager) hasRemoteOnHost(ctx context.Context, host string) bool {
	if m.Repo == nil {
		return false
	}
	remotes, _ := m.Repo.Run(ctx, "remote")
	for remote := range strings.FieldsSeq(remotes) {
		for _, url := range m.Repo.RemoteURLs(ctx, remote) {
			if repo, ok := forge.ParseRemote(url); ok && repo.Host == host {
				return true
			}
		}
	}
	return false
}

// findBySource returns the ticket with the given source, or nil. An invalid one is an error, so that it is not
// duplicated.
func (m *Manager) findBySource(ctx context.Context, source string) (*Ticket, error) {
	if source == "" {
		return nil, nil
	}
	ids, err := m.ListIDs()
	for _, id := range ids {
		if src, _ := m.Read(ticketfile.FilePath(id)); strings.EqualFold(ticketfile.Parse(id, src).Source, source) {
			return m.loadTicket(ctx, id)
		}
	}
	return nil, err
}

// The maximum lengths of a ticket's title and body, in characters.
const maxTitleLength, maxBodyLength = 200, 1 << 18

// createTicket writes a ticket and returns true. If a ticket has the same Source, or is an unstarted duplicate, it
// returns that ticket and false.
func (m *Manager) createTicket(ctx context.Context, fields Fields) (*Ticket, bool, error) {
	unlock, err := m.LockNamed(ctx, "tickets")
	if err != nil {
		return nil, false, err
	}
	defer unlock()
	if t, err := m.findBySource(ctx, fields.Source); t != nil || err != nil {
		return t, false, err
	}
	written, err := m.ComposeTicketFile(ctx, fields)
	if err != nil {
		return nil, false, err
	}
	if t := m.findDuplicateTicket(ctx, written, fields); t != nil {
		return t, false, nil
	}
	t, err := m.loadFromReceipt(ctx, written)
	if err != nil {
		return nil, false, err
	}
	if t.receipt == nil {
		t.Record = written.Record
	}
	t.receipt = written
	return t, true, m.saveTicket(ctx, t)
}

// findDuplicateTicket returns an open ticket with the content of candidate and neither stamps nor a workspace, or nil.
func (m *Manager) findDuplicateTicket(ctx context.Context, candidate *ticketfile.Ticket, fields Fields) *Ticket {
	ids, _ := m.ListIDs()
	for _, id := range ids {
		src, _ := m.Read(ticketfile.FilePath(id))
		existing, scope := ticketfile.Parse(ticketfile.FilePath(id), src), candidate.Scope
		scope.Branch = cmp.Or(
			fields.Branch,
			m.settings.BranchFor(id, markdown.Truncate(markdown.ToSingleLine(fields.Title), maxTitleLength)),
		)
		if existing.Title != candidate.Title || existing.Description != candidate.Description ||
			existing.Digest() != scope.Digest() {
			continue
		}
		if t, err := m.loadTicket(ctx, id); err == nil && t.IsOpen() && len(t.ValidStamps) == 0 && !t.Workspace.Exists() {
			return t
		}
	}
	return nil
}

// ComposeTicketFile returns the file of a new ticket, with an unused ID, and writes nothing. Unless an AddRequest
// writes the file, it has no receipt, so the user must approve it.
func (m *Manager) ComposeTicketFile(ctx context.Context, fields Fields) (*ticketfile.Ticket, error) {
	if fields.Title = markdown.Truncate(markdown.ToSingleLine(fields.Title), maxTitleLength); fields.Title == "" {
		return nil, phases.Refuse(markdown.SourceLocation{}, phases.CodeUsage, "the ticket needs a title").
			WithNext(phases.OpAddTicket.Action().WithPlaceholder("title", `"TITLE"`))
	}
	id, err := m.allocateID(ctx, fields)
	if err != nil {
		return nil, err
	}
	fields.Branch = cmp.Or(fields.Branch, m.settings.BranchFor(id, fields.Title))
	fields.Overlay = cmp.Or(fields.Overlay, m.settings.Overlay)
	if fields.Body = strings.TrimSpace(fields.Body); fields.Body != "" {
		fields.Body = markdown.FormatCodeFence(markdown.Truncate(fields.Body, maxBodyLength))
	}
	src, err := templates.Render("ticket.md", fields)
	if err != nil {
		return nil, err
	}
	written := ticketfile.Parse(ticketfile.FilePath(id), src)
	if errs := markdown.FilterErrors(append(lintSyntax(written), lintScope(m.Project, written)...)); len(errs) > 0 {
		next := phases.OpListOverlays.Action()
		if len(lintSyntax(written)) > 0 {
			next = phases.OpAddTicket.Action().WithSwitch("help")
		}
		return nil, phases.Refuse(markdown.SourceLocation{}, phases.Code(errs[0].Code),
			"%s; %s", errs[0].Message, errs[0].Fix).
			WithNext(next)
	}
	t := &Ticket{}
	if t.Record.Passed, err = m.newImportedStamps(fields); err != nil {
		return nil, err
	}
	t.LifecycleState = m.Lifecycle.ReplayTransitions(t.Record.Passed, "")
	if fields.CloseReason != "" {
		t.Record.Closed = &stamps.Cancellation{At: m.Now(), Reason: markdown.SanitizeStampText(fields.CloseReason)}
	}
	return ticketfile.Parse(written.Path, written.WithEntries(m.buildProgressEntries(t), markdown.Checklist{})), nil
}

// allocateID returns fields.ID, with a numeric suffix if it is in use, or else the first unused of t1, t2…. An issue
// whose ticket file was deleted gets its previous ID.
func (m *Manager) allocateID(ctx context.Context, fields Fields) (string, error) {
	usedIDs, err := m.ListIDs()
	if err != nil {
		return "", err
	}
	if fields.ID == "" {
		branchIDs, err := m.listIDsOnBranches(ctx)
		if err != nil {
			return "", err
		}
		usedIDs = append(usedIDs, branchIDs...)
	}
	for sequence := 1; ; sequence++ {
		id := formatCandidateID(mdstate.Slugify(fields.ID), sequence)
		if slices.ContainsFunc(usedIDs, func(other string) bool { return strings.EqualFold(other, id) }) {
			continue
		}
		receipt, err := store.ReadTicketReceipt(ctx, m.Project, id)
		if err != nil || receipt == nil || fields.Source != "" && receipt.Text.Source == fields.Source {
			return id, err
		}
	}
}

func formatCandidateID(preferredID string, sequence int) string {
	switch {
	case !mdstate.IsSafeName(preferredID):
		return fmt.Sprint("t", sequence)
	case sequence > 1:
		return fmt.Sprint(preferredID, "-", sequence)
	}
	return preferredID
}

// listIDsOnBranches lists the ticket IDs on every local and remote-tracking branch.
func (m *Manager) listIDsOnBranches(ctx context.Context) ([]string, error) {
	if m.Repo == nil {
		return nil, nil
	}
	branches, err := m.Repo.ListRefs(ctx, git.BranchRefPrefix, git.RemoteRefPrefix)
	if err != nil || len(branches) == 0 {
		return nil, err
	}
	files, err := m.Repo.ListFilesInCommits(ctx, m.RepoPath(mdstate.TicketsDir), slices.Collect(maps.Values(branches)))
	var ids []string
	for _, file := range files {
		ids = append(ids, mdstate.FileStem(file))
	}
	return ids, err
}

// newImportedStamps returns stamps for the stages before fields.Stage. They satisfy neither the tests gate nor the
// review gate.
func (m *Manager) newImportedStamps(fields Fields) ([]ticketfile.TransitionRecord, error) {
	defaultPath := m.Lifecycle.DefaultPath(m.Lifecycle.InitialStage())
	stage := phases.State(cmp.Or(workflowfile.NormalizeStageName(fields.Stage), string(defaultPath[0])))
	if fields.Ended {
		stage = defaultPath[len(defaultPath)-1]
	}
	route, ok := m.Lifecycle.FindPath(defaultPath[0], stage)
	if !ok {
		return nil, m.newNoRouteError(markdown.SourceLocation{}, defaultPath[0], fields.Stage)
	}
	var records []ticketfile.TransitionRecord
	for _, transition := range route {
		records = append(
			records,
			ticketfile.TransitionRecord{
				Stage: string(transition.From),
				To:    string(transition.To),
				By:    "import",
				At:    m.Now(),
				Gates: phases.ImportedGates,
			},
		)
	}
	if _, hasNext := m.Lifecycle.FindDefaultTransition(stage); !hasNext {
		records = append(records, ticketfile.TransitionRecord{Stage: string(stage), By: "import", At: m.Now()})
	}
	return records, nil
}

func (m *Manager) newNoRouteError(location markdown.SourceLocation, from phases.State, target string) error {
	var names []string
	for _, stage := range m.Lifecycle.Stages() {
		names = append(names, string(stage))
	}
	return phases.Refuse(location, phases.CodeNoStage,
		"no transition path from stage %q to stage %q; the stages are %s", from, target, strings.Join(names, ", ")).
		WithNext(phases.OpListTickets.Action())
}
