package configfile

import (
	"slices"
	"strings"
	"unicode"
)

// findIntendedKey returns the setting that an unknown key is probably a misspelling of, or "".
func findIntendedKey(key string) string {
	key = strings.ToLower(key)
	if slices.ContainsFunc(strings.FieldsFunc(key, unicode.IsPunct), func(word string) bool {
		return strings.HasPrefix(word, "test") // test_cmd, unit-tests, testCommand
	}) {
		return "test"
	}
	for _, known := range configKeys {
		if len(known) > 2 && isWithinOneEdit(key, known) || key == known {
			return known
		}
	}
	return ""
}

// isWithinOneEdit reports whether at most one inserted, deleted, replaced or transposed byte turns a into b.
func isWithinOneEdit(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
