// Package session identifies agent sessions, in hooks and in the agents' shells, and records which session
// holds a task. Its data is advisory: the gates do not depend on it.
package session

import (
	"os"
	"strings"

	"teddy/internal/client"
)

// EnvKey is the variable that sets the session key explicitly, for a client that teddy does not support.
const EnvKey = "TEDDY_SESSION"

// FormatKey returns the session key in Trellis's format, so that both tools read the same files. It returns "" if id
// is empty after sanitising.
func FormatKey(platform, id string) string {
	if id = sanitizeID(id); id == "" {
		return ""
	}
	return platform + "_" + id
}

func sanitizeID(id string) string {
	kept := strings.FieldsFunc(id, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '.' && r != '_' && r != '-'
	})
	id = strings.Trim(strings.Join(kept, "_"), "._-")
	return id[:min(len(id), 160)]
}

// Identity is the session key of a process, and the source of that key.
type Identity struct {
	Key    string `json:"session"`
	Source string `json:"source"`
}

// IdentityFromEnvironment returns the identity that EnvKey or TRELLIS_CONTEXT_ID sets, or the zero Identity.
func IdentityFromEnvironment() Identity {
	for _, name := range []string{EnvKey, "TRELLIS_CONTEXT_ID"} {
		if key := sanitizeID(os.Getenv(name)); key != "" {
			return Identity{key, "$" + name}
		}
	}
	return Identity{}
}

// IdentifyShellSession identifies the session whose shell runs command: by an environment variable, or else by the
// token that the pre-tool hook issued for command.
func IdentifyShellSession(store Store, command string) Identity {
	if explicit := IdentityFromEnvironment(); explicit.Key != "" {
		return explicit
	}
	agentClient, _ := client.Lookup(client.DetectFromEnvironment(os.Getenv))
	for _, name := range agentClient.SessionVars {
		key := FormatKey(agentClient.Name, os.Getenv(name))
		if key == "" {
			continue
		}
		if agentClient.HasOwnSubagentIDs && !store.CacheFor(key).HasNamespace(seenNamespace) {
			if issuer := store.RedeemToken(command); strings.HasPrefix(issuer.Key, agentClient.Name+"_") {
				return issuer
			}
		}
		return Identity{key, "$" + name}
	}
	return store.RedeemToken(command)
}
