// Package headless builds the commands that run coding-agent clients non-interactively, and parses their output.
package headless

import "time"

// Request is one attempt at one task. The brief goes to the client's stdin.
type Request struct {
	Dir        string   // the client's working directory
	Model      string   // empty for the client's default
	Session    string   // a conversation to resume, from an earlier Report
	Commands   []string // the shell commands the client may run
	Budget     float64  // remaining US dollars; 0 for no limit
	ScratchDir string   // an empty directory for the client's temporary files
}

// Invocation is the process to start for a Request.
type Invocation struct {
	Argv []string
	Env  []string // added to teddy's own environment
}

// Report is the client's own account of an attempt. Where it disagrees with git, git is authoritative.
type Report struct {
	Failure     string // why the client failed; empty when it finished its turn
	RateLimited bool
	RetryAfter  time.Duration // 0 if the client did not report it
	Session     string        // opaque; empty when there is nothing to resume
	TokensIn    int
	TokensOut   int
	Cost        float64 // US dollars; 0 when the client does not report it
	Result      Result
}

// Result is the optional JSON block that ends an agent's last message.
type Result struct {
	Summary         string
	FilesModified   []string
	NeedsUserInput  bool
	UserInputReason string
}
