package lsp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"teddy/internal/frontend/terminal"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/status"
	"teddy/phases/store"
)

// hoverContent is the title and the labelled facts of a hover.
type hoverContent struct {
	title string
	facts []phases.EvidenceItem
}

func (c *hoverContent) addFact(label string, texts ...string) {
	if text := strings.Join(texts, "\n"); text != "" {
		c.facts = append(c.facts, phases.EvidenceItem{Label: label, Text: text})
	}
}

// renderMarkdown wraps the content in a code block, so that text from a plan is not rendered as a link, image or
// tag.
func (c *hoverContent) renderMarkdown() string {
	width := 0
	for _, fact := range c.facts {
		width = max(width, len(fact.Label)+2)
	}
	var body strings.Builder
	body.WriteString(c.title + "\n")
	for _, fact := range c.facts {
		fmt.Fprintf(&body, "\n%-*s%s",
			width, fact.Label, strings.ReplaceAll(fact.Text, "\n", "\n"+strings.Repeat(" ", width)))
	}
	return strings.TrimSpace(markdown.FormatCodeFence(strings.TrimSpace(terminal.Sanitize(body.String()))))
}

func (d *document) computeHover(ctx context.Context, params documentParams) (*hoverResult, error) {
	m, _, ok := d.findMentionAt(params.Position)
	if !ok {
		return nil, nil
	}
	var c *hoverContent
	var err error
	switch m.kind {
	case planMention:
		c, err = d.describePlan(ctx, m.name)
	case taskMention:
		c = d.describeTask(ctx, m.name)
	case criterionMention:
		c = d.describeCriterion(ctx, m.name)
	case roleMention:
		c = d.describeRole(ctx, m.name)
	case pathMention:
		c = d.describePath(ctx, m.name)
	}
	if c == nil {
		return nil, err
	}
	return &hoverResult{markup{"markdown", c.renderMarkdown()}, d.spanToRange(m.Span)}, nil
}

func (d *document) describeTask(ctx context.Context, key string) *hoverContent {
	id, _ := strconv.Atoi(key)
	// Prefer the approved task to the edited one, because the evidence refers to the approved text.
	task := cmp.Or(d.planState.Plan().Task(id), d.planState.Written.Task(id))
	if task == nil {
		return nil
	}
	chart := status.NewChart(ctx, d.project, d.planState)
	c := &hoverContent{title: fmt.Sprintf("Task %d: %s", id, task.Label())}
	c.addFact("Status", formatTaskStatus(chart, id))
	c.addFact("Role", task.Role.Value)
	wave := strconv.Itoa(task.Wave)
	if len(chart.Graph.Critical) > 1 && slices.Contains(chart.Graph.Critical, id) {
		wave += ", on the critical path"
	}
	c.addFact("Wave", wave)
	c.facts = append(c.facts, phases.ListEvidence(*task, d.planState.Progress.Task(id))...)
	return c
}

func formatTaskStatus(chart status.Chart, id int) string {
	task, known := chart.ByID[id]
	if !known {
		return "not approved yet"
	}
	_, detail := terminal.DescribeTask(task)
	return cmp.Or(detail, task.DisplayStatus())
}

// formatMatchingTasks returns one line for each task for which matches returns true.
func (d *document) formatMatchingTasks(ctx context.Context, matches func(planfile.Task) bool) []string {
	chart := status.NewChart(ctx, d.project, d.planState)
	var lines []string
	for _, task := range d.planState.Written.Tasks {
		if matches(task) {
			lines = append(lines, fmt.Sprintf("%d. %s (%s)", task.ID, task.Label(), formatTaskStatus(chart, task.ID)))
		}
	}
	return lines
}

func (d *document) describeCriterion(ctx context.Context, id string) *hoverContent {
	criterion := findCriterion(d.planState.Written, id)
	if criterion == nil {
		return nil
	}
	c := &hoverContent{title: strings.TrimLeft(criterion.Text, "# ")}
	c.addFact("Tasks", d.formatMatchingTasks(ctx, func(task planfile.Task) bool {
		return task.ReferencesCriterion(id)
	})...)
	return c
}

func (d *document) describeRole(ctx context.Context, name string) *hoverContent {
	role, ok := d.planState.Written.Role(name)
	if !ok {
		return nil
	}
	c := &hoverContent{title: "Role " + name}
	c.addFact("Owns", markdown.TextValues(role.Owns)...)
	c.addFact("Agent", role.Agent)
	c.addFact("Model", role.Model)
	c.addFact("Tasks", d.formatMatchingTasks(ctx, func(task planfile.Task) bool { return task.Role.Value == name })...)
	return c
}

func (d *document) describePath(ctx context.Context, path string) *hoverContent {
	c := &hoverContent{title: path}
	if ruling := phases.CheckBoundaries(d.planState.Written, path); ruling.Access != phases.Undeclared {
		c.title += " " + ruling.Reason
	}
	overlaps := func(other markdown.LocatedText) bool { return phases.PatternsOverlap(other.Value, path) }
	for _, role := range d.planState.Written.Roles {
		if slices.ContainsFunc(role.Owns, overlaps) {
			c.addFact("Owner", role.Name.Value)
		}
	}
	c.addFact("Tasks", d.formatMatchingTasks(ctx, func(task planfile.Task) bool {
		return slices.ContainsFunc(task.Files, overlaps)
	})...)
	return c
}

func (d *document) describePlan(ctx context.Context, id string) (*hoverContent, error) {
	const maxPlansShown = 20
	files, err := d.findPlansByID(id)
	if len(files) == 0 {
		return nil, err
	}
	c := &hoverContent{title: "Phase " + id + ", " + phases.Pluralize(len(files), "plan")}
	for _, file := range files[:min(len(files), maxPlansShown)] {
		state, err := store.LoadPlan(ctx, d.project, file)
		if err != nil {
			return nil, err
		}
		if len(files) > 1 {
			c.addFact(state.ID, fmt.Sprintf("%s (%s)", state.Written.Title, state.State))
			continue
		}
		c.title = "Plan " + state.ID + ": " + state.Written.Title
		c.addFact("State", string(state.State))
		c.addFact("Objective", markdown.Truncate(state.Written.Objective.Value, 600))
	}
	return c, nil
}
