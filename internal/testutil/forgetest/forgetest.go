// Package forgetest is a fake GitHub and GitLab server on loopback, for use with the real gh, glab and git programs. It
// serves the part of each REST API that teddy uses, and bare repositories over HTTPS. All its state is in one
// directory.
package forgetest

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"teddy/internal/adapter/forge"
)

// The only token that a Server accepts, and its user.
const (
	Token = "stand-in-token"
	Login = "tester"
)

// Server is one fake forge.
type Server struct {
	Kind forge.Kind
	Dir  string // holds state.json, requests.log and the repositories
	Host string

	server *httptest.Server
	mu     sync.Mutex
	state  State
}

// State is the data of a Server.
type State struct {
	Issues []Issue
	Pulls  []*Pull
	Faults []Fault // each applies to one request
}

// Issue is an issue of the repository Repo.
type Issue struct {
	Repo        string
	Number      int
	Title, Body string
}

// Pull is a pull request.
type Pull struct {
	Repo                      string
	Number                    int
	Branch, Base, Title, Body string
	State                     string
	Head                      string // the head commit when it was merged or closed
	Reviewers, Checks         []string
	Reviews                   []Review
}

// Review is one person's review.
type Review struct {
	By, Commit, Text  string
	Approves, Outside bool
}

// Fault is an injected failure for the next request with Method.
type Fault struct {
	Method string
	Status int  // 429 and 403 are rate limits
	Wait   int  // seconds until the rate limit resets
	After  bool // fail only after the request has taken effect
}

// Start starts a server that stores its state in dir.
func Start(kind forge.Kind, dir string) (*Server, error) {
	s := &Server{Kind: kind, Dir: dir}
	api := s.newGitHubHandler()
	if kind == forge.GitLab {
		api = s.newGitLabHandler()
	}
	git, err := exec.LookPath("git")
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/api/", s.withMiddleware(api))
	mux.Handle(
		"/",
		&cgi.Handler{
			Path: git,
			Args: []string{"http-backend"},
			Env:  []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=" + Login},
		},
	)
	s.server = httptest.NewUnstartedServer(mux)
	s.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.server.StartTLS()
	s.Host = s.server.Listener.Addr().String()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.server.Certificate().Raw})
	return s, errors.Join(
		os.MkdirAll(dir, 0o777),
		os.WriteFile(s.filePath("ca.pem"), certificate, 0o666),
		s.UpdateState(func(*State) error { return nil }),
	)
}

// Close stops the forge.
func (s *Server) Close() { s.server.Close() }

func (s *Server) filePath(name string) string { return filepath.Join(s.Dir, name) }

// Env returns the environment that authenticates gh and glab and confines them to loopback: requests for any other host
// use this server as a proxy, and it forwards nothing.
func (s *Server) Env() []string {
	tokenPrefix := "GH_ENTERPRISE_TOKEN="
	if s.Kind == forge.GitLab {
		tokenPrefix = "GITLAB_TOKEN="
	}
	return []string{
		tokenPrefix + Token, "SSL_CERT_FILE=" + s.filePath("ca.pem"), "GIT_SSL_CAINFO=" + s.filePath("ca.pem"),
		"HTTPS_PROXY=https://" + s.Host, "HTTP_PROXY=https://" + s.Host, "NO_PROXY=127.0.0.1,localhost",
		"GH_TELEMETRY=false", "GLAB_SEND_TELEMETRY=false", "DO_NOT_TRACK=1",
	}
}

// UpdateState loads the state, calls update to modify it, and saves it.
func (s *Server) UpdateState(update func(*State) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state = State{}
	if text, err := os.ReadFile(s.filePath("state.json")); err == nil {
		if err := json.Unmarshal(text, &s.state); err != nil {
			return err
		}
	}
	if err := update(&s.state); err != nil {
		return err
	}
	text, err := json.MarshalIndent(s.state, "", " ")
	return errors.Join(err, os.WriteFile(s.filePath("state.json"), text, 0o666))
}

// Pull returns a pull request, or nil.
func (st *State) Pull(repo string, number int) *Pull {
	for _, pull := range st.Pulls {
		if pull.Repo == repo && pull.Number == number {
			return pull
		}
	}
	return nil
}

// Git runs git in one of the forge's bare repositories.
func (s *Server) Git(repo string, args ...string) (string, error) {
	cmd := exec.Command(
		"git",
		append(
			[]string{"--git-dir", s.filePath(repo + ".git"), "-c", "user.name=Forge", "-c", "user.email=forge@example.com"},
			args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, out)
	}
	return strings.TrimSpace(string(out)), nil
}

// Head returns a pull request's last commit, or "" if its branch is missing.
func (s *Server) Head(pull *Pull) string {
	if pull.Head != "" {
		return pull.Head
	}
	head, _ := s.Git(pull.Repo, "rev-parse", "--verify", "refs/heads/"+pull.Branch)
	return head
}

