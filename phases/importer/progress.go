package importer

import (
	"cmp"
	"slices"

	"teddy/mdstate"
	"teddy/phases"
)

func (pos *Position) includesPlan(s *sourcePlan) bool {
	return pos != nil && !s.phase.archived &&
		slices.ContainsFunc(pos.Plans, func(id string) bool { return mdstate.SameID(id, s.oldID()) })
}

// listCurrentPlans returns the plans of the phases that are neither archived nor quick tasks.
func (c *converter) listCurrentPlans() []*sourcePlan {
	var plans []*sourcePlan
	for _, phase := range c.sourcePhases {
		if !phase.archived && !phase.quick {
			plans = append(plans, phase.plans...)
		}
	}
	return plans
}

// findLastFinishedPhase returns the highest phase that has a summary.
func (c *converter) findLastFinishedPhase() string {
	last := ""
	for _, s := range c.listCurrentPlans() {
		if s.summary != "" && mdstate.CompareIDs(s.phase.id, last) > 0 {
			last = s.phase.id
		}
	}
	return last
}

// markAbandonedPlans sets cancelReasons for the plans that have no summary although the project has progressed past
// them. As drafts, they would precede the actual next plan.
func (c *converter) markAbandonedPlans() {
	pos, last := cmp.Or(c.Position, &Position{}), c.findLastFinishedPhase()
	var ids []string
	for _, phase := range c.sourcePhases {
		isPastPhase := mdstate.CompareIDs(phase.id, pos.Phase) < 0 || pos.Phase == "" && pos.Stage == StageIdle
		for _, s := range phase.plans {
			switch {
			case !s.isOpen() || pos.includesPlan(s):
				continue
			case phase.archived:
				c.cancelReasons[s] = "its milestone is archived"
			case phase.quick:
				c.cancelReasons[s] = "a quick task is not picked up again"
			case isPastPhase && phase.id != "" && mdstate.CompareIDs(phase.id, last) < 0:
				c.cancelReasons[s] = "later phases are finished"
			default:
				continue
			}
			ids = append(ids, s.id())
		}
	}
	if len(ids) > 0 {
		c.addWarning(
			"There is no SUMMARY for %s, although the project has progressed further; such plans are imported as cancelled. "+
				"To reopen a plan, delete its Progress section",
			phases.JoinTruncated(ids),
		)
	}
}

// checkPositionAgainstPlans warns where STATE.md and the plan files disagree. The plan files take precedence.
func (c *converter) checkPositionAgainstPlans() {
	pos := c.Position
	if pos == nil {
		return
	}
	warnMismatch := func(format string, args ...any) {
		c.addWarning("STATE.md disagrees with the plan files: it "+format, args...)
	}
	var open []string
	renumbered := false
	for _, s := range c.listCurrentPlans() {
		if renumbered = renumbered || s.phase.newID != s.phase.id; s.isOpen() && c.cancelReasons[s] == "" {
			open = append(open, s.id())
		}
	}
	initialWarningCount := len(c.Warnings)
	for _, reported := range []*Position{pos, pos.diagram} {
		if reported == nil || reported.Stage == StageIdle || reported.Stage == StageUnknown ||
			len(c.Warnings) > initialWarningCount {
			continue
		}
		for _, id := range reported.Plans {
			switch s := c.findCurrentPlan(id); {
			case s == nil:
				warnMismatch("says that %s is %s, but there is no such plan", id, reported.Stage)
			case !s.isOpen():
				warnMismatch("says that %s is %s, but that plan has a SUMMARY", id, reported.Stage)
			case reported.Stage != StagePlanned:
				c.addNote(
					"STATE.md says that %s is %s. teddy has not verified that work, so the plan is a draft: approve and apply it, "+
						"then close each task with `teddy task done`",
					id, reported.Stage,
				)
			}
		}
	}
	switch last := c.findLastFinishedPhase(); {
	case pos.Phase != "" && !renumbered && mdstate.CompareIDs(pos.Phase, last) < 0:
		warnMismatch("says phase %s, but there are summaries up to phase %s", pos.Phase, last)
	case pos.Stage == StageIdle && len(open) > 0:
		warnMismatch("says that no plan is open, but there is no SUMMARY for %s", phases.JoinTruncated(open))
	case pos.Stage != StageIdle && pos.Stage != StageUnknown && len(open) == 0 && len(c.Warnings) == initialWarningCount:
		warnMismatch("says that work is %s, but no plan is open", pos.Stage)
	}
}

func (c *converter) findCurrentPlan(id string) *sourcePlan {
	var found *sourcePlan
	for _, s := range c.listCurrentPlans() {
		if mdstate.SameID(s.oldID(), id) && (found == nil || s.isOpen()) {
			found = s
		}
	}
	return found
}
