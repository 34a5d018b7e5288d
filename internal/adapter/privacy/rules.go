package privacy

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// The kinds whose patterns are long enough to be applied to binary files.
const kindPrivateKey, kindToken = "a private key", "a token"

type rule struct {
	kind      string
	keywords  []string // pattern runs only if the lower-cased line contains one
	pattern   *regexp.Regexp
	isGenuine func(match string) bool // filters out examples; nil accepts every match
}

// rules returns the detection rules. A finding is the text of its pattern's capture groups.
var rules = sync.OnceValue(func() []rule {
	compile := regexp.MustCompile
	return []rule{
		{kindPrivateKey, []string{"private key"}, compile(`(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----)`), nil},
		{
			kindToken,
			[]string{"gh", "github_pat_", "gl", "xox", "sk-", "k_live_", "akia", "asia", "aiza", "npm_", "pypi-", "hf_", "eyj"},
			compile(
				`\b(gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{50,}|gl(?:pat|dt|rt|ptt)-[\w-]{20,}|` +
					`xox[abprs]-[\w-]{20,}|sk-[\w-]{32,}|[sr]k_live_\w{20,}|` +
					`A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{35}|npm_[A-Za-z0-9]{36}|pypi-[\w-]{50,}|` +
					`hf_[A-Za-z0-9]{34,}|eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,})`,
			),
			looksRandom,
		},
		{"a password in a URL", []string{"://"}, compile(`://[^\s/:@]+:([^\s/@]{8,})@`), looksRandom},
		{
			"a secret", secretWords,
			compile(
				`(?i)(?:` + strings.Join(
					secretWords, "|",
				) + `)\w*["']?\s*(?::=|=>|[:=])\s*(?:["']([^\s"']{12,})["']|([\w+/=-]{16,})\s*$)`,
			),
			looksRandom,
		},
		{
			"an email address",
			[]string{"@"},
			compile(`(?:^|[^\w.+/:%-])([\w.+-]+@(?:[A-Za-z][A-Za-z0-9-]*\.)+[A-Za-z]{2,})\b`),
			isPersonalEmail,
		},
		{
			"a home folder",
			[]string{"/home/", "/users/", `\users\`},
			compile(`(?:(?:^|[\s"'=:(` + "`" + `]|file://)/(?:home|Users)/|[A-Za-z]:\\+Users\\+)([A-Za-z][\w.-]*)[/\\]`),
			isPersonalUserName,
		},
		{
			"a private address",
			[]string{"10.", "172.", "192.168."},
			compile(`(?:^|[^\w.=~^<>-]|[^=<>~]=)(\d{1,3}(?:\.\d{1,3}){3}(?:/\d+|\.\d+)?)\b`),
			isPrivateIPAddress,
		},
		{
			"an internal host",
			[]string{".internal", ".corp", ".intranet", ".lan"},
			compile(`(?:://|@)((?:[\w-]+\.)+(?:internal|corp|intranet|lan))(?:[^\w.-]|$)`),
			func(host string) bool {
				return !strings.HasSuffix(host, ".docker.internal")
			},
		},
	}
})

var secretWords = []string{
	"secret", "password", "passwd", "token", "apikey", "api_key", "api-key", "access_key", "private_key", "credential",
}

// looksRandom reports whether value looks generated, rather than being a name, a placeholder or a variable reference.
func looksRandom(value string) bool {
	lower := strings.ToLower(value)
	markers := []string{
		"example", "xxxx", "changeme", "placeholder", "dummy", "your", "${", "{{", "<", "%s", "://",
	}
	for _, marker := range markers {
		if strings.Contains(lower, marker) {
			return false
		}
	}
	transitionCount := 0 // transitions between digits, upper case and lower case
	for i := 1; i < len(value); i++ {
		a, b := rune(value[i-1]), rune(value[i])
		if unicode.IsDigit(a) != unicode.IsDigit(b) || unicode.IsLower(a) && unicode.IsUpper(b) {
			transitionCount++
		}
	}
	return value[0] != '$' &&
		(strings.ContainsAny(value, "0123456789") && transitionCount*6 >= min(len(value), 36) ||
			strings.HasPrefix(value, "AKIA") || strings.HasPrefix(value, "ASIA"))
}

func isPersonalEmail(address string) bool {
	user, domain, _ := strings.Cut(strings.ToLower(address), "@")
	labels := strings.Split(domain, ".")
	reserved := []string{"example", "test", "invalid", "localhost", "local", "service"}
	return user != "git" && !strings.Contains(strings.ReplaceAll(user+domain, "-", ""), "noreply") &&
		!slices.Contains(reserved, labels[len(labels)-1]) && labels[len(labels)-2] != "example"
}

func isPersonalUserName(name string) bool {
	return !slices.Contains(
		[]string{
			"user", "username", "me", "you", "runner", "node", "app", "ubuntu", "vscode", "linuxbrew", "shared", "public",
			"example",
		},
		strings.ToLower(name),
	)
}

func isPrivateIPAddress(text string) bool {
	address, err := netip.ParseAddr(text) // rejects a CIDR range or a longer version number
	return err == nil && address.IsPrivate() && !strings.HasSuffix(text, ".0")
}
