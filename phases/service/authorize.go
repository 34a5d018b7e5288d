package service

import (
	"teddy/internal/adapter/shell"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
)

// Authorize refuses an action that the project's actor may not request.
func Authorize(p *project.Project, action phases.Action, location markdown.SourceLocation) error {
	if p.Actor.TeammateRole() == "" {
		return nil
	}
	switch privilege, description := action.RequiredPrivilege(); privilege {
	case phases.HumanOnly:
		return refuseTeammate(p, location, "only a person may "+description)
	case phases.LeadOnly:
		return refuseTeammate(p, location, "only a person or their lead agent may "+description)
	default:
		return nil
	}
}

func authorizeConfirmation(p *project.Project, location markdown.SourceLocation) error {
	if p.Actor.TeammateRole() == "" {
		return nil
	}
	return refuseTeammate(p, location, "only a person may confirm this step")
}

func refuseTeammate(p *project.Project, location markdown.SourceLocation, rule string) error {
	if p.Actor.Role == "" {
		return phases.Refuse(location, phases.CodeTeammate, "%s, and this is the worktree of %s", rule, p.Actor.WorktreeRole).
			WithNext(phases.ShellAction("cd %s", shell.Quote(p.Root)))
	}
	return phases.Refuse(location, phases.CodeTeammate, "%s, and this is the teammate %s", rule, p.Actor.Role).
		WithNext(phases.OpBlockTask.Action().WithPlaceholder("", "ID").WithPlaceholder("reason", `"what you need"`))
}
