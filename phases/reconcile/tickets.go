package reconcile

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/ticketfile"
	"teddy/mdstate/workflowfile"
	"teddy/phases"
	"teddy/phases/checkbox"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/store"
	"teddy/phases/ticket"
)

// handleTicketSave starts a job that executes the requests in a ticket's file, or else restores its stamps.
func (r *Reactor) handleTicketSave(ctx context.Context, s savedFile, byGit bool) error {
	f := r.ensureFileState(s.path)
	// The file is read again when its running job ends. A ticket's workspace has only a copy of the file.
	if f.hasTicketJob || r.project.Repo == nil || r.project.IsTicketWorktree() {
		return nil
	}
	list, requested := checkbox.ReadTicket(ticketfile.Parse(s.path, s.src), nil), false
	for _, line := range list.Requests() {
		fromGit, err := isFromGit(ctx, r.project, list, line)
		if err != nil {
			return err
		} else if requested = requested || !fromGit; fromGit {
			event := newEventf(
				Ignored,
				"the box of %s in ticket %s came from git unchanged, so it is not a request",
				line.Name(),
				mdstate.FileStem(s.path),
			)
			event.Line, event.Code, event.Next = list.Locate(line).Line, phases.CodeFromGit, list.Action(line)
			r.emitForTicket(s.path, event)
		}
	}
	if f.handledHash = hashContent(s.src); byGit || !requested && len(list.Requests()) > 0 {
		return nil // a write would remove the ticks that came from git
	}
	f.hasTicketJob = true
	r.runInBackground(func(p *project.Project) func() {
		events, err := r.runTicketJob(ctx, p, s.path, requested)
		if err != nil {
			events = append(events, Event{Kind: Notice}.withRefusal(toRefusal(err)))
		}
		return func() {
			f.hasTicketJob = false
			if r.markDirty(FileChanges{Files: []string{s.path}}); ctx.Err() != nil {
				return
			}
			for _, event := range events {
				if event = r.emitForTicket(s.path, event); event.Kind == Refused {
					r.triggers.fireTrigger(ctx, string(Refused), event)
				}
			}
		}
	})
	return nil
}

func (r *Reactor) emitForTicket(file string, event Event) Event {
	event.File, event.Line, event.Ticket = file, max(event.Line, 1), mdstate.FileStem(file)
	r.emit(event)
	return event
}

// ticketJob handles one save of a ticket's file.
type ticketJob struct {
	manager *ticket.Manager
	ticket  *ticket.Ticket
}

func (r *Reactor) runTicketJob(
	ctx context.Context,
	p *project.Project,
	file string,
	requested bool,
) (events []Event, err error) {
	if requested {
		// `teddy sync` may run concurrently with the watcher.
		unlock, err := p.LockNamed(ctx, "ticks/"+store.SanitizeRefName(mdstate.FileStem(file)))
		if err != nil {
			return nil, err
		}
		defer unlock()
	} else { // the initial scan may start hundreds of these jobs
		r.restoreMutex.Lock()
		defer r.restoreMutex.Unlock()
	}
	var j ticketJob
	if j.manager, err = ticket.Open(p); err != nil || !p.Exists(file) {
		return nil, err
	}
	if j.ticket, err = j.manager.Find(ctx, file); err != nil {
		return nil, err
	}
	list := j.manager.ReadCheckboxes(j.ticket)
	var requests []checkbox.Line
	for _, line := range list.Requests() {
		if fromGit, err := list.IsFromGit(ctx, p, line); err != nil {
			return nil, err
		} else if !fromGit {
			requests = append(requests, line)
		}
	}
	if len(requests) == 0 {
		return j.restoreStamps(ctx)
	}
	return j.executeRequests(ctx, list, requests)
}

func (j *ticketJob) restoreStamps(ctx context.Context) ([]Event, error) {
	if !j.manager.HasAlteredStamps(j.ticket) {
		return nil, nil
	}
	restored, err := j.manager.RestoreStamps(ctx, j.ticket)
	if phases.HasCode(err, phases.CodeTicketBusy) {
		return nil, nil // the lock's holder writes the stamps
	} else if !restored || err != nil {
		return nil, err
	}
	return []Event{newEventf(Repaired, "restored the stamps of ticket %s", j.ticket.ID)}, nil
}

