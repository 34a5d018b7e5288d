package markdown

import (
	"bytes"
	"slices"
)

// Git's conflict markers.
const (
	ConflictStart     = "<<<<<<< "
	ConflictBase      = "||||||| "
	ConflictSeparator = "======="
	ConflictEnd       = ">>>>>>> "
)

// reportConflicts adds a diagnostic for each merge conflict that is not an example in a code fence.
func (d *Doc) reportConflicts() {
	for _, offset := range d.conflictOffsets {
		if !d.IsQuotedConflict(offset) {
			d.AddProblem(
				d.Errorf(offset, "merge-conflict", "a merge left a conflict here").
					WithFix("`teddy sync` resolves it in STATE.md and ROADMAP.md; elsewhere, keep one side"),
			)
		}
	}
}

// IsFenced reports whether offset is inside a code fence.
func (d *Doc) IsFenced(offset int) bool {
	next := SearchSpans(d.Fences, offset)
	return next < len(d.Fences) && d.Fences[next].Contains(offset)
}

// IsQuotedConflict reports whether the conflict at offset is an example: it is inside a code fence, and not part of the
// loop diagram.
func (d *Doc) IsQuotedConflict(offset int) bool {
	previousLine := d.Src[LineStart(d.Src, max(0, offset-1)):offset]
	if next := SearchSpans(d.opaqueSpans, offset); next == len(d.opaqueSpans) || !d.opaqueSpans[next].Contains(offset) {
		return false
	}
	return FenceMarker(bytes.TrimSpace(previousLine)) != nil ||
		d.IsFenced(offset) && NormalizeKey(string(previousLine)) != "plan apply unify"
}

// HasConflict reports whether the document contains an unresolved merge conflict.
func (d *Doc) HasConflict() bool {
	return slices.ContainsFunc(d.conflictOffsets, func(offset int) bool { return !d.IsQuotedConflict(offset) })
}
