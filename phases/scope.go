package phases

import (
	"fmt"
	"slices"
	"strings"

	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
)

// Access classifies a task's change to a file.
type Access int

// The kinds of access, from least to most restricted.
const (
	Declared             Access = iota // the task lists it, or its role owns it
	Undeclared                         // allowed, and recorded as a deviation
	AmbiguouslyProtected               // under a boundary that cannot be enforced; recorded
	OwnedByOtherRole                   // owned or listed by another role
	Protected                          // under DO NOT CHANGE
)

// AccessDecision is the Access to a file, and the rule that determined it.
type AccessDecision struct {
	Access Access
	Reason string // completes "the file …"
	Offset int    // the byte offset of the rule in the plan
}

// IsDenied reports whether the file must not be changed.
func (r AccessDecision) IsDenied() bool { return r.Access >= OwnedByOtherRole }

// CheckAccess returns the access of task to file, a path relative to the project root.
func CheckAccess(plan *planfile.Plan, task planfile.Task, file string) AccessDecision {
	protection := CheckBoundaries(plan, file)
	if protection.Access == Protected {
		return protection
	}
	_, declared := findMatchingPattern(listRolePatterns(plan, task.Role.Value), file)
	if _, listed := findMatchingPattern(task.Files, file); !declared {
		for _, role := range plan.Roles {
			if pattern, ok := findMatchingPattern(listRolePatterns(plan, role.Name.Value), file); ok {
				return AccessDecision{OwnedByOtherRole, "belongs to " + role.Name.Value, pattern.Offset}
			}
		}
	} else if listed || protection.Access != AmbiguouslyProtected && isOwnedByRole(plan, task.Role.Value, file) {
		return AccessDecision{Access: Declared}
	}
	if protection.Access == AmbiguouslyProtected {
		return protection
	}
	return AccessDecision{Undeclared, "is not among the task's files", task.Start}
}

// CheckBoundaries returns the access to file according to the plan's boundaries only.
func CheckBoundaries(plan *planfile.Plan, file string) AccessDecision {
	decision := AccessDecision{Access: Undeclared}
	for _, protected := range plan.Boundaries.Protected {
		if !MatchesPath(normalizeProtectedPattern(protected.Value), file) {
			if strings.Contains(protected.Value, "/") || !strings.Contains(file, protected.Value) ||
				!MatchesPath("**/"+protected.Value, file) {
				continue
			}
			protected.AmbiguityReason = "its folder is not given"
		}
		reason := fmt.Sprintf("is under DO NOT CHANGE (%s)", protected.Value)
		if protected.AmbiguityReason == "" {
			return AccessDecision{Protected, reason, protected.Offset}
		}
		decision = AccessDecision{AmbiguouslyProtected, reason + ", though " + protected.AmbiguityReason, protected.Offset}
	}
	return decision
}

// normalizeProtectedPattern makes "*.lock" match at any depth, and anchors "/src" at the root, as in
// .gitignore.
func normalizeProtectedPattern(pattern string) string {
	if IsGlob(pattern) && !strings.Contains(pattern, "/") {
		return "**/" + pattern
	}
	return strings.TrimPrefix(pattern, "/")
}

func findMatchingPattern(patterns []markdown.LocatedText, file string) (markdown.LocatedText, bool) {
	index := slices.IndexFunc(patterns, func(p markdown.LocatedText) bool { return MatchesPath(p.Value, file) })
	if index >= 0 {
		return patterns[index], true
	}
	return markdown.LocatedText{}, false
}

func isOwnedByRole(plan *planfile.Plan, name, file string) bool {
	role, _ := plan.Role(name)
	_, owned := findMatchingPattern(role.Owns, file)
	return owned
}

// listRolePatterns returns the patterns that the role owns and those that its tasks list.
func listRolePatterns(plan *planfile.Plan, name string) []markdown.LocatedText {
	role, _ := plan.Role(name)
	patterns := slices.Clone(role.Owns)
	for _, task := range plan.Tasks {
		if task.Role.Value == name {
			patterns = append(patterns, task.Files...)
		}
	}
	return patterns
}

// TaskListsFile reports whether task.Files contains file literally, without glob matching.
func TaskListsFile(task planfile.Task, file string) bool {
	return slices.ContainsFunc(task.Files, func(f markdown.LocatedText) bool { return f.Value == file })
}
