package planfile

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"teddy/mdstate/markdown"
)

// pathPart is one comma-separated element of a path list.
type pathPart struct {
	words      []pathWord
	hasComment bool // a dash or colon follows the words, and may introduce prose
	inComment  bool // the part follows a comma inside such a comment, so it may be prose
}

// pathWord is a word of a pathPart, without Markdown markup.
type pathWord struct {
	text   string
	offset int  // byte offset in the list's text
	quoted bool // a quoted word is always treated as a path
}

func (w pathWord) isPath() bool { return w.quoted || isPathLike(w.text) }

// isFileName reports whether the word can be a file name, unlike parse() or <div>.
func (w pathWord) isFileName() bool {
	return !strings.ContainsAny(w.text, "<>") && !strings.Contains(w.text, "::") && !strings.HasSuffix(w.text, ")") &&
		strings.Count(w.text, "(") == strings.Count(w.text, ")")
}

// isIdentifier reports whether the word is more likely an identifier, such as Tests or parseState, than a file name.
func (w pathWord) isIdentifier() bool {
	return !isPathLike(w.text) && strings.ToLower(w.text) != w.text && !strings.HasSuffix(w.text, "file") &&
		!markdown.IsInWordList(
			w.text,
			"LICENSE LICENCE COPYING NOTICE README CHANGELOG VERSION AUTHORS CODEOWNERS DESCRIPTION NAMESPACE BUILD WORKSPACE",
		)
}

// path returns the word as a path or glob.
func (w pathWord) path() string {
	if w.quoted {
		return cleanPath(w.text)
	}
	return cleanPath(undoEmphasisFormatting(w.text))
}

const (
	pathSeparators   = ",;，；、"
	pathConjunctions = "and or plus & + / | -> => → et y und e 和"
	commentMarkers   = "— – - -- # // ——"
	// pathStopWords are words around a path that do not change its meaning.
	pathStopWords = "the any all every anything everything file files folder folders directory directories dir " +
		"under in inside below within entire whole of contents"
)

// splitPathList splits text into parts, omitting comments in parentheses.
func splitPathList(text string) []pathPart {
	parts := []pathPart{{}}
	unclosedDelimiters := "" // opening delimiters known to have no closing delimiter
	for offset := 0; offset < len(text); {
		part, rest := &parts[len(parts)-1], text[offset:]
		r, size := utf8.DecodeRuneInString(rest)
		if isInlineSpace(r) {
			offset += size
			continue
		}
		if strings.ContainsRune(pathSeparators, r) || r == '\n' {
			parts, offset = append(parts, pathPart{inComment: r != '\n' && (part.hasComment || part.inComment)}), offset+size
			continue
		}
		word, length := pathWord{offset: offset}, 0
		if opener := leadingDelimiter(rest); opener != "" && !strings.Contains(unclosedDelimiters, " "+opener+" ") {
			if word.text, length = cutEnclosed(rest, opener); length < 0 {
				unclosedDelimiters += " " + opener + " "
			}
		}
		if word.quoted = length > 0; !word.quoted {
			length = wordLength(rest)
			word.text = rest[:length]
		}
		offset += length
		switch label := strings.TrimRight(word.text, ":："); {
		case part.hasComment, word.quoted && word.text == "":
		case word.quoted:
			part.words = append(part.words, word)
		case markdown.IsInWordList(word.text, commentMarkers), label == "", word.text == "**":
			part.hasComment = len(part.words) > 0 && word.text != "**"
		case markdown.IsInWordList(strings.ToLower(word.text), pathConjunctions) && len(part.words) > 0:
			parts = append(parts, pathPart{inComment: part.inComment})
		case markdown.IsInWordList(strings.ToLower(word.text), "and or"):
		default:
			word.text = trimMarkup(label)
			isLabel := label != rest[:length] || strings.HasSuffix(label, ":**")
			if isLabel && !word.isPath() && !slices.ContainsFunc(part.words, pathWord.isPath) && startsWithPath(text[offset:]) {
				part.words = nil // as in "Create: src/a.go"
			} else if part.hasComment = isLabel; word.text != "" {
				part.words = append(part.words, word)
			}
		}
	}
	return slices.DeleteFunc(parts, func(p pathPart) bool { return len(p.words) == 0 })
}

func isInlineSpace(r rune) bool {
	return r != '\n' && (unicode.IsSpace(r) || unicode.Is(unicode.Cf, r))
}

func startsWithPath(text string) bool {
	text = strings.TrimLeft(text, " \t")
	return text != "" && (text[0] == '`' || isPathLike(text[:wordLength(text)]))
}

