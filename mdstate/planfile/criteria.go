package planfile

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
)

// Criterion is an acceptance criterion.
type Criterion struct {
	markdown.Span
	ID    string
	Title string
	Text  string
}

// gherkinKeywords lists the keywords for Given, When and Then in several languages.
var gherkinKeywords = [][3]string{
	{"given", "when", "then"},
	{"donné donnée donnés données soit", "quand lorsque lorsqu", "alors"},
	{"dado dada dados dadas dato", "cuando quando", "entonces então allora"},
	{"angenommen gegeben", "wenn", "dann"},
	{"дано допустим пусть", "когда", "тогда то"},
}

// unspacedGherkinKeywords is like gherkinKeywords, for languages without spaces between words.
var unspacedGherkinKeywords = [3]string{"假如 假设 假定 给定 前提", "当 當 もし", "那么 那麼 则 則 ならば"}

// IsTestable reports whether the criterion has the Given/When/Then form.
func (c Criterion) IsTestable() bool {
	words := markdown.NormalizeKey(c.Text)
	hasAll := func(steps [3]string, contains func(string) bool) bool {
		return markdown.AnyWordMatches(steps[0], contains) && markdown.AnyWordMatches(steps[1], contains) &&
			markdown.AnyWordMatches(steps[2], contains)
	}
	return slices.ContainsFunc(gherkinKeywords, func(steps [3]string) bool {
		return hasAll(steps, func(word string) bool { return markdown.IsInWordList(word, words) })
	}) || hasAll(unspacedGherkinKeywords, func(word string) bool { return strings.Contains(c.Text, word) })
}

// cutCriterionID splits "AC-3" from the start of a heading or list item.
func cutCriterionID(text string) (id, title string, ok bool) {
	text = strings.TrimLeftFunc(text, func(r rune) bool { return !markdown.IsWordCharacter(r) })
	if len(text) < 3 || !strings.EqualFold(text[:2], "AC") {
		return "", "", false
	}
	text = strings.TrimLeft(text[2:], "-‑‐–_ ")
	if text == "" || !markdown.IsDigit(text[0]) {
		return "", "", false
	}
	number := mdstate.PhaseID(text)
	return "AC-" + number, strings.Trim(text[len(number):], "*_]:：.—–- \u00a0"), true
}

func (p *Plan) readCriteria() {
	section, _ := p.Section("acceptance criteria")
	tagged := p.parseTagCriteria()
	criteria := slices.Concat(tagged, p.parseHeadingCriteria(section, tagged))
	slices.SortFunc(criteria, func(a, b Criterion) int { return a.Start - b.Start })
	criteria = append(criteria, p.parseListCriteria(section, criteria)...)
	slices.SortFunc(criteria, func(a, b Criterion) int { return a.Start - b.Start })
	p.Criteria = criteria
}

func (p *Plan) parseTagCriteria() []Criterion {
	var criteria []Criterion
	for i, tag := range p.Tags {
		if tag.Name != "ac" || tag.Closing {
			continue
		}
		body := p.SpanInsideTag(i)
		if id, _, ok := cutCriterionID("AC-" + strings.TrimLeft(tag.Attr("id").Value, "ACac")); ok {
			text := markdown.Dedent(p.Text(body))
			first, _, _ := strings.Cut(text, "\n")
			if strings.HasPrefix(first, "```") {
				first = ""
			}
			criteria = append(
				criteria,
				Criterion{
					markdown.Span{Start: tag.Start, End: body.End},
					id,
					strings.TrimSpace(strings.ReplaceAll(first, "**", "")),
					text,
				},
			)
		}
	}
	return criteria
}

