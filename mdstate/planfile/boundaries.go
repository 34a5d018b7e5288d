package planfile

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"teddy/mdstate/markdown"
)

// Boundaries is a plan's Boundaries section: the paths that its tasks must not change.
type Boundaries struct {
	markdown.LocatedText // the whole section; empty if the plan has none
	Protected            []ProtectedPath
	ProseEntries         []markdown.LocatedText // DO NOT CHANGE entries that are wholly or partly not paths
	UnlabelledEntries    []markdown.LocatedText // entries that mention a path, if the section has no recognized label
}

// ProtectedPath is one DO NOT CHANGE path or glob.
type ProtectedPath struct {
	markdown.LocatedText
	// AmbiguityReason explains why the entry cannot be enforced exactly. It is empty if it can.
	AmbiguityReason string
}

// boundaryReader parses the Boundaries section, tracking the stack of labels that apply to the current entry.
type boundaryReader struct {
	*Plan
	labelStack         []boundaryLabel
	hasProtectingLabel bool // at least one entry was under a protecting label
}

func (p *Plan) readBoundaries() {
	var texts []string
	reader := &boundaryReader{Plan: p}
	for _, section := range p.boundarySections() {
		if body := p.TrimSpan(section); body.Start < body.End {
			p.Boundaries.Offset, texts = cmp.Or(p.Boundaries.Offset, body.Start), append(texts, markdown.Dedent(p.Text(section)))
		}
		reader.labelStack = nil
		reader.readSection(section)
	}
	if reader.hasProtectingLabel {
		p.Boundaries.UnlabelledEntries = nil
	}
	p.Boundaries.Value = strings.Join(texts, "\n\n")
}

