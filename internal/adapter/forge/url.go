package forge

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// ParseIssueURL parses the web URL of an issue. The forge's Kind is inferred from the URL's path and host.
func ParseIssueURL(rawURL string) (repo Repo, number int, ok bool) {
	if rawURL = strings.TrimSpace(rawURL); !strings.Contains(rawURL, "://") {
		rawURL = "https://" + rawURL
	}
	u, err := url.Parse(rawURL)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" {
		return repo, 0, false
	}
	parts := strings.Split(strings.Trim(u.Path, "/"), "/")
	partCount := len(parts)
	if partCount < 4 {
		return repo, 0, false
	}
	number, err = strconv.Atoi(parts[partCount-1])
	repo.Host = strings.TrimPrefix(strings.ToLower(u.Host), "www.")
	switch kind, resource := KindForHost(repo.Host), parts[partCount-2]; {
	case parts[partCount-3] == "-" && (resource == "issues" || resource == "work_items"):
		repo.Kind, parts = GitLab, parts[:partCount-3]
	case resource == "issues" && kind == GitLab:
		repo.Kind, parts = GitLab, parts[:partCount-2]
	case resource == "issues" && partCount == 4:
		repo.Kind, parts = GitHub, parts[:partCount-2]
	default:
		return repo, 0, false
	}
	repo.Path = strings.Join(parts, "/")
	return repo, number, err == nil && number > 0 && repo.isValid()
}

// IssueURL returns the canonical URL of the issue number.
func (r Repo) IssueURL(number int) string {
	issuesPath := "/issues/"
	if r.Kind == GitLab {
		issuesPath = "/-/issues/"
	}
	return "https://" + r.Host + "/" + r.Path + issuesPath + strconv.Itoa(number)
}

// ParseRemote parses the URL of a git remote. Kind is set only if the host name identifies it.
func ParseRemote(rawURL string) (Repo, bool) {
	if host, path, found := strings.Cut(
		rawURL, ":",
	); found && !strings.HasPrefix(path, "//") && !strings.ContainsAny(host, `/\`) &&
		len(host) > 1 {
		rawURL = "ssh://" + host + "/" + strings.TrimPrefix(path, "/")
	}
	u, err := url.Parse(rawURL)
	if err != nil {
		return Repo{}, false
	}
	repo := Repo{Host: strings.ToLower(u.Hostname()), Path: strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git")}
	if strings.HasPrefix(u.Scheme, "http") {
		repo.Host = strings.ToLower(u.Host)
	}
	// The public forges have alternative SSH host names, and users define aliases such as github.com-work.
	for _, publicHost := range []string{"github.com", "gitlab.com"} {
		if slices.Contains([]string{"ssh." + publicHost, "altssh." + publicHost, "www." + publicHost}, repo.Host) ||
			u.Scheme == "ssh" && strings.HasPrefix(repo.Host, publicHost+"-") {
			repo.Host = publicHost
		}
	}
	repo.Kind = KindForHost(repo.Host)
	return repo, repo.isValid()
}

// KindForHost returns the kind of forge that the name host identifies, or "".
func KindForHost(host string) Kind {
	switch first, _, hasDot := strings.Cut(host, "."); {
	case hasDot && (first == string(GitHub) || first == string(GitLab)):
		return Kind(first)
	case strings.HasSuffix(host, ".ghe.com"):
		return GitHub
	}
	return ""
}

// isValid reports whether Host and Path contain only name characters, so that they cannot alter an API path.
func (r Repo) isValid() bool {
	const allowedCharacters = "abcdefghijklmnopqrstuvwxyz0123456789-_."
	parts := strings.Split(r.Path, "/")
	return r.Host != "" && strings.Trim(r.Host, allowedCharacters+":") == "" && len(parts) > 1 &&
		!slices.ContainsFunc(parts, func(part string) bool {
			return strings.Trim(part, ".") == "" || strings.Trim(strings.ToLower(part), allowedCharacters) != ""
		})
}
