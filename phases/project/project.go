// Package project locates a teddy project: its root, its repository, its worktrees and its caller.
package project

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"teddy/internal/adapter/git"
	"teddy/mdstate"
	"teddy/mdstate/configfile"
	"teddy/mdstate/markdown"
	"teddy/phases"
)

// Project is the directory that holds .teddy, and the checkout that it is in.
type Project struct {
	mdstate.Store
	Caller
	Repo   *git.Repo // nil outside git, where plans can be written and read but not run
	Scope  string    // distinguishes this project's refs from those of others in the same clone
	prefix string    // Root relative to Repo.Dir: "" or "apps/web/"
}

// Caller holds the actor, clock and progress callback of the process that uses a Project.
type Caller struct {
	Actor  phases.Actor
	Now    func() time.Time
	Report func(Event) // receives progress events, possibly from several goroutines
}

// OpenRelated returns the project at another root, for the same Caller.
func (p *Project) OpenRelated(root string) *Project {
	related := New(root)
	related.Caller = p.Caller
	return related
}

// WithActor returns a copy of the project for another actor.
func (p *Project) WithActor(actor phases.Actor) *Project {
	clone := *p
	clone.Actor = actor
	return &clone
}

// WithReporter returns a copy of the project that reports its progress to another function.
func (p *Project) WithReporter(report func(Event)) *Project {
	clone := *p
	clone.Report = report
	return &clone
}

// StateDirectory holds the project's locks and small records, inside the git directory.
func (p *Project) StateDirectory() string {
	return filepath.Join(p.Repo.GitDir, "teddy", cmp.Or(p.Scope, "root"))
}

// Open finds the project that contains dir. In a role's worktree it returns the project that created the
// worktree, not the worktree's stale copy. It starts no process.
func Open(dir string) (*Project, error) {
	start, err := RealPath(dir)
	if err != nil {
		return nil, phases.Refuse(markdown.SourceLocation{}, phases.CodeNoProject, "%v", err).
			WithNext(phases.ShellAction("ls"))
	}
	root := ""
	for current := start; ; current = filepath.Dir(current) {
		if info, err := os.Stat(filepath.Join(current, mdstate.Dir)); root == "" && err == nil && info.IsDir() {
			root = current
		}
		repo := git.Open(current)
		if metadata, ok := ReadRoleMetadata(repo); ok {
			p := New(metadata.Root)
			p.Actor.WorktreePlan, p.Actor.WorktreeRole = metadata.Plan, metadata.Role
			return p, nil
		}
		// A submodule belongs to the enclosing project; any other repository does not.
		if repo != nil && (root != "" || !repo.IsSubmodule()) || current == filepath.Dir(current) {
			break
		}
	}
	if root == "" {
		return nil, phases.Refuse(markdown.SourceLocation{}, phases.CodeNoProject,
			"there is no %s directory in %s or above it", mdstate.Dir, start).
			WithNext(phases.OpInit.Action())
	}
	return New(root), nil
}

// OpenForInit returns the project to initialise: the one rooted at dir, whether or not it exists yet. In a role's
// worktree it is equivalent to Open.
func OpenForInit(dir string) (*Project, error) {
	root, err := RealPath(dir)
	if err != nil {
		return nil, err
	}
	if p, err := Open(root); err == nil && p.Actor.WorktreePlan != "" {
		return p, nil
	}
	return New(root), nil
}

// RelativeTeddyPath returns path relative to the project root, and whether it is one of teddy's files in this project.
// The parent directory of path must exist.
func (p *Project) RelativeTeddyPath(path string) (string, bool) {
	dir, err := RealPath(filepath.Dir(path))
	rel, _ := filepath.Rel(p.Root, filepath.Join(dir, filepath.Base(path)))
	return filepath.ToSlash(rel), err == nil && phases.IsTeddyPath(filepath.ToSlash(rel))
}

// RealPath returns the absolute path of the existing directory dir, with symbolic links resolved.
func RealPath(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// New returns the project at root, whether or not it is initialised. root must be a result of RealPath.
func New(root string) *Project {
	p := &Project{Root: root, Repo: git.Find(root), Actor: detectActor(), Now: time.Now, Report: func(Event) {}}
	if p.Repo == nil {
		return p
	}
	if rel, _ := filepath.Rel(p.Repo.Dir, root); rel != "." {
		p.prefix = filepath.ToSlash(rel) + "/"
	}
	if scopePath := p.prefix; scopePath != "" || p.Repo.IsLinkedWorktree() {
		if p.Repo.IsLinkedWorktree() {
			scopePath = filepath.Base(p.Repo.GitDir) + ":" + scopePath
		}
		p.Scope = UniqueSlug(scopePath, scopePath)
	}
	p.LockDirectory = filepath.Join(p.StateDirectory(), "locks")
	return p
}

// UniqueSlug is a readable name that is valid in paths and refs, made unique by a hash of identity.
func UniqueSlug(name, identity string) string {
	sum := sha256.Sum256([]byte(identity))
	return strings.TrimPrefix(mdstate.Slugify(name)+"-"+hex.EncodeToString(sum[:3]), "-")
}

// RepoPath converts file from a project-relative path to a repository-relative one.
func (p *Project) RepoPath(file string) string { return path.Join(p.prefix, file) }

// ProjectPath is the inverse of RepoPath. The path of a file outside the project starts with "../".
func (p *Project) ProjectPath(file string) string {
	if inside, ok := strings.CutPrefix(file, p.prefix); ok {
		return inside
	}
	rel, _ := filepath.Rel(p.prefix, file)
	return filepath.ToSlash(rel)
}

// RootInCheckout returns the project's directory in another checkout of its repository.
func (p *Project) RootInCheckout(checkout *git.Repo) string {
	return filepath.Join(checkout.Dir, p.prefix)
}

// RequireRepo refuses a project that is not in a git repository.
func (p *Project) RequireRepo() error {
	if p.Repo == nil {
		return phases.Refuse(markdown.SourceLocation{}, phases.CodeNoGit,
			"%s is not in a git repository, which teddy needs to store receipts", p.Root).
			WithNext(phases.ShellAction("git init"))
	}
	return nil
}

// LoadConfig reads CONFIG.md, and refuses it if it has errors.
func (p *Project) LoadConfig() (*configfile.Config, error) {
	src, err := p.Read(mdstate.ConfigFile)
	if err != nil {
		return nil, err
	}
	config := configfile.Parse(mdstate.ConfigFile, src)
	return config, phases.RefuseErrors(config.Problems, "CONFIG.md cannot be read", phases.OpCheck.Action())
}
