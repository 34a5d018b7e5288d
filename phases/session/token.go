package session

import (
	"crypto/rand"
	"os"
	"strings"
	"time"
)

// Some clients set no session id in the agent's shell. For those, the pre-tool hook writes a single-use token
// for each teddy command that needs the id: an empty file named COMMAND+KEY+NONCE.
const (
	tokenDir = "bridge"
	tokenTTL = time.Minute
)

// The commands that redeem tokens.
const (
	ClaimCommand   = "claim"
	ContextCommand = "context"
)

const seenNamespace = "seen"

// MarkSessionSeen records that the hooks of session key saw it run teddy, so that its shell's session variable
// is trusted.
func (s Store) MarkSessionSeen(key string) { s.CacheFor(key).Set(seenNamespace, "", nil) }

// IssueToken writes a token for command, which the session key is about to run.
func (s Store) IssueToken(command, key string) {
	if key != "" {
		_ = s.Write(nil, tokenDir, command+"+"+key+"+"+rand.Text()[:8])
	}
}

// RedeemToken consumes a token for command and returns its session. If two sessions have such a token, the result is
// ambiguous and it returns the zero Identity.
func (s Store) RedeemToken(command string) Identity {
	var found Identity
	var file string
	for _, name := range s.PruneAndList(tokenDir, tokenTTL) {
		switch parts := strings.Split(name, "+"); {
		case len(parts) != 3 || parts[0] != command:
		case found.Key != "" && found.Key != parts[1]:
			return Identity{}
		default:
			found, file = Identity{parts[1], "the pre-tool hook"}, name
		}
	}
	if file == "" || os.Remove(s.path(tokenDir, file)) != nil {
		return Identity{}
	}
	return found
}
