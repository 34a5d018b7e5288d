package markdown

import (
	"iter"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"
)

// Line is one line of prose, without its ending.
type Line struct {
	Span
	Text string
	Next int // start offset of the next line
}

// Lines yields the lines of s that are outside fences, comments and tasks. Text that shares a line with one of those is
// yielded as a separate Line.
func (d *Doc) Lines(s Span) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		opaque := d.opaqueSpans[SearchSpans(d.opaqueSpans, s.Start):]
		for offset, next := s.Start, s.Start; offset < s.End; {
			if next <= offset {
				next = LineEnd(d.Src[:s.End], offset)
			}
			end, resumeOffset := next, next
			hasOpaqueSpan := len(opaque) > 0 && opaque[0].Start < next
			if hasOpaqueSpan {
				end, resumeOffset, opaque = max(offset, opaque[0].Start), opaque[0].End, opaque[1:]
			}
			text := strings.TrimRight(string(d.Src[offset:end]), "\r\n")
			isPartialLine := hasOpaqueSpan || offset > s.Start && d.Src[offset-1] != '\n'
			if (!isPartialLine || strings.Trim(text, " \t>-*+0123456789.") != "") &&
				!yield(Line{Span{offset, offset + len(text)}, text, next}) {
				return
			}
			offset = resumeOffset
		}
	}
}

// SpanUnderHeading returns the span below h, up to the next heading of the same or a higher level.
func (d *Doc) SpanUnderHeading(h Heading) Span {
	following := d.Headings[sort.Search(len(d.Headings), func(i int) bool { return d.Headings[i].Start > h.Start }):]
	for _, next := range following {
		if next.Level <= h.Level {
			return Span{h.End, next.Start}
		}
	}
	return Span{h.End, len(d.Src)}
}

// Heading finds the first heading whose Key is one of the given ones.
func (d *Doc) Heading(keys ...string) (Heading, bool) {
	for _, h := range d.Headings {
		if slices.Contains(keys, h.Key) {
			return h, true
		}
	}
	return Heading{}, false
}

// HeadingAt returns the heading that begins at the offset start.
func (d *Doc) HeadingAt(start int) (Heading, bool) {
	i, found := slices.BinarySearchFunc(d.Headings, start, func(h Heading, start int) int { return h.Start - start })
	if found {
		return d.Headings[i], true
	}
	return Heading{}, false
}

// Section returns the content of the tag <name>, or else of the heading with that name.
func (d *Doc) Section(name string) (Span, bool) {
	if sections := d.Sections(name); len(sections) > 0 {
		return sections[0], true
	}
	return Span{}, false
}

// Sections is like Section, but returns every occurrence.
func (d *Doc) Sections(name string) []Span {
	var sections []Span
	isNew := func(offset int) bool { return len(sections) == 0 || offset >= sections[len(sections)-1].End }
	for i, tag := range d.Tags {
		if !tag.Closing && !tag.selfClosing && strings.HasPrefix(tag.Name, name[:3]) && NormalizeKey(tag.Name) == name &&
			isNew(tag.Start) {
			sections = append(sections, d.SpanInsideTag(i))
		}
	}
	tagged := len(sections) > 0
	for _, h := range d.Headings {
		if !tagged && isNew(h.Start) && strings.Contains(h.Key, name) && matchesSectionName(h.Text, name) {
			sections = append(sections, d.TruncateAtSectionTag(d.SpanUnderHeading(h)))
		}
	}
	return sections
}

// matchesSectionName reports whether heading names the section name, as "6. Verification steps (manual)" names
// "verification".
func matchesSectionName(heading, name string) bool {
	heading, _ = CutTrailingComment(heading)
	rest, found := strings.CutPrefix(strings.TrimLeft(NormalizeKey(heading), "0123456789 "), name)
	return found &&
		(rest == "" || rest == "s" || IsInWordList(strings.TrimPrefix(rest, " "), "steps checklist checks commands"))
}

