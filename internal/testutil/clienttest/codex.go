//go:build clients

package clienttest

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"teddy/internal/client/headless"
)

// ApproveHooks does what a Codex user does once in /hooks, after the hooks are
// installed. For other clients it does nothing.
func (r *Harness) ApproveHooks() {
	r.t.Helper()
	if r.Client != "codex" {
		return
	}
	path := filepath.Join(r.Home, ".codex", "config.toml")
	config := []byte(r.ReadFile(path))
	for _, hook := range r.listCodexHooks() {
		config = fmt.Appendf(config, "[hooks.state.%q]\ntrusted_hash = %q\n", hook.Key, hook.CurrentHash)
	}
	r.WriteFile(path, string(config))
}

type codexHook struct{ Key, CurrentHash string }

func (r *Harness) listCodexHooks() []codexHook {
	r.t.Helper()
	requireNoError := func(err error) {
		if err != nil {
			r.t.Fatal("codex app-server:", err)
		}
	}
	server := r.newCommand(r.Dir, headless.Invocation{Argv: []string{"codex", "app-server"}})
	requests, err := server.StdinPipe()
	requireNoError(err)
	responses, err := server.StdoutPipe()
	requireNoError(err)
	requireNoError(server.Start())
	defer func() {
		requireNoError(requests.Close())
		requireNoError(server.Wait())
	}()

	send, receive := json.NewEncoder(requests), json.NewDecoder(responses)
	requireNoError(
		send.Encode(
			object{"id": 1, "method": "initialize", "params": object{"clientInfo": object{"name": "test", "version": "0"}}},
		),
	)
	for {
		var response struct {
			ID     int
			Result struct{ Data []struct{ Hooks []codexHook } }
		}
		requireNoError(receive.Decode(&response))
		switch response.ID {
		case 1:
			requireNoError(send.Encode(object{"method": "initialized"}))
			requireNoError(send.Encode(object{"id": 2, "method": "hooks/list", "params": object{"cwds": []string{r.Dir}}}))
		case 2:
			if len(response.Result.Data) == 0 || len(response.Result.Data[0].Hooks) == 0 {
				r.t.Fatal("Codex found no hooks in the repository")
			}
			return response.Result.Data[0].Hooks
		}
	}
}
