package forgetest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"teddy/internal/adapter/forge"
)

var gitLabUsers = []string{Login, "grace", "linus", "ken"}

func gitLabUserJSON(name string) jsonObject {
	return jsonObject{"id": slices.Index(gitLabUsers, name) + 1, "username": name}
}

func gitLabRepo(r *http.Request) string { return r.PathValue("id") }

func (s *Server) gitLabMergeRequestJSON(pull *Pull) jsonObject {
	reviewers := []jsonObject{}
	for _, name := range pull.Reviewers {
		reviewers = append(reviewers, gitLabUserJSON(name))
	}
	return jsonObject{
		"iid":     pull.Number,
		"web_url": fmt.Sprintf("https://%s/%s/-/merge_requests/%d", s.Host, pull.Repo, pull.Number),
		"state": cmp.Or(
			map[string]string{forge.Open: "opened"}[pull.State],
			pull.State,
		),
		"title":       pull.Title,
		"description": pull.Body,
		"sha":         s.Head(pull),
		"author": gitLabUserJSON(
			Login,
		),
		"reviewers":         reviewers,
		"source_branch":     pull.Branch,
		"target_branch":     pull.Base,
		"source_project_id": 1,
		"target_project_id": 1,
	}
}

func (s *Server) newGitLabHandler() http.Handler {
	const project = " /api/v4/projects/{id}"
	mux := http.NewServeMux()
	mux.HandleFunc(
		"GET /api/v4/user",
		func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, gitLabUserJSON(Login)) },
	)
	mux.HandleFunc("GET /api/v4/users", func(w http.ResponseWriter, r *http.Request) {
		users := []jsonObject{}
		if name := r.FormValue("username"); slices.Contains(gitLabUsers, name) {
			users = append(users, gitLabUserJSON(name))
		}
		writeJSON(w, http.StatusOK, users)
	})
	mux.HandleFunc("GET"+project+"/issues/{number}", s.issueHandler(gitLabRepo, "description"))
	mux.HandleFunc("GET"+project+"/merge_requests", func(w http.ResponseWriter, r *http.Request) {
		var mergeRequests []jsonObject
		for _, pull := range slices.Backward(s.state.Pulls) {
			if pull.Repo == gitLabRepo(r) && pull.Branch == cmp.Or(r.FormValue("source_branch"), pull.Branch) {
				mergeRequests = append(mergeRequests, s.gitLabMergeRequestJSON(pull))
			}
		}
		writeJSON(w, http.StatusOK, s.paginate(w, r, mergeRequests))
	})
	mux.HandleFunc("POST"+project+"/merge_requests", func(w http.ResponseWriter, r *http.Request) {
		request := decodeBody[map[string]string](r)
		pull := &Pull{
			Repo:   gitLabRepo(r),
			Branch: request["source_branch"],
			Base:   request["target_branch"],
			Title:  request["title"],
			Body:   request["description"],
		}
		if conflict, errorMessage := s.openPull(pull); conflict {
			writeJSON(w, http.StatusConflict, jsonObject{"message": []string{errorMessage}})
		} else if errorMessage != "" {
			writeJSON(w, http.StatusBadRequest, jsonObject{"error": errorMessage})
		} else {
			writeJSON(w, http.StatusCreated, s.gitLabMergeRequestJSON(pull))
		}
	})
	mux.HandleFunc(
		"GET"+project+"/merge_requests/{number}",
		s.pullHandler(gitLabRepo, func(w http.ResponseWriter, _ *http.Request, pull *Pull) {
			response := s.gitLabMergeRequestJSON(pull) // a listing omits the pipeline
			if response["head_pipeline"] = nil; len(pull.Checks) > 0 {
				response["head_pipeline"] = jsonObject{
					"status": map[string]string{
						forge.Passing: "success", forge.Failing: "failed", forge.Pending: "running",
					}[pull.Checks[len(pull.Checks)-1]],
				}
			}
			writeJSON(w, http.StatusOK, response)
		}),
	)
	mux.HandleFunc(
		"PUT"+project+"/merge_requests/{number}",
		s.pullHandler(gitLabRepo, func(w http.ResponseWriter, r *http.Request, pull *Pull) {
			request := decodeBody[struct {
				Description string
				Reviewers   []int `json:"reviewer_ids"`
			}](r)
			if pull.Body = cmp.Or(request.Description, pull.Body); request.Reviewers != nil {
				pull.Reviewers = nil
			}
			for _, id := range request.Reviewers {
				pull.Reviewers = append(pull.Reviewers, gitLabUsers[id-1])
			}
			writeJSON(w, http.StatusOK, s.gitLabMergeRequestJSON(pull))
		}),
	)
	mux.HandleFunc("GET"+project+"/merge_requests/{number}/reviewers", s.pullHandler(gitLabRepo, s.serveGitLabReviewers))
	mux.HandleFunc(
		"GET"+project+"/merge_requests/{number}/notes",
		s.pullHandler(gitLabRepo, func(w http.ResponseWriter, r *http.Request, pull *Pull) {
			var notes []jsonObject
			for _, review := range pull.Reviews {
				notes = append(
					notes,
					jsonObject{
						"body":       review.Text,
						"author":     gitLabUserJSON(review.By),
						"resolvable": !review.Approves,
						"resolved":   false,
						"position":   jsonObject{"new_path": "README.md"},
					},
				)
			}
			writeJSON(w, http.StatusOK, s.paginate(w, r, notes))
		}),
	)
	return mux
}

func (s *Server) serveGitLabReviewers(w http.ResponseWriter, r *http.Request, pull *Pull) {
	var reviewers []jsonObject
	for _, name := range pull.Reviewers {
		state := "unreviewed"
		for _, review := range pull.Reviews {
			if review.By == name {
				state = map[bool]string{true: "approved", false: "requested_changes"}[review.Approves]
			}
		}
		reviewers = append(reviewers, jsonObject{"user": gitLabUserJSON(name), "state": state})
	}
	writeJSON(w, http.StatusOK, s.paginate(w, r, reviewers))
}
