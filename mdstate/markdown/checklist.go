package markdown

import (
	"slices"
	"strings"
)

// Checklist is a checkbox list under a heading, such as a plan's Progress. Anyone may check a box; only teddy writes
// the stamp after it.
type Checklist struct {
	Found   bool
	Section Span // the heading and its content
	List    Span
	Entries []Entry
}

// Checklist parses the checkbox list under the last heading whose Key equals heading.
func (d *Doc) Checklist(heading string) Checklist {
	for _, h := range slices.Backward(d.Headings) {
		if h.Key == heading {
			return d.parseChecklist(h)
		}
	}
	return Checklist{}
}

// ManagedSection returns the span of the teddy-managed section that h opens. It ends before any tag, so that a section
// excluded from the digest cannot contain anything executable.
func (d *Doc) ManagedSection(h Heading) Span {
	section := d.TruncateAtTask(Span{h.Start, d.SpanUnderHeading(h).End})
	if i := slices.IndexFunc(
		d.Tags,
		func(t Tag) bool { return section.Contains(t.Start) && !IsInWordList(t.Name, "br details summary") },
	); i >= 0 {
		section.End = d.Tags[i].Start
	}
	return section
}

func (d *Doc) parseChecklist(h Heading) Checklist {
	list := Checklist{Found: true, Section: d.ManagedSection(h)}
	for _, item := range d.Items(Span{h.End, min(list.Section.End, d.SpanUntilNextHeading(h).End)}) {
		if !item.HasCheckbox && len(list.Entries) == 0 || item.Line.Start > 0 && d.Src[item.Line.Start-1] != '\n' {
			continue
		}
		line := d.joinWrappedLines(&item)
		key, value, hasKey := strings.Cut(item.Value, ": ")
		isDetail := !item.HasCheckbox && item.Indent > 0 && hasKey &&
			IsInWordList(strings.TrimRight(key, " 0123456789"), detailKeys)
		if !item.HasCheckbox && !isDetail {
			continue
		}
		if len(list.Entries) == 0 {
			list.List = Span{line.Start, line.Start}
		} else if gap := d.Text(Span{list.List.End, line.Start}); gap != "" {
			last := &list.Entries[len(list.Entries)-1]
			last.userLines = append(last.userLines, strings.TrimSuffix(gap, "\n"))
		}
		if list.List.End = line.Next; isDetail {
			last := &list.Entries[len(list.Entries)-1]
			last.Details = append(last.Details, Detail{key, Unescape(value)})
			last.detailLines = append(last.detailLines, line.Text)
		} else {
			list.Entries = append(list.Entries, readEntry(item))
			list.Entries[len(list.Entries)-1].sourceLine = line.Text
		}
	}
	return list
}

// joinWrappedLines returns item's lines as one Line if a formatter wrapped them. Otherwise the following lines are a
// user's comment, and item is reduced to its first line.
func (d *Doc) joinWrappedLines(item *Item) Line {
	const minWrapWidth = 60
	line, indent := item.Line, item.Indent+len("- ")
	if item.HasCheckbox {
		indent += len("[ ] ")
	}
	rest := d.Text(Span{line.Next, item.End})
	if word, _, _ := strings.Cut(strings.TrimSpace(rest), " "); word != "" && len(line.Text)+len(word) >= minWrapWidth &&
		IndentAt(rest, 0) >= indent {
		line.Text, line.Next = strings.TrimSuffix(d.Text(Span{line.Start, item.End}), "\n"), item.End
	} else {
		*item, _ = ReadItem(line)
	}
	return line
}

// Entry returns the entry with this Key.
func (c Checklist) Entry(key string) (Entry, bool) {
	if i := slices.IndexFunc(c.Entries, func(e Entry) bool { return e.Key == key }); i >= 0 {
		return c.Entries[i], true
	}
	return Entry{}, false
}

// WriteChecklist returns the edit that makes list match entries, and appends a section named title if list is missing.
// Unchanged lines keep their bytes, and lines and checkboxes that users added are preserved; only numbered entries
// absent from entries are removed.
func (d *Doc) WriteChecklist(list Checklist, title string, entries []Entry) Edit {
	existing, expectedKeys := map[string]Entry{}, map[string]bool{}
	for _, entry := range entries {
		expectedKeys[entry.Key] = true
	}
	userLines, previousKey := map[string][]string{}, "" // user lines, by the key of the preceding entry
	for _, old := range list.Entries {
		if _, isDuplicate := existing[old.Key]; expectedKeys[old.Key] && !isDuplicate {
			existing[old.Key], previousKey = old, old.Key
		} else if !old.Nested && !isDuplicate {
			userLines[previousKey] = append(append(userLines[previousKey], old.sourceLine), old.detailLines...)
		}
		userLines[previousKey] = append(userLines[previousKey], old.userLines...)
	}
	lines := userLines[""]
	for _, entry := range entries {
		old, line, details := existing[entry.Key], entry.render(), entry.renderDetails()
		if old.sourceLine != "" && old.render() == line {
			line = old.sourceLine
		}
		if slices.Equal(old.renderDetails(), details) {
			details = old.detailLines
		}
		lines = append(append(append(lines, line), details...), userLines[entry.Key]...)
	}
	text := strings.Join(lines, "\n") + "\n"
	switch {
	case !list.Found:
		return d.InsertBlock(len(d.Src), "## "+title+"\n\n"+text)
	case len(list.Entries) == 0:
		h, _ := d.HeadingAt(list.Section.Start)
		return d.InsertBlock(h.End, text)
	case d.Src[list.List.End-1] != '\n':
		text = strings.TrimSuffix(text, "\n")
	}
	return Edit{list.List, text}
}
