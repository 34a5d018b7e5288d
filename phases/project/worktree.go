package project

import (
	"os"
	"path/filepath"
	"time"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/jsoncodec"
	"teddy/mdstate"
	"teddy/phases"
)

// WorktreeMetadata records the purpose of a worktree that teddy created: a plan's role, or a ticket. It is
// stored in the worktree's git directory, where it can be neither committed nor cloned.
type WorktreeMetadata struct {
	Root string `json:"root"` // the project that created it
	// A role's worktree acts on the state of the project at Root.
	Plan  string `json:"plan,omitzero"`
	Role  string `json:"role,omitzero"`
	Ready bool   `json:"ready,omitzero"` // copy and setup have succeeded
	// A ticket's worktree has plans of its own.
	Ticket string   `json:"ticket,omitzero"`
	Env    []string `json:"env,omitzero"` // the workspace's ports and database, for every command run in it
}

const (
	roleMetadataFile   = "teddy-seat.json"
	ticketMetadataFile = "teddy-ticket.json"
)

// ReadRoleMetadata reports false unless a checkout, which may be nil, is the worktree of a plan's role.
func ReadRoleMetadata(checkout *git.Repo) (WorktreeMetadata, bool) {
	return readMetadata(checkout, roleMetadataFile)
}

// ReadTicketMetadata reports false unless a checkout, which may be nil, is the worktree of a ticket.
func ReadTicketMetadata(checkout *git.Repo) (WorktreeMetadata, bool) {
	return readMetadata(checkout, ticketMetadataFile)
}

// ReadMetadata reports false unless teddy created a checkout, which may be nil.
func ReadMetadata(checkout *git.Repo) (WorktreeMetadata, bool) {
	if metadata, found := ReadRoleMetadata(checkout); found {
		return metadata, true
	}
	return ReadTicketMetadata(checkout)
}

func readMetadata(checkout *git.Repo, name string) (metadata WorktreeMetadata, found bool) {
	if checkout == nil || !checkout.IsLinkedWorktree() {
		return metadata, false
	}
	found, err := jsoncodec.ReadFile(filepath.Join(checkout.GitDir, name), &metadata)
	return metadata, found && err == nil
}

// RoleMetadataModTime returns when the metadata of a role's worktree was last saved.
func RoleMetadataModTime(checkout *git.Repo) (time.Time, bool) {
	info, err := os.Stat(filepath.Join(checkout.GitDir, roleMetadataFile))
	if err != nil {
		return time.Time{}, false
	}
	return info.ModTime(), true
}

// Save records the metadata in a worktree.
func (m WorktreeMetadata) Save(checkout *git.Repo) error {
	text, err := jsoncodec.Marshal(m)
	if err != nil {
		return err
	} else if m.Ticket != "" {
		return WritePrivate(filepath.Join(checkout.GitDir, ticketMetadataFile), text)
	}
	return mdstate.WriteFile(filepath.Join(checkout.GitDir, roleMetadataFile), text)
}

// WritePrivate replaces a file that only its owner may read.
func WritePrivate(path string, src []byte) error {
	file, err := os.OpenFile(path, os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	file.Close()
	return mdstate.WriteFile(path, src)
}

// Worktree is the worktree of a role of one of the project's plans.
type Worktree struct {
	WorktreeMetadata
	Repo *git.Repo
}

// ListWorktrees lists the worktrees of the project's plans that are on disk. It starts no process.
func (p *Project) ListWorktrees() []Worktree {
	if p.Repo == nil {
		return nil
	}
	var found []Worktree
	for _, repo := range p.Repo.ListWorktrees() {
		if metadata, ok := ReadRoleMetadata(repo); ok && metadata.Root == p.Root {
			found = append(found, Worktree{metadata, repo})
		}
	}
	return found
}

// IsTicketWorktree reports whether the project is in a ticket's worktree.
func (p *Project) IsTicketWorktree() bool {
	_, found := ReadTicketMetadata(p.Repo)
	return found
}

// RoleDisplayName returns the name of role as shown in output.
func RoleDisplayName(role string) string {
	if role == phases.IntegrationRole {
		return "integration"
	}
	return role
}
