package planfile

import (
	"slices"
	"strings"

	"teddy/mdstate/markdown"
)

// reportUnparsedTasks reports markup that looks like a task but was not parsed as one.
func (p *Plan) reportUnparsedTasks() {
	hasError := len(markdown.FilterErrors(p.Problems)) > 0
	for line := range p.Lines(p.Body()) {
		if !strings.Contains(line.Text, "<") {
			continue
		}
		prose, _ := markdown.SplitCodeSpans(strings.ReplaceAll(strings.ToLower(line.Text), `\<`, ""))
		if strings.Contains(prose, "<task ") || strings.Contains(prose, "<task>") && strings.Contains(prose, "</task>") {
			hasError = true
			p.AddProblem(p.Errorf(p.TrimSpan(line.Span).Start, "bad-task", "this <task> cannot be read").
				WithFix(`start a line with <task type="auto">, with every quote closed`))
		}
	}
	for _, tag := range p.Tags {
		switch {
		case hasError: // further diagnostics would have the same cause
		case tag.Closing && tag.Name == "task":
			hasError = true
			p.AddProblem(p.NewStrayTagDiagnostic(tag))
		case !tag.Closing && markdown.IsInWordList(tag.Name, "action verify done") && len(p.Tasks) > 0:
			hasError = true
			p.AddProblem(
				p.Errorf(tag.Start, "bad-task", "this <%s> is outside every task", tag.Name).
					WithFix("put it between <task> and </task>"),
			)
		}
	}
	p.reportQuotedTasks()
	p.reportMarkdownTasks()
}

func (p *Plan) reportQuotedTasks() {
	for _, fence := range p.Fences {
		switch text := strings.ToLower(p.Text(fence)); {
		case !strings.Contains(text, "<task ") && !strings.Contains(text, "<task>"),
			fence.End == len(p.Src) && len(markdown.FilterErrors(p.Problems)) > 0:
		case strings.Count(text, "<task ")+strings.Count(text, "<task>") > strings.Count(text, "</task>") &&
			strings.Contains(text, "<action>"):
			p.AddProblem(
				p.Errorf(fence.Start, "unclosed-fence", "this code fence is not closed where it should be, so it hides a task").
					WithFix("close it above the task"),
			)
		default:
			p.AddProblem(
				p.Warnf(fence.Start, "quoted-task", "the <task> in this code fence is an example, and will not run").
					WithFix("move it out of the fence if it should"),
			)
		}
	}
}

// reportMarkdownTasks finds a heading such as "Task 3: …" that has no <task> below it.
func (p *Plan) reportMarkdownTasks() {
	for _, h := range p.Headings {
		if section := p.SpanUnderHeading(h); len(p.Tasks) > 0 && isTaskHeading(h) && p.TruncateAtTask(section) == section {
			p.AddProblem(
				p.Warnf(h.Start, "markdown-task", "this heading has no <task> below it, so nothing here will run").
					WithFix("write the step as a <task>"),
			)
			return
		}
	}
}

func isTaskHeading(h markdown.Heading) bool {
	number, found := strings.CutPrefix(h.Key, "task ")
	return found && markdown.IsDigit(number[0])
}

// ExplainMissingTasks describes what a plan without any <task> contains instead, with its offset.
func (p *Plan) ExplainMissingTasks() markdown.LocatedText {
	if i := slices.IndexFunc(p.Tags, func(t markdown.Tag) bool { return t.Name == "feature" }); i >= 0 {
		return markdown.LocatedText{Value: "it has a <feature> block instead", Offset: p.Tags[i].Start}
	}
	if i := slices.IndexFunc(p.Headings, isTaskHeading); i >= 0 {
		return markdown.LocatedText{Value: "its tasks are Markdown headings", Offset: p.Headings[i].Start}
	}
	if i := slices.IndexFunc(p.Headings, func(h markdown.Heading) bool {
		return markdown.ContainsAnyWord(h.Text, "task tasks steps wave") || strings.Contains(h.Text, "任务")
	}); i >= 0 {
		return markdown.LocatedText{Value: "its tasks are written as Markdown", Offset: p.Headings[i].Start}
	}
	if section, ok := p.Section("tasks"); ok && !markdown.IsBlank(p.Src[section.Start:section.End]) {
		return markdown.LocatedText{Value: "its tasks are written as Markdown", Offset: p.TrimSpan(section).Start}
	}
	if len(p.Criteria) > 0 {
		return markdown.LocatedText{Value: "it has criteria, but no steps that meet them", Offset: p.Criteria[0].Start}
	}
	return markdown.LocatedText{Value: "there is nothing to run"}
}
