package skills

import "slices"

// Explanation is the full result of matching a text against the skills.
type Explanation struct {
	Choice  *Choice  `json:"choice"` // nil when nothing matches
	Load    []string `json:"load"`
	Missing []string `json:"missing"`
	Others  []Choice `json:"others"` // matched too, but ranked lower or excluded
}

// Explain returns the skill that text matches as a prompt or, failing that, as a task; the skills to load with it; and
// the other candidates.
func Explain(skills []Skill, text string) (Explanation, error) {
	e := Explanation{}
	candidates := ListCandidates(skills, text)
	for _, hint := range MatchSearchHints(skills, text) {
		if !slices.ContainsFunc(candidates, func(c Choice) bool { return c.Skill.Name == hint.Skill.Name }) {
			candidates = append(candidates, hint)
		}
	}
	for _, candidate := range candidates {
		if e.Choice == nil && candidate.Excluded == "" {
			e.Choice = &candidate
		} else {
			e.Others = append(e.Others, candidate)
		}
	}
	if e.Choice == nil {
		return e, nil
	}
	expansion, err := Expand(skills, e.Choice.Skill.Name)
	e.Load, e.Missing = expansion.Names(), append(e.Missing, expansion.Missing...)
	return e, err
}
