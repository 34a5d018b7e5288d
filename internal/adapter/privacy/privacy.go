// Package privacy detects text that must not be published: secrets, personal data and banned terms.
package privacy

import (
	"net/url"
	"slices"
	"strings"
)

// AllowMarker is the marker that exempts its line from every rule except Scanner.Secrets.
const AllowMarker = "privacy-scan:allow"

// KindLocalSecret is the Kind of a Finding that is one of Scanner.Secrets.
const KindLocalSecret = "a secret from a local file"

// Finding is one match in a scanned line.
type Finding struct {
	Kind string
	Hint string // enough of the match to locate it, but not to use it
}

// Scanner detects secrets, personal data and banned terms in lines of text.
type Scanner struct {
	Secrets []string // exact values that must not appear
	terms   [][]string
}

// ScanLine returns the findings in line.
func (s *Scanner) ScanLine(line string) []Finding {
	var findings []Finding
	for _, secret := range s.Secrets {
		if strings.Contains(line, secret) {
			return []Finding{{KindLocalSecret, redact(secret)}}
		}
	}
	if strings.Contains(line, AllowMarker) {
		return nil
	}
	lower := strings.ToLower(line)
	var seen []string
	// Short patterns match binary data by chance.
	isBinary := strings.ContainsFunc(line, func(r rune) bool { return r < '\t' })
	for _, rule := range rules() {
		hasKeyword := slices.ContainsFunc(
			rule.keywords,
			func(keyword string) bool { return strings.Contains(lower, keyword) },
		)
		if !hasKeyword || isBinary && rule.kind != kindPrivateKey && rule.kind != kindToken {
			continue
		}
		for _, groups := range rule.pattern.FindAllStringSubmatch(line, -1) {
			if match := strings.Join(
				groups[1:],
				"",
			); !slices.Contains(seen, match) &&
				(rule.isGenuine == nil || rule.isGenuine(match)) {
				findings, seen = append(findings, Finding{rule.kind, redact(match)}), append(seen, match)
			}
		}
	}
	if len(s.terms) > 0 {
		words := splitWords(line)
		for _, term := range s.terms {
			if joinedTerm := strings.Join(
				term, "",
			); (!isBinary || len(joinedTerm) > 5) &&
				containsWordSequence(words, joinedTerm) {
				findings = append(findings, Finding{"a banned term", strings.Join(term, " ")})
			}
		}
	}
	return findings
}

func redact(match string) string {
	runes := []rune(match)
	return string(runes[:min(4, len(runes)/2)]) + "…"
}

// AddSecretsFromEnv adds the secret values of a .env file to Secrets.
func (s *Scanner) AddSecretsFromEnv(env string) {
	for line := range strings.Lines(env) {
		name, value, _ := strings.Cut(line, "=")
		name, value = strings.ToLower(strings.TrimSpace(name)), parseEnvValue(value)
		isSecret := strings.HasSuffix(name, "_key") ||
			slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(name, word) })
		if parsedURL, err := url.Parse(value); err == nil {
			if password, ok := parsedURL.User.Password(); ok {
				isSecret, value = true, password
			}
		}
		if isSecret && len(value) >= 12 && looksRandom(value) && !strings.Contains(name, "public") {
			s.Secrets = append(s.Secrets, value)
		}
	}
}

// parseEnvValue returns the value of a .env line without its quotes and trailing comment.
func parseEnvValue(text string) string {
	if text = strings.TrimSpace(text); strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "'") {
		value, _, _ := strings.Cut(text[1:], text[:1])
		return value
	}
	value, _, _ := strings.Cut(strings.ReplaceAll(text, "\t", " "), " #")
	return strings.TrimSpace(value)
}
