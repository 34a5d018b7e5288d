package devenv

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/shell"
	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
	"teddy/phases/worktree"
)

// TeardownOptions holds the options of a workspace teardown.
type TeardownOptions struct {
	MergedCommits   map[string]string // the commit that the forge has merged, by repository name
	Closed          bool              // the ticket is closed: unlanded commits do not block removal, and keep their branch
	Ended           bool              // the ticket has ended, so it can be neither shipped again nor closed
	Spec            *Spec             // if approved and not nil, its services are started to drop the database
	Timeout         time.Duration
	Location        markdown.SourceLocation
	BackupRefPrefix string // the prefix of the backup refs
}

// Teardown stops the workspace's servers and services. Unless the workspace has unlanded work, it also drops the
// database and removes the worktrees and the branch.
func (w *Workspace) Teardown(ctx context.Context, options TeardownOptions) error {
	if !w.Exists() {
		return nil
	}
	landed, refusal := w.CheckTeardown(ctx, options)
	if refusal != nil {
		return errors.Join(w.Stop(ctx, options.Timeout), refusal)
	}
	if err := w.stopServers(ctx); err != nil {
		return err
	}
	if err := errors.Join(w.dropDatabase(ctx, options), w.stopServices(ctx, options.Timeout)); err != nil {
		return err
	}
	for _, repo := range w.Repos {
		if err := w.removeRepo(ctx, repo, landed[repo.Name], options.BackupRefPrefix); err != nil {
			return err
		}
	}
	os.RemoveAll(w.daemon("").Dir)
	for _, path := range []string{w.EnvFile(), w.Dir, filepath.Dir(w.Dir), filepath.Dir(filepath.Dir(w.Dir))} {
		_ = os.Remove(path) // fails for a non-empty directory, which is kept
	}
	w.State, w.Dir, w.Ports, w.Vars = Created, "", nil, nil
	return w.save()
}

// CheckTeardown refuses if the workspace has unlanded work. landed reports, by repository name, whether the branch has
// landed.
func (w *Workspace) CheckTeardown(ctx context.Context, options TeardownOptions) (landed map[string]bool, err error) {
	landed = map[string]bool{}
	if !w.Exists() {
		return landed, nil
	}
	for _, repo := range w.Repos {
		if landed[repo.Name], err = w.requireSafeToRemove(ctx, repo, options); err != nil {
			return nil, err
		}
	}
	return landed, nil
}

// requireSafeToRemove refuses if repo has unlanded work, and reports whether its branch has landed.
func (w *Workspace) requireSafeToRemove(
	ctx context.Context,
	repo *Repo,
	options TeardownOptions,
) (landed bool, err error) {
	refuse := func(description string, next phases.Action) error {
		return phases.Refuse(options.Location, phases.CodeUnlandedWork,
			"the workspace of ticket %s is kept: %s has %s", w.Ticket, repo.Name, description).
			WithNext(next)
	}
	if worktree := repo.Worktree(); worktree != nil {
		worktreeProject := project.New(repo.Root())
		if state, err := store.ActivePlan(ctx, worktreeProject); err != nil {
			return false, err
		} else if state != nil {
			return false, refuse("plan "+state.ID+" in progress", phases.OpStatus.Action().InDirectory(repo.Root()))
		} else if len(worktreeProject.ListWorktrees()) > 0 {
			return false, refuse("the worktrees of a plan", phases.OpCleanup.Action().InDirectory(repo.Root()))
		}
		if err := worktree.RequireBranch(ctx, options.Location); err != nil {
			return false, err
		}
		if unsaved, err := worktree.DescribeUnsavedWork(ctx, phases.IsManagedPath); err != nil || unsaved != "" {
			return false, errors.Join(err, refuse(unsaved, phases.ShellAction("git -C %s status", shell.Quote(repo.Dir))))
		}
	}
	tip, err := repo.ResolveTip(ctx, w.Branch)
	if tip == "" || w.Branch == repo.Base { // the base branch is never checked out in a workspace
		return false, err
	}
	if merged := options.MergedCommits[repo.Name]; merged != "" {
		landed, _ = repo.Git().ContainsCommit(ctx, merged, tip) // the clone may not have that commit
	}
	if !landed {
		landed, err = repo.HasLanded(ctx, tip)
	}
	switch description := "commits that are not in " + repo.Base; {
	case err != nil || landed || options.Closed:
		return landed, err
	case options.Ended:
		return false, refuse(
			description+"; move them to a branch of their own",
			repo.newMoveCommitsAction(ctx, options.MergedCommits[repo.Name]),
		)
	default:
		return false, refuse(
			description+"; have them merged, or close the ticket, which keeps its branch",
			phases.OpCloseTicket.Action(w.Ticket).WithReasonPlaceholder(),
		)
	}
}

