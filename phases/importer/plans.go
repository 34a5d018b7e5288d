package importer

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/mdstate/stamps"
)

// convertPlan converts src so that the plan has the same meaning in teddy as in the source tool. A finished plan only
// gains acceptance criteria.
func (c *converter) convertPlan(s *sourcePlan, file string, src []byte) []byte {
	plan := planfile.Parse(file, src)
	applyEdits := func(edits ...markdown.Edit) { plan = planfile.Parse(file, plan.Splice(edits...)) }
	if len(markdown.FilterErrors(plan.Problems)) > 0 {
		if s.isOpen() {
			c.addWarning("%s is imported without conversion: %s", s.plan, markdown.FilterErrors(plan.Problems)[0].Message)
		}
		return src
	}
	addedCriteriaCount := 0
	if c.tool == gsd && len(plan.Criteria) == 0 {
		applyEdits(addCriteria(plan)...)
		addedCriteriaCount = len(plan.Criteria)
	}
	if !s.isOpen() {
		return plan.Src
	}
	plan = planfile.Parse(file, c.rewritePaths(plan.Src))
	applyEdits(c.rewriteIDs(s, plan)...)
	applyEdits(linkTasksToCriteria(plan, addedCriteriaCount)...)
	if c.tool == gsd && plan.Boundaries.Value == "" {
		applyEdits(
			plan.InsertBlock(
				len(plan.Src),
				"<boundaries>\n\n## SCOPE LIMITS\n\n- Keep to the files that the tasks list.\n\n</boundaries>\n",
			),
		)
	}
	progress := plan.InitialProgress()
	if reason := c.cancelReasons[s]; reason != "" {
		progress.Cancelled = &stamps.Cancellation{At: c.project.Now(), Reason: "imported without a SUMMARY, and " + reason}
	}
	return plan.WithEntries(progress.Entries())
}

// rewriteIDs returns the edits that update the ids in the front matter, and remove the depends_on entries that can
// never be unified.
func (c *converter) rewriteIDs(s *sourcePlan, plan *planfile.Plan) []markdown.Edit {
	var edits []markdown.Edit
	if s.phase.newID != s.phase.id {
		for _, value := range plan.FrontMatterValues("phase") {
			edits = append(edits, plan.SetFrontMatterValue(value, path.Base(s.phase.target))...)
		}
	}
	var kept []string
	changed := false
	for _, entry := range markdown.TextValues(plan.DependsOn) {
		dependencies, isWholePhase := c.resolveDependency(s, entry)
		remaining := slices.DeleteFunc(
			slices.Clone(dependencies),
			func(n *sourcePlan) bool { return c.cancelReasons[n] != "" && c.cancelReasons[s] == "" },
		)
		if len(remaining) < len(dependencies) {
			c.addNote("Plan %s no longer depends on the cancelled plans of %s", s.id(), entry)
		} else if len(dependencies) == 0 ||
			dependencies[0].phase.newID == dependencies[0].phase.id && (isWholePhase || strings.Contains(entry, "-")) {
			kept = append(kept, fmt.Sprintf("%q", entry))
			continue
		}
		for _, n := range remaining {
			kept = append(kept, fmt.Sprintf("%q", n.id()))
		}
		changed = true
	}
	if changed {
		edits = append(edits, plan.SetFrontMatterKey("depends_on", "["+strings.Join(kept, ", ")+"]")...)
	}
	return edits
}

// resolveDependency returns the plans that a depends_on entry of dependent refers to: a plan of the same phase, a plan
// of another phase, or a whole phase.
func (c *converter) resolveDependency(dependent *sourcePlan, entry string) (plans []*sourcePlan, isWholePhase bool) {
	entry = strings.TrimSuffix(path.Base(entry), "-PLAN.md")
	for _, s := range dependent.phase.plans {
		// A bare number is a phase in PAUL, but a plan of the same phase in GSD.
		if s != dependent && s.plan != "" &&
			(mdstate.SameID(s.oldID(), entry) || c.tool == gsd && mdstate.SameID(s.number, entry)) {
			return []*sourcePlan{s}, false
		}
	}
	var targetPhase *sourcePhase
	for _, phase := range c.sourcePhases {
		if path.Base(phase.dir) == entry ||
			phase != dependent.phase && mdstate.SameID(phase.id, mdstate.PhaseID(entry)) &&
				(targetPhase == nil || phase.newID == phase.id && path.Base(targetPhase.dir) != entry) {
			targetPhase = phase
		}
	}
	if targetPhase == nil {
		return nil, false
	}
	isWholePhase = path.Base(targetPhase.dir) == entry || mdstate.SameID(targetPhase.id, entry)
	return slices.DeleteFunc(slices.Clone(targetPhase.plans), func(s *sourcePlan) bool {
		return s == dependent || s.plan == "" || !isWholePhase && !mdstate.SameID(s.oldID(), entry)
	}), isWholePhase
}
