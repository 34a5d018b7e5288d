package apply

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/mdstate/statefile"
	"teddy/phases"
	"teddy/phases/flows"
	"teddy/phases/project"
	"teddy/phases/status"
	"teddy/phases/store"
	"teddy/templates"
)

// The maximum numbers of handovers and notes in a brief, which keep it short.
const (
	maxBriefHandovers = 12
	maxBriefNotes     = 20
)

// briefData is the data of the brief.md template.
type briefData struct {
	Plan, PlanPath, Role, Dir, Goal string
	Task                            planfile.Task
	Solo, Launched                  bool
	Action, Done, Check, Boundaries string
	Files, Owns, Criteria           []string
	OtherRolesPaths                 string
	Handovers, Notes                []string
	Failure, DoneCommand            string
}

// RenderBrief renders the instructions for doing task in dir. They contain file paths, not file contents. failure
// describes why the previous attempt failed, or is "".
func RenderBrief(p *project.Project, state *store.PlanState, task planfile.Task, dir, failure string) (string, error) {
	approved, stamp := state.Plan(), state.Progress.Task(task.ID)
	data := briefData{
		Plan:        state.ID,
		PlanPath:    p.Abs(state.Path),
		Role:        phases.TaskRole(approved, task),
		Dir:         dir,
		Task:        task,
		Solo:        approved.IsSolo(),
		Launched:    stamp.Launched,
		Goal:        markdown.Truncate(markdown.ToSingleLine(approved.Objective.Value), 400),
		Action:      task.Field("action").Value,
		Done:        task.Field("done").Value,
		Check:       markdown.IndentedCode(task.Verify.Text),
		Boundaries:  demoteHeadings(approved.Boundaries.Value),
		Files:       markdown.TextValues(task.Files),
		Handovers:   listHandovers(state, task),
		Failure:     failure,
		DoneCommand: status.FinishAction(state, task).String(),
	}
	var otherRolesPaths []string
	for _, role := range approved.Roles {
		if role.Name.Value == data.Role {
			data.Owns = markdown.TextValues(role.Owns)
		} else {
			otherRolesPaths = append(otherRolesPaths, markdown.TextValues(role.Owns)...)
		}
	}
	data.OtherRolesPaths = phases.JoinTruncated(otherRolesPaths)
	for _, criterion := range approved.Criteria {
		if text := demoteHeadings(criterion.Text); task.ReferencesCriterion(criterion.ID) &&
			strings.Contains(text, criterion.ID) {
			data.Criteria = append(data.Criteria, text)
		} else if task.ReferencesCriterion(criterion.ID) {
			data.Criteria = append(data.Criteria, criterion.ID+": "+text)
		}
	}
	var err error
	if data.Notes, err = readRoleNotes(p, state, data.Role); err != nil {
		return "", err
	}
	findings, err := p.AuditSkills(approved)
	if err != nil {
		return "", err
	}
	for _, finding := range findings {
		if finding.Installed && (finding.Priority == flows.Required || finding.Priority == flows.Recommended) {
			data.Notes = append(data.Notes,
				fmt.Sprintf("Load the %s skill %s before you edit: %s", finding.Priority, finding.Skill,
					preferWorktreePath(p, dir, finding.Path)))
		}
	}
	data.Notes = append(data.Notes, stamp.Answers...)
	text, err := templates.Render("brief.md", data)
	return string(text), err
}

func listHandovers(state *store.PlanState, task planfile.Task) []string {
	dependencies := state.Schedule().TransitiveDependencies(task.ID)
	stamps := slices.DeleteFunc(slices.Clone(state.Progress.Tasks), func(s planfile.TaskStamp) bool {
		return !dependencies[s.ID] || s.Status != planfile.Done
	})
	var lines []string
	for i, stamp := range stamps {
		parts := append([]string{stamp.Handover, stamp.Note}, stamp.Answers...)
		handoverText := strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " ")
		// A handover with a person's answer is never omitted.
		if i < len(stamps)-maxBriefHandovers && len(stamp.Answers) == 0 {
			continue
		}
		line := fmt.Sprintf("%d. %s", stamp.ID, stamp.Label)
		if files := markdown.TextValues(state.Plan().Task(stamp.ID).Files); len(files) > 0 {
			line += " (" + phases.JoinTruncated(files) + ")"
		}
		lines = append(lines, strings.TrimSuffix(line+": "+handoverText, ": "))
	}
	return lines
}

func readRoleNotes(p *project.Project, state *store.PlanState, role string) ([]string, error) {
	src, err := p.Read(mdstate.StateFile)
	var notes []string
	for _, note := range statefile.Parse(mdstate.StateFile, src).Notes(statefile.PlainNote) {
		if note.For == state.NoteRecipient(role) {
			notes = append(notes, note.Text)
		}
	}
	return notes[max(0, len(notes)-maxBriefNotes):], err
}

// preferWorktreePath returns the copy of the project file path in the worktree dir if one exists, because a client may
// be unable to read files outside dir.
func preferWorktreePath(p *project.Project, dir, path string) string {
	if rel, err := filepath.Rel(p.Root, path); err == nil && filepath.IsLocal(rel) &&
		(mdstate.Store{Root: dir}).Exists(rel) {
		return filepath.Join(dir, rel)
	}
	return path
}

// demoteHeadings turns the level-2 headings of text into level 3, so that they nest under the brief's headings.
func demoteHeadings(text string) string { return strings.ReplaceAll("\n"+text, "\n## ", "\n### ")[1:] }
