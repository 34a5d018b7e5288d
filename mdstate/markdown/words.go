package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// NormalizeKey reduces a title to lower-case words, so that "**DO NOT CHANGE:**" and
// "do_not_change" compare equal.
func NormalizeKey(title string) string {
	key, needsSpace := make([]byte, 0, 64), false
	for _, r := range title {
		if !IsWordCharacter(r) {
			needsSpace = len(key) > 0
			continue
		}
		if needsSpace {
			key, needsSpace = append(key, ' '), false
		}
		key = utf8.AppendRune(key, unicode.ToLower(r))
	}
	return string(key)
}

// IsWordCharacter reports whether r is a letter or a digit.
func IsWordCharacter(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// ContainsAnyWord reports whether text contains one of the space-separated words, ignoring case.
func ContainsAnyWord(text, words string) bool {
	return AnyWordMatches(NormalizeKey(text), func(word string) bool { return IsInWordList(word, words) })
}

// AnyWordMatches reports whether predicate is true for any of the space-separated words.
func AnyWordMatches(words string, predicate func(word string) bool) bool {
	for word := range strings.FieldsSeq(words) {
		if predicate(word) {
			return true
		}
	}
	return false
}

// IsInWordList reports whether word is one of the space-separated words.
func IsInWordList(word, words string) bool {
	for offset := 0; word != ""; offset++ {
		n := strings.Index(words[offset:], word)
		if n < 0 {
			break
		}
		offset += n
		if end := offset + len(word); (offset == 0 || words[offset-1] <= ' ') && (end == len(words) || words[end] <= ' ') {
			return !strings.ContainsAny(word, " \t\n")
		}
	}
	return false
}

func hasAnyPrefix(text, words string) bool {
	return AnyWordMatches(words, func(word string) bool { return strings.HasPrefix(text, word) })
}

// IsEmptyPlaceholder reports whether text is a placeholder for an empty list, such as "None yet." or "—".
func IsEmptyPlaceholder(text string) bool {
	switch NormalizeKey(text) {
	case "":
		return strings.Trim(text, "|-—–.*_()[] \t") == ""
	case "none", "none yet", "none currently", "none so far", "none active":
		return true
	}
	return false
}

// CutTrailingComment splits text at the start of a trailing comment, such as one in parentheses or after a dash.
func CutTrailingComment(text string) (before, comment string) {
	end := len(text)
	for _, separator := range []string{" (", " — ", " – ", " - ", " -- ", ": ", " # "} {
		if offset := strings.Index(text[:end], separator); offset >= 0 {
			end = offset
		}
	}
	return text[:end], text[end:]
}
