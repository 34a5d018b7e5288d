package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
)

// Stage is the state of the source tool's loop.
type Stage string

// The stages.
const (
	StageUnknown  Stage = "unknown"
	StageIdle     Stage = "idle"
	StagePlanned  Stage = "planned"
	StageApplying Stage = "applying"
	StageApplied  Stage = "applied"
)

// Position is the progress that a STATE.md reports. It is displayed and compared with the plan files; it never makes a
// plan approved or finished.
type Position struct {
	Stage  Stage    `json:"stage"`
	Phase  string   `json:"phase,omitempty"`
	Plans  []string `json:"plans"` // the ids of the current plans
	Status string   `json:"status,omitempty"`

	diagram *Position // the position in the loop diagram, if STATE.md has one
}

// stagePhrases are tried in order, since "APPLY complete, ready for UNIFY" also says "complete".
var stagePhrases = []struct {
	stage   Stage
	phrases []string
}{
	{
		StageApplied,
		[]string{
			"ready for unify", "ready to unify", "awaiting unify", "unify next", "needs unify", "ready for verification",
			"verifying",
		},
	},
	{
		StagePlanned,
		[]string{
			"ready for apply", "ready to apply", "awaiting approval", "awaiting apply", "ready to execute",
			"ready for execution", "plan created", "planned",
		},
	},
	{StageApplying, []string{"executing", "in progress", "applying", "not complete", "incomplete"}},
	{StageApplied, []string{"apply complete"}},
	{
		StageIdle,
		[]string{
			"ready to plan", "ready for next", "ready for plan", "defining requirements", "complete", "completed", "shipped",
			"done", "archived", "released", "tagged", "idle",
		},
	},
}

func parseStage(text string) Stage {
	key := " " + markdown.NormalizeKey(text) + " "
	for _, known := range stagePhrases {
		if slices.ContainsFunc(known.phrases, func(phrase string) bool { return strings.Contains(key, " "+phrase+" ") }) {
			return known.stage
		}
	}
	return StageUnknown
}

var (
	planIDPattern = sync.OnceValue(
		func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[^\w.-])(\d{1,3}(?:\.\d+)*[A-Za-z]?-\d{2})\b`) },
	)
	loopDiagramPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`UNIFY\s*\n\s*([✓○◉◑●])\s+([✓○◉◑●])\s+([✓○◉◑●])(.*)`)
	})
)

func findPlanIDs(text string) []string {
	var ids []string
	for _, match := range planIDPattern().FindAllStringSubmatch(text, -1) {
		if !slices.Contains(ids, match[1]) {
			ids = append(ids, match[1])
		}
	}
	return ids
}

// ReadPosition reads the STATE.md of PAUL or GSD.
func ReadPosition(src []byte) *Position {
	doc := markdown.Parse("", src)
	section := doc.Body()
	if h, ok := doc.Heading("current position"); ok {
		section = doc.SpanUnderHeading(h)
	}
	field := func(label string) string {
		value, _ := doc.Field(section, label)
		return doc.Text(value)
	}
	pos := &Position{Status: cmp.Or(field("status"), field("stage"), field("statut")), diagram: parseLoopDiagram(src)}
	pos.Phase, _ = mdstate.CutPhase(field("phase"))
	statusTexts := append([]string{pos.Status, field("plan")}, markdown.TextValues(doc.FrontMatterValues("status"))...)
	for _, h := range doc.Headings {
		if strings.HasPrefix(markdown.NormalizeKey(h.Text), "current phase") {
			statusTexts = append(statusTexts, h.Text)
		}
	}
	for pos.Stage = StageUnknown; pos.Stage == StageUnknown && len(statusTexts) > 0; statusTexts = statusTexts[1:] {
		pos.Stage = parseStage(statusTexts[0])
	}
	if pos.Plans = findPlanIDs(pos.Status); len(pos.Plans) == 0 || pos.Stage == StageApplying {
		pos.Plans = findPlanIDs(field("plan"))
	}
	if number := field("plan"); mdstate.PhaseID(number) == number && number != "" && pos.Phase != "" {
		pos.Plans = []string{pos.Phase + "-" + number}
	}
	if pos.Stage == StageUnknown && pos.diagram != nil {
		pos.Stage, pos.Plans = pos.diagram.Stage, pos.diagram.Plans
	}
	if pos.Stage == StageIdle || pos.Stage == StageApplying && parseStage(field("plan")) == StageIdle {
		pos.Plans = nil
	}
	pos.Status = markdown.Truncate(markdown.ToSingleLine(pos.Status), 100)
	return pos
}

func parseLoopDiagram(src []byte) *Position {
	match := loopDiagramPattern().FindStringSubmatch(string(src))
	if match == nil {
		return nil
	}
	diagram := &Position{Stage: StageApplying, Plans: findPlanIDs(match[4])}
	switch symbols := strings.Join(match[1:4], ""); {
	case symbols == "✓✓✓", symbols == "○○○":
		diagram.Stage = StageIdle
	case strings.HasSuffix(symbols, "○○"):
		diagram.Stage = StagePlanned
	case match[2] == "✓", match[3] != "○":
		diagram.Stage = StageApplied
	}
	return diagram
}
