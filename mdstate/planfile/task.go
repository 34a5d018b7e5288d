package planfile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"teddy/mdstate/markdown"
)

// Task is a <task> of a plan.
type Task struct {
	markdown.Span
	Tag    markdown.Tag
	ID     int
	Type   string // "auto", or "checkpoint:" and its kind
	Name   string // as written; see Label
	Role   markdown.LocatedText
	Wave   int   // defaults to the previous task's wave
	After  []int // nil without an after attribute
	Files  []markdown.LocatedText
	Verify Check
	Fields []Field // every field, in file order
}

// Field is a field of a task, such as <action>.
type Field struct {
	Name  string
	Value string
	Body  markdown.Span // without the white space around it
}

// Field returns the task's field called name. A missing field has an empty value and the task's offset.
func (t Task) Field(name string) Field {
	if i := slices.IndexFunc(t.Fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		return t.Fields[i]
	}
	return Field{Name: name, Body: markdown.Span{Start: t.Start, End: t.Start}}
}

// IsCheckpoint reports whether the task must be resolved by a person.
func (t Task) IsCheckpoint() bool { return strings.HasPrefix(t.Type, "checkpoint") }

// Label returns the task's display name, without a prefix such as "Task 3:".
func (t Task) Label() string {
	name := cmp.Or(t.Name, t.Tag.Attr("name").Value, t.Tag.Attr("title").Value)
	for _, field := range []string{"decision", "what-built", "action"} {
		name = cmp.Or(name, t.Field(field).Value)
	}
	if prefix, rest, found := strings.Cut(name, ":"); found && strings.TrimSpace(rest) != "" &&
		strings.TrimRight(markdown.NormalizeKey(prefix), "0123456789 ") == "task" {
		name = rest
	}
	return markdown.EscapeStampMarkers(markdown.Truncate(markdown.ToSingleLine(cmp.Or(name, t.Type)), 100))
}

// Question returns a checkpoint's prompt, on one line.
func (t Task) Question() string {
	text := t.Label()
	if decision := markdown.ToSingleLine(t.Field("decision").Value); t.Name == "" && decision != "" {
		text = decision // the label may be truncated
	} else if decision != "" && decision != text {
		text += ": " + decision
	}
	for _, field := range []string{"how-to-verify", "instructions"} {
		if detail := markdown.ToSingleLine(t.Field(field).Value); detail != "" {
			text += ": " + detail
		}
	}
	if options := formatOptions(t.Field("options").Value); options != "" {
		text += " (options: " + options + ")"
	}
	return text
}

// formatOptions lists each <option> of field by id and name. Options in another format are returned as one line.
func formatOptions(field string) string {
	var options []string
	src := []byte(field)
	for tag, ok := markdown.FindNextTag(src, 0); ok; tag, ok = markdown.FindNextTag(src, tag.End) {
		if tag.Name == "option" && !tag.Closing {
			name := strings.TrimSpace(field[tag.End:])
			name, _, _ = strings.Cut(strings.TrimPrefix(name, "<name>"), "</")
			options = append(options, strings.Trim(tag.Attr("id").Value+": "+markdown.ToSingleLine(name), ": "))
		}
	}
	return cmp.Or(strings.Join(options, "; "), markdown.ToSingleLine(field))
}

func (p *Plan) readTasks() {
	wave := 1
	p.Tasks = slices.Grow(p.Tasks, len(p.TaskBlocks))
	for i, block := range p.TaskBlocks {
		task := Task{Span: block.Span, Tag: block.Tag, ID: i + 1, Role: block.Tag.Attr("role")}
		task.Type = cmp.Or(strings.ToLower(block.Tag.Attr("type").Value), "auto")
		task.Fields = slices.Grow(task.Fields, len(block.Fields))
		for _, field := range block.Fields {
			task.Fields = append(task.Fields, Field{field.Name, markdown.Dedent(p.Text(field.Body)), p.TrimSpan(field.Body)})
		}
		if numbers := p.readNumbers(block.Tag, "wave"); len(numbers) == 1 {
			wave = numbers[0]
		} else if attr := block.Tag.Attr("wave"); len(numbers) > 1 {
			p.AddProblem(
				p.Errorf(attr.Offset, "bad-number", "wave=%q is more than one number", attr.Value).
					WithFix("give the one wave that the task runs in"),
			)
		}
		p.reportIgnoredSettings(task)
		task.Wave, task.After = wave, p.readNumbers(block.Tag, "after")
		task.Name = task.Field("name").Value
		task.Files = p.readFiles(task)
		verify := task.Field("verify")
		task.Verify = ReadCheck(markdown.LocatedText{Value: verify.Value, Offset: verify.Body.Start})
		p.Tasks = append(p.Tasks, task)
	}
	p.reportUnparsedTasks()
}

