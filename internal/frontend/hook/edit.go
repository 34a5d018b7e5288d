package hook

import (
	"strings"
)

// edit is a change to one file. If fullText and replacements are both nil, the new content is unknown.
type edit struct {
	path         string // as the agent gave it
	fullText     *string
	replacements []replacement
	isRemoval    bool
	script       string // the shell command that makes the change, if one does
}

// replacement replaces oldText with newText. If oldText is empty, it appends newText.
type replacement struct {
	oldText, newText string
	replaceAll       bool
}

// applyTo returns text with the edit applied, and whether that result is exact.
func (e edit) applyTo(text string) (string, bool) {
	switch {
	case e.isRemoval:
		return "", true
	case e.fullText != nil:
		return *e.fullText, true
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	for _, s := range e.replacements {
		switch old := strings.ReplaceAll(s.oldText, "\r\n", "\n"); {
		case old == "":
			text += s.newText
		case !strings.Contains(text, old): // some clients use fuzzy matching
			return "", false
		case s.replaceAll:
			text = strings.ReplaceAll(text, old, s.newText)
		default:
			text = strings.Replace(text, old, s.newText, 1)
		}
	}
	return text, len(e.replacements) > 0
}

const patchStart = "*** Begin Patch"

// parsePatch parses Codex's apply_patch format, which other clients also offer to OpenAI models.
func parsePatch(patch string) []edit {
	var edits []edit
	var oldText, newText strings.Builder
	isNewFile := false
	endHunk := func() {
		if last := len(edits) - 1; last >= 0 && isNewFile {
			edits[last].fullText = new(newText.String())
		} else if last >= 0 && oldText.Len()+newText.Len() > 0 {
			edits[last].replacements = append(edits[last].replacements,
				replacement{oldText: oldText.String(), newText: newText.String()})
		}
		oldText.Reset()
		newText.Reset()
		isNewFile = false
	}
	for line := range strings.Lines(patch) {
		directive, path, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch path = strings.TrimSpace(path); {
		case directive == "*** Add File", directive == "*** Update File", directive == "*** Delete File":
			endHunk()
			edits = append(edits, edit{path: path, isRemoval: directive == "*** Delete File"})
			isNewFile = directive == "*** Add File"
		case directive == "*** Move to" && len(edits) > 0:
			edits[len(edits)-1].isRemoval = true
			edits = append(edits, edit{path: path})
		case strings.HasPrefix(line, "@@"), strings.HasPrefix(line, "*** End"):
			endHunk()
		case line[0] == '+':
			newText.WriteString(line[1:])
		case line[0] == '-':
			oldText.WriteString(line[1:])
		case len(edits) > 0 && !isNewFile:
			oldText.WriteString(strings.TrimPrefix(line, " "))
			newText.WriteString(strings.TrimPrefix(line, " "))
		}
	}
	endHunk()
	return edits
}
