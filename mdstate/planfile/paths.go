package planfile

import (
	"path"
	"strings"
	"unicode"

	"teddy/mdstate/markdown"
)

// undoEmphasisFormatting restores an unquoted path that a Markdown formatter treated as emphasis: Prettier writes
// src/*.md as src/_.md or src/\*.md, and __init__.py as **init**.py.
func undoEmphasisFormatting(word string) string {
	if !strings.ContainsAny(word, `\*_`) {
		return word
	}
	unescaped := word
	for _, escaped := range []string{`\*`, `\_`, `\[`} {
		unescaped = strings.ReplaceAll(unescaped, escaped, escaped[1:])
	}
	isWindowsPath := !strings.Contains(word, "/") && strings.Contains(unescaped, `\`)
	if isWindowsPath {
		return word
	}
	segments := strings.Split(unescaped, "/")
	for i, segment := range segments {
		name, rest, found := strings.Cut(strings.TrimPrefix(segment, "**"), "**")
		if found && strings.HasPrefix(segment, "**") && name != "" && markdown.NormalizeKey(name) == strings.ToLower(name) {
			segments[i] = "__" + name + "__" + rest
		} else {
			segments[i] = restoreWildcards(segment)
		}
	}
	return strings.Join(segments, "/")
}

// restoreWildcards replaces _ with * where a file name is unlikely to have an underscore. * also matches _, so no match
// is lost.
func restoreWildcards(segment string) string {
	name, extension, _ := strings.Cut(segment, ".")
	if len(name) > 4 && strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__") {
		return segment
	}
	restored := []byte(segment)
	if strings.HasPrefix(name, "__") || strings.HasPrefix(name, "_-") {
		restored[0] = '*'
	}
	if strings.HasSuffix(name, "_") {
		restored[len(name)-1] = '*'
	}
	if extension == "_" || strings.HasSuffix(extension, "._") {
		restored[len(restored)-1] = '*'
	}
	return string(restored)
}

func isPathLike(word string) bool {
	word = strings.TrimRight(word, ".:")
	return strings.ContainsAny(word, `/.*\`) && (word[0] != '(' || strings.Contains(word, ")/")) &&
		strings.Trim(word, "0123456789.") != "" &&
		!markdown.IsInWordList(strings.ToLower(word), "e.g i.e and/or n/a w/ w/o") &&
		!strings.Contains(word, "://") &&
		!hasUnpairedBoldMarker(word)
}

// hasUnpairedBoldMarker reports whether a word only opens or closes bold prose.
func hasUnpairedBoldMarker(word string) bool {
	return strings.Count(word, "**") == 1 && !strings.ContainsAny(word, "/.") && word != "**"
}

// cleanPath normalizes a path or glob, keeping the trailing slash that marks a directory.
func cleanPath(file string) string {
	file = strings.ReplaceAll(strings.ReplaceAll(file, `\`, "/"), ", ", ",")
	if name, lines, found := strings.Cut(file, ":"); found && name != "" && lines != "" &&
		strings.Trim(lines, "0123456789-:L") == "" {
		file = name
	}
	if clean := path.Clean(file); strings.HasSuffix(file, "/") && clean != "." && clean != "/" {
		return clean + "/"
	}
	return path.Clean(file)
}

// extractPaths returns the paths in p, and reports whether p also contains prose.
func (p pathPart) extractPaths() (paths []pathWord, containsProse bool) {
	if len(p.words) == 1 {
		if word := p.words[0]; word.quoted ||
			!markdown.IsInWordList(strings.ToLower(word.text), "none n/a nothing tbd etc ... …") &&
				strings.ContainsFunc(word.text, isPathCharacter) {
			return p.words, false
		}
		return nil, false
	}
	if name, ok := p.joinPathWithSpaces(); ok {
		return []pathWord{name}, false
	}
	for _, word := range p.words {
		if word.isPath() {
			paths = append(paths, word)
		} else if !markdown.IsInWordList(strings.ToLower(word.text), pathStopWords) {
			containsProse = true
		}
	}
	return paths, containsProse || len(paths) == 0
}

func isPathCharacter(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '*' || r == '.' || r == '/'
}

// joinPathWithSpaces joins the words of p into one path if they look like "docs/Release Notes.md".
func (p pathPart) joinPathWithSpaces() (pathWord, bool) {
	first, last := p.words[0], p.words[len(p.words)-1]
	var texts []string
	for _, word := range p.words {
		if word.quoted || len(p.words) > 4 || strings.Contains(word.text, "*") ||
			markdown.IsInWordList(word.text, proseWords) {
			return pathWord{}, false
		}
		texts = append(texts, word.text)
	}
	ok := strings.Contains(first.text, "/") && !strings.HasSuffix(first.text, "/") && path.Ext(first.text) == "" &&
		len(path.Ext(last.text)) > 1 &&
		!strings.Contains(last.text, "/")
	return pathWord{text: strings.Join(texts, " "), offset: first.offset}, ok
}

// readPaths parses a path list such as a <files> field: paths separated by commas or newlines, optionally as bullets,
// in backticks or with a comment such as "(new)". unparsed holds the parts that contain ignored words.
func readPaths(list markdown.LocatedText) (paths, unparsed []markdown.LocatedText) {
	for _, part := range splitPathList(maskListMarkers(list.Value)) {
		words, containsProse := part.extractPaths()
		if part.inComment && (containsProse || len(words) == 0 || !words[0].isPath()) {
			continue
		}
		for _, word := range words {
			paths = append(paths, markdown.LocatedText{Value: word.path(), Offset: list.Offset + word.offset})
		}
		if containsProse {
			unparsed = append(unparsed, markdown.LocatedText{Value: part.String(), Offset: list.Offset + part.words[0].offset})
		}
	}
	return paths, unparsed
}

func (p pathPart) String() string {
	texts := make([]string, len(p.words))
	for i, word := range p.words {
		texts[i] = word.text
	}
	return strings.Join(texts, " ")
}

// maskListMarkers replaces list markers and fence lines with spaces, which preserves byte offsets.
func maskListMarkers(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		maskLength := 0
		if item, ok := markdown.ReadItem(markdown.Line{Start: 0, End: len(line), Text: line}); ok {
			maskLength = item.Offset
		} else if markdown.FenceMarker([]byte(strings.TrimSpace(line))) != nil {
			maskLength = len(strings.TrimSuffix(line, "\n"))
		}
		out.WriteString(strings.Repeat(" ", maskLength) + line[maskLength:])
	}
	return out.String()
}