// newMoveCommitsAction returns the command that moves the ticket's commits to a new branch, and resets the ticket's
// branch to merged.
func (r *Repo) newMoveCommitsAction(ctx context.Context, merged string) phases.Action {
	newBranch := shell.Quote(r.workspace.Branch + "-rest")
	if r.Worktree() == nil {
		return phases.ShellAction(
			"git -C %s branch --move %s %s",
			shell.Quote(r.Source),
			shell.Quote(r.workspace.Branch),
			newBranch,
		)
	}
	if merged == "" {
		merged, _ = r.ResolveBaseTip(ctx)
	}
	return phases.ShellAction(
		"git -C %s branch %s && git -C %[1]s reset --keep %[3]s",
		shell.Quote(r.Dir),
		newBranch,
		git.AbbreviateHash(merged),
	)
}

// removeRepo backs up repo's tip under backupRefPrefix and removes its worktree. It deletes the branch only if teddy
// created it and landed is set.
func (w *Workspace) removeRepo(ctx context.Context, repo *Repo, landed bool, backupRefPrefix string) error {
	tip, err := repo.ResolveTip(ctx, w.Branch)
	if tip == "" {
		return err
	}
	removal := worktree.Removal{Repo: repo.Git(), Branch: w.Branch, Workspace: repo.Worktree(), BackupCommit: tip}
	checkoutDir, err := repo.findCheckoutDir(ctx)
	if err != nil {
		return err
	}
	createdIndex := slices.Index(w.CreatedBranches, repo.branchKey())
	removal.KeepBranch = !landed || createdIndex < 0 ||
		removal.Workspace == nil && checkoutDir != "" && git.Open(checkoutDir) != nil
	if removal.Workspace != nil {
		if removal.BackupCommit, err = snapshotUncommittedFiles(ctx, repo, removal.Workspace.Repo, tip); err != nil {
			return err
		}
	}
	// The backup ref must exist before removeBackedUpPlans deletes the files.
	if err := repo.Git().
		SetRef(ctx, backupRefPrefix+repo.Name+"-"+git.AbbreviateHash(removal.BackupCommit),
			removal.BackupCommit); err != nil {
		return err
	}
	if err := removeBackedUpPlans(ctx, repo, tip, removal.BackupCommit); err != nil {
		return err
	}
	if err := worktree.Remove(ctx, repo.sourceProject(), removal); err != nil || removal.KeepBranch {
		return err
	}
	w.CreatedBranches = slices.Delete(w.CreatedBranches, createdIndex, createdIndex+1)
	return nil
}

// snapshotUncommittedFiles returns a commit on top of tip with the uncommitted plans (drafts, cancelled plans, or all
// if .teddy is ignored), or tip if there is nothing to add. It includes generated files, which cannot be distinguished
// from files that the user saved while a command was running.
func snapshotUncommittedFiles(ctx context.Context, repo *Repo, worktree *git.Repo, tip string) (string, error) {
	dirty, err := worktree.Status(ctx)
	if err != nil {
		return "", err
	}
	files := slices.DeleteFunc(git.ChangedPaths(dirty), func(file string) bool {
		info, err := os.Lstat(filepath.Join(repo.Dir, file))
		return err != nil || !info.Mode().IsRegular() || repo.IsPrivateFile(repo.sourceProject().ProjectPath(file))
	})
	_ = filepath.WalkDir(filepath.Join(repo.Root(), mdstate.Dir), func(path string, entry fs.DirEntry, err error) error {
		rel, _ := filepath.Rel(repo.Dir, path)
		file := filepath.ToSlash(rel)
		if err == nil && entry.Type().IsRegular() && !repo.IsPrivateFile(repo.sourceProject().ProjectPath(file)) {
			files = append(files, file)
		}
		return nil
	})
	tree, err := worktree.WriteTree(ctx, git.TreeSpec{Base: tip, FromDisk: files})
	if err != nil {
		return "", err
	}
	if tipTree, err := worktree.ResolveTree(ctx, tip); err != nil || tipTree == tree {
		return tip, err
	}
	return worktree.CommitTreeUnsigned(ctx, tree, "Files left in the workspace of ticket "+repo.workspace.Ticket, tip)
}

// removeBackedUpPlans deletes the managed files that the commit backup adds to tip, so that they are not backed up
// twice.
func removeBackedUpPlans(ctx context.Context, repo *Repo, tip, backup string) error {
	changes, err := repo.Git().ListChanges(ctx, tip, backup)
	for _, change := range changes {
		if err == nil && change.Status == "A" && phases.IsManagedPath(repo.sourceProject().ProjectPath(change.Path)) {
			err = os.Remove(filepath.Join(repo.Dir, change.Path))
		}
	}
	return err
}