// boundarySections returns the merged spans of every Boundaries section, and of boundary headings and tags outside one.
func (p *Plan) boundarySections() []markdown.Span {
	sections := p.Sections("boundaries")
	for _, h := range p.Headings {
		if h.Level > 1 && isBoundaryHeading(h) {
			sections = append(sections, p.TruncateAtSectionTag(markdown.Span{Start: h.Start, End: p.SpanUnderHeading(h).End}))
		}
	}
	for i, tag := range p.Tags {
		if !tag.Closing && strings.HasPrefix(tag.Name, "do") &&
			slices.Contains(standardLabels, markdown.NormalizeKey(tag.Name)) {
			sections = append(sections, markdown.Span{Start: tag.Start, End: p.SpanInsideTag(i).End})
		}
	}
	slices.SortStableFunc(sections, func(a, b markdown.Span) int { return a.Start - b.Start })
	var merged []markdown.Span
	for _, span := range sections {
		if last := len(merged) - 1; last >= 0 && span.Start <= merged[last].End {
			merged[last].End = max(merged[last].End, span.End)
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}

func (r *boundaryReader) readSection(section markdown.Span) {
	fences := r.Fences[markdown.SearchSpans(r.Fences, section.Start):]
	readFences := func(endOffset int) {
		for ; len(fences) > 0 && fences[0].Start < endOffset; fences = fences[1:] {
			offset := markdown.LineEnd(r.Src, fences[0].Start)
			for ; offset < fences[0].End; offset = markdown.LineEnd(r.Src, offset) {
				line := r.TrimSpan(markdown.Span{Start: offset, End: markdown.LineEnd(r.Src, offset)})
				if line.Start < line.End && !strings.ContainsAny(r.Text(line)[:1], "`~#") {
					r.readEntry(markdown.LocatedText{Value: maskListMarkers(r.Text(line)), Offset: line.Start})
				}
			}
		}
	}
	items, tables := r.Items(section), r.Tables(section)
	resumeOffset := 0
	for line := range r.Lines(section) {
		readFences(line.Start)
		text := markdown.LocatedText{Value: strings.TrimSpace(line.Text), Offset: r.TrimSpan(line.Span).Start}
		for len(items) > 0 && items[0].Line.Start < line.Start {
			items = items[1:]
		}
		switch h, isHeading := r.HeadingAt(line.Start); {
		case line.Start < resumeOffset || text.Value == "" || markdown.IsThematicBreak([]byte(text.Value)):
		case len(tables) > 0 && tables[0].Start == line.Start:
			r.readTable(tables[0])
			resumeOffset, tables = tables[0].End, tables[1:]
		case isHeading:
			r.pushLabel(markdown.LocatedText{Value: h.Text, Offset: text.Offset}, h.Level)
			resumeOffset = h.End
		case len(items) > 0 && items[0].Line.Start == line.Start:
			r.readItem(items[0], len(items) > 1 && items[1].Indent > items[0].Indent)
			resumeOffset = items[0].End
		default:
			r.readLine(text)
		}
	}
	readFences(section.End)
}

func (r *boundaryReader) readTable(table markdown.Table) {
	column := max(
		0,
		slices.IndexFunc(
			table.Columns,
			func(key string) bool { return markdown.ContainsAnyWord(key, "path paths file files glob pattern") },
		),
	)
	for _, row := range table.Rows {
		if column < len(row.Cells) && !r.IsPlaceholder(row) {
			entry := r.Text(row.Cells[column])
			if rest := r.Text(markdown.Span{Start: row.Cells[column].End, End: row.Line.End}); hasQualifier(rest) {
				entry += markdown.Dash + rest
			}
			r.readEntry(markdown.LocatedText{Value: entry, Offset: row.Cells[column].Start})
		}
	}
}

func (r *boundaryReader) readItem(item markdown.Item, hasChildren bool) {
	depth := itemDepth + item.Indent
	r.popLabels(depth)
	switch kind, rest := readBoundaryLabel(item.Value); {
	case !hasChildren &&
		(isBareLabel(item.Value) || kind != labelNeutral && rest == "" && strings.Contains(item.Value, " ")):
		r.pushLabel(item.LocatedText, itemDepth-1) // its entries are the following items at the same depth
	case kind != labelNeutral && (hasChildren || r.currentKind() != labelProtecting), isBareLabel(item.Value):
		r.pushLabel(item.LocatedText, depth)
	default:
		r.readEntry(item.LocatedText)
	}
}

func (r *boundaryReader) readLine(text markdown.LocatedText) {
	if tag, ok := markdown.ReadTag(r.Src, text.Offset); ok && !markdown.IsInWordList(tag.Name, "file path") {
		if r.popLabels(tagDepth); !tag.Closing && !markdown.IsInWordList(tag.Name, "details summary ul li br") {
			r.labelStack = append(r.labelStack, boundaryLabel{tagLabelKind(tag.Name), tagDepth})
		}
		text = markdown.LocatedText{
			Value:  strings.TrimSpace(r.Text(markdown.Span{Start: tag.End, End: max(tag.End, text.Offset+len(text.Value))})),
			Offset: tag.End,
		}
	}
	if text.Value = strings.TrimLeft(text.Value, "> "); text.Value == "" || strings.HasPrefix(text.Value, "</") {
		return
	}
	r.popLabels(itemDepth)
	text.Value = strings.TrimLeft(maskListMarkers(text.Value), "-• ")
	if kind, _ := readBoundaryLabel(text.Value); kind != labelNeutral || isBareLabel(text.Value) {
		r.pushLabel(text, lineDepth)
	} else {
		r.readEntry(text)
	}
}

// pushLabel applies the label text to the following entries, until the next label whose depth is at most depth.
func (r *boundaryReader) pushLabel(text markdown.LocatedText, depth int) {
	kind, rest := readBoundaryLabel(text.Value)
	previousKind := r.currentKind()
	switch r.popLabels(depth); {
	case kind == labelNeutral && r.currentKind() == labelProtecting && hasQualifier(text.Value):
		kind = labelPermitting
	case kind == labelNeutral && len(r.labelStack) > 0:
		kind = r.currentKind() // a group such as "Backend:" inherits its parent's kind
	case kind == labelNeutral && previousKind == labelProtecting && depth == itemDepth-1:
		kind = previousKind
	case kind == labelProtecting && rest != "" && !strings.HasSuffix(rest, ":"):
		// "Do not change a.go" is an entry; it does not label the following lines.
		if !startsWithComment(rest) && (r.currentKind() == labelProtecting || startsWithUnambiguousPath(rest)) {
			r.addProtections(markdown.LocatedText{Value: rest, Offset: text.Offset})
		}
		if label := strings.TrimSuffix(text.Value, rest); depth >= lineDepth && !startsWithComment(rest) &&
			!strings.ContainsAny(label, ":：") {
			return
		}
	}
	r.labelStack = append(r.labelStack, boundaryLabel{kind, depth})
}

func (r *boundaryReader) popLabels(depth int) {
	for len(r.labelStack) > 0 && r.labelStack[len(r.labelStack)-1].depth >= depth {
		r.labelStack = r.labelStack[:len(r.labelStack)-1]
	}
}

func (r *boundaryReader) currentKind() labelKind {
	if len(r.labelStack) == 0 {
		return labelNeutral
	}
	return r.labelStack[len(r.labelStack)-1].kind
}

func (r *boundaryReader) readEntry(entry markdown.LocatedText) {
	switch kind, rest := readBoundaryLabel(entry.Value); {
	case r.currentKind() == labelPermitting:
	case r.currentKind() == labelProtecting && kind == labelProtecting && rest != "" && isStandardLabel(entry.Value):
		r.addProtections(markdown.LocatedText{Value: rest, Offset: entry.Offset})
	case r.currentKind() == labelProtecting:
		r.hasProtectingLabel = true
		r.addProtections(entry)
	case mentionsPath(entry.Value):
		r.Boundaries.UnlabelledEntries = append(r.Boundaries.UnlabelledEntries, entry)
	}
}

func mentionsPath(text string) bool {
	return slices.ContainsFunc(splitPathList(text), func(part pathPart) bool {
		return slices.ContainsFunc(part.words, func(word pathWord) bool { return isPathLike(word.text) && word.isFileName() })
	}) || startsWithUnambiguousPath(text)
}

// startsWithUnambiguousPath reports whether text starts with an unambiguous path.
func startsWithUnambiguousPath(text string) bool {
	for _, part := range splitPathList(text) {
		words, containsProse := part.extractPaths()
		return len(words) > 0 && (!containsProse || part.words[0] == words[0]) &&
			(isPathLike(words[0].text) || words[0].quoted && !containsProse && words[0].isFileName())
	}
	return false
}

// addProtections parses one DO NOT CHANGE entry into Boundaries.Protected. An entry that cannot be fully enforced is
// also recorded in Boundaries.Prose.
func (p *Plan) addProtections(entry markdown.LocatedText) {
	ambiguityReason := ""
	if hasQualifier(entry.Value) {
		ambiguityReason = "it has a qualifier"
	}
	var protections []ProtectedPath
	hasProse, previousPath := strings.HasPrefix(entry.Value, "TODO:"), ""
	for _, part := range splitPathList(entry.Value) {
		words, containsProse := part.extractPaths()
		switch {
		case part.inComment && (containsProse || !part.hasComment || len(words) == 0 || !words[0].isPath()):
			continue // text after a dash is prose, even after a comma
		case containsProse && !part.words[0].isPath(),
			len(words) > 0 && (!words[0].isFileName() || hasProse && !words[0].isPath()):
			hasProse = true
			continue
		}
		switch {
		case containsProse:
			ambiguityReason, words = cmp.Or(ambiguityReason, "words after the path narrow it"), words[:1]
		case hasProse && len(protections) == 0:
			ambiguityReason = cmp.Or(ambiguityReason, "words before the path narrow it")
		case len(words) == 1 && words[0].isIdentifier():
			hasProse = true
		}
		for _, word := range words {
			file := word.path()
			protections = append(
				protections,
				ProtectedPath{markdown.LocatedText{Value: file, Offset: entry.Offset}, ambiguityReason},
			)
			// Agent prompts refer to a file as @src/a.go, but @types/ is a valid directory, so protect both forms.
			if referencedPath, ok := strings.CutPrefix(file, "@"); ok && isPathLike(referencedPath) && referencedPath[0] != '/' {
				protections = append(
					protections,
					ProtectedPath{markdown.LocatedText{Value: referencedPath, Offset: entry.Offset}, ambiguityReason},
				)
			}
			if strings.Contains(file, "/") {
				previousPath = file
			} else if path.Ext(file) != "" && path.Ext(file) == path.Ext(previousPath) {
				protections = append(
					protections,
					ProtectedPath{
						markdown.LocatedText{Value: path.Join(path.Dir(previousPath), file), Offset: entry.Offset},
						"its folder is only implied",
					},
				)
			}
		}
	}
	if hasProse {
		p.Boundaries.ProseEntries = append(p.Boundaries.ProseEntries, entry)
	}
	p.Boundaries.Protected = append(p.Boundaries.Protected, protections...)
}

// hasQualifier reports whether entry contains a qualifier, such as "except", that permits some changes.
func hasQualifier(entry string) bool {
	prose, _ := markdown.SplitCodeSpans(entry)
	words := strings.Fields(strings.ToLower(prose))
	for i, word := range words {
		trimmed := strings.Trim(word, "(),:;.—*")
		switch {
		case markdown.IsInWordList(trimmed,
			"except exception exceptions excepting excluding unless if beyond but until besides apart aside sauf "+
				"excepto salvo exceto außer кроме"),
			markdown.IsInWordList(trimmed, "may allowed") && (i+1 == len(words) || words[i+1] != "not") &&
				(i == 0 || !markdown.IsInWordList(words[i-1], "not changes edits")),
			strings.Contains(word, "除"),
			trimmed == "than" && i > 0 && strings.HasSuffix(words[i-1], "other"),
			trimmed == "append-only",
			trimmed == "only" && (i == 0 || word[0] == '(' || onlyPermitsChanges(words[i-1])):
			return true
		}
	}
	return false
}

// onlyPermitsChanges reports whether "only" permits some changes when it follows previousWord: true for "append only"
// and "— only the lead edits it", false for "reference only".
func onlyPermitsChanges(previousWord string) bool {
	return markdown.IsInWordList(previousWord, commentMarkers) ||
		strings.ContainsAny(previousWord[len(previousWord)-1:], ",;:.") ||
		markdown.IsInWordList(
			strings.Trim(previousWord, "("),
			"append appends add additive additions insertion insertions comments changes edits updates updated modified "+
				"changed edited",
		)
}