// SpanInsideTag returns the span between Tags[index] and its closing tag. An unclosed tag ends at the next tag.
func (d *Doc) SpanInsideTag(index int) Span {
	open, following := d.Tags[index], d.Tags[index+1:]
	sameNameIndex := slices.IndexFunc(following, func(t Tag) bool { return t.Name == open.Name })
	if sameNameIndex >= 0 && following[sameNameIndex].Closing {
		return Span{open.End, following[sameNameIndex].Start}
	}
	limit := len(d.Src)
	if sameNameIndex >= 0 {
		limit = following[sameNameIndex].Start
	}
	// Tags omits a closing tag that follows text on its line.
	for tag, ok := FindNextTag(d.Src[:limit], open.End); ok; tag, ok = FindNextTag(d.Src[:limit], tag.End) {
		if tag.Closing && tag.Name == open.Name && d.Src[tag.Start-1] != '`' {
			return Span{open.End, tag.Start}
		}
	}
	if len(following) > 0 {
		limit = following[0].Start
	}
	return d.TruncateAtSectionTag(Span{open.End, limit})
}

// sectionTags are the tags that end a section opened by a heading.
const sectionTags = "objective context acceptance_criteria tasks boundaries verification success_criteria skills output"

// TruncateAtSectionTag truncates s at the first task, section tag or teddy-managed section.
func (d *Doc) TruncateAtSectionTag(s Span) Span {
	for _, tag := range d.Tags[sort.Search(len(d.Tags), func(i int) bool { return d.Tags[i].Start >= s.Start }):] {
		if tag.Start >= s.End || IsInWordList(tag.Name, sectionTags) {
			s.End = min(s.End, tag.Start)
			break
		}
	}
	firstIndex := sort.Search(len(d.Headings), func(i int) bool { return d.Headings[i].Start >= s.Start })
	for _, h := range d.Headings[firstIndex:] {
		if h.Start >= s.End ||
			h.Level == 2 && (strings.EqualFold(h.Text, "progress") || strings.EqualFold(h.Text, "amendment log")) {
			s.End = min(s.End, h.Start)
			break
		}
	}
	return d.TruncateAtTask(s)
}

// TruncateAtTask truncates s at the first task.
func (d *Doc) TruncateAtTask(s Span) Span {
	i := sort.Search(len(d.TaskBlocks), func(i int) bool { return d.TaskBlocks[i].Start >= s.Start })
	if i < len(d.TaskBlocks) {
		s.End = min(s.End, d.TaskBlocks[i].Start)
	}
	return s
}

// Field finds the value of the first "Label: value" line in a span. The label
// may be bold or a list item, but not quoted.
func (d *Doc) Field(s Span, label string) (Span, bool) {
	for line := range d.Lines(s) {
		colon := strings.IndexAny(line.Text, ":：")
		if colon < 0 || NormalizeKey(line.Text[:colon]) != label || strings.ContainsAny(line.Text[:colon], ">|`\"#") {
			continue
		}
		_, size := utf8.DecodeRuneInString(line.Text[colon:])
		value := Span{line.Start + colon + size, line.End}
		if comment := strings.Index(line.Text[colon:], " "+CommentOpen); comment >= 0 {
			value.End = line.Start + colon + comment
		}
		if strings.Count(line.Text[:colon], "**")%2 == 1 {
			if hasPrefixAt(d.Src, value.Start, "**") {
				value.Start += 2
			} else if text := strings.TrimRight(d.Text(value), " \t"); strings.HasSuffix(text, "**") {
				value.End = value.Start + len(text) - 2
			}
		}
		return d.TrimSpan(value), true
	}
	return Span{}, false
}

// SpanUntilNextHeading returns the span below h, up to the next heading of any level.
func (d *Doc) SpanUntilNextHeading(h Heading) Span {
	h.Level = 6
	return d.SpanUnderHeading(h)
}

// SetField returns the edit that replaces value, a span returned by Field, with text.
func (d *Doc) SetField(value Span, text string) Edit {
	if d.Src[value.Start-1] != ' ' && value.Start == value.End {
		text = " " + text
	}
	return Edit{value, text}
}

// FooterOffset returns the end offset of section, or the offset of the horizontal rule in it that starts the file's
// footer.
func (d *Doc) FooterOffset(section Span) int {
	end := section.End
	for line := range d.Lines(section) {
		if _, isItem := ReadItem(line); isTripleDash([]byte(line.Text)) {
			end = line.Start
		} else if isItem || strings.HasPrefix(line.Text, "#") || strings.HasPrefix(line.Text, "|") {
			end = section.End
		}
	}
	return end
}