// executeRequests advances the ticket once for each line. At the first refusal it unticks the rest.
func (j *ticketJob) executeRequests(
	ctx context.Context,
	list *checkbox.List,
	requests []checkbox.Line,
) (events []Event, err error) {
	var passed []string
	for len(requests) > 0 && err == nil && !j.ticket.Record.HasEnded() {
		if err = j.advanceTicket(ctx, list, requests[0]); err == nil {
			passed, requests = append(passed, requests[0].Written.Label), requests[1:]
		}
	}
	if len(passed) > 0 {
		event := newEventf(TicketStageChanged, "ticket %s passed %s", j.ticket.ID, strings.Join(passed, ", "))
		event.From, event.To, event.Next = passed[0], string(j.ticket.Stage), j.manager.GetStatus(ctx, j.ticket).Next
		events = append(events, event)
	}
	if err == nil || ctx.Err() != nil {
		return events, err
	}
	refusal := phases.ToRefusal(err, list.Action(requests[0]))
	entry, _ := j.ticket.Written.Checklist.Entry(requests[0].Written.Key) // new stamps may have moved it
	events = append(events, Event{Kind: Refused, Line: j.ticket.Written.Locate(entry.Offset).Line}.withRefusal(refusal))
	return events, j.untickRequests(requests, refusal)
}

// advanceTicket advances the ticket past line's stage. The tick confirms a push and is a review verdict, but approves
// no command.
func (j *ticketJob) advanceTicket(ctx context.Context, list *checkbox.List, line checkbox.Line) error {
	p := j.manager.Project
	if p.IsLocked(store.RunnerLock) {
		return list.RefuseWhileAgentsRun(line)
	}
	verdict := &ticket.Verdict{Note: line.Written.Note}
	if reviewer, named := strings.CutPrefix(line.Written.Note, "by "); named {
		verdict = &ticket.Verdict{Reviewer: reviewer}
	}
	request := &ticket.AdvanceRequest{
		Ticket:  j.ticket,
		From:    workflowfile.NormalizeStageName(line.Written.Label),
		Verdict: verdict,
		AsIs:    line.Written.Reason,
	}
	advanced, err := service.New(p).Perform(ctx, p.Actor, request, func(prompt ticket.Prompt) error {
		if len(prompt.Approvals) > 0 {
			return ticket.NewUnapprovedError(j.ticket.ID, prompt.Approvals)
		}
		return nil
	})
	j.ticket = cmp.Or(advanced, j.ticket)
	return err
}

// untickRequests clears the boxes of requests, and writes refusal beside the first. The file may be committed, so a
// message that can contain command output or a local path is omitted.
func (j *ticketJob) untickRequests(requests []checkbox.Line, refusal *phases.Refusal) error {
	p, t, text := j.manager.Project, j.ticket, requests[0].FormatRefusal(refusal)
	if hasAbsolutePath(text) {
		text = checkbox.AppendCode(checkbox.FormatCause(refusal), refusal.Code)
	}
	if hasAbsolutePath(text) || phases.HasCode(refusal, phases.CodeFailed, phases.CodeNotReady) {
		text = checkbox.AppendCode(
			markdown.FormatCodeSpan(phases.OpAdvanceTicket.Action(t.ID).String())+" says why",
			refusal.Code,
		)
	}
	read := func() (*checkbox.List, error) {
		src, err := p.Read(t.Path)
		return checkbox.ReadTicket(ticketfile.Parse(t.Path, src), nil), err
	}
	return checkbox.Rewrite(p, read, func(_ *checkbox.List, line checkbox.Line) (markdown.Entry, bool) {
		entry := line.Written
		index := slices.IndexFunc(requests, func(request checkbox.Line) bool { return request.Written.Key == entry.Key })
		if entry.Checked = false; index == 0 {
			entry.RefusalReason = text
		}
		return entry, index >= 0 && entry.Stamp == ""
	})
}

// hasAbsolutePath reports whether a word of text starts with a slash or a drive letter.
func hasAbsolutePath(text string) bool {
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \"'`(=", r) })
	return slices.ContainsFunc(words, func(word string) bool { return word[0] == '/' || filepath.IsAbs(word) })
}