// wordLength returns the length of the first word of text. A comma inside {a,b} is part of the word.
func wordLength(text string) int {
	braceDepth := 0
	for i, r := range text {
		switch {
		case i > 0 && (r == '\n' || r == '`' || r == '（' || r == '—' ||
			r == '<' && (strings.HasPrefix(text[i:], "</") || strings.HasPrefix(text[i:], "<br"))):
			return i
		case r == '{':
			braceDepth++
		case r == '}':
			braceDepth--
		case i > 0 && r == '：':
			return i + len("：")
		case i > 0 && braceDepth <= 0 && (unicode.IsSpace(r) || strings.ContainsRune(pathSeparators, r)):
			return i
		case i > 0 && unicode.IsSpace(r) && text[i-1] != ',':
			return i
		}
	}
	return len(text)
}

func leadingDelimiter(text string) string {
	for _, opener := range []string{"``", "`", `"`, "'", "“", "‘", "(", "（", markdown.CommentOpen, "<", "["} {
		if strings.HasPrefix(text, opener) {
			return opener
		}
	}
	return ""
}

// cutEnclosed parses the quoted string or link that starts text, or skips a parenthesized comment, HTML comment or tag.
// length is 0 if opener is part of a file name, and negative if it is never closed.
func cutEnclosed(text, opener string) (quoted string, length int) {
	switch opener {
	case "(", "（":
		end := findClosingParenthesis(text)
		if end > 0 && end < len(text) && (text[end] == '/' || markdown.IsLetter(text[end])) {
			return "", 0 // as in (auth)/page.tsx
		}
		return "", end
	case "<":
		tag, _ := markdown.ReadTag([]byte(text[:min(len(text), 32)]), 0)
		if markdown.IsInWordList(tag.Name, "file path br code li ul") {
			return "", tag.End
		}
		return "", 0
	case "[":
		link := text[:wordLength(strings.ReplaceAll(text[:min(len(text), markdown.MaxTagLength)], "`", "'"))]
		if name, target, found := strings.Cut(link[1:], "]("); found && strings.HasSuffix(link, ")") {
			return linkedPath(strings.Trim(name, "`"), strings.TrimSuffix(target, ")")), len(link)
		} else if strings.HasPrefix(text, `["`) || !strings.Contains(link, "]") || strings.Index(link, "]") == len(link)-1 {
			return "", 1 // a list in brackets
		}
		return "", 0
	}
	closingDelimiter := cmp.Or(
		map[string]string{"“": "”", "‘": "’", markdown.CommentOpen: markdown.CommentClose}[opener],
		opener,
	)
	inside, _, found := strings.Cut(text[len(opener):], closingDelimiter)
	switch length = len(opener) + len(inside) + len(closingDelimiter); {
	case !found:
		return "", -1
	case opener == markdown.CommentOpen:
		return "", length
	}
	return strings.TrimSpace(inside), length
}

// linkedPath returns the path that a link refers to: text if that is a complete path, otherwise target without the
// leading "../" segments from the plan to the project root.
func linkedPath(text, target string) string {
	target, _, _ = strings.Cut(target, "#")
	fromRoot := target
	for strings.HasPrefix(fromRoot, "../") {
		fromRoot = fromRoot[len("../"):]
	}
	if fromRoot == "" || fromRoot[0] == '/' || strings.ContainsAny(fromRoot, ":%") ||
		isPathLike(text) && !strings.HasSuffix(fromRoot, "/"+text) {
		return text
	}
	return fromRoot
}

func findClosingParenthesis(text string) int {
	depth := 0
	for i, r := range text {
		switch r {
		case '(', '（':
			depth++
		case ')', '）':
			if depth--; depth == 0 {
				return i + utf8.RuneLen(r)
			}
		}
	}
	return -1
}

// trimMarkup removes emphasis markers and punctuation around an unquoted word.
func trimMarkup(word string) string {
	word = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, word)
	if trimmed := strings.TrimRight(word, ".。!"); !strings.HasSuffix("/"+trimmed, "/") || strings.HasSuffix(word, "/.") {
		word = trimmed
	}
	if !strings.Contains(word, "[") {
		word = strings.TrimSuffix(word, "]")
	}
	for _, marker := range []string{"**", "_"} {
		inner, hasOpening := strings.CutPrefix(word, marker)
		inner, hasClosing := strings.CutSuffix(inner, marker)
		if hasOpening && hasClosing && inner != "" && !strings.ContainsAny(inner[:1], "/_") &&
			(marker == "**" || isPathLike(inner)) {
			word = strings.TrimRight(inner, ":")
		}
	}
	return word
}
