package devenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
)

// waitUntilReady polls check with exponential backoff until it passes, its server exits or ReadyTimeout expires.
func (w *Workspace) waitUntilReady(ctx context.Context, spec Spec, check Step) error {
	w.Report(project.Working, "waiting for "+check.Name)
	deadline, isServer := time.Now().Add(spec.Overlay.ReadyTimeout), slices.Contains(w.Servers, check.Name)
	for delay := 25 * time.Millisecond; ; delay = min(2*delay, time.Second) {
		err := w.runHealthCheck(ctx, check)
		switch {
		case err == nil:
			w.Report(project.Succeeded, check.Name+" is ready")
			return nil
		case isServer && !w.daemon(check.Name).IsRunning():
			return w.requireServersRunning(spec)
		case time.Now().After(deadline):
			return phases.Refuse(check.Location, phases.CodeNotReady,
				"%s is not ready after %s: %v", check.Name, spec.Overlay.ReadyTimeout, err).
				WithOutput(w.daemon(check.Name).Tail()).
				WithNext(check.Next)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(delay):
		}
	}
}

// runHealthCheck runs check once. Its Command is a URL or a shell command.
func (w *Workspace) runHealthCheck(ctx context.Context, check Step) error {
	const timeout = 30 * time.Second
	if url := w.Expand(check.Command); isURL(url) {
		return getPage(ctx, url, timeout)
	}
	check.Timeout = timeout
	result, err := w.runQuietly(ctx, check)
	if err == nil && !result.OK() {
		err = errors.New(markdown.FormatCodeSpan(check.Command) + " " + result.FailureReason())
	}
	return err
}

func isURL(text string) bool {
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://")
}

// getPage sends a GET request without a proxy. A redirect counts as success and is not followed.
func getPage(ctx context.Context, url string, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return fmt.Errorf("%s: %w", url, err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("GET %s returned %s", url, response.Status)
	}
	_, err = io.Copy(io.Discard, io.LimitReader(response.Body, 1<<20))
	return err
}
