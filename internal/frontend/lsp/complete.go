package lsp

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/lint"
)

// maxCompletionItems limits a completion list. The editor repeats the request as the user types.
const maxCompletionItems = 200

func (d *document) complete(offset int, supportsSnippets bool) (completionList, error) {
	list := completionList{Items: []completionItem{}}
	if d.planState == nil {
		return list, nil
	}
	s, plan := d.findCompletionContext(offset), d.planState.Written
	var items []completionItem
	var err error
	switch s.kind {
	case "role":
		for _, role := range plan.Roles {
			ownedPaths := phases.JoinTruncated(markdown.TextValues(role.Owns))
			items = append(items, completionItem{Label: role.Name.Value, Kind: itemValue, Detail: ownedPaths})
		}
	case "type":
		for _, name := range lint.TaskTypes() {
			items = append(items, completionItem{Label: name, Kind: itemValue})
		}
	case "wave":
		items = completeWaves(plan, offset)
	case "after":
		for _, task := range plan.Tasks {
			if !task.Contains(offset) {
				items = append(items, completionItem{Label: strconv.Itoa(task.ID), Kind: itemReference, Detail: task.Label()})
			}
		}
	case contextCriterion:
		items = completeCriteria(plan)
	case contextPath:
		items, list.IsIncomplete = d.completePaths(s.prefix), true // typing a slash needs a new list
	case contextPlan:
		items, err = d.completePlans(s.prefix)
		list.IsIncomplete = true
	case contextTask:
		items = []completionItem{buildTaskSnippet(plan, supportsSnippets)}
	}
	for i, item := range items[:min(len(items), maxCompletionItems)] {
		if item.Edit.NewText == "" {
			item.Edit.NewText = item.Label + s.closingQuote
		}
		item.SortText = fmt.Sprintf("%03d", i)
		item.Edit.Range = d.spanToRange(markdown.Span{Start: offset - len(s.prefix), End: offset})
		list.Items = append(list.Items, item)
	}
	list.IsIncomplete = list.IsIncomplete || len(items) > maxCompletionItems
	return list, err
}

func completeWaves(plan *planfile.Plan, offset int) []completionItem {
	taskCounts, lastWave := map[int]int{}, 0
	for _, task := range plan.Tasks {
		if !task.Contains(offset) {
			taskCounts[task.Wave], lastWave = taskCounts[task.Wave]+1, max(lastWave, task.Wave)
		}
	}
	var items []completionItem
	for _, wave := range slices.Sorted(maps.Keys(taskCounts)) {
		items = append(items, completionItem{
			Label: strconv.Itoa(wave), Kind: itemValue, Detail: phases.Pluralize(taskCounts[wave], "task"),
		})
	}
	return append(items, completionItem{Label: strconv.Itoa(lastWave + 1), Kind: itemValue, Detail: "a new wave"})
}

// completeCriteria lists the criteria of plan, starting with those that no task references.
func completeCriteria(plan *planfile.Plan) []completionItem {
	var unreferenced, referenced []completionItem
	for _, criterion := range plan.Criteria {
		item := completionItem{Label: criterion.ID, Kind: itemReference, Detail: criterion.Title}
		if len(plan.TasksForCriterion(criterion.ID)) > 0 {
			referenced = append(referenced, item)
		} else {
			unreferenced = append(unreferenced, item)
		}
	}
	return append(unreferenced, referenced...)
}

// completePaths lists the entries of the directory in prefix, and the files in it that tasks declare but that do
// not exist yet.
func (d *document) completePaths(prefix string) []completionItem {
	dir, namePrefix := path.Split(prefix)
	var items []completionItem
	seen := map[string]bool{}
	add := func(name, detail string) {
		hidden := strings.HasPrefix(name, ".") && !strings.HasPrefix(namePrefix, ".") || name == ".git/"
		if name == "" || hidden || seen[name] || !strings.HasPrefix(strings.ToLower(name), strings.ToLower(namePrefix)) {
			return
		}
		item := completionItem{Label: dir + name, Kind: itemFile, Detail: detail}
		if strings.HasSuffix(name, "/") {
			item.Kind = itemDirectory
		}
		if ruling := phases.CheckBoundaries(d.planState.Written, item.Label); ruling.Access != phases.Undeclared {
			item.Detail = ruling.Reason
		}
		items, seen[name] = append(items, item), true
	}
	if root, err := os.OpenRoot(d.root); err == nil {
		defer root.Close()
		entries, _ := fs.ReadDir(root.FS(), path.Clean(dir)) // a missing directory yields no items
		for _, entry := range entries {
			if entry.IsDir() {
				add(entry.Name()+"/", "")
			} else {
				add(entry.Name(), "")
			}
		}
	}
	for _, task := range d.planState.Written.Tasks {
		for _, file := range task.Files {
			if rest, ok := strings.CutPrefix(file.Value, dir); ok && file.Value != prefix && !phases.IsGlob(rest) {
				add(strings.SplitAfter(rest, "/")[0], fmt.Sprint("new in task ", task.ID))
			}
		}
	}
	return items
}

// completePlans lists the other plans, newest first. It reads the titles of only the first maxTitlesRead.
func (d *document) completePlans(prefix string) ([]completionItem, error) {
	const maxTitlesRead = 30
	files, err := d.project.ListPlans()
	var items []completionItem
	for _, file := range slices.Backward(files) {
		if file.Path == d.file || !strings.HasPrefix(file.ID, prefix) {
			continue
		}
		item := completionItem{Label: file.ID, Kind: itemReference, Detail: file.DirectoryName()}
		if len(items) < maxTitlesRead {
			if src, err := d.project.Read(file.Path); err == nil {
				item.Detail = planfile.Parse(file.Path, src).Title
			}
		}
		items = append(items, item)
	}
	return items, err
}

// buildTaskSnippet returns a <task> element with every field that the approve gate requires.
func buildTaskSnippet(plan *planfile.Plan, supportsSnippets bool) completionItem {
	tabStopCount := 0
	nextTabStop := func() string {
		if tabStopCount++; !supportsSnippets {
			return ""
		}
		return "$" + strconv.Itoa(tabStopCount)
	}
	text := `<task type="auto"`
	if !plan.IsSolo() {
		text += fmt.Sprintf(` role="%s" wave="%s"`, nextTabStop(), nextTabStop())
	}
	text += fmt.Sprintf(">\n  <name>%s</name>\n  <files>%s</files>\n  <action>%s</action>\n"+
		"  <verify>`%s`</verify>\n  <done>AC-%s is satisfied</done>\n</task>",
		nextTabStop(), nextTabStop(), nextTabStop(), nextTabStop(), nextTabStop())
	item := completionItem{
		Label: "<task>", Kind: itemSnippet, Detail: "a task with all its fields", Edit: textEdit{NewText: text},
	}
	if supportsSnippets {
		item.Format = formatSnippet
	}
	return item
}
