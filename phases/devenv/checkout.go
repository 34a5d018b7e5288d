package devenv

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/shell"
	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/ticketfile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/worktree"
)

// configure sets Remote, Base and Copy from spec.
func (r *Repo) configure(ctx context.Context, spec RepoSpec) {
	r.Remote = ""
	if r.Git().RemoteURLs(ctx, spec.Remote) != nil {
		r.Remote = spec.Remote
	}
	if r.Base = cmp.Or(spec.Base, r.Base); r.Base == "" {
		r.Base = r.findDefaultBase(ctx)
	}
	// Copy only grows, so that a file that was copied into the worktree earlier stays private.
	r.CopyPatterns = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.CopyPatterns, spec.Copy))))
}

// findDefaultBase returns the remote's default branch, else main or master, else the clone's current branch.
func (r *Repo) findDefaultBase(ctx context.Context) string {
	if r.Remote != "" {
		if base := r.Git().DefaultBranch(ctx, r.Remote); base != "" {
			return base
		}
	}
	for _, candidate := range []string{"main", "master"} {
		if tip, _ := r.ResolveTip(ctx, candidate); tip != "" {
			return candidate
		}
	}
	current, _ := r.Git().CurrentBranch(ctx)
	return current
}

func (w *Workspace) checkOutRepo(ctx context.Context, spec Spec, repo *Repo) error {
	metadata := project.WorktreeMetadata{Root: w.home.Root, Ticket: w.Ticket, Env: w.Vars}
	if worktree := repo.Worktree(); worktree != nil {
		return metadata.Save(worktree.Repo)
	}
	w.Report(project.Working, "checking out "+repo.Name)
	if err := w.ensureBranch(ctx, spec, repo); err != nil {
		return err
	}
	checkout, reattached, err := worktree.Create(ctx, w.home, worktree.Spec{
		Repo: repo.Git(), Dir: repo.Dir, Branch: w.Branch, Metadata: metadata, Location: spec.locateKey(),
		PrepareBranch: func() error { return w.requireBranchNotCheckedOut(ctx, spec, repo) },
	})
	if err != nil {
		return err
	} else if reattached {
		return w.relocateWorktree(ctx, repo, checkout, metadata)
	}
	if err := worktree.NewTicketWorkspace(repo.sourceProject(), w.Ticket, w.Branch, checkout).
		ProvisionFiles(ctx, repo.CopyPatterns, repo.listFilesToCopy(ctx)); err != nil {
		return err
	}
	// RuntimePath creates .teddy if it is missing, which makes the worktree a project.
	if _, err := (mdstate.Store{Root: repo.Root()}).RuntimePath(""); err != nil {
		return err
	}
	if config := spec.Config; repo.Source == w.home.Root && !repo.hasFile(mdstate.ConfigFile) &&
		len(config.Copy)+len(config.Setup)+len(config.Test) > 0 {
		w.home.Warn("%s is not on the ticket's branch, so the plans there run without its copy, setup and test; "+
			"commit it to %s, and merge that in", mdstate.ConfigFile, repo.Base)
	}
	w.Report(project.Succeeded, repo.Name+" is checked out in "+repo.Dir)
	return metadata.Save(checkout)
}

// ensureBranch creates the ticket's branch, if it is missing, at the remote branch of that name or else at the base.
func (w *Workspace) ensureBranch(ctx context.Context, spec Spec, repo *Repo) error {
	if w.Branch == repo.Base {
		return w.newBadBranchError("is the base of " + repo.Name)
	}
	tip, err := repo.ResolveTip(ctx, w.Branch)
	if tip != "" || err != nil {
		return err
	}
	if repo.Remote != "" {
		if _, err = repo.Git().Fetch(ctx, repo.Remote, repo.Base); err == nil {
			tip, err = repo.Git().Fetch(ctx, repo.Remote, w.Branch)
		}
		if err != nil {
			w.home.Warn("%s starts from %s as it was last fetched: %v", repo.Name, repo.Base, err)
		}
	}
	if tip == "" {
		if tip, err = repo.ResolveBaseTip(ctx); err != nil {
			return err
		}
	}
	if tip == "" {
		return phases.Refuse(spec.locateKey("repos"), phases.CodeNoCommit,
			"%s has no branch %s to start from", repo.Source, cmp.Or(repo.Base, "main")).
			WithNext(phases.ShellAction(`git -C %s commit --allow-empty -m "Start"`, shell.Quote(repo.Source)))
	}
	if other, err := repo.findConflictingBranch(ctx); err != nil {
		return err
	} else if other != "" {
		return w.newBadBranchError("conflicts with the existing branch " + other)
	}
	if !slices.Contains(w.CreatedBranches, repo.branchKey()) {
		w.CreatedBranches = append(w.CreatedBranches, repo.branchKey())
	}
	if err := w.save(); err != nil {
		return err
	}
	return repo.Git().CreateRef(ctx, git.BranchRefPrefix+w.Branch, tip)
}

func (w *Workspace) requireBranchNotCheckedOut(ctx context.Context, spec Spec, repo *Repo) error {
	dir, err := repo.findCheckoutDir(ctx)
	if err != nil || dir == "" || git.Open(dir) == nil {
		return err
	}
	if other, isTicketWorktree := project.ReadTicketMetadata(git.Open(dir)); isTicketWorktree && other.Ticket != w.Ticket {
		return w.newBadBranchError("ticket " + other.Ticket + " is working on")
	}
	return phases.Refuse(spec.locateKey(), phases.CodeWrongBranch,
		"the ticket's branch %s is checked out in %s", w.Branch, dir).
		WithNext(phases.ShellAction("git -C %s switch --detach", shell.Quote(dir)))
}

func (w *Workspace) newBadBranchError(reason string) error {
	file := ticketfile.FilePath(w.Ticket)
	return phases.Refuse(markdown.StartOfFile(file), phases.CodeBadBranch,
		"ticket %s names the branch %s, which %s; name another", w.Ticket, w.Branch, reason).
		WithNext(phases.ShellAction("$EDITOR %s", shell.Quote(w.home.Abs(file))))
}

// findConflictingBranch returns a branch whose name is a path prefix of the ticket's branch, or the reverse. git cannot
// store both refs.
func (r *Repo) findConflictingBranch(ctx context.Context) (string, error) {
	branches, err := r.Git().ListRefs(ctx, git.BranchRefPrefix)
	for ref := range branches {
		other := strings.TrimPrefix(ref, git.BranchRefPrefix)
		if strings.HasPrefix(r.workspace.Branch, other+"/") || strings.HasPrefix(other, r.workspace.Branch+"/") {
			return other, nil
		}
	}
	return "", err
}

// relocateWorktree moves a worktree that was created before the project was moved to repo.Dir.
func (w *Workspace) relocateWorktree(
	ctx context.Context,
	repo *Repo,
	checkout *git.Repo,
	metadata project.WorktreeMetadata,
) error {
	if checkout.Dir != repo.Dir {
		if _, err := repo.Git().Run(ctx, "worktree", "move", "--", checkout.Dir, repo.Dir); err != nil {
			return err
		}
		w.home.Warn("the worktree of %s moved from %s; "+
			"teddy no longer stops or drops a server or database that it had there", repo.Name, checkout.Dir)
	}
	return metadata.Save(git.Open(repo.Dir))
}
