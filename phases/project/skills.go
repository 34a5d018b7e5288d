package project

import (
	"os"

	"teddy/mdstate"
	"teddy/mdstate/planfile"
	"teddy/phases/flows"
)

// LoadFlows reads FLOWS.md and discovers the skills that are installed.
func (p *Project) LoadFlows() (*flows.Project, error) {
	home, _ := os.UserHomeDir() // without one there are only the project's skills
	return flows.Open(p.Store, home)
}

// AuditSkills returns the status of each skill that plan lists or that FLOWS.md maps to it.
func (p *Project) AuditSkills(plan *planfile.Plan) ([]flows.Finding, error) {
	if len(plan.Skills) == 0 && !p.Exists(mdstate.FlowsFile) {
		return nil, nil
	}
	skills, err := p.LoadFlows()
	if err != nil {
		return nil, err
	}
	return skills.Audit(plan), nil
}
