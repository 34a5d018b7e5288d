package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

type gitLab struct{ apiClient }

type gitLabUser struct {
	ID       int
	Username string
}

type gitLabMergeRequest struct {
	IID                     int
	URL                     string `json:"web_url"`
	State, SHA, Description string
	Author                  gitLabUser
	Reviewers               []gitLabUser
	Source                  int                     `json:"source_project_id"`
	Target                  int                     `json:"target_project_id"`
	Pipeline                struct{ Status string } `json:"head_pipeline"`
}

func (m gitLabMergeRequest) toPull() PullRequest {
	pull := PullRequest{
		Number: m.IID,
		URL:    m.URL,
		State:  Open,
		Head:   m.SHA,
		Body:   m.Description,
		Author: m.Author.Username,
	}
	if m.State == Merged || m.State == Closed {
		pull.State = m.State
	}
	for _, reviewer := range m.Reviewers {
		pull.Reviewers = append(pull.Reviewers, reviewer.Username)
	}
	return pull
}

func mergeRequestPath(pull PullRequest) string { return fmt.Sprint("/merge_requests/", pull.Number) }

func (g gitLab) GetIssue(ctx context.Context, number int) (Issue, error) {
	issue, err := get[struct{ Title, Description string }](ctx, g.apiClient, fmt.Sprint("/issues/", number))
	return Issue{issue.Title, issue.Description}, err
}

func (g gitLab) ListPullRequests(ctx context.Context, branch string) ([]PullRequest, error) {
	results, err := getAllItems[gitLabMergeRequest](
		ctx, g.apiClient,
		"/merge_requests?state=all&source_branch="+url.QueryEscape(branch),
	)
	var pulls []PullRequest
	for _, m := range results {
		if m.Source == m.Target { // a fork may have a branch of the same name
			pulls = append(pulls, m.toPull())
		}
	}
	return pulls, err
}

func (g gitLab) CreatePullRequest(ctx context.Context, draft PullRequestInput) (PullRequest, error) {
	created, err := send[gitLabMergeRequest](
		ctx, g.apiClient, "POST", "/merge_requests",
		map[string]string{
			"source_branch": draft.Branch,
			"target_branch": draft.Base,
			"title":         draft.Title,
			"description":   draft.Body,
		},
	)
	return created.toPull(), err
}

func (g gitLab) SetBody(ctx context.Context, pull PullRequest, body string) error {
	_, err := send[gitLabMergeRequest](
		ctx, g.apiClient, "PUT",
		mergeRequestPath(pull),
		map[string]string{"description": body},
	)
	return err
}

func (g gitLab) RequestReview(ctx context.Context, pull PullRequest, reviewers []string) error {
	mergeRequest, err := get[gitLabMergeRequest](ctx, g.apiClient, mergeRequestPath(pull))
	if err != nil {
		return err
	}
	var ids []int // the PUT replaces the whole list
	for _, reviewer := range mergeRequest.Reviewers {
		ids = append(ids, reviewer.ID)
	}
	for _, name := range reviewers {
		users, err := get[[]gitLabUser](ctx, g.apiClient, "users?username="+url.QueryEscape(name))
		switch {
		case err != nil:
			return err
		case len(users) == 0:
			return &Error{Code: Rejected, Message: fmt.Sprintf("%s has no user %q to ask for a review", g.Host, name)}
		case !slices.Contains(ids, users[0].ID):
			ids = append(ids, users[0].ID)
		}
	}
	_, err = send[gitLabMergeRequest](
		ctx, g.apiClient, "PUT",
		mergeRequestPath(pull),
		map[string][]int{"reviewer_ids": ids},
	)
	return err
}

func (g gitLab) GetPullStatus(ctx context.Context, pull PullRequest) (pullStatus PullStatus, err error) {
	mergeRequest, err := get[gitLabMergeRequest](ctx, g.apiClient, mergeRequestPath(pull))
	if err != nil {
		return pullStatus, err
	}
	if status := mergeRequest.Pipeline.Status; status != "" && status != "skipped" {
		pullStatus.Checks = cmp.Or(
			map[string]string{"success": Passing, "failed": Failing, "canceled": Failing}[status],
			Pending,
		)
	}
	reviewers, err := getAllItems[struct {
		User  gitLabUser
		State string
	}](ctx, g.apiClient, mergeRequestPath(pull)+"/reviewers")
	for _, reviewer := range reviewers {
		switch reviewer.State {
		case "approved":
			pullStatus.Review = cmp.Or(pullStatus.Review, Approved)
		case "requested_changes":
			notes, err := g.listUnresolvedComments(ctx, pull, reviewer.User)
			if err != nil {
				return pullStatus, err
			}
			pullStatus.Review, pullStatus.ChangeRequests = ChangesRequested, append(
				pullStatus.ChangeRequests,
				ChangeRequest{Reviewer: reviewer.User.Username, Comments: notes},
			)
		}
	}
	return pullStatus, err
}

func (g gitLab) listUnresolvedComments(ctx context.Context, pull PullRequest, author gitLabUser) ([]string, error) {
	notes, err := getAllItems[struct {
		Body                 string
		Author               gitLabUser
		Resolvable, Resolved bool
		Position             struct {
			Path string `json:"new_path"`
		}
	}](ctx, g.apiClient, mergeRequestPath(pull)+"/notes?sort=asc")
	var texts []string
	for _, note := range notes {
		if note.Author.ID == author.ID && note.Resolvable && !note.Resolved {
			texts = append(texts, strings.TrimPrefix(note.Position.Path+": "+note.Body, ": "))
		}
	}
	return texts, err
}
