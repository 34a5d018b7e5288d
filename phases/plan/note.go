package plan

import (
	"context"
	"slices"
	"time"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/statefile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/store"
)

// maxNoteSize is the limit on a note's text in bytes, which keeps STATE.md short.
const maxNoteSize = 8000

// NoteRequest records a note, decision or blocker in STATE.md.
type NoteRequest struct {
	service.NoPreview
	Kind statefile.NoteKind
	Text string
	Role string // the role of the current plan whose briefs get the note too
}

// Describe implements service.Request.
func (NoteRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpNote.Action(), markdown.StartOfFile(mdstate.StateFile)
}

// Execute implements service.Request.
func (r NoteRequest) Execute(ctx context.Context, call service.Call) (statefile.Note, error) {
	p, kind, text, role := call.Project(), r.Kind, r.Text, r.Role
	if kind != statefile.PlainNote && (role != "" || kind != statefile.Decision && kind != statefile.Blocker) {
		return statefile.Note{}, phases.Refuse(markdown.SourceLocation{}, phases.CodeUsage,
			"kind is note, decision or blocker, and only a note goes to a role").
			WithNext(phases.OpNote.Action().WithSwitch("help"))
	}
	note := statefile.Note{Kind: kind, Text: markdown.ToSingleLine(text), Date: p.Now().UTC().Format(time.DateOnly)}
	if note.Text == "" || len(note.Text) > maxNoteSize {
		return note, phases.Refuse(markdown.SourceLocation{}, phases.CodeUsage,
			"a note's text must be 1 to %d bytes long, got %d", maxNoteSize, len(note.Text)).
			WithNext(phases.OpNote.Action().WithPlaceholder("", `"TEXT"`))
	}
	if role != "" {
		state, err := store.SelectPlanForTasks(ctx, p)
		if err != nil {
			return note, err
		}
		if roles := phases.ListRoles(state.Plan()); !slices.Contains(roles, role) {
			return note, phases.Refuse(markdown.StartOfFile(state.Path), phases.CodeUnknownRole,
				"plan %s has no role %q, only %s", state.ID, role, phases.JoinTruncated(roles)).
				WithNext(phases.OpStatus.Action())
		}
		note.For = state.NoteRecipient(role)
	}
	unlock, err := p.Lock(ctx)
	if err != nil {
		return note, err
	}
	defer unlock()
	return note, addNote(p, &note)
}

// addNote appends note to STATE.md, unless the last note of its kind is identical.
func addNote(p *project.Project, note *statefile.Note) error {
	return p.Update(mdstate.StateFile, func(src []byte) ([]byte, error) {
		if src == nil {
			return nil, phases.Refuse(markdown.StartOfFile(mdstate.StateFile), phases.CodeMissingFile, "the file is missing").
				WithNext(phases.OpInit.Action())
		}
		state := statefile.Parse(mdstate.StateFile, src)
		if err := phases.RefuseErrors(state.Problems, "STATE.md cannot be read", phases.OpCheck.Action()); err != nil {
			return nil, err
		}
		note.Phase = mdstate.PhaseID(state.PlanID())
		if notes := state.Notes(note.Kind); len(notes) > 0 {
			if last := notes[len(notes)-1]; last.Text == note.Text && last.For == note.For &&
				(last.Date == "" || last.Date == note.Date) {
				return src, nil
			}
		}
		return state.Splice(state.AddNote(*note)), nil
	})
}
