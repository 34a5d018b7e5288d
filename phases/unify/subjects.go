package unify

import (
	"strings"

	"teddy/internal/adapter/git"
)

// teddy identifies its own commits on the user's branch by their subjects.

// UnifySubjectPrefix is the subject prefix of the commit that lands a plan.
const UnifySubjectPrefix = "Unify plan "

func formatUnifyPrefix(plan string) string   { return UnifySubjectPrefix + plan + ": " }
func formatReapplyPrefix(plan string) string { return "Reapply plan " + plan + ": " }

// FormatRevertPrefix returns the subject prefix of the commit that reverts plan.
func FormatRevertPrefix(plan string) string { return "Revert plan " + plan + ": " }

// ParseUnifiedPlanID returns the id of the plan that commit landed, or "".
func ParseUnifiedPlanID(commit git.Commit) string {
	rest, ok := strings.CutPrefix(commit.Subject, UnifySubjectPrefix)
	if plan, _, found := strings.Cut(rest, ": "); ok && found {
		return plan
	}
	return ""
}
