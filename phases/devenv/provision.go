package devenv

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/shell"
	"teddy/phases"
	"teddy/phases/worktree"
)

// Provision creates the workspace's missing resources. It does nothing if the same spec has provisioned it already.
func (w *Workspace) Provision(ctx context.Context, spec Spec) error {
	if w.State != Created && w.SpecDigest == spec.computeDigest(w.home) {
		return nil
	}
	return w.Reprovision(ctx, spec)
}

// Reprovision runs every provisioning step and keeps existing data. It can be run again after an interruption.
func (w *Workspace) Reprovision(ctx context.Context, spec Spec) error {
	if err := w.home.RequireRepo(); err != nil {
		return err
	}
	if err := w.stopServers(ctx); err != nil {
		return err
	}
	w.State = Created
	return w.runTransition(Provisioned, func() error {
		if err := w.createLayout(ctx, spec); err != nil {
			return err
		}
		w.SpecDigest = spec.computeDigest(w.home)
		return cmp.Or(
			w.recordGeneratedFiles(ctx, true, func() error { return w.runProvisionSteps(ctx, spec) }),
			w.excludePrivateFiles(ctx),
		)
	})
}

// excludePrivateFiles adds the untracked copied and .env files to git's exclude file, so that `git add -A` skips them.
func (w *Workspace) excludePrivateFiles(ctx context.Context) error {
	for _, repo := range w.Repos {
		worktree := repo.Worktree()
		if worktree == nil {
			continue
		}
		dirty, err := worktree.Repo.Status(ctx)
		private := slices.DeleteFunc(dirty, func(c git.Change) bool {
			return c.Status != "?" || !repo.IsPrivateFile(repo.sourceProject().ProjectPath(c.Path))
		})
		err = cmp.Or(err, worktree.Repo.AddExcludes("Local files that teddy keeps out of commits", git.ChangedPaths(private)))
		if err != nil {
			return err
		}
	}
	return nil
}

// RunIgnoringNewFiles calls run and adds the files that it creates to the baseline, so that they are not uncommitted
// work.
func (w *Workspace) RunIgnoringNewFiles(ctx context.Context, run func() error) error {
	return w.recordGeneratedFiles(ctx, false, run)
}

func (w *Workspace) recordGeneratedFiles(ctx context.Context, includeTracked bool, run func() error) error {
	for _, repo := range w.Repos {
		if worktree, inner := repo.Worktree(), run; worktree != nil {
			run = func() error { return worktree.RunAndRecordByProducts(ctx, includeTracked, inner) }
		}
	}
	return run()
}

// createLayout creates the workspace's directory, variables and worktrees. It runs no configured command.
func (w *Workspace) createLayout(ctx context.Context, spec Spec) error {
	// Without a worktree the branch can still be changed.
	if !slices.ContainsFunc(w.Repos, func(r *Repo) bool { return r.Worktree() != nil }) {
		w.Branch = spec.Scope.Branch
	} else if w.Branch != spec.Scope.Branch {
		return phases.Refuse(
			spec.locateKey(),
			phases.CodeBranchChanged,
			"the workspace of ticket %s is on the branch %s, and the ticket now names %s",
			w.Ticket,
			w.Branch,
			spec.Scope.Branch,
		).
			WithNext(phases.OpTeardownWorkspace.Action(w.Ticket))
	}
	worktreesDir, err := worktree.ResolveBaseDirectory(w.home, spec.Config)
	if err != nil {
		return err
	}
	repoSpecs := spec.ResolveRepos(w.home)
	for i, repoSpec := range repoSpecs {
		if info, err := os.Stat(repoSpec.Path); err != nil || !info.IsDir() || git.Find(repoSpec.Path) == nil {
			return phases.Refuse(spec.locateKey("repos", fmt.Sprint(i)), phases.CodeNoClone,
				"there is no clone of %s at %s", repoSpec.Name, repoSpec.Path).
				WithNext(phases.ShellAction("git clone URL %s", shell.Quote(repoSpec.Path)))
		}
	}
	if !w.Exists() {
		w.Dir, w.Repos = filepath.Join(worktreesDir, "tickets", w.Ticket), nil
	}
	if err := w.setVariables(ctx, spec); err != nil {
		return err
	}
	for _, repoSpec := range repoSpecs {
		repo := w.FindRepo(repoSpec.Name)
		if repo == nil {
			repo = &Repo{Name: repoSpec.Name, Source: repoSpec.Path, Dir: filepath.Join(w.Dir, repoSpec.Name), workspace: w}
			w.Repos = append(w.Repos, repo)
		}
		repo.configure(ctx, repoSpec)
		if err := w.save(); err != nil {
			return err
		}
		if err := w.checkOutRepo(ctx, spec, repo); err != nil {
			return err
		}
	}
	return nil
}

// runProvisionSteps runs the database, setup and provision commands. Services start first, since one may be the
// database server.
func (w *Workspace) runProvisionSteps(ctx context.Context, spec Spec) error {
	if spec.Overlay.Database.Create != "" {
		if err := w.startServices(ctx, spec); err != nil {
			return err
		}
		if err := w.createDatabase(ctx, spec); err != nil {
			return err
		}
	}
	for _, repoSpec := range spec.ResolveRepos(w.home) {
		for _, command := range repoSpec.Setup {
			step := w.newStep(spec, "setup", command, w.FindRepo(repoSpec.Name))
			step.Location = spec.Config.Locate(spec.Config.KeyOffset("setup"))
			if err := w.Run(ctx, step); err != nil {
				return err
			}
		}
	}
	for i, step := range spec.Overlay.Provision {
		if repo := w.FindRepo(step.Repo); repo != nil {
			err := w.Run(ctx, w.newStep(spec, cmp.Or(step.Name, "provision"), step.Run, repo, "provision", fmt.Sprint(i)))
			if err != nil && (phases.AsRefusal(err) == nil || !step.Optional) {
				return err
			}
		}
	}
	return nil
}
