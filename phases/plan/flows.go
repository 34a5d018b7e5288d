package plan

import (
	"context"

	"teddy/internal/adapter/skills"
	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/flows"
	"teddy/phases/service"
)

// FlowsRequest changes FLOWS.md. Its Operation is OpRefreshFlows, OpAddFlow, OpRemoveFlow or OpRejectFlow.
type FlowsRequest struct {
	service.NoPreview
	Operation phases.Operation
	Mapping   flows.Mapping // removing and rejecting read only its Skill
	Reason    string
}

// UpdatedFlows is FLOWS.md after a FlowsRequest.
type UpdatedFlows struct {
	*flows.Project
	Changed bool
}

// Describe implements service.Request.
func (r FlowsRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return r.Operation.Action(r.Mapping.Skill), markdown.StartOfFile(mdstate.FlowsFile)
}

// Execute implements service.Request.
func (r FlowsRequest) Execute(ctx context.Context, call service.Call) (result UpdatedFlows, err error) {
	p := call.Project()
	if result.Project, err = p.LoadFlows(); err != nil {
		return result, err
	}
	skill, installed := skills.Find(result.Skills, r.Mapping.Skill)
	name, known := result.ResolveSkillName(r.Mapping.Skill)
	switch {
	case r.Operation == phases.OpRefreshFlows:
		result.Changed, err = result.Refresh(ctx, p.Now())
	case r.Operation == phases.OpAddFlow && installed:
		r.Mapping.Skill = skill.Name
		result.Changed, err = result.AddMapping(ctx, r.Mapping, r.Reason, p.Now())
	case r.Operation == phases.OpRemoveFlow && known:
		result.Changed, err = result.RemoveMappings(ctx, name, r.Reason, p.Now())
	case r.Operation == phases.OpRejectFlow && known:
		result.Changed, err = result.RejectSkill(ctx, name, r.Reason, p.Now())
	default:
		err = phases.Refuse(markdown.SourceLocation{}, phases.CodeUnknownSkill,
			"no skill %q is installed in the project or your home", r.Mapping.Skill).
			WithNext(phases.OpListFlows.Action())
	}
	return result, err
}
