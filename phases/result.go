package phases

import (
	"slices"

	"teddy/mdstate/planfile"
)

// Result is the outcome of a criterion or check.
type Result string

// The results. Pass requires that teddy ran the check.
const (
	Pass     Result = "PASS"
	Fail     Result = "FAIL"
	Attested Result = "attested"
)

// CriterionResult is the result of a criterion, and the ids of the tasks that determine it.
type CriterionResult struct {
	ID     string `json:"id"`
	Title  string `json:"title"`
	Result Result `json:"result"`
	Tasks  []int  `json:"tasks"`
}

// EvaluateCriteria returns, for each criterion, the worst result of the tasks that reference it. failedTaskIDs are the
// tasks whose check failed on the merged result.
func EvaluateCriteria(plan *planfile.Plan, progress planfile.Progress, failedTaskIDs []int) []CriterionResult {
	results := make([]CriterionResult, len(plan.Criteria))
	for i, criterion := range plan.Criteria {
		result := CriterionResult{
			ID:     criterion.ID,
			Title:  criterion.Title,
			Result: Pass,
			Tasks:  plan.TasksForCriterion(criterion.ID),
		}
		for _, id := range result.Tasks {
			if stamp := progress.Task(id); stamp.Status != planfile.Done || slices.Contains(failedTaskIDs, id) {
				result.Result = Fail
			} else if !stamp.Verified && result.Result == Pass {
				result.Result = Attested
			}
		}
		results[i] = result
	}
	return results
}

// DescribeOutcome returns "verified" or "attested" for a done task, "not run" for a pending one, and otherwise its
// status.
func DescribeOutcome(stamp planfile.TaskStamp) string {
	switch {
	case stamp.Status == planfile.Done && stamp.Verified:
		return "verified"
	case stamp.Status == planfile.Done:
		return "attested"
	case stamp.Status == planfile.Pending:
		return "not run"
	}
	return string(stamp.Status)
}
