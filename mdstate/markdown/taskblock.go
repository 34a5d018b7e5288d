package markdown

import (
	"bytes"
	"slices"
)

// taskBlock is a <task> and the fields directly inside it.
type taskBlock struct {
	Span
	Tag    Tag
	Fields []fieldBlock
}

type fieldBlock struct {
	Name string
	Body Span
}

// taskFields are the fields that a task may have only once.
var taskFields = []string{"name", "files", "action", "verify", "done"}

// taskTerminatorTags are the tags that cannot occur inside a task.
var taskTerminatorTags = []string{"task", "tasks", "boundaries", "success_criteria"}

func (d *Doc) readTaskBlock(openingTag Tag) taskBlock {
	block, seen := taskBlock{
		openingTag.Span,
		openingTag,
		make([]fieldBlock, 0, len(taskFields)),
	}, make(
		[]bool,
		len(taskFields),
	)
	for offset := openingTag.End; !openingTag.selfClosing; {
		tag, ok := d.findNextField(offset)
		switch {
		case ok && tag.Closing && tag.Name == "task":
			block.End = tag.End
			return block
		case !ok || slices.Contains(taskTerminatorTags, tag.Name):
			d.AddProblem(d.Errorf(openingTag.Start, "unclosed-task", "this <task> is never closed").
				WithFix("add </task> after its last field", Insert(block.End, "\n</task>")))
			return block
		case tag.Closing:
			d.AddProblem(d.NewStrayTagDiagnostic(tag))
			offset = tag.End
		default:
			if field := slices.Index(taskFields, tag.Name); field >= 0 && !seen[field] {
				seen[field] = true
			} else if field >= 0 {
				d.AddProblem(d.Errorf(tag.Start, "duplicate-field", "this task already has a <%s>", tag.Name).
					WithFix("merge the two, or close the task above and open a new <task>"))
			}
			var body Span
			body, offset = d.readField(openingTag, tag)
			block.Fields = append(block.Fields, fieldBlock{tag.Name, body})
			block.End = offset
		}
	}
	return block
}

// NewStrayTagDiagnostic returns the diagnostic for a closing tag that has no opening tag.
func (d *Doc) NewStrayTagDiagnostic(tag Tag) Diagnostic {
	return d.Errorf(tag.Start, "stray-tag", "</%s> closes nothing", tag.Name).
		WithFix("add the <" + tag.Name + "> that opens it, or put a quoted tag in backticks")
}

// readField returns a field's raw body and the field's end offset. It does not track code fences, because real plans
// nest fences of equal length; a quoted tag is recognized by being balanced, or by its surrounding text.
func (d *Doc) readField(task, openingTag Tag) (Span, int) {
	if openingTag.selfClosing {
		return Span{openingTag.End, openingTag.End}, openingTag.End
	}
	taskIndent, _ := indentBefore(d.Src, task.Start)
	quotedFields, quotedTasks, end := 0, 0, len(d.Src)
scan:
	for tag, ok := FindNextTag(d.Src, openingTag.End); ok; tag, ok = FindNextTag(d.Src, tag.End) {
		indent, startsLine := indentBefore(d.Src, tag.Start)
		switch {
		case tag.Name == "task" && !tag.Closing && startsLine:
			quotedTasks++
		case tag.Name == "task" && tag.Closing && quotedTasks > 0:
			quotedTasks--
		case tag.Name == "task" && tag.Closing && startsLine && indent <= taskIndent:
			end = tag.Start
			break scan
		case tag.Name != openingTag.Name:
		case !tag.Closing && startsLine:
			quotedFields++
		case tag.Closing && quotedFields > 0:
			quotedFields--
		case tag.Closing && d.closesField(openingTag, tag):
			if quotedTasks > 0 {
				end = tag.End
				break scan
			}
			return Span{openingTag.End, tag.Start}, tag.End
		}
	}
	d.AddProblem(
		d.Errorf(openingTag.Start, "unclosed-field", "this <%s> is never closed", openingTag.Name).
			WithFix("add </" + openingTag.Name + ">"),
	)
	return Span{openingTag.End, end}, end
}

func (d *Doc) closesField(openingTag, closingTag Tag) bool {
	if hasPrefixAt(d.Src, skipSpace(d.Src, closingTag.End), "<") {
		return true
	}
	after := closingTag.End + IndentAt(d.Src, closingTag.End)
	if after < len(d.Src) && d.Src[after] != '\r' && d.Src[after] != '\n' {
		return openingTag.Name == "files" || openingTag.Name == "name" // these fields never quote tags
	}
	openIndent, _ := indentBefore(d.Src, openingTag.Start)
	indent, startsLine := indentBefore(d.Src, closingTag.Start)
	return !startsLine || indent <= openIndent
}

// findNextField returns the next tag from offset between the fields of a task, skipping comments.
func (d *Doc) findNextField(offset int) (Tag, bool) {
	for {
		n := bytes.IndexByte(d.Src[offset:], '<')
		if n < 0 {
			return Tag{}, false
		}
		if tag, ok := ReadTag(d.Src, offset+n); ok {
			return tag, true
		} else if hasPrefixAt(d.Src, offset+n, CommentOpen) {
			offset = d.skipComment(offset + n)
		} else {
			offset += n + 1
		}
	}
}

// FindNextTag returns the first tag in src at or after offset.
func FindNextTag(src []byte, offset int) (Tag, bool) {
	for ; ; offset++ {
		n := bytes.IndexByte(src[offset:], '<')
		if n < 0 {
			return Tag{}, false
		}
		offset += n
		if tag, ok := ReadTag(src, offset); ok {
			return tag, true
		}
	}
}
