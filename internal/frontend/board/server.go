// Package board serves a project as a live, read-only web page. It writes no
// file and runs no command of the repository's.
package board

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"teddy/internal/frontend/watch"
	"teddy/mdstate"
	"teddy/phases/project"
)

// Board is the page of one project, and the port that it is served on.
type Board struct {
	root           string
	listener       net.Listener
	key            string // required for diffs and logs, because any local user can reach the port
	plans          planCache
	workspacePlans planCache // for the most recently shown ticket worktree
	tickets        ticketCache

	mu      sync.Mutex
	changed chan struct{} // closed and replaced at each change
}

// Listen opens a port on the loopback address; 0 lets the system pick one.
func Listen(p *project.Project, port int) (*Board, error) {
	listener, err := net.Listen("tcp4", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, err
	}
	return &Board{root: p.Root, listener: listener, key: strings.ToLower(rand.Text()), changed: make(chan struct{})}, nil
}

// URL returns the board's URL, including the access key.
func (b *Board) URL() string { return fmt.Sprintf("http://%s/?key=%s", b.listener.Addr(), b.key) }

// Serve handles requests until ctx is done. It calls ready once the file watcher is running.
func (b *Board) Serve(ctx context.Context, ready func()) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	server := &http.Server{Handler: b.newHandler(), ReadHeaderTimeout: 10 * time.Second}
	serveResult := make(chan error, 1)
	go func() {
		serveResult <- server.Serve(b.listener)
		stop()
	}()
	store, ready := mdstate.Store{Root: b.root}, sync.OnceFunc(ready)
	err := watch.ObserveDirectories(ctx, []string{store.Abs(mdstate.Dir), store.Abs(".trellis")}, func(watch.Change) {
		b.broadcastChange()
		ready()
	})
	err = errors.Join(err, server.Close())
	if serveErr := <-serveResult; !errors.Is(serveErr, http.ErrServerClosed) {
		return serveErr
	}
	return err
}

func (b *Board) newHandler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", b.servePage)
	mux.HandleFunc("GET /events", b.serveEvents)
	for _, name := range []string{"board.css", "board.js", "icon.svg"} {
		mux.HandleFunc(
			"GET /"+name,
			func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, assets, "assets/"+name) },
		)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set(
			"Content-Security-Policy",
			"default-src 'none'; script-src 'self'; style-src 'self'; style-src-attr 'unsafe-inline'; "+
				"img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
		)
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-store")
		if !isLoopback(r.Host) {
			http.Error(
				w, "The board answers only to localhost. Open the address that `teddy board` printed.", http.StatusForbidden,
			)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// isLoopback reports whether the Host header host names the loopback interface, which prevents DNS rebinding. Any port
// is accepted, because a forwarded port has a different number.
func isLoopback(host string) bool {
	return slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, strings.ToLower((&url.URL{Host: host}).Hostname()))
}

func (b *Board) servePage(w http.ResponseWriter, r *http.Request) {
	ctx := r.Context()
	query := r.URL.Query()
	location := pageLocation{
		Plan:   query.Get("plan"),
		Search: strings.TrimSpace(query.Get("q")),
		Ticket: query.Get("ticket"),
		Repo:   query.Get("repo"),
	}
	location.Tickets = query.Get("view") == "tickets"
	location.Task, _ = strconv.Atoi(query.Get("task"))
	if subtle.ConstantTimeCompare([]byte(query.Get("key")), []byte(b.key)) == 1 {
		location.Key = b.key
	}
	page := b.buildPage(ctx, location)
	html, err := page.render()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(page.httpStatus)
	_, _ = w.Write(html) // fails only if the client has disconnected
}

// serveEvents streams server-sent events that make the page reload: one immediately, for changes before the connection,
// and one after each change.
func (b *Board) serveEvents(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	for r.Method == http.MethodGet {
		changed := b.nextChange()
		if _, err := io.WriteString(
			w, "retry: 1000\ndata: changed\n\n",
		); err != nil ||
			http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-changed:
		case <-r.Context().Done():
			return
		}
	}
}

func (b *Board) nextChange() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.changed
}

func (b *Board) broadcastChange() {
	b.mu.Lock()
	defer b.mu.Unlock()
	close(b.changed)
	b.changed = make(chan struct{})
}
