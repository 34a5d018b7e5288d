package mdstate

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"teddy/mdstate/markdown"
)

// CompareIDs orders phase and plan ids part by part: 3 equals 03, and
// 12 < 12.1 < 12.2 < 12.10 < 12A < 13.
func CompareIDs(a, b string) int {
	for a != "" && b != "" {
		var partA, partB string
		partA, a = cutIDPart(a)
		partB, b = cutIDPart(b)
		order := strings.Compare(strings.ToLower(partA), strings.ToLower(partB))
		if markdown.IsDigit(partA[0]) && markdown.IsDigit(partB[0]) {
			partA, partB = strings.TrimLeft(partA, "0"), strings.TrimLeft(partB, "0")
			order = cmp.Or(cmp.Compare(len(partA), len(partB)), strings.Compare(partA, partB))
		}
		if order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a), len(b))
}

// SameID reports whether two ids name the same phase or plan.
func SameID(a, b string) bool { return CompareIDs(a, b) == 0 }

// cutIDPart splits off the leading run of digits, or else the first byte.
func cutIDPart(id string) (part, rest string) {
	n := max(1, markdown.CountLeadingDigits(id))
	return id[:n], id[n:]
}

// PhaseID returns the id that starts a directory name, plan id or table cell: "03" for "03-auth", "2.1" for "2.1.
// Hotfix". It is empty if there is none.
func PhaseID(name string) string {
	name = strings.TrimLeft(name, " *[")
	if name == "" || !markdown.IsDigit(name[0]) {
		return ""
	}
	end := 0
	for end < len(name) && (markdown.IsDigit(name[end]) || markdown.IsLetter(name[end]) || name[end] == '.') {
		end++
	}
	return strings.TrimRight(name[:end], ".")
}

// Slugify turns a title into a short name that is valid in a path and in a git ref.
// It is empty if the title has no letter or digit.
func Slugify(title string) string {
	const maxBytes = 40
	var slug []rune
	for _, r := range norm.NFD.String(title) {
		if !unicode.Is(unicode.Mn, r) || len(slug) > 0 && slug[len(slug)-1] > unicode.MaxASCII {
			slug = append(slug, r)
		}
	}
	text := strings.ReplaceAll(markdown.NormalizeKey(norm.NFC.String(string(slug))), " ", "-")
	if len(text) > maxBytes {
		text = strings.ToValidUTF8(text[:maxBytes+1], "")
		if hyphenIndex := strings.LastIndexByte(text, '-'); hyphenIndex > 0 {
			text = text[:hyphenIndex]
		}
	}
	return text
}

// IDKey returns the canonical form of id, for use as a map key.
func IDKey(id string) string {
	var key strings.Builder
	for id != "" {
		var part string
		if part, id = cutIDPart(id); markdown.IsDigit(part[0]) {
			part = cmp.Or(strings.TrimLeft(part, "0"), "0")
		}
		key.WriteString(part)
	}
	return strings.ToLower(key.String())
}

// CutPhase splits "Phase 3: Export", "03-export" or "3. Export" into the id and
// the name. The id is empty if text is only a name, as "2FA login" is.
func CutPhase(text string) (id, name string) {
	rest := strings.TrimLeftFunc(text, func(r rune) bool { return !markdown.IsWordCharacter(r) })
	if len(rest) > 5 && strings.EqualFold(rest[:5], "phase") {
		rest = strings.TrimLeft(rest[5:], " -_#")
	}
	id = PhaseID(rest)
	if number := strings.TrimRightFunc(id, unicode.IsLetter); id == "" || len(id) > 16 || len(id)-len(number) > 1 ||
		strings.Contains(id, "..") {
		return "", text
	}
	return id, strings.TrimSpace(strings.TrimLeft(rest[len(id):], " .:：-_—–*]"))
}

// LeadingNumber returns the integer that starts text, or 0.
func LeadingNumber(text string) int {
	n, _ := strconv.ParseInt(text[:markdown.CountLeadingDigits(text)], 10, 32)
	return int(n)
}

// IsValidBranchName reports whether git accepts name as a branch name and cannot mistake it for an option.
func IsValidBranchName(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	return name == markdown.ToSingleLine(name) && !strings.ContainsAny(name, " ~^:?*[\\{}`") &&
		!strings.Contains(name, "..") &&
		!strings.HasSuffix(name, ".") && name[0] != '-' && name[0] != '+' && name != "HEAD" &&
		name != "@"
}

// IsSafeName reports whether a name is safe in a path, a ref and a stamp.
func IsSafeName(name string) bool {
	return IsValidBranchName(name) && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
}

// FindMentions returns the spans where name, an id or a path, occurs in text as a whole token: 04-01 matches in
// 04-01-PLAN.md, but not in 2026-04-01 or 04-01.2.
func FindMentions(text, name string) []markdown.Span {
	var spans []markdown.Span
	isWordByte := func(c byte) bool { return markdown.IsLetter(c) || markdown.IsDigit(c) || c == '_' }
	for offset := 0; name != ""; {
		n := strings.Index(text[offset:], name)
		if n < 0 {
			break
		}
		start, end := offset+n, offset+n+len(name)
		offset = start + 1
		before, after := "  "+text[max(0, start-2):start], text[end:min(len(text), end+2)]+"  "
		before = before[len(before)-2:]
		switch {
		case isWordByte(before[1]), (before[1] == '-' || before[1] == '.') && isWordByte(before[0]):
		case isWordByte(after[0]),
			after[0] == '.' && markdown.IsDigit(after[1]),
			after[0] == '-' && (markdown.IsDigit(after[1]) || 'a' <= after[1] && after[1] <= 'z'):
		default:
			spans, offset = append(spans, markdown.Span{Start: start, End: end}), end
		}
	}
	return spans
}
