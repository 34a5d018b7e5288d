// Package statefile parses and edits STATE.md, and resolves merge conflicts in STATE.md and ROADMAP.md.
package statefile

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
)

// State is a parsed STATE.md: users' decisions, blockers and notes, and a generated view of the current plan's state.
type State struct{ *markdown.Doc }

// Parse reads STATE.md.
func Parse(file string, src []byte) State { return State{markdown.Parse(file, src)} }

// Position is the content of STATE.md's generated view of the plans.
type Position struct {
	PhaseID, PhaseName             string
	PlanID, PlanTitle              string // empty before the first plan
	Status                         string
	Activity                       string // written only when the plan or status changes
	AmendmentCount                 int
	MilestonePercent, PhasePercent int       // completion percentages
	LoopSymbols                    [3]string // symbols under PLAN, APPLY and UNIFY
	Caption                        string
}

func (s State) positionSection() markdown.Span {
	if h, ok := s.Heading("current position"); ok {
		if directContent := s.SpanUntilNextHeading(h); !markdown.IsBlank(s.Src[directContent.Start:directContent.End]) {
			return directContent // exclude subsections: a history may have the same fields
		}
		return s.SpanUnderHeading(h)
	}
	return markdown.Span{}
}

// HasPosition reports whether the file has a Current Position section.
func (s State) HasPosition() bool { return s.positionSection() != markdown.Span{} }

// PlanID returns the plan id in the Current Position section. It is a hint, and never authoritative.
func (s State) PlanID() string {
	value, _ := s.Field(s.positionSection(), "plan")
	id, rest, _ := strings.Cut(s.Text(value), " ")
	if mdstate.PhaseID(id) == "" || strings.HasPrefix(rest, "of ") {
		return ""
	}
	return strings.Trim(id, "*[]:,;")
}

// EditsForPosition returns the edits that make the view match pos, or none if it already matches.
func (s State) EditsForPosition(pos Position) []markdown.Edit {
	if s.HasConflict() {
		return nil
	}
	joined, ok := s.findJoinedFields()
	if !ok {
		return s.positionEdits(pos)
	}
	// Split the joined fields into one line each, unless their values are already up to date.
	var lines strings.Builder
	text := markdown.ToSingleLine(s.Text(joined))
	for _, part := range strings.SplitAfter(text, ": ") {
		if label := fieldLabelPattern().FindStringIndex(part); label != nil {
			part = part[:label[0]] + "\n" + part[label[0]+1:]
		}
		lines.WriteString(part)
	}
	split := Parse(s.Path, s.Splice(markdown.Edit{Span: joined, Text: lines.String()}))
	if edits := split.positionEdits(pos); len(edits) > 0 {
		return []markdown.Edit{s.DiffEdit(split.Splice(edits...))}
	}
	return nil
}

var fieldLabelPattern = sync.OnceValue(
	func() *regexp.Regexp { return regexp.MustCompile(` \p{Lu}\p{Ll}+( \p{Ll}+)?: $`) },
)

// findJoinedFields returns the view's paragraph if a formatter has joined its fields by reflowing the lines.
func (s State) findJoinedFields() (markdown.Span, bool) {
	section := s.positionSection()
	for _, label := range []string{"Plan", "Status", "Last activity"} {
		if _, ok := s.Field(section, strings.ToLower(label)); ok {
			continue
		}
		for _, first := range []string{"phase", "plan", "status"} {
			if value, ok := s.Field(section, first); ok {
				paragraph := markdown.Span{Start: markdown.LineStart(s.Src, value.Start), End: value.End}
				next := markdown.LineEnd(s.Src, value.End)
				for next < section.End && !bytes.ContainsAny(s.Src[next:next+1], "-*+#|`<> \t\r\n") {
					paragraph.End = s.TrimSpan(markdown.Span{Start: next, End: markdown.LineEnd(s.Src, next)}).End
					next = markdown.LineEnd(s.Src, next)
				}
				if strings.Contains(markdown.ToSingleLine(s.Text(paragraph)), " "+label+": ") {
					return paragraph, true
				}
			}
		}
	}
	return markdown.Span{}, false
}

