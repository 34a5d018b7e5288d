package privacy

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// NewUserScanner returns a Scanner with the user's banned terms. The list is stored outside any repository, because it
// is itself private.
func NewUserScanner() (*Scanner, error) {
	dir := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(dir) {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, err
		}
		dir = filepath.Join(home, ".config")
	}
	file := filepath.Join(dir, "teddy", "banned-terms")
	list, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if slices.Contains(list, 0) {
		return nil, errors.New(file + " holds NUL bytes, as UTF-16 does; save it as UTF-8")
	}
	s := &Scanner{}
	s.AddBannedTerms(string(list))
	return s, nil
}

// AddBannedTerms adds banned terms, one to a line; # starts a comment line.
func (s *Scanner) AddBannedTerms(list string) {
	for line := range strings.Lines(strings.TrimPrefix(list, "\ufeff")) {
		if words := splitWords(line); len(words) > 0 && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			s.terms = append(s.terms, words)
		}
	}
}

// splitWords splits text into lower-case words, at punctuation and at camelCase boundaries.
func splitWords(text string) []string {
	var words []string
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for field := range strings.FieldsFuncSeq(text, isSeparator) {
		runes, start := []rune(field), 0
		for i := 1; i < len(runes); i++ {
			startsWord := unicode.IsUpper(runes[i]) &&
				(!unicode.IsUpper(runes[i-1]) || i+1 < len(runes) && unicode.IsLower(runes[i+1]))
			if startsWord || unicode.IsDigit(runes[i]) != unicode.IsDigit(runes[i-1]) {
				words, start = append(words, strings.ToLower(string(runes[start:i]))), i
			}
		}
		words = append(words, strings.ToLower(string(runes[start:])))
	}
	return words
}

// containsWordSequence reports whether some consecutive words concatenate to term.
func containsWordSequence(words []string, term string) bool {
	for i := range words {
		rest := term
		for _, word := range words[i:] {
			var ok bool
			if rest, ok = strings.CutPrefix(rest, word); !ok {
				break
			} else if rest == "" {
				return true
			}
		}
	}
	return false
}
