package planfile

import (
	"slices"
	"strings"

	"teddy/mdstate/markdown"
)

// labelKind classifies the entries below a label in the Boundaries section.
type labelKind int

const (
	labelNeutral    labelKind = iota // not a recognized label
	labelProtecting                  // DO NOT CHANGE, or a synonym
	labelPermitting                  // SCOPE LIMITS, or a list of what may change
)

// boundaryLabel is a heading, tag, line or list item that applies to the entries below it.
type boundaryLabel struct {
	kind  labelKind
	depth int
}

// The nesting depth of each form of label. A heading's depth is its level, 1 to 6.
const (
	tagDepth = iota + 7
	lineDepth
	_
	itemDepth
)

// standardLabels protect paths anywhere in the plan; synonymLabels only inside the Boundaries section.
var (
	standardLabels = []string{
		"do not change",
		"do not modify",
		"do not touch",
		"do not edit",
		"don t change",
		"don t modify",
		"don t touch",
		"don t edit",
		"dont change",
		"dont touch",
	}
	synonymLabels = []string{
		"never change",
		"never modify",
		"never touch",
		"never edit",
		"must not change",
		"must not be changed",
		"must not be modified",
		"not to change",
		"not to be changed",
		"not to touch",
		"off limits",
		"hands off",
		"protected",
		"frozen",
		"locked",
		"read only",
		"ne pas modifier",
		"ne pas toucher",
		"ne pas changer",
		"no modificar",
		"no cambiar",
		"no tocar",
		"não alterar",
		"não modificar",
		"nicht ändern",
		"non modificare",
		"не менять",
		"не изменять",
		"禁止修改",
		"不要修改",
		"不得修改",
		"不可修改",
		"変更禁止",
	}
	scopeLabels = []string{
		"scope limits",
		"scope limit",
		"scope",
		"out of scope",
		"in scope",
		"non goals",
		"may change",
		"can change",
		"allowed",
		"ok to change",
		"safe to change",
	}
)

func isStandardLabel(text string) bool {
	_, _, found := cutLabel(text, standardLabels)
	return found
}

// isBoundaryHeading reports whether h starts a part of the boundaries, even outside the Boundaries section.
func isBoundaryHeading(h markdown.Heading) bool {
	if !strings.Contains(h.Key, "do") {
		return strings.HasPrefix(h.Key, "scope limits")
	}
	kind, rest := readBoundaryLabel(h.Text)
	return kind == labelProtecting && isStandardLabel(h.Text) && !startsWithProse(rest)
}

func tagLabelKind(name string) labelKind {
	kind, _ := readBoundaryLabel(name)
	return kind
}

// readBoundaryLabel returns the kind of the label that text starts with, and the text after the label.
func readBoundaryLabel(text string) (labelKind, string) {
	isStandalone := func(before, rest string) bool {
		return !startsWithProse(rest) &&
			(rest == "" || startsWithComment(rest) || strings.ContainsAny(text[len(before):len(text)-len(rest)], ":："))
	}
	if before, rest, found := cutLabel(text, standardLabels); found && (before == "" || isStandalone(before, rest)) {
		return labelProtecting, rest
	}
	if before, rest, found := cutLabel(text, synonymLabels); found &&
		(isStandalone(before, rest) || before == "" && startsWithPath(rest)) {
		return labelProtecting, rest
	}
	if before, rest, found := cutLabel(text, scopeLabels); found &&
		(isStandalone(before, rest) || strings.HasPrefix(markdown.NormalizeKey(text), "scope limits")) {
		return labelPermitting, rest
	}
	return labelNeutral, text
}

// cutLabel splits text around one of labels, searching its first words up to any path. Trailing words such as "the
// following files:" count as part of the label.
func cutLabel(text string, labels []string) (before, rest string, found bool) {
	const maxWords = 8
	type word struct {
		markdown.Span
		key string
	}
	var words []word
	for offset := 0; len(words) < maxWords; {
		start := strings.IndexFunc(text[offset:], markdown.IsWordCharacter)
		if start < 0 || strings.ContainsAny(text[offset:offset+start], "/`") ||
			strings.HasSuffix(text[offset:offset+start], ".") {
			break
		}
		start += offset
		offset = len(text) - len(strings.TrimLeftFunc(text[start:], markdown.IsWordCharacter))
		if offset+1 < len(text) && (text[offset] == '/' || text[offset] == '.' && markdown.IsLetter(text[offset+1])) ||
			text[offset:] == "/" {
			break
		}
		words = append(words, word{markdown.Span{Start: start, End: offset}, strings.ToLower(text[start:offset])})
	}
	for first := range words {
		key := ""
		for last := first; last < min(len(words), first+4); last++ {
			if key = strings.TrimSpace(key + " " + words[last].key); !slices.Contains(labels, key) {
				continue
			}
			end := words[last].End
			for _, next := range words[last+1:] {
				if !markdown.IsInWordList(next.key, "the any of these following files file paths folders directories below list") ||
					strings.Contains(text[end:next.Start], ":") {
					break
				}
				end = next.End
			}
			rest = text[end:]
			for _, delimiter := range []string{"**", "__", ")", ":", "：", "**", "__"} {
				rest = strings.TrimPrefix(rest, delimiter)
			}
			if rest = strings.TrimSpace(rest); markdown.NormalizeKey(rest) == "" && !strings.Contains(rest, "*") {
				rest = ""
			}
			if first > 0 {
				before = text[:words[first].Start]
			}
			return before, rest, true
		}
	}
	return "", text, false
}

// isBareLabel reports whether text only introduces what follows, as "Backend:" and "**Backend**" do.
func isBareLabel(text string) bool {
	bold := len(text) > 4 && strings.HasPrefix(text, "**") && strings.Index(text[2:], "**") == len(text)-4
	trimmed := strings.TrimRight(text, "*")
	return (bold || strings.HasSuffix(trimmed, ":") || strings.HasSuffix(trimmed, "：")) &&
		!startsWithPath(trimMarkup(text))
}

func startsWithComment(text string) bool {
	first, _, _ := strings.Cut(text, " ")
	return strings.HasPrefix(text, "(") || markdown.IsInWordList(first, commentMarkers)
}

func startsWithProse(text string) bool {
	return text != "" && !startsWithComment(text) && !startsWithPath(text)
}
