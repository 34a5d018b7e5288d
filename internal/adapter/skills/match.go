package skills

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Rule is the kind of trigger that produced a Choice.
type Rule string

// The rules, strongest first.
const (
	ByName    Rule = "name"
	ByURL     Rule = "url"
	ByKeyword Rule = "keyword"
	BySignOff Rule = "sign-off"
	ByHint    Rule = "search-hint"
)

const (
	defaultPriority = 50
	maxPromptLength = 64 << 10
)

// Choice is a skill that matches a text, with the details of the match.
type Choice struct {
	Skill    Skill  `json:"skill"`
	Rule     Rule   `json:"rule"`
	Text     string `json:"text"`               // the words that matched
	Pattern  string `json:"pattern,omitempty"`  // the pattern that matched
	Excluded string `json:"excluded,omitempty"` // the text that matched the skill's exclude pattern
}

// Reason returns a short explanation of the match.
func (c Choice) Reason() string {
	switch {
	case c.Excluded != "":
		return fmt.Sprintf("%q is a keyword, but %q excludes it", c.Text, c.Excluded)
	case c.Rule == ByName:
		return "the text starts with its name"
	case c.Rule == BySignOff:
		return fmt.Sprintf("%q ends the session", c.Text)
	}
	return fmt.Sprintf("%s %q, priority %d", strings.ReplaceAll(string(c.Rule), "-", " "), c.Text, c.Skill.priority())
}

func (s Skill) priority() int {
	if s.Triggers.Priority == nil {
		return defaultPriority
	}
	return *s.Triggers.Priority
}

// Match returns the best skill for prompt. A sign-off such as "done" matches only if loaded is not empty.
func Match(skills []Skill, prompt string, loaded ...string) (Choice, bool) {
	for _, choice := range ListCandidates(skills, prompt) {
		if choice.Excluded == "" && (choice.Rule != BySignOff || len(loaded) > 0) {
			return choice, true
		}
	}
	return Choice{}, false
}

// ListCandidates lists the skills whose triggers match prompt, best first: by rule, then lowest priority, then name. It
// includes excluded skills.
func ListCandidates(skills []Skill, prompt string) []Choice {
	prompt = strings.TrimSpace(stripInjectedBlocks(prompt))
	prompt = prompt[:min(len(prompt), maxPromptLength)]
	return rankMatches(skills, prompt, matchByName, matchByURL, matchByKeyword, matchBySignOff)
}

// MatchSearchHints lists the skills that have a search hint occurring in task, best first.
func MatchSearchHints(skills []Skill, task string) []Choice {
	return rankMatches(skills, task, matchByHint)
}

func rankMatches(skills []Skill, text string, rules ...func(Skill, string) Choice) []Choice {
	remaining := slices.SortedFunc(slices.Values(skills), func(a, b Skill) int {
		return cmp.Or(cmp.Compare(a.priority(), b.priority()), cmp.Compare(a.Name, b.Name))
	})
	var choices []Choice
	for _, rule := range rules {
		var unmatched []Skill
		for _, skill := range remaining {
			if choice := rule(skill, text); choice.Text != "" {
				choice.Skill = skill
				choices = append(choices, choice)
			} else {
				unmatched = append(unmatched, skill)
			}
		}
		remaining = unmatched
	}
	return choices
}

// IsIndexed reports whether the skill's front matter opts in to matching.
func (s Skill) IsIndexed() bool {
	triggers := s.Triggers
	return triggers.Priority != nil || triggers.EndOfSession ||
		len(triggers.Keywords)+len(triggers.URLs)+len(s.SearchHints)+len(s.Requires)+len(s.Companions) > 0
}

// matchByName matches the first word of prompt. Without a leading slash, it matches only an Indexed skill.
func matchByName(skill Skill, prompt string) Choice {
	firstWord := prompt
	if end := strings.IndexFunc(prompt, unicode.IsSpace); end >= 0 {
		firstWord = prompt[:end]
	}
	if (skill.IsIndexed() || strings.HasPrefix(firstWord, "/")) && SameName(firstWord, skill.Name) {
		return Choice{Rule: ByName, Text: firstWord}
	}
	return Choice{}
}

