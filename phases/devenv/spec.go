package devenv

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"teddy/mdstate"
	"teddy/mdstate/configfile"
	"teddy/mdstate/markdown"
	"teddy/mdstate/overlayfile"
	"teddy/mdstate/stamps"
	"teddy/mdstate/ticketfile"
	"teddy/phases/project"
)

// Spec is the configuration of a ticket's workspace.
type Spec struct {
	Scope    ticketfile.Scope
	Config   *configfile.Config
	Settings configfile.TicketConfig
	Overlay  *overlayfile.Overlay // empty if the ticket has no overlay
}

// RepoSpec is a repository of the overlay, with defaults from CONFIG.md.
type RepoSpec struct {
	overlayfile.OverlayRepo
	Setup []string
}

// ResolveRepos lists the ticket's repositories with absolute paths. If the overlay lists none, it returns home's
// repository.
func (s Spec) ResolveRepos(home *project.Project) []RepoSpec {
	entries := s.Overlay.Repos
	if len(entries) == 0 {
		name := mdstate.Slugify(filepath.Base(home.Root))
		if !mdstate.IsSafeName(name) {
			name = "repo"
		}
		entries = []overlayfile.OverlayRepo{{Name: name, Path: "."}}
	}
	var repos []RepoSpec
	for _, entry := range entries {
		if len(s.Scope.Repos) > 0 && !slices.Contains(s.Scope.Repos, entry.Name) {
			continue
		}
		repo := RepoSpec{OverlayRepo: entry}
		if !filepath.IsAbs(repo.Path) {
			repo.Path = home.Abs(repo.Path)
		}
		if resolved, err := project.RealPath(repo.Path); err == nil {
			repo.Path = resolved
		}
		repo.Remote, repo.Base = cmp.Or(repo.Remote, s.Settings.Remote), cmp.Or(repo.Base, s.Settings.Base)
		if repo.Reviewers == nil {
			repo.Reviewers = s.Settings.Reviewers
		}
		if repo.Path == home.Root {
			repo.Copy = slices.Concat(s.Config.Copy, repo.Copy)
			repo.Setup = s.Config.Setup
			repo.Test = slices.Concat(s.Config.Test, repo.Test)
		}
		repos = append(repos, repo)
	}
	return repos
}

// computeDigest returns a hash of every setting that affects provisioning.
func (s Spec) computeDigest(home *project.Project) string {
	overlay := s.Overlay
	var parts mdstate.Settings
	parts.Add(
		"",
		stamps.ShortHash(s.Scope.Digest()),
		fmt.Sprint(overlay.Ports, overlay.Env, overlay.Database, overlay.Provision),
	)
	for _, repo := range s.ResolveRepos(home) {
		parts.Add(repo.Name, fmt.Sprint(repo.Path, repo.Remote, repo.Base, repo.Copy, repo.Setup))
	}
	return stamps.ShortHash(parts.Digest())
}

func (s Spec) locateKey(keyPath ...string) markdown.SourceLocation {
	if s.Overlay.Path == "" {
		return markdown.StartOfFile(mdstate.ConfigFile)
	}
	return s.Overlay.Locate(s.Overlay.FrontMatterOffset(keyPath...))
}
