package mdstate_test

import (
	"testing"

	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
)

func TestCommandDetection(t *testing.T) {
	for text, expected := range map[string]string{
		"go test ./... | tee log":                                  "",
		"CI=1 npm run e2e -- --headless":                           "",
		"grep -q 'should not fail' a.txt":                          "",
		"test -f a && echo the end > b":                            "",
		"docker compose run api pytest":                            "",
		"git diff --quiet main feature":                            "",
		"./scripts/check.sh fast quiet":                            "",
		"mvn verify":                                               "",
		"make 2>&1":                                                "",
		"cd a &amp;&amp; curl 'localhost?a&copy=1'":                "cd a && curl 'localhost?a&copy=1'",
		"cd web\nnpm test":                                         "",
		"grep -q '&amp;' a.html":                                   "",
		"grep -q '<!-- x -->' a.html":                              "",
		"´my-tool check it´":                                       "my-tool check it",
		"´´´bash\nfoo\nbar\n´´´":                                   "foo\nbar",
		"Run <AUTOMATED>foo</AUTOMATED> and look":                  "foo",
		"<automated>a</automated>\n<automated>´b´</automated>":     "a\nb",
		"<![CDATA[ test 1 -lt 2 ]]>":                               "test 1 -lt 2",
		"test -f a &amp;&amp; grep -q &quot;x&quot; a 2&gt;&amp;1": `test -f a && grep -q "x" a 2>&1`,
	} {
		if expected == "" {
			expected = text
		}
		check := planfile.ReadCheck(markdown.LocatedText{Value: withBackticks(text)})
		assertEqual(t, text, string(check.Kind)+": "+check.Text, "command: "+expected)
	}
}

func TestProseIsNeverACommand(t *testing.T) {
	for _, text := range []string{
		"", "make sure the page loads", "test login flow", "find broken links", "export button downloads a file",
		"go through checklist",
		"sort order preserved", "docker container starts", "npm test passes", "npm run build passe sans erreur",
		"npm test 通过", "npm test -> green",
		"npm test => 12", "test coverage > 80%", "cargo build (no warnings)", "npm test -- all good here",
		"make test.", "npm test; verify output",
		"´npm test´ passes", "´a´ and ´b´", "npm test\nLook at the page", "´´´python\nprint(1)\n´´´", "Make it work",
		"status=200", "let users log in",
		"<automated>MISSING — an earlier task must write the test</automated>", "<automated>N/A</automated>",
		"<automated></automated>",
	} {
		assertEqual(t, text, planfile.ReadCheck(markdown.LocatedText{Value: withBackticks(text)}).Kind, planfile.CheckManual)
	}
}

func TestVerificationList(t *testing.T) {
	for item, expected := range map[string]planfile.CheckKind{
		"´npm test´ — all tests pass":         planfile.CheckCommand,
		"´npm run lint´ - zero errors":        planfile.CheckCommand,
		"´grep Export a.md´ — it is listed":   planfile.CheckCommand,
		"´grep TODO a.md´ — finds nothing":    planfile.CheckManual,
		"´grep -c x a.md´ — 3":                planfile.CheckManual,
		"´npm run dev´ — serves on port 3000": planfile.CheckManual,
		"´node cli.js init´ — refuses twice":  planfile.CheckManual,
	} {
		assertEqual(t, item, parsePlan(withBackticks("## Verification\n- [ ] " + item)).Verification[0].Kind, expected)
	}
}
