package phases

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Patterns match paths relative to the project root. They may contain *, **, ? and {a,b}. Brackets are literal,
// because web frameworks use them in file names. A pattern that matches a directory matches everything below
// it.

// IsGlob reports whether a pattern has wildcards.
func IsGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?{") }

// MatchesPath reports whether pattern matches file or one of its parent directories.
func MatchesPath(pattern, file string) bool {
	pattern, file = strings.TrimSuffix(pattern, "/"), strings.TrimSuffix(file, "/")
	switch {
	case strings.HasPrefix(file, "../"):
		return false
	case pattern == "." || strings.HasPrefix(file, pattern) && (len(file) == len(pattern) || file[len(pattern)] == '/'):
		return true
	case !IsGlob(pattern):
		return false
	}
	pattern = strings.ReplaceAll(pattern, "[", `\[`)
	for ; file != "." && file != "/"; file = path.Dir(file) {
		if matched, _ := doublestar.Match(pattern, file); matched {
			return true
		}
	}
	return false
}

// PatternsOverlap reports whether some file could match both patterns.
func PatternsOverlap(a, b string) bool {
	if !IsGlob(a) && !IsGlob(b) {
		return MatchesPath(a, b) || MatchesPath(b, a)
	}
	for _, x := range expandBraces(a) {
		for _, y := range expandBraces(b) {
			if !IsGlob(x) && MatchesPath(y, x) || !IsGlob(y) && MatchesPath(x, y) ||
				intersect(splitSegments(x, y), splitSegments(y, x), "**", segmentsIntersect) {
				return true
			}
		}
	}
	return false
}

// splitSegments splits pattern at "/", and appends ** if the pattern must denote a directory.
func splitSegments(pattern, other string) []string {
	parts := strings.Split(strings.TrimSuffix(pattern, "/"), "/")
	if strings.HasSuffix(pattern, "/") || parts[len(parts)-1] == "*" || strings.HasPrefix(other, pattern+"/") {
		return append(parts, "**")
	}
	return parts
}

func segmentsIntersect(a, b string) bool {
	return intersect([]rune(a), []rune(b), '*', func(x, y rune) bool { return x == y || x == '?' || y == '?' })
}

// intersect reports whether some sequence matches both a and b. wildcard matches any run of elements, and
// elementsMatch compares the other elements.
func intersect[T comparable](a, b []T, wildcard T, elementsMatch func(T, T) bool) bool {
	// suffixesMatch[i][j] is the result for a[i:] and b[j:].
	suffixesMatch := make([][]bool, len(a)+1)
	for i := len(a); i >= 0; i-- {
		suffixesMatch[i] = make([]bool, len(b)+1)
		for j := len(b); j >= 0; j-- {
			moreA, moreB := i < len(a), j < len(b)
			switch {
			case moreA && a[i] == wildcard, moreB && b[j] == wildcard:
				suffixesMatch[i][j] = moreA && suffixesMatch[i+1][j] || moreB && suffixesMatch[i][j+1]
			case moreA && moreB:
				suffixesMatch[i][j] = suffixesMatch[i+1][j+1] && elementsMatch(a[i], b[j])
			default:
				suffixesMatch[i][j] = !moreA && !moreB
			}
		}
	}
	return suffixesMatch[0][0]
}

func expandBraces(pattern string) []string {
	const maxExpansions = 256
	before, rest, opened := strings.Cut(pattern, "{")
	alternatives, after, closed := strings.Cut(rest, "}")
	if !opened || !closed {
		return []string{pattern}
	}
	suffixes := expandBraces(after)
	if len(suffixes)*(strings.Count(alternatives, ",")+1) > maxExpansions {
		alternatives = "*"
	}
	var expansions []string
	for alternative := range strings.SplitSeq(alternatives, ",") {
		for _, suffix := range suffixes {
			expansions = append(expansions, before+alternative+suffix)
		}
	}
	return expansions
}

// HaveCommonPrefix reports whether a and b are equal up to the first wildcard. It is a cheap necessary condition for
// PatternsOverlap.
func HaveCommonPrefix(a, b string) bool {
	for i := range min(len(a), len(b)) {
		if IsGlob(a[i:i+1]) || IsGlob(b[i:i+1]) {
			return true
		} else if a[i] != b[i] {
			return a == "." || b == "."
		}
	}
	return true
}

// IsOutsideProject reports whether file, or one of its brace alternatives, is outside the project root.
func IsOutsideProject(file string) bool {
	first, _, _ := strings.Cut(file, "/")
	isSeparator := func(r rune) bool { return strings.ContainsRune("/{,}", r) }
	hasParentSegment := strings.Contains(file, "..") && slices.Contains(strings.FieldsFunc(file, isSeparator), "..")
	isInHome := slices.Contains([]string{"~", "$HOME", "${HOME}", "%USERPROFILE%"}, first)
	hasDriveLetter := strings.Index(file, ":/") == 1
	hasAbsoluteAlternative := strings.HasPrefix(file, "{/") || strings.HasPrefix(file, "{") && strings.Contains(file, ",/")
	return hasParentSegment || !filepath.IsLocal(file) || isInHome || hasDriveLetter || hasAbsoluteAlternative
}
