package devenv

import (
	"bytes"
	"context"
	"path"
	"slices"

	"teddy/internal/adapter/git"
	"teddy/internal/client"
	"teddy/mdstate"
	"teddy/mdstate/configfile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/worktree"
)

// Repo is one repository of a Workspace.
type Repo struct {
	Name         string   `json:"Name"`
	Source       string   `json:"Source"` // the project root in the user's clone
	Dir          string   `json:"Dir"`    // the worktree's top-level directory
	Remote       string   `json:"Remote"` // "" if the clone has none
	Base         string   `json:"Base"`
	CopyPatterns []string `json:"Copy"`

	workspace           *Workspace
	cachedSourceProject *project.Project
}

// sourceProject returns the project in the user's clone.
func (r *Repo) sourceProject() *project.Project {
	if r.cachedSourceProject == nil {
		r.cachedSourceProject = r.workspace.home.OpenRelated(r.Source)
	}
	return r.cachedSourceProject
}

// listFilesToCopy lists the project files that the worktree needs and git does not check out: the agents' hook files
// and, if .teddy is ignored, the settings that apply to its plans.
func (r *Repo) listFilesToCopy(ctx context.Context) []string {
	home := r.workspace.home
	if r.Source != home.Root {
		return nil
	}
	files := slices.DeleteFunc(client.ListHookFiles(home.Root), func(file string) bool {
		onDisk, _ := home.Read(file)
		committed, _ := home.Repo.ReadFile(ctx, "HEAD", home.RepoPath(file))
		return bytes.Equal(onDisk, committed) && r.hasFile(file)
	})
	for _, file := range []string{mdstate.ConfigFile, mdstate.FlowsFile, mdstate.ProjectFile} {
		if r.hasFile(file) || !home.Exists(file) {
			continue
		}
		// UNIFY would commit a file that is not ignored.
		if ignored, _ := git.Open(r.Dir).IsIgnored(ctx, home.RepoPath(file)); ignored {
			files = append(files, file)
		}
	}
	return files
}

// hasFile reports whether file, relative to the project root, exists in the worktree.
func (r *Repo) hasFile(file string) bool { return mdstate.Store{Root: r.Root()}.Exists(file) }

// branchKey returns this repository's entry in the workspace's list of created branches.
func (r *Repo) branchKey() string { return r.Name + " " + r.workspace.Branch }

// Git returns the user's clone, which shares its refs with the worktree.
func (r *Repo) Git() *git.Repo { return r.sourceProject().Repo }

// ResolveTip returns the commit of branch, or "" if the branch or the clone does not exist.
func (r *Repo) ResolveTip(ctx context.Context, branch string) (string, error) {
	if r.Git() == nil {
		return "", nil
	}
	return r.Git().ResolveRef(ctx, git.BranchRefPrefix+branch)
}

// ResolveBaseTip returns the commit of the base branch, preferring its remote-tracking branch.
func (r *Repo) ResolveBaseTip(ctx context.Context) (string, error) {
	if r.Remote != "" {
		if tip, err := r.Git().ResolveRef(ctx, git.RemoteRefPrefix+r.Remote+"/"+r.Base); tip != "" || err != nil {
			return tip, err
		}
	}
	return r.ResolveTip(ctx, r.Base)
}

// Worktree returns the ticket's worktree, or nil if it is not on disk.
func (r *Repo) Worktree() *worktree.Workspace {
	checkout := git.Open(r.Dir)
	metadata, ok := project.ReadTicketMetadata(checkout)
	if !ok || metadata.Ticket != r.workspace.Ticket || r.Git() == nil {
		return nil
	}
	return worktree.NewTicketWorkspace(r.sourceProject(), r.workspace.Ticket, r.workspace.Branch, checkout)
}

// Root returns the project root in the worktree.
func (r *Repo) Root() string { return r.sourceProject().RootInCheckout(&git.Repo{Dir: r.Dir}) }

// IsPrivateFile reports whether file, relative to the project root, is excluded from commits unless the user allows it.
func (r *Repo) IsPrivateFile(file string) bool {
	return phases.IsSecretPath(&configfile.Config{Copy: r.CopyPatterns}, file) ||
		phases.MatchesPath(mdstate.RuntimeDir, file)
}

// IsLocalFile reports whether file must never be pushed: it is a runtime file, or is copied from the user's clone.
func (r *Repo) IsLocalFile(file string) bool {
	copied := slices.ContainsFunc(
		r.CopyPatterns,
		func(pattern string) bool { return phases.MatchesPath(path.Clean(pattern), file) },
	)
	return copied && r.sourceProject().Exists(file) || phases.MatchesPath(mdstate.RuntimeDir, file)
}

// HasLanded reports whether the changes of commit are in the base branch. It does not fetch.
func (r *Repo) HasLanded(ctx context.Context, commit string) (bool, error) {
	base, err := r.ResolveBaseTip(ctx)
	if base == "" {
		return false, err
	}
	return r.Git().IsLanded(ctx, base, commit)
}

// findCheckoutDir returns the worktree or clone in which the ticket's branch is checked out, or "".
func (r *Repo) findCheckoutDir(ctx context.Context) (string, error) {
	if current, _ := r.Git().CurrentBranch(ctx); current == r.workspace.Branch {
		return r.Git().Dir, nil
	}
	return r.Git().FindOtherWorktreeOnBranch(ctx, r.workspace.Branch)
}
