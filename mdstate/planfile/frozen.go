package planfile

import (
	"cmp"
	"reflect"

	"teddy/mdstate/markdown"
)

// Frozen is the commands and paths of a plan, as parsed when the plan was approved. A receipt holds it, so that
// a later release, which may parse the same text differently, runs what was approved.
type Frozen struct {
	Tasks        []frozenTask       `json:"tasks,omitzero"`
	Roles        []frozenRole       `json:"roles,omitzero"`
	Verification []frozenCheck      `json:"verification,omitzero"`
	Protected    []frozenProtection `json:"protected,omitzero"`
}

type frozenTask struct {
	ID     int         `json:"id"`
	Type   string      `json:"type"`
	Role   string      `json:"role,omitzero"`
	Wave   int         `json:"wave"`
	After  []int       `json:"after,omitzero"`
	Files  []string    `json:"files,omitzero"`
	Verify frozenCheck `json:"verify"`
}

type frozenRole struct {
	Name  string   `json:"name"`
	Owns  []string `json:"owns,omitzero"`
	Agent string   `json:"agent,omitzero"`
	Model string   `json:"model,omitzero"`
}

type frozenCheck struct {
	Kind CheckKind `json:"kind"`
	Text string    `json:"text"`
}

type frozenProtection struct {
	Path            string `json:"path"`
	AmbiguityReason string `json:"ambiguity_reason,omitzero"`
}

// Freeze returns the plan's commands and paths.
func (p *Plan) Freeze() Frozen {
	var frozen Frozen
	for _, task := range p.Tasks {
		frozen.Tasks = append(frozen.Tasks, frozenTask{
			task.ID,
			task.Type,
			task.Role.Value,
			task.Wave,
			task.After,
			markdown.TextValues(task.Files),
			frozenCheck{task.Verify.Kind, task.Verify.Text},
		})
	}
	for _, role := range p.Roles {
		frozen.Roles = append(
			frozen.Roles,
			frozenRole{role.Name.Value, markdown.TextValues(role.Owns), role.Agent, role.Model},
		)
	}
	for _, check := range p.Verification {
		frozen.Verification = append(frozen.Verification, frozenCheck{check.Kind, check.Text})
	}
	for _, protected := range p.Boundaries.Protected {
		frozen.Protected = append(frozen.Protected, frozenProtection{protected.Value, protected.AmbiguityReason})
	}
	return frozen
}

// WithFrozen returns the plan with the commands and paths of frozen. It returns p itself unless this release
// parses the text differently.
func (p *Plan) WithFrozen(frozen Frozen) *Plan {
	if reflect.DeepEqual(p.Freeze(), frozen) {
		return p
	}
	locate := func(offset int, values []string) (texts []markdown.LocatedText) {
		for _, value := range values {
			texts = append(texts, markdown.LocatedText{Value: value, Offset: offset})
		}
		return texts
	}
	plan := *p
	plan.Tasks, plan.Roles, plan.Verification, plan.Boundaries.Protected = nil, nil, nil, nil
	for _, approved := range frozen.Tasks {
		task := *cmp.Or(p.Task(approved.ID), &Task{ID: approved.ID})
		task.Type, task.Role.Value, task.Wave, task.After = approved.Type, approved.Role, approved.Wave, approved.After
		task.Files = locate(task.Start, approved.Files)
		task.Verify = Check{Kind: approved.Verify.Kind, Text: approved.Verify.Text, Offset: task.Verify.Offset}
		plan.Tasks = append(plan.Tasks, task)
	}
	for _, role := range frozen.Roles {
		plan.Roles = append(
			plan.Roles,
			Role{markdown.LocatedText{Value: role.Name}, locate(0, role.Owns), role.Agent, role.Model},
		)
	}
	for _, check := range frozen.Verification {
		plan.Verification = append(plan.Verification, Check{Kind: check.Kind, Text: check.Text})
	}
	for _, protected := range frozen.Protected {
		plan.Boundaries.Protected = append(
			plan.Boundaries.Protected,
			ProtectedPath{Value: protected.Path, Offset: p.Boundaries.Offset, AmbiguityReason: protected.AmbiguityReason},
		)
	}
	return &plan
}
