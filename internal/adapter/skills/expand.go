package skills

import (
	"fmt"
	"slices"
	"strings"
)

// Expansion is a set of skills with their dependencies resolved.
type Expansion struct {
	Load    []Skill  // in dependency order
	Missing []string // named, required or companions, but not installed
}

// Names lists the skills to load, in order.
func (e Expansion) Names() []string {
	var names []string
	for _, skill := range e.Load {
		names = append(names, skill.Name)
	}
	return names
}

// Expand resolves names to the skills, their companions and everything that those require. A dependency cycle is an
// error.
func Expand(skills []Skill, names ...string) (Expansion, error) {
	requested := slices.Clone(names)
	for _, name := range names {
		skill, _ := Find(skills, name)
		requested = append(requested, skill.Companions...)
	}
	var e Expansion
	for _, name := range requested {
		if err := e.addWithDependencies(skills, name, nil); err != nil {
			return Expansion{}, err
		}
	}
	return e, nil
}

func (e *Expansion) addWithDependencies(skills []Skill, name string, dependencyPath []string) error {
	if _, added := Find(e.Load, name); added || slices.Contains(e.Missing, name) {
		return nil
	}
	skill, installed := Find(skills, name)
	if !installed {
		e.Missing = append(e.Missing, name)
		return nil
	}
	if i := slices.Index(dependencyPath, skill.Name); i >= 0 {
		return fmt.Errorf("skills require each other: %s → %s", strings.Join(dependencyPath[i:], " → "), skill.Name)
	}
	for _, required := range skill.Requires {
		if err := e.addWithDependencies(skills, required, append(dependencyPath, skill.Name)); err != nil {
			return err
		}
	}
	e.Load = append(e.Load, skill)
	return nil
}