func matchByURL(skill Skill, prompt string) Choice {
	return firstMatch(ByURL, skill.Triggers.URLs, prompt)
}

func matchByKeyword(skill Skill, prompt string) Choice {
	choice := firstMatch(ByKeyword, skill.Triggers.Keywords, prompt)
	if choice.Text != "" && skill.Triggers.Exclude != "" {
		choice.Excluded = findPattern(skill.Triggers.Exclude, prompt)
	}
	return choice
}

func matchBySignOff(skill Skill, prompt string) Choice {
	if !skill.Triggers.EndOfSession {
		return Choice{}
	}
	const signOff = `^((ok(ay)?|thanks),? )?((all|we['’]?re|i['’]?m) )?` +
		`(done|finished|that['’]?s (it|all)|wrap(ping)? up|(good)?bye)( for (now|today))?[.! ]*$`
	return Choice{Rule: BySignOff, Text: findPattern(signOff, prompt)}
}

// matchByHint matches a search hint at the start of a word, so "fix" matches "fixes" but not "prefix".
func matchByHint(skill Skill, task string) Choice {
	for _, hint := range skill.SearchHints {
		if hint != "" && strings.Contains(strings.ToLower(task), strings.ToLower(hint)) &&
			findPattern(`\b`+regexp.QuoteMeta(hint), task) != "" {
			return Choice{Rule: ByHint, Text: hint}
		}
	}
	return Choice{}
}

func firstMatch(rule Rule, patterns []string, text string) Choice {
	for _, pattern := range patterns {
		if match := findPattern(pattern, text); match != "" {
			return Choice{Rule: rule, Text: match, Pattern: pattern}
		}
	}
	return Choice{}
}

// findPattern returns the first match of pattern in text. An invalid pattern matches nothing.
func findPattern(pattern, text string) string {
	re, err := compileTrigger(pattern)
	if err != nil {
		return ""
	}
	match := re.FindString(text)
	return cmp.Or(
		strings.TrimFunc(match, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }),
		match,
	)
}

// compileTrigger compiles pattern case-insensitively. Go's \b is ASCII-only, so a leading or trailing \b, where
// triggers use it, is replaced by a Unicode word boundary.
func compileTrigger(pattern string) (*regexp.Regexp, error) {
	const nonWordClass = `[^\pL\pN_]`
	if rest, ok := strings.CutPrefix(pattern, `\b`); ok {
		pattern = `(?-i:^|` + nonWordClass + `)` + rest
	}
	if rest, ok := strings.CutSuffix(pattern, `\b`); ok && !strings.HasSuffix(rest, `\`) {
		pattern = rest + `(?-i:$|` + nonWordClass + `)`
	}
	return regexp.Compile("(?i)" + pattern)
}

// InvalidPatterns lists the triggers that are not regular expressions and so never match.
func (s Skill) InvalidPatterns() []string {
	return slices.DeleteFunc(
		slices.Concat(s.Triggers.Keywords, s.Triggers.URLs, stringList{s.Triggers.Exclude}),
		func(pattern string) bool {
			_, err := compileTrigger(pattern)
			return err == nil
		},
	)
}

// stripInjectedBlocks removes the tagged blocks that a client injects into prompt, which the user did not write.
func stripInjectedBlocks(prompt string) string {
	tags := []string{
		"system-reminder", "task-notification", "local-command-stdout", "hook_context", "workflow-state",
	}
	for _, tag := range tags {
		var builder strings.Builder
		for prompt != "" {
			before, inside, _ := strings.Cut(prompt, "<"+tag+">")
			builder.WriteString(before)
			_, prompt, _ = strings.Cut(inside, "</"+tag+">")
		}
		prompt = builder.String()
	}
	return prompt
}
