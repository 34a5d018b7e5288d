// Package forge calls the GitHub and GitLab REST APIs through their CLIs, gh and glab, so that teddy never handles a
// token.
package forge

import (
	"context"
	"net/url"
	"slices"
)

// Kind is the software that a forge runs.
type Kind string

// The kinds of forge.
const (
	GitHub Kind = "github"
	GitLab Kind = "gitlab"
)

// Repo is a repository on a forge.
type Repo struct {
	Kind Kind
	Host string
	Path string // "owner/name", or "group/subgroup/name"
	// Untrusted is set for a host known only from a user-supplied URL. gh and glab would send it a token from the
	// environment, even one that was issued for another host.
	Untrusted bool
}

// Issue is the content of an issue. All of it is untrusted input.
type Issue struct{ Title, Body string }

// PullRequestInput is a pull request to open.
type PullRequestInput struct{ Branch, Base, Title, Body string }

// The states of a pull request.
const (
	Open   = "open"
	Merged = "merged"
	Closed = "closed"
)

// PullRequest is a pull request, or a merge request.
type PullRequest struct {
	Number    int
	URL       string
	State     string
	Head      string // its head commit
	Body      string
	Author    string
	Reviewers []string // the requested reviewers
}

// The states of a pull request's checks, and of its review.
const (
	Passing          = "passing"
	Pending          = "pending"
	Failing          = "failing"
	Approved         = "approved"
	ChangesRequested = "changes requested"
)

// PullStatus is the state of a pull request's checks and reviews. A state is "" if there are none.
type PullStatus struct {
	Checks         string
	Review         string
	ChangeRequests []ChangeRequest
}

// ChangeRequest is a repository member's review that requests changes.
type ChangeRequest struct {
	Reviewer string
	Commit   string // "" if the forge does not report it
	Comments []string
}

// Client accesses one repository on a forge.
type Client interface {
	GetIssue(ctx context.Context, number int) (Issue, error)
	// ListPullRequests lists the pull requests from one of the repository's own branches, in any state.
	ListPullRequests(ctx context.Context, branch string) ([]PullRequest, error)
	CreatePullRequest(ctx context.Context, draft PullRequestInput) (PullRequest, error)
	SetBody(ctx context.Context, pull PullRequest, body string) error
	// RequestReview adds reviewers, and removes none.
	RequestReview(ctx context.Context, pull PullRequest, reviewers []string) error
	GetPullStatus(ctx context.Context, pull PullRequest) (PullStatus, error)
}

// Client returns the client for a repository.
func (r Repo) Client() Client {
	if r.Kind == GitLab {
		return gitLab{apiClient{r, "projects/" + url.QueryEscape(r.Path)}}
	}
	return gitHub{apiClient{r, "repos/" + r.Path}}
}

// worstCheckState returns the most severe of the check states, or "" if there are none.
func worstCheckState(states []string) string {
	for _, state := range []string{Failing, Pending, Passing} {
		if slices.Contains(states, state) {
			return state
		}
	}
	return ""
}
