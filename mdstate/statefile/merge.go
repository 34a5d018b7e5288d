package statefile

import (
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/roadmapfile"
)

// ResolveConflicts resolves the merge conflicts in STATE.md or ROADMAP.md, and returns the result and the number of
// conflicts. Every note, row and section of either side is kept, ours first. If both sides have the same generated
// line, ours is used until the caller regenerates the views. src without conflicts is returned unchanged.
func ResolveConflicts(src []byte) ([]byte, int) {
	var m merger
	doc, offset := markdown.Parse("", src), 0
	var sides [3][]string // ours, base, theirs
	var pending []string
	side, resolvedCount := -1, 0
	for line := range strings.Lines(string(src)) {
		pending, offset = append(pending, line), offset+len(line)
		switch {
		case side < 0 && strings.HasPrefix(line, markdown.ConflictStart) && !doc.IsQuotedConflict(offset-len(line)):
			side, sides = 0, [3][]string{}
		case side < 0:
			m.writeLines(line)
		case side == 0 && strings.HasPrefix(line, markdown.ConflictBase):
			side = 1
		case side < 2 && strings.TrimSpace(line) == markdown.ConflictSeparator:
			side = 2
		case side == 2 && strings.HasPrefix(line, markdown.ConflictEnd):
			m.merge(sides[0], sides[1], sides[2])
			side, resolvedCount = -1, resolvedCount+1
		default:
			sides[side] = append(sides[side], line)
		}
		if side < 0 {
			pending = pending[:0]
		}
	}
	return []byte(m.out.String() + strings.Join(pending, "")), resolvedCount
}

// merger builds the resolved file and tracks the current section.
type merger struct {
	out      strings.Builder
	section  string
	lastLine string
}

func (m *merger) writeLines(lines ...string) {
	for _, line := range lines {
		m.out.WriteString(line)
		m.section, m.lastLine = nextSectionKey(m.section, line), line
	}
}

func nextSectionKey(section, line string) string {
	if h, ok := markdown.ReadHeading([]byte(line), markdown.Span{Start: 0, End: len(line)}); ok {
		return h.Key
	}
	return section
}

// mergeLine is a line of one side of a conflict. Lines with equal keys are the same line.
type mergeLine struct{ text, section, key string }

func (m *merger) toMergeLines(lines []string) []mergeLine {
	result, section := make([]mergeLine, len(lines)), m.section
	for i, line := range lines {
		section = nextSectionKey(section, line)
		result[i] = mergeLine{line, section, section + "\n" + mergeKey(section, line)}
	}
	return result
}

// merge writes ourLines, and inserts each line found only in theirLines at the end of the same section, or after
// ourLines if its section is new.
func (m *merger) merge(ourLines, baseLines, theirLines []string) {
	ours, theirs := m.toMergeLines(ourLines), m.toMergeLines(theirLines)
	inOurs, inTheirs, inBase := map[string]int{}, map[string]string{}, map[string]bool{}
	for _, line := range m.toMergeLines(baseLines) {
		inBase[line.text] = !markdown.IsBlank([]byte(line.text))
	}
	for _, line := range theirs {
		inTheirs[line.key] = line.text
	}
	// With git's diff3 style the base shows what a side removed or changed.
	ours = slices.DeleteFunc(ours, func(line mergeLine) bool { return inBase[line.text] && inTheirs[line.key] == "" })
	sectionEnds := map[string]int{m.section: 0}
	for i, line := range ours {
		if inOurs[line.key] = i + 1; inBase[line.text] {
			ours[i].text = inTheirs[line.key]
		}
		if !markdown.IsBlank([]byte(line.text)) {
			sectionEnds[line.section] = i + 1
		}
	}
	added := make([][]string, len(ours)+2)
	var newSections []string
	blankLine := ""
	for _, line := range theirs {
		end, known := sectionEnds[line.section]
		switch lineNumber := inOurs[line.key]; {
		case !known:
			newSections, blankLine = append(newSections, line.text), ""
		case markdown.IsBlank([]byte(line.text)):
			blankLine = line.text
		case lineNumber > 0 || inBase[line.text]:
			blankLine = ""
		default:
			if _, isItem := markdown.ReadItem(markdown.Line{Text: line.text}); isItem || strings.HasPrefix(line.text, "|") {
				end = findInsertionIndex(ours[:end], line)
			}
			added[end], blankLine = append(added[end], blankLine+line.text), ""
		}
	}
	for i, line := range ours {
		m.writeLines(added[i]...)
		m.writeLines(line.text)
	}
	m.writeLines(added[len(ours)]...)
	if len(newSections) > 0 && !markdown.IsBlank([]byte(m.lastLine)) {
		m.writeLines(m.lastLine[len(strings.TrimRight(m.lastLine, "\r\n")):])
	}
	m.writeLines(newSections...)
}

// findInsertionIndex returns the index after the last row or item of ours that line can follow, so that a table is not
// split.
func findInsertionIndex(ours []mergeLine, line mergeLine) int {
	const maxLookBack = 32
	for i := len(ours); i > max(0, len(ours)-maxLookBack) && ours[i-1].section == line.section; i-- {
		if previousLine := ours[i-1].text; previousLine[0] == line.text[0] ||
			markdown.IndentAt(previousLine, 0) > 0 && !markdown.IsBlank([]byte(previousLine)) {
			return i
		}
	}
	return len(ours)
}

// mergeKey returns a key that is equal for lines of which only one may be kept.
func mergeKey(section, line string) string {
	text := markdown.ToSingleLine(line)
	label, _, labelled := strings.Cut(text, ":")
	switch cells := strings.Split(text, "|"); {
	case markdown.IsTableDelimiterRow(text):
		return "|-|"
	case strings.HasPrefix(text, "#"):
		return "#"
	case section == "loop position" && strings.ContainsAny(text, loopSymbols):
		return loopSymbols
	case labelled && markdown.IsInWordList(strings.ReplaceAll(section, " ", "-"),
		"current-position current-milestone") &&
		markdown.IsInWordList(strings.ReplaceAll(markdown.NormalizeKey(label), " ", "-"), viewLabels),
		labelled && strings.ContainsAny(text, "█░"):
		return markdown.NormalizeKey(label) + ":" + strings.Repeat("%", min(1, strings.Count(text, "%")))
	case len(cells) > 3 && cells[0] == "" && mdstate.PhaseID(cells[1]) != "" &&
		slices.ContainsFunc(cells[2:], roadmapfile.IsStatusWord):
		// Include the name, so that two phases or plans with the same id both keep their rows.
		return mdstate.IDKey(strings.TrimSpace(cells[1])) + "|" + markdown.NormalizeKey(cells[2])
	case cells[0] == "":
		return strings.NewReplacer(" |", "|", "| ", "|").Replace(text)
	}
	return text
}

const viewLabels = "phase plan status last-activity amendments phases"
