package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/shell"
	"teddy/mdstate"
	"teddy/mdstate/configfile"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
)

// ResolveBaseDirectory returns the directory that holds a project's worktrees. It is outside the repository, because
// Node would otherwise resolve modules in the main checkout's node_modules, and broken code would pass its checks.
func ResolveBaseDirectory(p *project.Project, config *configfile.Config) (string, error) {
	name := project.UniqueSlug(filepath.Base(p.Root), p.Root)
	home, err := os.UserHomeDir()
	switch dir := filepath.FromSlash(config.Worktrees); {
	case len(dir) > 1 && dir[0] == '~':
		return filepath.Join(home, dir[1:], name), err
	case filepath.IsAbs(dir):
		return filepath.Join(dir, name), nil
	case dir != "":
		return filepath.Join(p.Root, dir, name), nil
	}
	dataDirectory := filepath.Join(home, ".local", "share")
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		dataDirectory, err = dir, nil
	} else if runtime.GOOS == "windows" {
		dataDirectory, err = os.UserCacheDir()
	}
	return filepath.Join(dataDirectory, "teddy", "worktrees", name), err
}

// Spec is a worktree to create, for a plan's role or for a ticket.
type Spec struct {
	Repo        *git.Repo // the clone that it belongs to
	Dir, Branch string
	Metadata    project.WorktreeMetadata // identifies its owner; the caller saves it
	Location    markdown.SourceLocation  // for refusals
	// PrepareBranch runs just before git adds the worktree. It creates the branch, or refuses it.
	PrepareBranch func() error
}

// Create adds a worktree, after removing an incomplete one that a crash left at spec.Dir. If the owner still has a
// worktree from before the project was moved, Create returns that one, with its work, and sets reattached.
func Create(ctx context.Context, p *project.Project, spec Spec) (checkout *git.Repo, reattached bool, err error) {
	unlock, err := p.LockNamed(ctx, "worktrees")
	if err != nil {
		return nil, false, err
	}
	defer unlock()
	if err := spec.Repo.RemoveIncompleteWorktrees(filepath.Dir(spec.Dir)); err != nil {
		return nil, false, err
	}
	if checkout, err = spec.reattachMoved(ctx); checkout != nil || err != nil {
		return checkout, true, err
	}
	if err := spec.removeIncompleteWorktree(ctx); err != nil {
		return nil, false, err
	}
	if err := spec.PrepareBranch(); err != nil {
		return nil, false, err
	}
	checkout, err = spec.Repo.AddWorktree(ctx, spec.Dir, spec.Branch)
	return checkout, false, err
}

// reattachMoved returns nil unless the branch is checked out in a worktree that the same owner created
// before its project was moved.
func (s Spec) reattachMoved(ctx context.Context) (*git.Repo, error) {
	dir, err := s.Repo.FindOtherWorktreeOnBranch(ctx, s.Branch)
	if dir == "" || !(mdstate.Store{Root: dir}).Exists(".git") {
		return nil, err
	}
	detached := git.Open(dir) == nil
	if detached {
		if err := s.Repo.RepairWorktree(ctx, dir); err != nil {
			return nil, err
		}
	}
	metadata, found := project.ReadMetadata(git.Open(dir))
	_, statErr := os.Stat(metadata.Root)
	if !found || metadata.Plan != s.Metadata.Plan || metadata.Ticket != s.Metadata.Ticket || statErr == nil && !detached {
		return nil, nil
	}
	return git.Open(dir), nil
}

// removeIncompleteWorktree removes Dir only if it is a worktree of this repository without metadata. Such a worktree
// was left by a crash during creation, so it contains no work.
func (s Spec) removeIncompleteWorktree(ctx context.Context) error {
	if entries, _ := os.ReadDir(s.Dir); len(entries) == 0 {
		return nil
	}
	existing := git.Open(s.Dir)
	isExisting := func(other *git.Repo) bool { return filepath.Base(other.GitDir) == filepath.Base(existing.GitDir) }
	if _, complete := project.ReadMetadata(existing); existing != nil && !complete &&
		slices.ContainsFunc(s.Repo.ListWorktrees(), isExisting) {
		return s.Repo.RemoveWorktree(ctx, s.Dir)
	}
	return phases.Refuse(s.Location, phases.CodeFolderTaken,
		"%s exists, and is not a worktree that teddy created for %s", s.Dir, s.Branch).
		WithNext(phases.ShellAction("mv %s %s", shell.Quote(s.Dir), shell.Quote(s.Dir+".old")))
}

// createForRole creates the worktree of a plan's role, and its branch at start.
func createForRole(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	config *configfile.Config,
	role, start string,
) (*Workspace, error) {
	home, err := ResolveBaseDirectory(p, config)
	if err != nil {
		return nil, fmt.Errorf("find a directory for worktrees: %w", err)
	}
	branch := store.RoleBranch(p, state.ID, role)
	metadata := project.WorktreeMetadata{Root: p.Root, Plan: state.ID, Role: role}
	checkout, _, err := Create(ctx, p, Spec{
		Repo: p.Repo, Dir: filepath.Join(home, store.SanitizeRefName(state.ID), store.RoleSlug(role)), Branch: branch,
		Metadata: metadata, Location: state.LocateEntry(planfile.AppliedKey),
		PrepareBranch: func() error { _, err := ensureBranch(ctx, p, branch, start); return err },
	})
	if err != nil {
		return nil, err
	}
	previous, _ := project.ReadRoleMetadata(checkout)
	metadata.Ready = previous.Ready
	return newWorkspace(p, state.ID, role, checkout), metadata.Save(checkout)
}
