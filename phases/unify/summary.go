package unify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"teddy/internal/adapter/git"
	"teddy/mdstate/planfile"
	"teddy/mdstate/stamps"
	"teddy/phases"
	"teddy/phases/store"
	"teddy/templates"
)

// summaryData is the data of the SUMMARY.md template. All of it comes from git, the stamps and the checks that ran.
type summaryData struct {
	Plan, PhaseDirectory, Title string
	Status, Headline            string
	Result                      phases.Result
	Started, Completed          string
	Criteria                    []phases.CriterionResult
	Tasks                       []TaskReview
	Checks                      []CheckOutcome
	Deviations, Notes, Merges   []string
	Branch, Base, Commit, Tag   string
	ApprovedBy, ReviewedBy      string
	Cost                        string
}

func (u *unifier) renderSummary(ctx context.Context, state *store.PlanState) ([]byte, error) {
	progress := state.Progress
	data := summaryData{
		Plan:           state.ID,
		PhaseDirectory: state.DirectoryName(),
		Title:          state.Plan().Title,
		Status:         planfile.SummaryComplete,
		Result:         phases.Pass,
		Started:        progress.Started.At.UTC().Format(stamps.TimeLayout),
		Completed:      progress.Unified.At.UTC().Format(stamps.TimeLayout),
		Criteria:       u.evaluateCriteria(),
		Tasks:          u.review.Tasks,
		Checks:         u.outcomes,
		Deviations:     slices.Clone(u.review.Deviations),
		Branch:         progress.Started.Branch,
		Base:           git.AbbreviateHash(progress.Started.Base),
		Commit:         git.AbbreviateHash(progress.Unified.Commit),
		Tag:            progress.Unified.Tag,
		ApprovedBy:     progress.Approved.By,
		ReviewedBy:     progress.Unified.By,
	}
	var outcomes, results []string
	unfinished := false
	for _, stamp := range progress.Tasks {
		outcomes = append(outcomes, phases.DescribeOutcome(stamp))
		unfinished = unfinished || stamp.Status == planfile.Blocked || stamp.Status == planfile.Pending
		for _, note := range append([]string{stamp.Note, stamp.Handover}, stamp.Answers...) {
			if note != "" {
				data.Notes = append(data.Notes, fmt.Sprintf("Task %d: %s", stamp.ID, note))
			}
		}
	}
	for _, criterion := range data.Criteria {
		results = append(results, string(criterion.Result))
	}
	if unfinished || slices.Contains(results, string(phases.Fail)) ||
		slices.ContainsFunc(u.outcomes, func(o CheckOutcome) bool { return o.Result == phases.Fail }) {
		data.Status, data.Result = planfile.SummaryFailed, phases.Fail
	} else if !slices.Contains(results, string(phases.Pass)) {
		data.Result = "Attested"
	}
	data.Headline = "Criteria: " + formatCounts(results) + ". Tasks: " + formatCounts(outcomes) + "."
	if usage := phases.SumUsage(progress.Tasks...); usage.TokensIn > 0 || usage.Cost > 0 {
		data.Cost = usage.String()
	}
	for _, commit := range u.unstampedCommits {
		data.Deviations = append(data.Deviations,
			fmt.Sprintf("Committed outside any task: `%s` %s", git.AbbreviateHash(commit.ID), commit.Subject))
	}
	data.Merges = u.describeMerges(ctx)
	return templates.Render("SUMMARY.md", data)
}

func (u *unifier) describeMerges(ctx context.Context) []string {
	mergeMethod := "cleanly"
	automaticMerge, _ := u.project.Repo.ResolveRef(ctx, store.PlanRef(u.project, u.state.ID, candidateRef))
	if automaticMerge != u.candidate {
		mergeMethod = "with a person's help in the integration worktree"
	}
	var lines []string
	for _, role := range phases.ListRoles(u.state.Plan()) {
		var last TaskReview
		for _, task := range u.review.Tasks {
			if task.Role == role && len(task.Files) > 0 {
				last = task
			}
		}
		if last.Commit == "" {
			lines = append(lines, "Role "+role+": nothing to merge")
		} else {
			lines = append(lines, fmt.Sprintf("Role %s: merged `%s` %s", role, last.Commit, mergeMethod))
		}
	}
	return lines
}

// formatCounts counts each distinct value, as in "2 verified, 1 attested".
func formatCounts(values []string) string {
	var parts []string
	for i, value := range values {
		if slices.Index(values, value) == i {
			occurrences := slices.DeleteFunc(slices.Clone(values), func(other string) bool { return other != value })
			parts = append(parts, fmt.Sprintf("%d %s", len(occurrences), value))
		}
	}
	return strings.Join(parts, ", ")
}