func (p *Plan) parseHeadingCriteria(section markdown.Span, tagged []Criterion) []Criterion {
	var criteria []Criterion
	for _, h := range p.Headings {
		id, title, ok := cutCriterionID(h.Text)
		if !ok || isInsideCriterion(tagged, h.Start) ||
			isInsideCriterion(criteria, h.Start) && strings.HasPrefix(id+".", criteria[len(criteria)-1].ID+".") {
			continue
		}
		span := p.TruncateAtSectionTag(markdown.Span{Start: h.Start, End: p.SpanUnderHeading(h).End})
		if section.Contains(span.Start) {
			span.End = min(span.End, section.End)
		}
		criteria = append(criteria, Criterion{span, id, title, markdown.Dedent(p.Text(span))})
	}
	return criteria
}

// parseListCriteria parses the criteria written as lines, list items or table rows of section, omitting those in known.
func (p *Plan) parseListCriteria(section markdown.Span, known []Criterion) []Criterion {
	isKnown := map[string]bool{}
	for _, c := range known {
		isKnown[mdstate.IDKey(c.ID)] = true
	}
	var criteria []Criterion
	for line := range p.Lines(section) {
		text := line.Text
		if item, ok := markdown.ReadItem(line); ok {
			text = item.Value
		}
		if id, title, ok := cutCriterionID(text); ok && !isKnown[mdstate.IDKey(id)] && !isInsideCriterion(known, line.Start) {
			if last := len(criteria) - 1; last >= 0 {
				criteria[last].End = line.Start
			}
			criteria = append(
				criteria,
				Criterion{Start: line.Start, End: section.End, ID: id, Title: strings.Trim(title, "| ")},
			)
		}
	}
	for i := range criteria {
		criteria[i].Text = markdown.Dedent(p.Text(criteria[i].Span))
	}
	return criteria
}

func isInsideCriterion(sorted []Criterion, offset int) bool {
	next, _ := slices.BinarySearchFunc(sorted, offset+1, func(c Criterion, offset int) int { return c.Start - offset })
	return next > 0 && sorted[next-1].Contains(offset)
}

var criterionReferencePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(
		`(?i)^AC-?(\d+(?:\.\d+)*[a-z]?)\b` +
			`(?:\s*(?:through|thru|to|\.\.+|…|→|à|a|[-–—])\s*AC-?(\d+)\b|(?:\.\.+|[-–]|\s+through\s+)(\d+)\b)?`,
	)
})

// ParseCriterionIDs returns the criterion ids that text mentions, expanding ranges such as "AC-1 through AC-6".
func ParseCriterionIDs(text string) []string {
	const maxIDCount = 1000
	var ids []string
	for _, hyphen := range []string{"‑", "‐", "–", " ", "_"} {
		text = strings.ReplaceAll(text, "AC"+hyphen, "AC-")
	}
	for offset := 0; offset+2 < len(text); offset++ {
		if text[offset]|0x20 != 'a' || text[offset+1]|0x20 != 'c' ||
			text[offset+2] != '-' && !markdown.IsDigit(text[offset+2]) ||
			offset > 0 && markdown.IsLetter(text[offset-1]) {
			continue
		}
		match := criterionReferencePattern().FindStringSubmatch(text[offset:min(len(text), offset+64)])
		if match == nil {
			continue
		}
		ids = append(ids, "AC-"+match[1])
		first, _ := strconv.Atoi(match[1])
		last, _ := strconv.Atoi(match[2] + match[3])
		for n := first + 1; n < last && len(ids) < maxIDCount; n++ {
			ids = append(ids, "AC-"+strconv.Itoa(n))
		}
		if match[3] != "" && last > first {
			ids = append(ids, "AC-"+match[3])
		}
	}
	return ids
}

// TasksForCriterion returns the ids of the tasks whose <done> mentions criterion.
func (p *Plan) TasksForCriterion(criterion string) []int {
	var ids []int
	for _, task := range p.Tasks {
		if task.ReferencesCriterion(criterion) {
			ids = append(ids, task.ID)
		}
	}
	return ids
}

// ReferencesCriterion reports whether the task's <done> mentions criterion.
func (t Task) ReferencesCriterion(criterion string) bool {
	return slices.ContainsFunc(
		ParseCriterionIDs(t.Field("done").Value),
		func(id string) bool { return mdstate.SameID(id, criterion) },
	)
}
