package configfile

import (
	"strings"
	"testing"

	"teddy/mdstate/markdown"
)

func TestMisspeltSettingIsAnError(t *testing.T) {
	for key, intended := range map[string]string{
		"tests": "test", "Test": "test", "TEST": "test", "tset": "test", "tst": "test", "test_cmd": "test",
		"unit-tests": "test", "testCommand": "test", "set-up": "setup", "budgets": "budget", "agent-cmd": "agent_cmd",
		"On": "on", "owner": "", "latest": "", "in": "", "title": "",
	} {
		problems := Parse("CONFIG.md", []byte("---\n"+key+": 1\n---\n")).Problems
		if len(problems) != 1 || (problems[0].Severity == markdown.Error) != (intended != "") ||
			intended != "" && !strings.Contains(problems[0].Fix, `"`+intended+`"`) {
			t.Errorf("%s: got %+v, expected the setting %q", key, problems, intended)
		}
	}
}

func TestSimilarKeyBesideItsSettingOnlyWarns(t *testing.T) {
	problems := Parse("CONFIG.md", []byte("---\ntest: make test\ntest_owner: Ada\n---\n")).Problems
	if len(problems) != 1 || problems[0].Severity != markdown.Warning {
		t.Errorf("got %+v", problems)
	}
}
