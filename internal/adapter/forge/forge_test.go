package forge

import "testing"

func TestParseIssueURL(t *testing.T) {
	for rawURL, expected := range map[string]string{
		"https://github.com/acme/api/issues/42":                   "https://github.com/acme/api/issues/42",
		" www.GitHub.com/acme/api/issues/42/?x=1#issuecomment-3 ": "https://github.com/acme/api/issues/42",
		"https://me:secret@git.example:8443/acme/api/issues/1":    "https://git.example:8443/acme/api/issues/1",
		"https://gitlab.com/a/b/c/-/work_items/7":                 "https://gitlab.com/a/b/c/-/issues/7",
		"https://gitlab.com/a/b/issues/7":                         "https://gitlab.com/a/b/-/issues/7",
		"https://code.example/a/b/-/issues/7":                     "https://code.example/a/b/-/issues/7",
		"https://github.com/acme/api/pull/42":                     "",
		"https://github.com/acme/api/issues/new":                  "",
		"https://github.com/acme/../issues/1":                     "",
		"https://github.com/acme/a%3Fb/issues/1":                  "",
		"https://gitlab.com/-/issues/1":                           "",
		"file:///acme/api/issues/1":                               "",
		"Fix the login":                                           "",
	} {
		got := ""
		if repo, number, ok := ParseIssueURL(rawURL); ok {
			got = repo.IssueURL(number)
		}
		if got != expected {
			t.Errorf("%q reads as %q, expected %q", rawURL, got, expected)
		}
	}
}

func TestParseRemote(t *testing.T) {
	for rawURL, expected := range map[string]Repo{
		"git@github.com:acme/api.git":              {Kind: GitHub, Host: "github.com", Path: "acme/api"},
		"git@github.com-work:acme/api":             {Kind: GitHub, Host: "github.com", Path: "acme/api"},
		"ssh://git@ssh.github.com:443/acme/api":    {Kind: GitHub, Host: "github.com", Path: "acme/api"},
		"ssh://git@gitlab.example:2222/a/b/c.git/": {Kind: GitLab, Host: "gitlab.example", Path: "a/b/c"},
		"https://me:pw@code.example:8443/a/b.git":  {Host: "code.example:8443", Path: "a/b"},
		"/srv/git/a/b.git":                         {},
		"../b.git":                                 {},
		`C:\git\b.git`:                             {},
	} {
		got, ok := ParseRemote(rawURL)
		if ok != (expected != Repo{}) || ok && got != expected {
			t.Errorf("%q reads as %+v, %t; expected %+v", rawURL, got, ok, expected)
		}
	}
}
