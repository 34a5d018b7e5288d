package trellis

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"time"

	"teddy/phases/session"
)

const (
	ticketDir = "shell-tickets"
	ticketTTL = 30 * time.Second
)

// RuntimeStore returns the store in the project's git-ignored runtime directory.
func (p Project) RuntimeStore() session.Store { return session.Store{Dir: p.Abs(RuntimeDir)} }

// Subcommand is a call of Trellis' task.py that acts on the session's task.
type Subcommand struct {
	Name string `json:"name"`
	Task string `json:"task_ref,omitempty"`
}

// FindSubcommand finds a Subcommand in words, the arguments of a shell command.
func FindSubcommand(words []string) (Subcommand, bool) {
	index := slices.IndexFunc(words, func(word string) bool { return path.Base(word) == "task.py" })
	if index < 0 || index+1 == len(words) || !slices.Contains([]string{"start", "current", "finish"}, words[index+1]) {
		return Subcommand{}, false
	}
	sub := Subcommand{Name: words[index+1]}
	if sub.Name == "start" && index+2 < len(words) {
		sub.Task = words[index+2]
	}
	return sub, true
}

// IssueTicket writes a shell ticket in Trellis' format, from which task.py reads the session key.
func (p Project) IssueTicket(key, cwd, command string, subcommands []Subcommand) error {
	now := time.Now()
	p.RuntimeStore().PruneAndList(ticketDir, ticketTTL)
	text, err := json.Marshal(struct {
		Key         string       `json:"context_key"`
		Cwd         string       `json:"cwd"`
		Command     string       `json:"command"`
		Subcommands []Subcommand `json:"subcommands"`
		Created     int64        `json:"created_at_epoch"`
		Expires     int64        `json:"expires_at_epoch"`
	}{key, cwd, command, subcommands, now.Unix(), now.Add(ticketTTL).Unix()})
	if err != nil {
		return err
	}
	var token [8]byte
	_, _ = rand.Read(token[:])
	return p.RuntimeStore().Write(text, ticketDir, fmt.Sprintf("%d-%x.json", now.UnixMilli(), token))
}
