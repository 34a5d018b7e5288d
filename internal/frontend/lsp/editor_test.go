package lsp

import (
	"context"
	"encoding/json"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/sourcegraph/jsonrpc2"
)

// editor is an LSP client connected to its own server instance.
type editor struct {
	testing.TB
	root        string
	conn        *jsonrpc2.Conn
	serveResult chan error

	uri, text string // of the current buffer
	version   int

	mu            sync.Mutex
	published     map[string]publishParams
	publishSignal chan struct{}
}

type object = map[string]any

func connectEditor(tb testing.TB, root string) *editor {
	tb.Helper()
	clientEnd, serverEnd := net.Pipe()
	e := &editor{
		TB:            tb,
		root:          root,
		serveResult:   make(chan error, 1),
		published:     map[string]publishParams{},
		publishSignal: make(chan struct{}, 1),
	}
	go func() { e.serveResult <- Serve(tb.Context(), serverEnd, "test") }()
	e.conn = jsonrpc2.NewConn(tb.Context(), jsonrpc2.NewBufferedStream(clientEnd, jsonrpc2.VSCodeObjectCodec{}), e)
	tb.Cleanup(func() { _ = e.conn.Close() })
	return e
}

func newEditor(tb testing.TB, root string) *editor {
	tb.Helper()
	e := connectEditor(tb, root)
	if err := e.conn.Call(tb.Context(), "initialize", object{}, nil); err != nil {
		tb.Fatal(err)
	}
	return e
}

func (e *editor) Handle(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) {
	var params publishParams
	if err := json.Unmarshal(*request.Params, &params); err != nil {
		e.Error(err)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.published[params.URI] = params
	select {
	case e.publishSignal <- struct{}{}:
	default:
	}
}

func (e *editor) notify(method string, params object) {
	e.Helper()
	if err := e.conn.Notify(e.Context(), "textDocument/"+method, params); err != nil {
		e.Fatal(err)
	}
}

func (e *editor) openFile(file, text string) {
	e.Helper()
	e.uri, e.text, e.version = (&buffer{root: e.root}).fileURI(file), text, e.version+1
	e.notify("didOpen", object{"textDocument": object{"uri": e.uri, "version": e.version, "text": text}})
}

func (e *editor) changeText(text string) {
	e.Helper()
	e.text, e.version = text, e.version+1
	e.notify("didChange", object{
		"textDocument": object{"uri": e.uri, "version": e.version}, "contentChanges": []object{{"text": text}},
	})
}

// waitForDiagnostics waits until the diagnostics of the buffer's latest version have exactly codes, and returns
// them.
func (e *editor) waitForDiagnostics(codes ...string) []diagnostic {
	e.Helper()
	for timeout := time.After(time.Minute); ; {
		e.mu.Lock()
		got := e.published[e.uri]
		e.mu.Unlock()
		if got.Version == e.version &&
			slices.EqualFunc(got.Diagnostics, codes, func(d diagnostic, code string) bool { return d.Code == code }) {
			return got.Diagnostics
		}
		select {
		case <-e.publishSignal:
		case <-timeout:
			e.Fatalf("expected %v for version %d, got %+v", codes, e.version, got)
		}
	}
}

// findPosition returns the buffer position of the ‸ in snippet. It does not use the server's conversion code.
func (e *editor) findPosition(snippet string) position {
	e.Helper()
	left, right, _ := strings.Cut(snippet, "‸")
	before, _, found := strings.Cut(e.text, left+right)
	if !found {
		e.Fatalf("the buffer lacks %q", snippet)
	}
	lines := strings.Split(before+left, "\n")
	return position{len(lines) - 1, len(utf16.Encode([]rune(lines[len(lines)-1])))}
}

// splitAtRange splits the buffer at a range.
func (e *editor) splitAtRange(r textRange) (before, inside, after string) {
	offset := func(cursor position) int {
		lines := strings.SplitAfter(e.text, "\n")
		units := utf16.Encode([]rune(lines[cursor.Line]))[:cursor.Character]
		return len(strings.Join(lines[:cursor.Line], "")) + len(string(utf16.Decode(units)))
	}
	return e.text[:offset(r.Start)], e.text[offset(r.Start):offset(r.End)], e.text[offset(r.End):]
}

func (e *editor) applyEdit(edit textEdit) string {
	before, _, after := e.splitAtRange(edit.Range)
	return before + edit.NewText + after
}

func sendRequest[Result any](e *editor, method string, cursor position, only ...string) Result {
	e.Helper()
	var result Result
	params := object{
		"textDocument": object{"uri": e.uri},
		"position":     cursor,
		"range":        textRange{cursor, cursor},
		"context":      object{"only": only},
	}
	if err := e.conn.Call(e.Context(), "textDocument/"+method, params, &result); err != nil {
		e.Fatalf("%s at %v: %v\n%s", method, cursor, err, e.text)
	}
	return result
}