// Merge squashes a pull request into its base, and deletes its branch.
func (s *Server) Merge(pull *Pull) error {
	pull.Head, pull.State = s.Head(pull), forge.Merged
	tree, err := s.Git(pull.Repo, "merge-tree", "--write-tree", pull.Base, pull.Head)
	if err != nil {
		return err
	}
	commit, err := s.Git(pull.Repo, "commit-tree", tree, "-p", pull.Base, "-m", pull.Title)
	if err != nil {
		return err
	}
	_, updateErr := s.Git(pull.Repo, "update-ref", "refs/heads/"+pull.Base, commit)
	_, deleteErr := s.Git(pull.Repo, "update-ref", "-d", "refs/heads/"+pull.Branch)
	return errors.Join(updateErr, deleteErr)
}

// openPull adds pull as an open pull request, or returns an error message.
func (s *Server) openPull(pull *Pull) (conflict bool, errorMessage string) {
	if s.Head(pull) == "" || pull.Base == "" || pull.Title == "" {
		return false, "head, base or title is invalid"
	}
	pull.State, pull.Number = forge.Open, 1
	for _, other := range s.state.Pulls {
		if other.Repo == pull.Repo {
			if pull.Number++; other.Branch == pull.Branch && other.State == forge.Open {
				return true, "A pull request already exists for " + pull.Branch
			}
		}
	}
	s.state.Pulls = append(s.state.Pulls, pull)
	return false, ""
}

type jsonObject = map[string]any

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func writeError(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, jsonObject{"message": message})
}

func decodeBody[Body any](r *http.Request) (body Body) {
	if strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		_ = json.NewDecoder(r.Body).Decode(&body)
	}
	return body
}

func (s *Server) withMiddleware(api http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := s.UpdateState(func(st *State) error {
			token := r.Header.Get("Private-Token") + r.Header.Get("Authorization")
			switch {
			case token == "" && !strings.HasSuffix(r.URL.Path, "/user"):
				writeError(w, http.StatusNotFound, "404 Project Not Found") // private repositories are hidden
			case !strings.HasSuffix(token, Token):
				writeError(w, http.StatusUnauthorized, "Bad credentials")
			case len(st.Faults) > 0 && st.Faults[0].Method == r.Method:
				fault := st.Faults[0]
				if st.Faults = st.Faults[1:]; fault.After {
					api.ServeHTTP(httptest.NewRecorder(), r)
				}
				fault.writeResponse(w)
			default:
				api.ServeHTTP(w, r)
			}
			requestLog, err := os.OpenFile(s.filePath("requests.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
			if err == nil {
				fmt.Fprintln(requestLog, r.Method, r.URL.RequestURI())
				requestLog.Close()
			}
			return err
		})
		if err != nil {
			writeError(w, http.StatusInternalServerError, err.Error())
		}
	})
}

func (f Fault) writeResponse(w http.ResponseWriter) {
	switch f.Status {
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", strconv.Itoa(f.Wait))
	case http.StatusForbidden:
		w.Header().Set("X-Ratelimit-Remaining", "0")
		w.Header().Set("X-Ratelimit-Reset", strconv.FormatInt(time.Now().Unix()+int64(f.Wait), 10))
	}
	writeError(w, f.Status, http.StatusText(f.Status))
}

// paginate returns the requested page of items. The page size is 2, so that tests exercise pagination.
func (s *Server) paginate(w http.ResponseWriter, r *http.Request, items []jsonObject) []jsonObject {
	const pageSize = 2
	query := r.URL.Query()
	pageNumber, _ := strconv.Atoi(query.Get("page"))
	start := min((max(pageNumber, 1)-1)*pageSize, len(items))
	if start+pageSize < len(items) {
		query.Set("page", strconv.Itoa(max(pageNumber, 1)+1))
		w.Header().Set("Link", fmt.Sprintf(`<https://%s%s?%s>; rel="next"`, s.Host, r.URL.EscapedPath(), query.Encode()))
		if s.Kind == forge.GitLab {
			w.Header().Set("X-Next-Page", query.Get("page"))
		}
	}
	return append([]jsonObject{}, items[start:min(start+pageSize, len(items))]...)
}

// pullHandler returns a handler that looks up the request's pull request and passes it to serve.
func (s *Server) pullHandler(
	repo func(*http.Request) string,
	serve func(http.ResponseWriter, *http.Request, *Pull),
) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		number, _ := strconv.Atoi(r.PathValue("number"))
		if pull := s.state.Pull(repo(r), number); pull != nil {
			serve(w, r, pull)
		} else {
			writeError(w, http.StatusNotFound, "Not Found")
		}
	}
}

// issueHandler returns a handler that responds with an issue, using key as the JSON name of its body.
func (s *Server) issueHandler(repo func(*http.Request) string, key string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for _, issue := range s.state.Issues {
			if issue.Repo == repo(r) && strconv.Itoa(issue.Number) == r.PathValue("number") {
				writeJSON(w, http.StatusOK, jsonObject{"title": issue.Title, key: issue.Body})
				return
			}
		}
		writeError(w, http.StatusNotFound, "Not Found")
	}
}