func (p *Plan) readFiles(task Task) []markdown.LocatedText {
	body := task.Field("files").Body
	files, unparsed := readPaths(markdown.LocatedText{Value: string(p.Src[body.Start:body.End]), Offset: body.Start})
	for _, part := range unparsed {
		if len(files) > 0 { // lint reports a list without any path
			p.AddProblem(
				p.Warnf(part.Offset, "prose-files", "in %q, only the words that look like paths are read",
					markdown.Truncate(part.Value, 60)).
					WithFix("put a name that has spaces in backticks, and a remark in parentheses"),
			)
		}
	}
	return files
}

// reportIgnoredSettings reports duplicate attributes, and a role, wave or after that is written as a field and so
// ignored.
func (p *Plan) reportIgnoredSettings(task Task) {
	for i, attr := range task.Tag.Attrs {
		if slices.ContainsFunc(task.Tag.Attrs[:i], func(a markdown.Attr) bool { return a.Name == attr.Name }) {
			p.AddProblem(
				p.Errorf(attr.Offset, "duplicate-field", "this task already has the attribute %s", attr.Name).
					WithFix("keep one of the two"),
			)
		}
	}
	for _, field := range task.Fields {
		if markdown.IsInWordList(field.Name, "role wave after") && field.Value != task.Tag.Attr(field.Name).Value {
			p.AddProblem(
				p.Errorf(field.Body.Start, "bad-task", "<%s> is not read as a field", field.Name).
					WithFix("make it an attribute: <task " + field.Name + `="…">`),
			)
		}
	}
}

// readNumbers reads an attribute such as "2, 5". It is nil only if the attribute is absent.
func (p *Plan) readNumbers(tag markdown.Tag, name string) []int {
	attr := tag.Attr(name)
	if attr.Offset == tag.Start {
		return nil
	}
	numbers := []int{}
	for word := range strings.FieldsSeq(strings.ReplaceAll(attr.Value, ",", " ")) {
		if n, err := strconv.Atoi(word); err == nil && n >= 0 {
			numbers = append(numbers, n)
		} else {
			p.AddProblem(
				p.Errorf(attr.Offset, "bad-number", "%s=%q is not a whole number", name, word).
					WithFix("write digits, as in " + name + `="2"`),
			)
		}
	}
	return numbers
}

// AssignTaskIDs gives each task the id that it had in an earlier version of the plan, matching by label and then by
// action. New tasks get ids that no stamp uses.
func (p *Plan) AssignTaskIDs(stamps []TaskStamp, previousTasks []Task) {
	usedIDs, maxID := map[int]bool{}, 0
	byLabel, byAction := map[string][]int{}, map[string][]int{}
	for _, stamp := range stamps {
		maxID = max(maxID, stamp.ID)
		if stamp.Status != Cancelled {
			byLabel[stamp.Label] = append(byLabel[stamp.Label], stamp.ID)
		}
	}
	for _, task := range previousTasks {
		byAction[task.Field("action").Value] = append(byAction[task.Field("action").Value], task.ID)
	}
	assignID := func(task *Task, ids map[string][]int, key string) {
		for ; task.ID == 0 && len(ids[key]) > 0; ids[key] = ids[key][1:] {
			if id := ids[key][0]; !usedIDs[id] {
				task.ID, usedIDs[id] = id, true
			}
		}
	}
	for i := range p.Tasks {
		p.Tasks[i].ID = 0
		assignID(&p.Tasks[i], byLabel, p.Tasks[i].Label())
	}
	for i := range p.Tasks {
		if assignID(&p.Tasks[i], byAction, p.Tasks[i].Field("action").Value); p.Tasks[i].ID == 0 {
			maxID++
			p.Tasks[i].ID = maxID
		}
	}
}
