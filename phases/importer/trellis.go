package importer

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/ticket"
)

// The states of an imported ticket.
const (
	TicketOpen     = "open"
	TicketFinished = "finished"
	TicketClosed   = "closed"
)

// trellisTask is a task.json, or a row of a JSONL file. Its keys and their types vary between versions of Trellis.
type trellisTask map[string]json.RawMessage

func parseTask(src []byte) (trellisTask, error) {
	var t trellisTask
	src, err := hujson.Standardize(bytes.Clone(bytes.TrimPrefix(src, []byte("\ufeff"))))
	if err == nil {
		err = json.Unmarshal(src, &t)
	}
	return t, err
}

// getString returns the value of key: a string, or a list of strings joined with commas.
func (t trellisTask) getString(key string) string {
	var list []string
	if json.Unmarshal(t[key], &list) != nil {
		list = []string{""}
		_ = json.Unmarshal(t[key], &list[0]) // a value of any other type yields ""
	}
	return strings.TrimSpace(strings.Join(list, ", "))
}

func (im *Import) addTasks(ctx context.Context) error {
	manager, err := ticket.Open(im.project)
	if err != nil {
		return err
	}
	used := map[string]bool{}
	for _, file := range im.source.files {
		if path.Base(file) != "task.json" || !strings.HasPrefix(file, im.tool.Dir+"/tasks/") {
			continue
		}
		// A task that Trellis has archived since it was imported is still the same task.
		unarchivedPath := path.Join(im.tool.Dir, "tasks", path.Base(path.Dir(file)), "task.json")
		if im.record.done[file] || im.record.done[unarchivedPath] && !im.source.hasFile(unarchivedPath) {
			im.PreviouslyImported++
		} else if err := im.addTask(ctx, manager, file, used); err != nil {
			return err
		}
	}
	if im.source.hasFile(mdstate.WorkflowFile) {
		im.addNote("%s stays as it is; `teddy init` adds the blocks for teddy's states to it", mdstate.WorkflowFile)
	}
	return nil
}

func (im *Import) addTask(ctx context.Context, manager *ticket.Manager, file string, usedIDs map[string]bool) error {
	src, err := im.source.read(file)
	if err != nil {
		return err
	}
	t, err := parseTask(src)
	if err != nil {
		im.source.skip(file, "it is not valid JSON: "+err.Error())
		return nil
	}
	dir := path.Dir(file)
	fields := ticket.Fields{
		Title: cmp.Or(
			markdown.ToSingleLine(t.getString("title")),
			markdown.ToSingleLine(t.getString("name")),
			path.Base(dir),
		),
		ID: mdstate.Slugify(path.Base(dir)),
	}
	if !mdstate.IsSafeName(fields.ID) || usedIDs[fields.ID] {
		fields.ID = project.UniqueSlug(cmp.Or(mdstate.PhaseID(path.Base(dir)), "task"), dir)
	}
	usedIDs[fields.ID], fields.Source = true, dir
	if branch := t.getString(
		"branch",
	); mdstate.IsValidBranchName(branch) &&
		!slices.Contains([]string{t.getString("base_branch"), "main", "master"}, branch) {
		fields.Branch = branch
	}
	state := im.mapTaskStatus(
		&fields,
		t, file,
		manager.Lifecycle.FindTransitionWithGate(phases.GatePlans, phases.GateCommits).From,
	)
	if fields.Body, err = im.buildTicketBody(t, dir); err != nil {
		return err
	}
	written, err := manager.ComposeTicketFile(ctx, fields)
	if err != nil {
		return err
	}
	added := File{
		Kind:    KindTicket,
		From:    file,
		To:      cmp.Or(im.record.target[file], written.Path),
		State:   state,
		content: written.Src,
	}
	added.ID = mdstate.FileStem(added.To)
	if state == TicketOpen {
		fields.ID = added.ID
		// Only an open ticket needs a receipt, which requires git.
		added.create = func(ctx context.Context) error {
			_, err := service.New(im.project).Execute(ctx, im.project.Actor, ticket.AddRequest{Fields: fields}, "")
			return err
		}
	}
	im.Files = append(im.Files, added)
	return nil
}

