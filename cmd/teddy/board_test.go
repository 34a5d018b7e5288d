package main

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestBoard adds the script command `http-get FILE`, which prints the page at the board URL in FILE, and sets $PORT.
func TestBoard(t *testing.T) {
	params := newScriptParams(t, "testdata/board")
	params.Cmds["http-get"] = func(ts *testscript.TestScript, _ bool, args []string) {
		_, rest, _ := strings.Cut(ts.ReadFile(args[0]), "http://127.0.0.1:")
		ts.Setenv("PORT", rest[:strings.IndexByte(rest, '/')])
		response, err := http.Get("http://127.0.0.1:" + rest[:strings.IndexAny(rest, "\"\n")])
		ts.Check(err)
		defer response.Body.Close()
		_, err = io.Copy(ts.Stdout(), response.Body)
		ts.Check(err)
	}
	testscript.Run(t, params)
}
