package lsp

import (
	"bytes"
	"slices"
	"strings"

	"teddy/mdstate/planfile"
)

// completionContext is the kind of value at the cursor. It is derived from the text before the cursor, because a
// plan that is being edited rarely parses.
type completionContext struct {
	kind         string // a task attribute's name, or a context… constant; "" in prose
	prefix       string // the part of the value before the cursor
	closingQuote string // the quote to append if the value is unterminated
}

const (
	contextPath      = "path"
	contextCriterion = "criterion"
	contextPlan      = "plan"
	contextTask      = "task"
)

var (
	partialAttributePattern = compileLazily(`(?i)<task\s(?:[^<>]*\s)?(role|type|wave|after)\s*=\s*(["']?)([^"'<>\n=]*)$`)
	partialTaskPattern      = compileLazily(`^\s*(<t?a?s?k?)$`)
	partialCriterionPattern = compileLazily(`(?i)\bAC-?[\d.]*$`)
	frontMatterKeyPattern   = compileLazily(`^[\s-]*(\w+):`)
)

func (d *document) findCompletionContext(offset int) completionContext {
	const maxLookBehind = 4096 // bytes; longer than any tag or file list
	plan, before := d.planState.Written, string(d.src[max(0, offset-maxLookBehind):offset])
	line := string(d.src[d.lineSpanAt(offset).Start:offset])
	field := before[strings.LastIndexByte(before, '<')+1:]
	if offset < plan.Body().Start {
		return d.findFrontMatterContext(offset, line)
	}
	if match := partialAttributePattern().FindStringSubmatch("<" + field); match != nil {
		s := completionContext{kind: strings.ToLower(match[1]), prefix: match[3]}
		if s.kind == "after" {
			s.prefix = getLastWord(s.prefix)
		}
		rest := d.src[offset:max(offset, d.lineSpanAt(offset).End)]
		if match[2] != "" && bytes.Count(rest, []byte(match[2]))%2 == 0 {
			s.closingQuote = match[2]
		}
		return s
	}
	match := partialTaskPattern().FindStringSubmatch(line)
	if match != nil && !slices.ContainsFunc(plan.Tasks, func(t planfile.Task) bool { return t.Contains(offset - 1) }) {
		return completionContext{kind: contextTask, prefix: match[1]}
	}
	boundaries, _ := plan.Section("boundaries")
	bullet := strings.TrimLeft(strings.TrimSuffix(line, getLastWord(line)), " \t")
	switch {
	case strings.HasPrefix(field, "files>"),
		boundaries.Contains(offset-1) && slices.Contains([]string{"- ", "* ", "- `", "* `"}, bullet):
		return completionContext{kind: contextPath, prefix: getLastWord(line)}
	case strings.HasPrefix(field, "done>"):
		return completionContext{kind: contextCriterion, prefix: getLastWord(line)}
	case partialCriterionPattern().MatchString(line) && !strings.HasPrefix(line, "#"):
		return completionContext{kind: contextCriterion, prefix: partialCriterionPattern().FindString(line)}
	}
	return completionContext{}
}

// findFrontMatterContext uses the nearest key at or above the cursor, since a block list has its key on an earlier
// line.
func (d *document) findFrontMatterContext(offset int, line string) completionContext {
	prefix := getLastWord(line)
	for lineOffset := offset; !strings.HasSuffix(prefix, ":"); {
		if key := frontMatterKeyPattern().FindStringSubmatch(line); key != nil {
			kinds := map[string]string{"depends_on": contextPlan, "fixes": contextPlan, "owns": contextPath}
			return completionContext{kind: kinds[key[1]], prefix: prefix}
		}
		if lineOffset = d.lineSpanAt(lineOffset).Start - 1; lineOffset < 0 || line == prefix {
			break
		}
		line = d.slice(d.lineSpanAt(lineOffset))
	}
	return completionContext{}
}

func getLastWord(text string) string { return text[strings.LastIndexAny(text, " \t\n,;>[\"'`")+1:] }
