package overlayfile

import (
	"strings"

	"teddy/mdstate"
)

// Settings lists every command and value of the overlay, labelled with its repository.
func (o *Overlay) Settings() mdstate.Settings {
	var settings mdstate.Settings
	formatLabel := func(name, repo string) string {
		return strings.TrimSpace(name) + strings.TrimSuffix(" in "+repo, " in ")
	}
	for _, repo := range o.Repos {
		settings.Add("repo "+repo.Name, repo.Path)
		settings.Add(formatLabel("remote", repo.Name), repo.Remote)
		settings.Add(formatLabel("base", repo.Name), repo.Base)
		settings.Add(formatLabel("copy", repo.Name), repo.Copy...)
		settings.Add(formatLabel("test", repo.Name), repo.Test...)
		settings.Add(formatLabel("reviewers", repo.Name), strings.Join(repo.Reviewers, ", "))
	}
	settings.Add("ports", strings.Join(o.Ports, ", "))
	settings.AddMap("env", o.Env)
	for _, service := range o.Services {
		settings.Add(formatLabel("start "+service.Name, service.Repo), service.Start)
		settings.Add("ready "+service.Name, service.Ready)
		if !service.Shared {
			settings.Add("stop "+service.Name, service.Stop)
		}
	}
	settings.Add("database exists", o.Database.Exists)
	settings.Add("database create", o.Database.Create)
	settings.Add("database import", o.Database.Import...)
	settings.Add("database drop", o.Database.Drop)
	for _, step := range o.Provision {
		settings.Add(formatLabel("provision", step.Repo), step.Run)
	}
	for _, server := range o.Run {
		settings.Add(formatLabel("run "+server.Name, server.Repo), server.Run)
		settings.Add("ready "+server.Name, server.Ready)
	}
	for _, target := range o.VisualQA.Targets {
		settings.Add(formatLabel("pages of "+strings.Join(target.Paths, ", "), target.Repo), target.URLs...)
	}
	settings.Add("visual QA", o.VisualQA.Run)
	settings.AddMap("e2e env", o.E2E.Env)
	settings.Add(formatLabel("e2e preflight", o.E2E.Repo), o.E2E.Preflight...)
	settings.Add(formatLabel("e2e", o.E2E.Repo), o.E2E.Run...)
	return settings
}
