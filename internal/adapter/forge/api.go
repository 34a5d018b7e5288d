package forge

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"teddy/internal/adapter/process"
)

const (
	callTimeout      = 2 * time.Minute
	maxRateLimitWait = time.Minute // a longer rate limit is reported as an error
	maxAttempts      = 3
	pageSize         = 50
	maxPages         = 200
)

// ErrorCode is the diagnostic code of a failed API call.
type ErrorCode string

// The failures that a user can act on.
const (
	NotInstalled ErrorCode = "missing-program"
	NotLoggedIn  ErrorCode = "no-login"
	RateLimited  ErrorCode = "rate-limited"
	NotFound     ErrorCode = "not-found"
	Rejected     ErrorCode = "forge-rejected"
	Unreachable  ErrorCode = "forge-unreachable"
)

// Error describes a failed API call.
type Error struct {
	Code       ErrorCode
	Message    string
	FixCommand string // a command that may resolve the failure, or ""
}

// Error returns Message.
func (e *Error) Error() string { return e.Message }

// apiClient calls the REST endpoints of one repository.
type apiClient struct {
	Repo
	basePath string
}

type response struct {
	status int
	header textproto.MIMEHeader
	body   []byte
}

func (a apiClient) program() string {
	if a.Kind == GitLab {
		return "glab"
	}
	return "gh"
}

// call sends a request, and retries after short rate limits. A path that starts with "/" is relative to basePath.
func (a apiClient) call(ctx context.Context, method, path string, body []byte) (response, error) {
	if strings.HasPrefix(path, "/") {
		path = a.basePath + path
	}
	for attempt := 1; ; attempt++ {
		r, err := a.callOnce(ctx, method, path, body)
		if err != nil || r.status/100 == 2 {
			return r, err
		}
		wait, limited := r.parseRateLimit()
		if !limited {
			return r, a.newResponseError(ctx, r, path)
		}
		if wait > maxRateLimitWait || attempt == maxAttempts {
			return r, &Error{
				Code:    RateLimited,
				Message: fmt.Sprintf("%s limits your requests until %s", a.Host, time.Now().Add(wait).Format(time.TimeOnly)),
			}
		}
		select {
		case <-ctx.Done():
			return r, context.Cause(ctx)
		case <-time.After(wait):
		}
	}
}

func (a apiClient) callOnce(ctx context.Context, method, path string, body []byte) (response, error) {
	if _, err := exec.LookPath(a.program()); err != nil {
		return response{}, &Error{
			NotInstalled,
			fmt.Sprintf("teddy reaches %s through the program %s, which is not installed or not on PATH", a.Host, a.program()),
			a.program() + " --version",
		}
	}
	argv := []string{a.program(), "api", "--include", "--method", method}
	if body != nil {
		argv = append(argv, "--header", "Content-Type: application/json", "--input", "-")
	}
	// Run outside any repository, so that neither program prefers a remote's host. The host is passed in the
	// environment because --hostname accepts no port.
	result, err := process.Run(ctx, process.Command{
		Argv:    append(argv, path),
		Dir:     os.TempDir(),
		Stdin:   string(body),
		Timeout: callTimeout,
		Env: append(
			a.environment(),
			"GH_HOST="+a.Host,
			"GITLAB_HOST="+a.Host,
			"NO_COLOR=1", "CLICOLOR_FORCE=0", "GH_FORCE_TTY=", "GH_NO_UPDATE_NOTIFIER=1", "GLAB_CHECK_UPDATE=false",
		),
	})
	if err != nil {
		return response{}, err
	}
	if r, ok := readResponse(result.Stdout); ok && (result.OK() || r.status/100 != 2) {
		return r, nil
	}
	const ghAuthRequiredExitCode = 4
	if a.Kind == GitHub && result.ExitCode == ghAuthRequiredExitCode ||
		a.Kind == GitLab && bytes.Contains(result.Stderr, []byte("Unauthenticated")) {
		return response{}, a.newNoLoginError()
	}
	return response{}, &Error{
		Code: Unreachable,
		Message: fmt.Sprintf(
			"%s got no answer from %s: %s",
			a.program(),
			a.Host,
			cmp.Or(strings.Join(strings.Fields(string(result.Stderr)), " "), result.FailureReason()),
		),
	}
}

// environment returns teddy's environment. For an Unfamiliar host, it omits the tokens unless they are configured for
// that host.
func (a apiClient) environment() []string {
	tokenHost, tokenVariables := os.Getenv("GH_HOST"), []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
	if a.Kind == GitLab {
		tokenHost, tokenVariables = cmp.Or(
			os.Getenv("GITLAB_HOST"),
			os.Getenv("GITLAB_URI"),
			os.Getenv("GL_HOST"),
			"gitlab.com",
		), []string{
			"GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN", "CI_JOB_TOKEN",
		}
	}
	tokenHost = strings.Trim(strings.TrimPrefix(strings.ToLower(tokenHost), "https:"), "/")
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return a.Untrusted && tokenHost != a.Host && slices.Contains(tokenVariables, name)
	})
}

