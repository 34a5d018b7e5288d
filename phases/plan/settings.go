package plan

import (
	"context"

	"teddy/mdstate"
	"teddy/mdstate/configfile"
	"teddy/phases/project"
	"teddy/phases/store"
)

// newSettingsApproval returns the record that stores CONFIG.md's commands as of the last approval of any plan in this
// clone.
func newSettingsApproval(config *configfile.Config) store.Approval {
	return store.Approval{Name: "settings", Digest: config.Digest(), Settings: config.Settings()}
}

// FindUnseenSettings returns CONFIG.md's commands if a person who reads only the plan may not know them: they changed
// since the last approval in this clone or, before the first approval, were not committed in this clone.
func (proposal *Proposal) FindUnseenSettings(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
) (mdstate.Settings, error) {
	config := proposal.config
	if config.Digest() == "" || state.IsConfigApproved(config) {
		return nil, nil
	}
	seen, found, err := newSettingsApproval(config).Lookup(ctx, p)
	if !found && err == nil {
		seen, err = p.Repo.HasOnlyLocalCommits(ctx, p.RepoPath(mdstate.ConfigFile))
	}
	if seen || err != nil {
		return nil, err
	}
	return config.Settings(), nil
}
