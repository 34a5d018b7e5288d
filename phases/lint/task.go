package lint

import (
	"slices"
	"strconv"
	"strings"

	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
)

var (
	autoTypeSynonyms = []string{
		"execute", "implement", "implementation", "code", "test", "tdd", "verification", "docs", "refactor",
	}
	taskTypes      = []string{"auto", "checkpoint:human-verify", "checkpoint:decision", "checkpoint:human-action"}
	taskAttributes = []string{"type", "role", "wave", "after", "gate", "tdd", "id", "name", "title"}
)

func (l *linter) checkTask(task planfile.Task) {
	if !slices.Contains(taskTypes, task.Type) {
		l.reportUnknownType(task)
	}
	for _, attr := range task.Tag.Attrs {
		if !slices.Contains(taskAttributes, attr.Name) {
			l.add(l.Warnf(attr.Offset, "unknown-attribute", "teddy does not read the attribute %q", attr.Name).
				WithFix("use type, role, wave or after"))
		}
	}
	l.checkRole(task)
	l.checkIDAttribute(task)
	if task.IsCheckpoint() {
		return
	}
	hasPlaceholder := false
	for _, name := range []string{"name", "files", "action", "verify", "done"} {
		field := task.Field(name)
		if field.Value == "" && name != "name" {
			l.add(l.Errorf(field.Body.Start, "missing-field", "task %d has no <%s>", task.ID, name).
				WithFix("add <" + name + ">…</" + name + "> to it"))
		}
		if l.checkPlaceholder(markdown.LocatedText{Value: field.Value, Offset: field.Body.Start}, "<"+name+">") {
			hasPlaceholder = true
		}
	}
	if hasPlaceholder {
		return
	}
	l.checkFiles(task)
	if verify := task.Field("verify"); task.Verify.Kind == planfile.CheckManual && verify.Value != "" {
		l.warnManualCheck(task, verify)
	}
	l.checkCommand(task.Verify)
}

// reportUnknownType offers the fix "auto" only for other tools' synonyms of it, never for a type that may need
// a person.
func (l *linter) reportUnknownType(task planfile.Task) {
	attr := task.Tag.Attr("type")
	problem := l.Errorf(attr.Offset, "unknown-type", "task %d has the unknown type %q", task.ID, task.Type)
	if slices.Contains(autoTypeSynonyms, task.Type) {
		l.add(
			problem.WithFix(
				`write "auto"; `+"`teddy check --fix` does",
				markdown.Edit{Start: attr.Offset, End: attr.Offset + len(attr.Value), Text: "auto"},
			),
		)
	} else {
		l.add(problem.WithFix("use one of " + strings.Join(taskTypes, ", ")))
	}
}

// checkIDAttribute reports an id attribute that differs from the id that teddy assigns, if an after attribute
// references it.
func (l *linter) checkIDAttribute(task planfile.Task) {
	attr := task.Tag.Attr("id")
	id, err := strconv.Atoi(attr.Value)
	if err == nil && id != task.ID &&
		slices.ContainsFunc(l.Tasks, func(t planfile.Task) bool { return slices.Contains(t.After, id) }) {
		l.add(l.Errorf(attr.Offset, "unknown-dependency",
			"this is task %d, but says id=%q, so after=%[2]q would mean another task", task.ID, attr.Value).
			WithFix("number the tasks in file order, or drop the id attributes"))
	}
}

func (l *linter) checkFiles(task planfile.Task) {
	if field := task.Field("files"); field.Value != "" && len(task.Files) == 0 {
		l.add(l.Warnf(field.Body.Start, "prose-files",
			"task %d names no path, so every file it changes is a deviation", task.ID).
			WithFix("list paths or globs, separated by commas"))
	}
	for _, file := range task.Files {
		switch decision := phases.CheckBoundaries(l.Plan, file.Value); {
		case l.checkOutsidePath(file):
		case decision.Access == phases.Protected:
			l.add(l.Errorf(file.Offset, "protected-file", "task %d lists %s, which %s", task.ID, file.Value, decision.Reason).
				WithFix("remove it from the task or from the boundaries"))
		case phases.IsManagedPath(file.Value):
			l.add(l.Warnf(file.Offset, "managed-file", "teddy manages %s, and excludes it from a task's commit", file.Value).
				WithFix("edit it in the main checkout"))
		}
	}
}

func (l *linter) checkOutsidePath(file markdown.LocatedText) bool {
	outside := phases.IsOutsideProject(file.Value) || phases.MatchesPath(".git", strings.ToLower(file.Value))
	if outside {
		l.add(l.Errorf(file.Offset, "outside-path", "%s is outside the project", file.Value).
			WithFix("give a path from the project's root"))
	}
	return outside
}

// TaskTypes returns the values that a task's type may have.
func TaskTypes() []string { return slices.Clone(taskTypes) }