// mapTaskStatus sets fields from the task's status, which must match exactly, and returns the ticket's state. A task in
// progress starts at codingStage, because test and review results are not imported.
func (im *Import) mapTaskStatus(fields *ticket.Fields, t trellisTask, file string, codingStage phases.State) string {
	switch status := markdown.NormalizeKey(t.getString("status")); {
	case slices.Contains([]string{"completed", "complete", "done"}, status):
		fields.Ended = true
		return TicketFinished
	case slices.Contains([]string{"cancelled", "canceled", "abandoned", "rejected"}, status),
		strings.Contains(file, "/tasks/archive/"):
		fields.CloseReason = "archived in Trellis as " + cmp.Or(status, "unfinished")
		return TicketClosed
	case slices.Contains([]string{"in progress", "review", "in review"}, status):
		fields.Stage = string(codingStage)
	case !slices.Contains([]string{"planning", "pending", "todo", ""}, status):
		im.addWarning(
			"%s has the status %q, which teddy does not know; its ticket starts at the first stage", file,
			t.getString("status"),
		)
	}
	return TicketOpen
}

// buildTicketBody joins the task's fields, the paths that it references, and its PRD.
func (im *Import) buildTicketBody(t trellisTask, dir string) (string, error) {
	var fieldLines []string
	keys := []string{
		"status", "priority", "assignee", "createdAt", "completedAt", "package", "parent", "children", "base_branch",
		"pr_url", "commit", "relatedFiles",
	}
	for _, key := range keys {
		if value := t.getString(key); value != "" {
			fieldLines = append(fieldLines, key+": "+markdown.ToSingleLine(value))
		}
	}
	var related, prd []string
	for _, file := range im.source.listFilesUnder(dir) {
		if path.Base(file) == "task.json" {
			continue
		} else if file != dir+"/prd.md" && path.Ext(file) != ".jsonl" {
			related = append(related, "- "+file)
			continue
		}
		src, err := im.source.read(file)
		if err != nil {
			return "", err
		}
		if path.Ext(file) == ".jsonl" {
			related = append(related, im.listContextFiles(file, src)...)
		} else {
			prd = []string{strings.TrimPrefix(string(src), "\ufeff")}
		}
	}
	if len(related) > 0 {
		related = slices.Insert(related, 0, "Context:")
	}
	parts := append(
		[]string{
			t.getString("description"),
			t.getString("notes"),
			strings.Join(fieldLines, "\n"),
			strings.Join(related, "\n"),
		},
		prd...)
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n"), nil
}

// listContextFiles lists the paths that the JSONL src references. They are never read, and a path outside the project
// is omitted.
func (im *Import) listContextFiles(file string, src []byte) []string {
	var lines []string
	lineNumber := 0
	for line := range bytes.Lines(src) {
		lineNumber++
		row, err := parseTask(line)
		switch referencedPath := strings.ReplaceAll(cmp.Or(row.getString("file"), row.getString("path")), `\`, "/"); {
		case err != nil && len(bytes.TrimSpace(line)) > 0:
			im.addWarning("%s:%d is not valid JSON, and is skipped", file, lineNumber)
		case referencedPath == "":
		case phases.IsOutsideProject(referencedPath):
			im.addWarning("%s:%d names a file outside the project, and is skipped", file, lineNumber)
		default:
			lines = append(
				lines,
				markdown.ToSingleLine(
					strings.TrimSuffix(
						fmt.Sprintf("- %s (%s): %s", referencedPath, mdstate.FileStem(file), row.getString("reason")),
						": ",
					),
				),
			)
		}
	}
	return lines
}