func (s State) positionEdits(pos Position) []markdown.Edit {
	var edits []markdown.Edit
	section, missing := s.positionSection(), ""
	setField := func(label, text string) bool {
		value, ok := s.Field(section, label)
		if !ok && s.HasPosition() && (label == "status" || label == "plan") {
			missing = strings.ToUpper(label[:1]) + label[1:] + ": " + text + "\n" + missing
			return true
		}
		if ok = ok && s.Text(value) != text; ok {
			edits = append(edits, s.SetField(value, text))
		}
		return ok
	}
	changed := setField("status", pos.Status)
	if !mdstate.SameID(s.PlanID(), pos.PlanID) {
		plan, phase := "none", "none"
		if pos.PlanID != "" {
			plan = pos.PlanID + markdown.Dash + markdown.Escape(pos.PlanTitle)
			phase = pos.PhaseID + markdown.Dash + markdown.Escape(pos.PhaseName)
		}
		setField("phase", phase)
		changed = setField("plan", plan) || changed
	}
	if changed && pos.Activity != "" {
		setField("last activity", pos.Activity)
	}
	if _, hasField := s.Field(section, "amendments"); hasField {
		setField("amendments", fmt.Sprint(pos.AmendmentCount))
	} else if pos.AmendmentCount > 0 && s.HasPosition() {
		missing += fmt.Sprintf("Amendments: %d\n", pos.AmendmentCount)
	}
	if status, ok := s.Field(section, "status"); ok && missing != "" {
		edits = append(edits, s.InsertLines(markdown.LineEnd(s.Src, status.End), missing))
	} else if missing != "" {
		edits = append(edits, s.InsertBlock(section.Start, missing))
	}
	edits = append(edits, s.progressBarEdits(section, pos)...)
	return append(edits, s.loopDiagramEdits(pos)...)
}

// progressBarEdits returns the edits that update the milestone and phase progress bars. If several phases have bars,
// only the current phase's is updated.
func (s State) progressBarEdits(section markdown.Span, pos Position) []markdown.Edit {
	var milestones, phases, current []markdown.Edit
	for line := range s.Lines(section) {
		label, _, _ := strings.Cut(line.Text, ":")
		barStart, barEnd := strings.IndexByte(line.Text, '['), strings.IndexByte(line.Text, '%')
		if barStart < 0 || barEnd < barStart || !strings.ContainsAny(line.Text[barStart:barEnd], "█░") {
			continue
		}
		span := markdown.Span{Start: line.Start + barStart, End: line.Start + barEnd}
		if !strings.HasPrefix(markdown.NormalizeKey(label), "phase") {
			milestones = append(milestones, markdown.Edit{Span: span, Text: formatProgressBar(pos.MilestonePercent)})
		} else if id, _ := mdstate.CutPhase(label); id == "" || mdstate.SameID(id, pos.PhaseID) {
			current = append(current, markdown.Edit{Span: span, Text: formatProgressBar(pos.PhasePercent)})
		} else {
			phases = append(phases, markdown.Edit{Span: span, Text: formatProgressBar(pos.PhasePercent)})
		}
	}
	if len(current) == 0 && len(phases) == 1 {
		current = phases
	}
	return slices.DeleteFunc(
		slices.Concat(milestones[:min(1, len(milestones))], current),
		func(e markdown.Edit) bool { return s.Text(e.Span) == e.Text },
	)
}

func formatProgressBar(percent int) string {
	percent = min(max(percent, 0), 100)
	return fmt.Sprintf("[%s%s] %d", strings.Repeat("█", percent/10), strings.Repeat("░", 10-percent/10), percent)
}

const loopSymbols = "✓○◉◑●✗"

// loopDiagramEdits returns the edit that updates the line of symbols under "PLAN ──▶ APPLY ──▶ UNIFY".
func (s State) loopDiagramEdits(pos Position) []markdown.Edit {
	h, ok := s.Heading("loop position")
	if !ok {
		return nil
	}
	for offset, end := h.End, s.SpanUnderHeading(h).End; offset < end; {
		next := markdown.LineEnd(s.Src, offset)
		if markdown.NormalizeKey(string(s.Src[offset:next])) == "plan apply unify" && next < end {
			symbolsSpan := markdown.Span{
				Start: next,
				End:   max(next, s.TrimSpan(markdown.Span{Start: next, End: markdown.LineEnd(s.Src, next)}).End),
			}
			expected := fmt.Sprintf(
				"  %s        %s        %s     %s",
				pos.LoopSymbols[0],
				pos.LoopSymbols[1],
				pos.LoopSymbols[2],
				pos.Caption,
			)
			if actual := s.Text(symbolsSpan); markdown.ToSingleLine(actual) != markdown.ToSingleLine(expected) &&
				strings.ContainsAny(actual, loopSymbols) {
				return []markdown.Edit{{Span: symbolsSpan, Text: expected}}
			}
			break
		}
		offset = next
	}
	return nil
}
