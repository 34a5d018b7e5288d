package lsp

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/sourcegraph/jsonrpc2"

	"teddy/internal/frontend/watch"
	"teddy/mdstate"
)

// linter publishes diagnostics outside the request handler, so that requests never wait for it. After a burst of
// edits it lints only the latest version.
type linter struct {
	ctx        context.Context
	wakeSignal chan struct{}

	mu          sync.Mutex
	openBuffers map[string]*buffer // by URI
	pending     map[string]*buffer // by URI; a pending buffer that is not in openBuffers was closed
	watchers    map[string]context.CancelFunc
}

func newLinter(ctx context.Context) *linter {
	return &linter{
		ctx:         ctx,
		wakeSignal:  make(chan struct{}, 1),
		openBuffers: map[string]*buffer{},
		pending:     map[string]*buffer{},
		watchers:    map[string]context.CancelFunc{},
	}
}

func (l *linter) updateBuffer(b *buffer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.openBuffers[b.uri] = b
	l.enqueue(b)
	if l.watchers[b.root] == nil {
		ctx, stop := context.WithCancel(l.ctx)
		l.watchers[b.root] = stop
		go l.watchProject(ctx, b.root)
	}
}

func (l *linter) closeBuffer(b *buffer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.openBuffers, b.uri)
	l.enqueue(b)
	if len(l.listBuffersIn(b.root)) == 0 {
		l.watchers[b.root]()
		delete(l.watchers, b.root)
	}
}

func (l *linter) listBuffersIn(root string) []*buffer {
	return slices.DeleteFunc(slices.Collect(maps.Values(l.openBuffers)), func(b *buffer) bool { return b.root != root })
}

func (l *linter) enqueue(b *buffer) {
	l.pending[b.uri] = b
	select {
	case l.wakeSignal <- struct{}{}:
	default:
	}
}

// watchProject lints the open buffers again when the project changes on disk, because a finding may depend on
// another file. If the system's watch limit is reached, diagnostics still update on each edit.
func (l *linter) watchProject(ctx context.Context, root string) {
	dirs := []string{filepath.Join(root, mdstate.Dir), filepath.Join(root, filepath.Dir(mdstate.WorkflowFile))}
	_ = watch.ObserveDirectories(ctx, dirs, func(watch.Change) {
		l.mu.Lock()
		defer l.mu.Unlock()
		for _, b := range l.listBuffersIn(root) {
			l.enqueue(b)
		}
	})
}

func (l *linter) dequeue() (b *buffer, open bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for uri, b := range l.pending {
		delete(l.pending, uri)
		return b, l.openBuffers[uri] != nil
	}
	return nil, false
}

func (l *linter) run(ctx context.Context, conn *jsonrpc2.Conn) {
	for {
		select {
		case <-l.ctx.Done():
			return
		case <-conn.DisconnectNotify():
			return
		case <-l.wakeSignal:
		}
		for b, open := l.dequeue(); b != nil; b, open = l.dequeue() {
			params := publishParams{b.uri, b.version, []diagnostic{}}
			if open {
				params.Diagnostics = b.openDocument().computeDiagnostics(ctx)
			}
			_ = conn.Notify(l.ctx, "textDocument/publishDiagnostics", params) // fails only after a disconnect
		}
	}
}