func readResponse(output []byte) (r response, ok bool) {
	reader := textproto.NewReader(bufio.NewReader(bytes.NewReader(output)))
	line, _ := reader.ReadLine()
	fields := strings.Fields(line)
	if len(fields) < 2 || !strings.HasPrefix(fields[0], "HTTP/") {
		return r, false
	}
	var errs [3]error
	r.status, errs[0] = strconv.Atoi(fields[1])
	r.header, errs[1] = reader.ReadMIMEHeader()
	r.body, errs[2] = io.ReadAll(reader.R)
	return r, errors.Join(errs[:]...) == nil
}

func (r response) parseRateLimit() (wait time.Duration, limited bool) {
	if r.status != 403 && r.status != 429 {
		return 0, false
	}
	if seconds, err := strconv.Atoi(r.header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if reset, err := strconv.ParseInt(
		cmp.Or(r.header.Get("X-Ratelimit-Reset"), r.header.Get("Ratelimit-Reset")),
		10, 64,
	); err == nil &&
		cmp.Or(r.header.Get("X-Ratelimit-Remaining"), r.header.Get("Ratelimit-Remaining")) == "0" {
		return max(time.Until(time.Unix(reset+1, 0)), time.Second), true
	}
	return maxRateLimitWait, r.status == 429 || bytes.Contains(r.body, []byte("rate limit"))
}

func (a apiClient) loginCommand() string { return a.program() + " auth login --hostname " + a.Host }

func (a apiClient) newNoLoginError() error {
	return &Error{NotLoggedIn, fmt.Sprintf("%s is not logged in to %s", a.program(), a.Host), a.loginCommand()}
}

func (a apiClient) newResponseError(ctx context.Context, r response, path string) error {
	switch r.status {
	case 401:
		return a.newNoLoginError()
	case 404:
		// A forge responds with 404 for a private repository if the user is not logged in.
		if userResponse, err := a.callOnce(ctx, "GET", "user", nil); err == nil && userResponse.status == 401 {
			return a.newNoLoginError()
		}
		resource, _, _ := strings.Cut(strings.TrimPrefix(path, a.basePath), "?")
		return &Error{
			NotFound,
			fmt.Sprintf("%s has no %s%s that your login can see", a.Host, a.Path, resource),
			a.program() + " auth status",
		}
	}
	var errorBody struct {
		Message json.RawMessage
		Errors  []struct{ Message string }
	}
	// Ignore a body that is not JSON, such as a proxy's error page.
	_ = json.NewDecoder(bytes.NewReader(r.body)).Decode(&errorBody)
	text := strings.Trim(string(errorBody.Message), `"[]`)
	for _, detail := range errorBody.Errors {
		text += "; " + detail.Message
	}
	return &Error{
		Code:    Rejected,
		Message: strings.TrimSuffix(fmt.Sprintf("%s answered %d for %s: %s", a.Host, r.status, a.Path, text), ": "),
	}
}

func decodeResponse[Value any](a apiClient, r response, err error) (value Value, _ error) {
	if err != nil {
		return value, err
	}
	if err := json.NewDecoder(bytes.NewReader(r.body)).Decode(&value); err != nil {
		return value, &Error{Code: Unreachable, Message: fmt.Sprintf("the answer of %s cannot be read: %v", a.Host, err)}
	}
	return value, nil
}

func get[Value any](ctx context.Context, a apiClient, path string) (Value, error) {
	r, err := a.call(ctx, "GET", path, nil)
	return decodeResponse[Value](a, r, err)
}

func send[Value, Body any](ctx context.Context, a apiClient, method, path string, body Body) (Value, error) {
	text, err := json.Marshal(body)
	var r response
	if err == nil {
		r, err = a.call(ctx, method, path, text)
	}
	return decodeResponse[Value](a, r, err)
}

// getAllPages fetches every page of a listing. It builds the page URLs itself, so it never follows a URL from the
// forge.
func getAllPages[Page any](ctx context.Context, a apiClient, path string) ([]Page, error) {
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	var pages []Page
	for pageNumber := 1; pageNumber <= maxPages; pageNumber++ {
		r, err := a.call(ctx, "GET", fmt.Sprintf("%s%sper_page=%d&page=%d", path, separator, pageSize, pageNumber), nil)
		page, err := decodeResponse[Page](a, r, err)
		if pages = append(
			pages, page,
		); err != nil ||
			!strings.Contains(r.header.Get("Link"), `rel="next"`) && r.header.Get("X-Next-Page") == "" {
			return pages, err
		}
	}
	return nil, &Error{Code: Rejected, Message: fmt.Sprintf("%s lists more than %d pages for %s", a.Host, maxPages, path)}
}

func getAllItems[Item any](ctx context.Context, a apiClient, path string) ([]Item, error) {
	pages, err := getAllPages[[]Item](ctx, a, path)
	return slices.Concat(pages...), err
}
