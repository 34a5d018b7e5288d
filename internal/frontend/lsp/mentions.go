package lsp

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
)

// mentionKind is the kind of entity that a mention refers to.
type mentionKind int

const (
	roleMention mentionKind = iota
	criterionMention
	taskMention
	pathMention
	planMention
)

// mention is a span of text that declares or refers to a role, criterion, task, path or plan.
type mention struct {
	markdown.Span
	kind          mentionKind
	name          string
	isDeclaration bool
}

func (m mention) hasSameTarget(other mention) bool {
	if m.kind == roleMention || m.kind == pathMention {
		return m.kind == other.kind && m.name == other.name
	}
	return m.kind == other.kind && mdstate.SameID(m.name, other.name)
}

func compileLazily(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	criterionIDPattern = compileLazily(`(?i)\bAC-?(\d+(?:\.\d+)*[a-z]?)\b`)
	planIDPattern      = compileLazily(`\b\d[\w.]*-\d+\w*\b`)
	numberPattern      = compileLazily(`\d+`)
)

// listMentions lists the mentions in the document. If two overlap, the more specific one is first.
func (d *document) listMentions() []mention {
	var found []mention
	if d.planState != nil {
		found = d.listPlanMentions(d.planState.Written)
	}
	for _, match := range planIDPattern().FindAllIndex(d.src, -1) {
		span := markdown.Span{Start: match[0], End: match[1]}
		found = append(found, mention{span, planMention, d.slice(span), false})
	}
	return found
}

func (d *document) listPlanMentions(plan *planfile.Plan) []mention {
	var found []mention
	add := func(kind mentionKind, isDeclaration bool, texts ...markdown.LocatedText) {
		for _, text := range texts {
			if text.Value != "" {
				found = append(found, mention{d.findValueSpan(text), kind, text.Value, isDeclaration})
			}
		}
	}
	add(planMention, false, slices.Concat(plan.DependsOn, plan.Fixes)...)
	for _, role := range plan.Roles {
		add(roleMention, true, role.Name)
		add(pathMention, false, role.Owns...)
	}
	for _, protected := range plan.Boundaries.Protected {
		add(pathMention, false, protected.LocatedText)
	}
	for _, task := range plan.Tasks {
		add(roleMention, false, task.Role)
		add(pathMention, false, task.Files...)
		after := task.Tag.Attr("after")
		for _, match := range numberPattern().FindAllStringIndex(after.Value, -1) {
			add(taskMention, false, markdown.LocatedText{Value: after.Value[match[0]:match[1]], Offset: after.Offset + match[0]})
		}
		found = append(found, mention{task.Tag.Span, taskMention, strconv.Itoa(task.ID), true})
	}
	declared := map[string]bool{}
	for _, match := range criterionIDPattern().FindAllSubmatchIndex(d.src, -1) {
		m := mention{Start: match[0], End: match[1], kind: criterionMention, name: "AC-" + string(d.src[match[2]:match[3]])}
		if c := findCriterion(plan, m.name); c != nil && c.Contains(m.Start) && !declared[c.ID] {
			m.isDeclaration, declared[c.ID] = true, true
		}
		found = append(found, m)
	}
	for _, entry := range plan.Checklist.Entries {
		if entry.Nested {
			found = append(found, mention{
				markdown.Span{Start: entry.Offset, End: d.lineSpanAt(entry.Offset).End}, taskMention, entry.Key, false,
			})
		}
	}
	return found
}

// findValueSpan returns the span of value on its line, where quotes or other values may precede it.
func (t sourceText) findValueSpan(value markdown.LocatedText) markdown.Span {
	rest := string(t.src[value.Offset:max(value.Offset, t.lineSpanAt(value.Offset).End)])
	if skipped := strings.Index(rest, value.Value); skipped >= 0 {
		return markdown.Span{Start: value.Offset + skipped, End: value.Offset + skipped + len(value.Value)}
	}
	return t.findUnderlineSpan(value.Offset)
}

// findMentionAt returns the mention that contains or ends at cursor, and all mentions. A task's <name> counts as a
// mention of the task.
func (d *document) findMentionAt(cursor position) (m mention, all []mention, ok bool) {
	offset, all := d.positionToOffset(cursor), d.listMentions()
	if i := slices.IndexFunc(all, func(m mention) bool { return m.Start <= offset && offset <= m.End }); i >= 0 {
		return all[i], all, true
	}
	if d.planState != nil {
		for _, task := range d.planState.Written.Tasks {
			if name := task.Field("name").Body; name.Contains(offset) {
				return mention{name, taskMention, strconv.Itoa(task.ID), false}, all, true
			}
		}
	}
	return mention{}, all, false
}

func findCriterion(plan *planfile.Plan, id string) *planfile.Criterion {
	index := slices.IndexFunc(plan.Criteria, func(c planfile.Criterion) bool { return mdstate.SameID(c.ID, id) })
	if index >= 0 {
		return &plan.Criteria[index]
	}
	return nil
}
