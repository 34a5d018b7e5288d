package privacy

import (
	"strings"
	"testing"
)

// The values are fake, and are concatenated so that secret scanners do not flag this file.
const randomText = "q8Zr2LmX94vTb7Kd1Wn5"

func TestLine(t *testing.T) {
	s := &Scanner{}
	s.AddBannedTerms("\ufeff# customers\r\nAcme Corp\r\nzephyr\n")
	s.AddSecretsFromEnv(
		"PORT=3000\nexport STRIPE_KEY='local" + randomText + "'\r\nPUBLIC_KEY=open" + randomText + "\nDB_PASSWORD=postgres\n",
	)
	for line, expected := range map[string]string{
		"-----BEGIN OPENSSH " + "PRIVATE KEY-----":               "a private key",
		"t := \"ghp" + "_" + randomText + randomText + "\"":      "a token",
		"glpat" + "-" + randomText:                               "a token",
		"id=AKIA" + "QWERTZUIOPASDFGH":                           "a token",
		"\x00\x01 ghp" + "_" + randomText + randomText:           "a token",
		"postgres://app:" + randomText + "@db/app":               "a password in a URL",
		`"apiKey": "` + randomText + `",`:                        "a secret",
		"DB_PASSWORD=" + randomText + "\r":                       "a secret",
		"write to Ann.Lee@" + "mail.co.uk.":                      "an email address",
		`path = "/home` + `/annlee/work"`:                        "a home folder",
		`C:\\Users` + `\\annlee\\work`:                           "a home folder",
		"host: 10." + "4.0.17":                                   "a private address",
		"HOST=192." + "168.1.20":                                 "a private address",
		"https://wiki.acme" + ".internal/page":                   "an internal host",
		"class AcmeCorpClient":                                   "a banned term",
		"ACME_CORP_URL":                                          "a banned term",
		"acmecorp":                                               "a banned term",
		"HTTPZephyr2":                                            "a banned term",
		"x = local" + randomText + " # " + AllowMarker:           KindLocalSecret,
		"zephyr # " + AllowMarker:                                "",
		"zephyrs, and acme corporation":                          "",
		"open" + randomText + " on port 3000, password postgres": "",
		"AKIAIOSFODNN7EXAMPLE":                                   "",
		`token = "${GITHUB_TOKEN_2024}"`:                         "",
		`password: "correct-horse-battery"`:                      "",
		"token := lexer.nextSignificantToken":                    "",
		"class: sk-fading-circle-with-a-long-class-name":         "",
		"postgres://postgres:postgres@localhost/app":             "",
		"ann@example.com, git@github.com:a/b":                    "",
		"1+ann@users.noreply.github.com":                         "",
		"logo@2x.png, lodash@4.17.21, @types/node":               "",
		"GET /users/ann/ and src/home/page/index.ts":             "",
		"/home/runner/work":                                      "",
		"10.0.0.0/8, 127.0.0.1, cuda==10.3.2.106":                "",
		"http://host.docker.internal:80, this.internal.x":        "",
		"\x00\x02a@" + "b.cd\x03":                                "",
	} {
		var kinds []string
		for _, finding := range s.ScanLine(line) {
			if kinds = append(kinds, finding.Kind); strings.Contains(finding.Hint, randomText[:6]) {
				t.Errorf("the hint %q reveals the secret", finding.Hint)
			}
		}
		if got := strings.Join(kinds, ", "); got != expected {
			t.Errorf("%q: found %q, expected %q", line, got, expected)
		}
	}
}

func TestProtectParsesEnvSyntaxVariants(t *testing.T) {
	lineFormats := []string{
		"API_TOKEN=%s # staging", `API_TOKEN="%s" # it's mine`, "API_TOKEN = '%s'\r", "DATABASE_URL=postgres://app:%s@db/app",
	}
	for _, line := range lineFormats {
		s := &Scanner{}
		if s.AddSecretsFromEnv(
			strings.Replace(line, "%s", randomText, 1),
		); len(s.Secrets) != 1 ||
			s.Secrets[0] != randomText {
			t.Errorf("%q protects %q", line, s.Secrets)
		}
	}
}

func BenchmarkLine(b *testing.B) {
	s, line := &Scanner{}, "\tif err := client.RequestReview(ctx, *pull, missing); err != nil { // ask them again"
	s.AddBannedTerms("acme corp\nzephyr")
	b.SetBytes(int64(len(line)))
	for b.Loop() {
		s.ScanLine(line)
	}
}
