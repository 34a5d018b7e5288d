package reconcile

import (
	"bytes"
	"slices"

	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
)

// This file writes a checklistReconciler's result to the plan's file.

// renderPlan returns the plan's text with the reconciled Progress list.
func (c *checklistReconciler) renderPlan() []byte {
	plan := c.state.Written
	if len(c.entries) == 0 ||
		!plan.Checklist.Found && (c.list.Unmanaged || len(plan.Tasks) == 0 || len(markdown.FilterErrors(plan.Problems)) > 0) {
		return plan.Src
	}
	src := plan.WithEntries(c.entries)
	if c.list.Unmanaged { // keep the file's entry order and any other content of the list
		src = c.list.Replace(c.entries...)
	}
	lostAmendments := !c.list.Unmanaged && c.state.Approved != nil &&
		len(plan.AmendmentReasons()) < len(c.state.Approved.AmendmentReasons())
	if bytes.Equal(src, plan.Src) && !lostAmendments {
		return src
	}
	rendered := planfile.Parse(c.state.Path, src)
	if !rendered.Checklist.Found || rendered.Digest() != plan.Digest() {
		return plan.Src // the list would be inside an unclosed code fence or comment
	}
	if lostAmendments {
		return rendered.WithAmendmentsOf(c.state.Approved)
	}
	return src
}

// writePlan writes the reconciled text unless the file has changed since it was read. It returns the file's new
// content.
func (c *checklistReconciler) writePlan() ([]byte, error) {
	src := c.renderPlan()
	if bytes.Equal(src, c.state.Written.Src) {
		return src, nil
	}
	err := c.list.Write(c.project, src)
	if err != nil {
		return nil, err
	}
	if len(c.events) == 0 {
		c.events = []Event{
			{
				Kind:    Updated,
				Message: "the Progress list of plan " + c.state.ID + " is up to date",
				File:    c.state.Path,
				Plan:    c.state.ID,
			},
		}
	}
	return src, nil
}

func (c *checklistReconciler) hasRefusalReasons() bool {
	return slices.ContainsFunc(c.entries, func(e markdown.Entry) bool { return e.RefusalReason != "" })
}
