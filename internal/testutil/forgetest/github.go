package forgetest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"teddy/internal/adapter/forge"
)

func gitHubRepo(r *http.Request) string { return r.PathValue("owner") + "/" + r.PathValue("repo") }

func (s *Server) gitHubPullJSON(pull *Pull) jsonObject {
	response := jsonObject{
		"number":    pull.Number,
		"html_url":  fmt.Sprintf("https://%s/%s/pull/%d", s.Host, pull.Repo, pull.Number),
		"state":     pull.State,
		"merged_at": nil,
		"title":     pull.Title,
		"body":      pull.Body,
		"user":      jsonObject{"login": Login},
		"head":      jsonObject{"ref": pull.Branch, "sha": s.Head(pull)},
		"base":      jsonObject{"ref": pull.Base},
	}
	if pull.State == forge.Merged {
		response["state"], response["merged_at"] = forge.Closed, "2027-01-02T10:00:00Z"
	}
	reviewers := []jsonObject{}
	for _, name := range pull.Reviewers {
		reviewers = append(reviewers, jsonObject{"login": name})
	}
	response["requested_reviewers"] = reviewers
	return response
}

func writeValidationError(w http.ResponseWriter, message string) {
	writeJSON(
		w, http.StatusUnprocessableEntity,
		jsonObject{
			"message": "Validation Failed",
			"errors":  []jsonObject{{"resource": "PullRequest", "code": "custom", "message": message}},
		},
	)
}

func (s *Server) newGitHubHandler() http.Handler {
	const repo = " /api/v3/repos/{owner}/{repo}"
	mux := http.NewServeMux()
	mux.HandleFunc(
		"GET /api/v3/user",
		func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, jsonObject{"login": Login}) },
	)
	mux.HandleFunc("GET"+repo+"/issues/{number}", s.issueHandler(gitHubRepo, "body"))
	mux.HandleFunc("GET"+repo+"/pulls", func(w http.ResponseWriter, r *http.Request) {
		var pulls []jsonObject
		owner, branch, hasFilter := strings.Cut(r.FormValue("head"), ":") // without an owner, the filter is ignored
		for _, pull := range slices.Backward(s.state.Pulls) {
			if pull.Repo == gitHubRepo(r) && (!hasFilter || owner == r.PathValue("owner") && branch == pull.Branch) &&
				(r.FormValue("state") == "all" || pull.State == forge.Open) {
				pulls = append(pulls, s.gitHubPullJSON(pull))
			}
		}
		writeJSON(w, http.StatusOK, s.paginate(w, r, pulls))
	})
	mux.HandleFunc("POST"+repo+"/pulls", func(w http.ResponseWriter, r *http.Request) {
		request := decodeBody[struct{ Head, Base, Title, Body string }](r)
		pull := &Pull{Repo: gitHubRepo(r), Branch: request.Head, Base: request.Base, Title: request.Title, Body: request.Body}
		if _, errorMessage := s.openPull(pull); errorMessage != "" {
			writeValidationError(w, errorMessage)
			return
		}
		writeJSON(w, http.StatusCreated, s.gitHubPullJSON(pull))
	})
	mux.HandleFunc(
		"PATCH"+repo+"/pulls/{number}",
		s.pullHandler(gitHubRepo, func(w http.ResponseWriter, r *http.Request, pull *Pull) {
			pull.Body = cmp.Or(decodeBody[struct{ Body string }](r).Body, pull.Body)
			writeJSON(w, http.StatusOK, s.gitHubPullJSON(pull))
		}),
	)
	mux.HandleFunc(
		"POST"+repo+"/pulls/{number}/requested_reviewers",
		s.pullHandler(gitHubRepo, func(w http.ResponseWriter, r *http.Request, pull *Pull) {
			request := decodeBody[map[string][]string](r)
			if slices.Contains(request["reviewers"], Login) {
				writeError(w, http.StatusUnprocessableEntity, "Review cannot be requested from pull request author.")
				return
			}
			pull.Reviewers = slices.Compact(
				slices.Sorted(slices.Values(slices.Concat(pull.Reviewers, request["reviewers"], request["team_reviewers"]))),
			)
			writeJSON(w, http.StatusCreated, s.gitHubPullJSON(pull))
		}),
	)
	mux.HandleFunc("GET"+repo+"/pulls/{number}/reviews", s.pullHandler(gitHubRepo, s.serveGitHubReviews))
	mux.HandleFunc(
		"GET"+repo+"/pulls/{number}/reviews/{id}/comments",
		s.pullHandler(gitHubRepo, func(w http.ResponseWriter, r *http.Request, pull *Pull) {
			id, _ := strconv.Atoi(r.PathValue("id"))
			writeJSON(w, http.StatusOK, s.paginate(w, r, []jsonObject{{"path": "README.md", "body": pull.Reviews[id-1].Text}}))
		}),
	)
	mux.HandleFunc("GET"+repo+"/commits/{sha}/check-runs", s.serveGitHubChecks)
	mux.HandleFunc("GET"+repo+"/commits/{sha}/status", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, jsonObject{"state": "pending", "total_count": 0, "statuses": []jsonObject{}})
	})
	return mux
}

func (s *Server) serveGitHubReviews(w http.ResponseWriter, r *http.Request, pull *Pull) {
	var reviews []jsonObject
	for i, review := range pull.Reviews {
		response := jsonObject{
			"id":                 i + 1,
			"user":               jsonObject{"login": review.By},
			"state":              "CHANGES_REQUESTED",
			"body":               "",
			"commit_id":          review.Commit,
			"author_association": "MEMBER",
		}
		if review.Approves {
			response["state"] = "APPROVED"
		}
		if review.Outside {
			response["author_association"] = "NONE"
		}
		reviews = append(reviews, response)
	}
	writeJSON(w, http.StatusOK, s.paginate(w, r, reviews))
}

func (s *Server) serveGitHubChecks(w http.ResponseWriter, r *http.Request) {
	var runs []jsonObject
	for _, pull := range s.state.Pulls {
		for _, check := range pull.Checks {
			run := map[string]jsonObject{
				forge.Passing: {"status": "completed", "conclusion": "success"},
				forge.Failing: {"status": "completed", "conclusion": "failure"},
				forge.Pending: {"status": "in_progress", "conclusion": nil},
			}[check]
			if pull.Repo == gitHubRepo(r) && s.Head(pull) == r.PathValue("sha") {
				runs = append(runs, run)
			}
		}
	}
	writeJSON(w, http.StatusOK, jsonObject{"total_count": len(runs), "check_runs": s.paginate(w, r, runs)})
}
