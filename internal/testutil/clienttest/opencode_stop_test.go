//go:build clients

package clienttest

import (
	"net"
	"testing"
	"time"

	"teddy/internal/client/headless"
)

// `opencode run` exits once its session is idle. The TUI uses a persistent server, as this test does.
func TestStopHookResumesOpenCodeWhileItsServerRuns(t *testing.T) {
	harness := New(t, "opencode")
	harness.RunTeddy("init", "--opencode")
	dir := startPlan(t, harness, "api:1:a.txt")["api"]
	harness.RunTeddy("task", "claim")

	const address = "127.0.0.1:4096" // the tests run in their own network namespace
	server := harness.newCommand(
		dir,
		headless.Invocation{Argv: []string{"opencode", "serve", "--hostname=127.0.0.1", "--port=4096"}},
	)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	}()
	waitUntil := func(description string, done func() bool) {
		for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("timed out waiting for", description)
			}
		}
	}
	waitUntil("the server", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	t.Log(
		harness.Run(dir, "FIRST", headless.Invocation{Argv: []string{"opencode", "run", "--attach", "http://" + address}}),
	)
	waitUntil(
		"the stop hook to resume the agent",
		func() bool { return harness.Model.HasReceived("is still yours and unfinished") },
	)
}
