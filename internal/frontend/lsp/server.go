// Package lsp is teddy's language server. It reads the editor's buffers and the
// project; it writes no file and runs no command of the repository's.
package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/sourcegraph/jsonrpc2"
)

// ErrNoShutdown is returned by Serve if the editor disconnects without a shutdown request.
var ErrNoShutdown = errors.New("the editor disconnected without a shutdown request")

const codeNotInitialized = -32002

type server struct {
	version string
	linter  *linter

	mu                    sync.Mutex // held for each message
	buffers               map[string]*buffer
	initialized, shutDown bool
	supportsSnippets      bool
}

// Serve handles the requests of one editor until it disconnects or ctx is cancelled.
func Serve(ctx context.Context, stream io.ReadWriteCloser, version string) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &server{version: version, buffers: map[string]*buffer{}, linter: newLinter(ctx)}
	conn := jsonrpc2.NewConn(ctx, jsonrpc2.NewBufferedStream(stream, jsonrpc2.VSCodeObjectCodec{}),
		jsonrpc2.HandlerWithError(s.handle).SuppressErrClosed())
	defer func() { _ = conn.Close() }()
	s.linter.run(ctx, conn)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.shutDown {
		return ErrNoShutdown
	}
	return nil
}

func (s *server) handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) (result any, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer recoverPanic(&err)
	switch {
	case request.Method == "exit":
		return nil, conn.Close()
	case s.shutDown:
		return nil, newRequestError(request, jsonrpc2.CodeInvalidRequest, "the server has shut down")
	case request.Method == "initialize":
		return decodeAndCall(request, s.initialize)
	case !s.initialized:
		return nil, newRequestError(request, codeNotInitialized, "expected initialize before "+request.Method)
	}
	switch request.Method {
	case "shutdown":
		s.shutDown = true
		return nil, nil
	case "textDocument/didOpen":
		return decodeAndCall(request, s.didOpen)
	case "textDocument/didChange":
		return decodeAndCall(request, s.didChange)
	case "textDocument/didClose":
		return decodeAndCall(request, s.didClose)
	case "textDocument/codeAction":
		return decodeAndCall(request, newDocumentHandler(ctx, s, (*document).listCodeActions))
	case "textDocument/completion":
		complete := func(d *document, _ context.Context, params documentParams) (completionList, error) {
			return d.complete(d.positionToOffset(params.Position), s.supportsSnippets)
		}
		return decodeAndCall(request, newDocumentHandler(ctx, s, complete))
	case "textDocument/definition":
		return decodeAndCall(request, newDocumentHandler(ctx, s, (*document).findDefinitions))
	case "textDocument/references":
		return decodeAndCall(request, newDocumentHandler(ctx, s, (*document).findReferences))
	case "textDocument/hover":
		return decodeAndCall(request, newDocumentHandler(ctx, s, (*document).computeHover))
	case "textDocument/documentSymbol":
		return decodeAndCall(request, newDocumentHandler(ctx, s, (*document).buildOutline))
	}
	return nil, newRequestError(request, jsonrpc2.CodeMethodNotFound, "teddy has no method "+request.Method)
}

// recoverPanic converts a panic into *err, so that unexpected input does not crash the server.
func recoverPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error: %v", cause)
	}
}

// newRequestError returns a JSON-RPC error, or nil for a notification, which the protocol says to drop silently.
func newRequestError(request *jsonrpc2.Request, code int64, message string) error {
	if request.Notif {
		return nil
	}
	return &jsonrpc2.Error{Code: code, Message: message}
}

func decodeAndCall[Params, Result any](request *jsonrpc2.Request, handler func(Params) (Result, error)) (any, error) {
	var params Params
	if request.Params == nil {
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: request.Method + " needs parameters"}
	}
	if err := json.Unmarshal(*request.Params, &params); err != nil {
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: err.Error()}
	}
	return handler(params)
}

// newDocumentHandler wraps handler to load the request's document. The result is null for a file that is not
// teddy's.
func newDocumentHandler[Result any](
	ctx context.Context,
	s *server,
	handler func(*document, context.Context, documentParams) (Result, error),
) func(documentParams) (*Result, error) {
	return func(params documentParams) (*Result, error) {
		b := s.buffers[params.TextDocument.URI]
		if b == nil {
			return nil, nil
		}
		d := b.openDocument()
		if err := d.loadPlan(ctx); err != nil {
			return nil, err
		}
		result, err := handler(d, ctx, params)
		return &result, err
	}
}

func (s *server) initialize(params initializeParams) (initializeResult, error) {
	s.initialized, s.supportsSnippets = true, params.Capabilities.TextDocument.Completion.CompletionItem.SnippetSupport
	return initializeResult{
		ServerInfo: serverInfo{"teddy", s.version},
		Capabilities: capabilities{
			PositionEncoding: "utf-16",
			Sync:             syncOptions{OpenClose: true, Change: syncKindFull},
			Completion:       completionOptions{[]string{`"`, "<", ">", "/", ",", "-", "["}},
			CodeAction:       codeActionOptions{[]string{kindQuickFix, kindFixAll}},
			Definition:       true, References: true, Hover: true, DocumentSymbol: true,
		},
	}, nil
}

func (s *server) didOpen(params documentParams) (struct{}, error) {
	item := params.TextDocument
	if root, file, ok := parseFileURI(item.URI); ok {
		s.buffers[item.URI] = &buffer{newSourceText([]byte(item.Text)), item.URI, item.Version, root, file}
		s.linter.updateBuffer(s.buffers[item.URI])
	}
	return struct{}{}, nil
}

func (s *server) didChange(params documentParams) (struct{}, error) {
	if len(params.ContentChanges) == 0 {
		return struct{}{}, nil
	}
	params.TextDocument.Text = params.ContentChanges[len(params.ContentChanges)-1].Text
	return s.didOpen(params)
}

func (s *server) didClose(params documentParams) (struct{}, error) {
	if b := s.buffers[params.TextDocument.URI]; b != nil {
		delete(s.buffers, b.uri)
		s.linter.closeBuffer(b)
	}
	return struct{}{}, nil
}
