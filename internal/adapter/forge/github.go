package forge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

type gitHub struct{ apiClient }

type gitHubUser struct{ Login string }

type gitHubPull struct {
	Number      int
	URL         string `json:"html_url"`
	State, Body string
	MergedAt    string `json:"merged_at"`
	User        gitHubUser
	Reviewers   []gitHubUser `json:"requested_reviewers"`
	Head        struct{ SHA string }
}

func (p gitHubPull) toPull() PullRequest {
	pull := PullRequest{Number: p.Number, URL: p.URL, State: p.State, Head: p.Head.SHA, Body: p.Body, Author: p.User.Login}
	if p.MergedAt != "" {
		pull.State = Merged
	}
	for _, reviewer := range p.Reviewers {
		pull.Reviewers = append(pull.Reviewers, reviewer.Login)
	}
	return pull
}

func (g gitHub) GetIssue(ctx context.Context, number int) (Issue, error) {
	return get[Issue](ctx, g.apiClient, fmt.Sprint("/issues/", number))
}

func (g gitHub) ListPullRequests(ctx context.Context, branch string) ([]PullRequest, error) {
	owner, _, _ := strings.Cut(g.Path, "/")
	results, err := getAllItems[gitHubPull](ctx, g.apiClient, "/pulls?state=all&head="+url.QueryEscape(owner+":"+branch))
	var pulls []PullRequest
	for _, p := range results {
		pulls = append(pulls, p.toPull())
	}
	return pulls, err
}

func (g gitHub) CreatePullRequest(ctx context.Context, draft PullRequestInput) (PullRequest, error) {
	created, err := send[gitHubPull](
		ctx, g.apiClient, "POST", "/pulls",
		map[string]string{"head": draft.Branch, "base": draft.Base, "title": draft.Title, "body": draft.Body},
	)
	return created.toPull(), err
}

func (g gitHub) SetBody(ctx context.Context, pull PullRequest, body string) error {
	_, err := send[gitHubPull](
		ctx, g.apiClient, "PATCH",
		fmt.Sprint("/pulls/", pull.Number),
		map[string]string{"body": body},
	)
	return err
}

func (g gitHub) RequestReview(ctx context.Context, pull PullRequest, reviewers []string) error {
	requestBody := map[string][]string{}
	for _, name := range reviewers {
		if _, team, isTeam := strings.Cut(name, "/"); isTeam {
			requestBody["team_reviewers"] = append(requestBody["team_reviewers"], team)
		} else {
			requestBody["reviewers"] = append(requestBody["reviewers"], name)
		}
	}
	_, err := send[gitHubPull](
		ctx, g.apiClient, "POST",
		fmt.Sprintf("/pulls/%d/requested_reviewers", pull.Number),
		requestBody,
	)
	return err
}

func (g gitHub) GetPullStatus(ctx context.Context, pull PullRequest) (status PullStatus, err error) {
	if status.Checks, err = g.getCheckState(ctx, pull.Head); err != nil {
		return status, err
	}
	return status, g.readReviews(ctx, pull, &status)
}

// getCheckState combines GitHub's two sources of check results for commit: check runs and commit statuses.
func (g gitHub) getCheckState(ctx context.Context, commit string) (string, error) {
	type checkRunsPage struct {
		Runs []struct{ Status, Conclusion string } `json:"check_runs"`
	}
	pages, err := getAllPages[checkRunsPage](ctx, g.apiClient, "/commits/"+url.PathEscape(commit)+"/check-runs")
	if err != nil {
		return "", err
	}
	var states []string
	for _, page := range pages {
		for _, run := range page.Runs {
			switch {
			case run.Status != "completed":
				states = append(states, Pending)
			case slices.Contains([]string{"success", "neutral", "skipped"}, run.Conclusion):
				states = append(states, Passing)
			default:
				states = append(states, Failing)
			}
		}
	}
	combined, err := get[struct {
		State string
		Count int `json:"total_count"`
	}](ctx, g.apiClient, "/commits/"+url.PathEscape(commit)+"/status")
	if combined.Count > 0 { // without statuses, GitHub reports "pending"
		states = append(states, cmp.Or(map[string]string{"success": Passing, "pending": Pending}[combined.State], Failing))
	}
	return worstCheckState(states), err
}

type gitHubReview struct {
	ID          int64
	User        gitHubUser
	State, Body string
	Commit      string `json:"commit_id"`
	Association string `json:"author_association"`
}

func (g gitHub) readReviews(ctx context.Context, pull PullRequest, status *PullStatus) error {
	path := fmt.Sprintf("/pulls/%d/reviews", pull.Number)
	reviews, err := getAllItems[gitHubReview](ctx, g.apiClient, path)
	if err != nil {
		return err
	}
	latest := map[string]gitHubReview{}
	for _, review := range reviews {
		// Anyone can review in a public repository, so count only owners, members and collaborators.
		if slices.Contains([]string{"OWNER", "MEMBER", "COLLABORATOR"}, review.Association) && review.State != "COMMENTED" &&
			review.State != "PENDING" {
			latest[review.User.Login] = review
		}
	}
	for _, name := range slices.Sorted(maps.Keys(latest)) {
		switch review := latest[name]; review.State {
		case "APPROVED":
			status.Review = cmp.Or(status.Review, Approved)
		case "CHANGES_REQUESTED":
			comments, err := getAllItems[struct{ Path, Body string }](
				ctx, g.apiClient,
				fmt.Sprintf("%s/%d/comments", path, review.ID),
			)
			if err != nil {
				return err
			}
			objection := ChangeRequest{Reviewer: name, Commit: review.Commit}
			if review.Body != "" {
				objection.Comments = []string{review.Body}
			}
			for _, comment := range comments {
				objection.Comments = append(objection.Comments, comment.Path+": "+comment.Body)
			}
			status.Review, status.ChangeRequests = ChangesRequested, append(status.ChangeRequests, objection)
		}
	}
	return nil
}
