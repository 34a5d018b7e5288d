package unify

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/mdstate/stamps"
	"teddy/phases"
)

// CheckOutcome is the result of one check on the merged result.
type CheckOutcome struct {
	phases.Check
	Result       phases.Result `json:"result"`
	Duration     string        `json:"took,omitempty"`
	AcceptReason string        `json:"accepted,omitempty"` // the reason given for accepting a failure
	Flaky        bool          `json:"flaky,omitzero"`     // it passed after it had failed on the same code
}

// normalizeCheckName expands a task number such as "3" to "task-3".
func normalizeCheckName(name string) string {
	if _, err := strconv.Atoi(name); err == nil {
		return "task-" + name
	}
	return name
}

// verifyCandidate merges the work and runs every check on the result. A command that
// several checks share runs once.
func (u *unifier) verifyCandidate(ctx context.Context) (err error) {
	if err := u.integrate(ctx); err != nil {
		return err
	}
	if err := u.requireInScope(ctx); err != nil {
		return err
	}
	if u.unstampedCommits, err = u.listUnstampedCommits(ctx, u.candidate); err != nil {
		return err
	}
	runs, dir, err := u.runCommands(ctx)
	if err != nil {
		return err
	}
	return u.recordOutcomes(runs, dir)
}

// recordOutcomes sets u.outcomes from the runs in dir, and refuses a failure that was not accepted.
func (u *unifier) recordOutcomes(runs map[string]checkRun, dir string) error {
	commands := phases.FilterCommandChecks(u.review.Checks)
	var failed []phases.Check
	u.outcomes = nil
	for _, check := range u.review.Checks {
		if check.Kind != planfile.CheckCommand {
			u.outcomes = append(u.outcomes, CheckOutcome{Check: check, Result: phases.Attested})
			continue
		}
		result := runs[check.Text]
		outcome := CheckOutcome{
			Check:    check,
			Result:   phases.Pass,
			Duration: stamps.RoundDuration(result.Duration).String(),
			Flaky:    result.flaky,
		}
		isAccepted := func(other phases.Check) bool { return other.Text == check.Text && u.isFailureAccepted(other) }
		switch {
		case result.OK():
		case slices.ContainsFunc(commands, isAccepted):
			outcome.Result, outcome.AcceptReason = phases.Fail, markdown.ToSingleLine(u.request.Reason)
		case !slices.ContainsFunc(failed, func(other phases.Check) bool { return other.Text == check.Text }):
			failed = append(failed, check)
		}
		u.outcomes = append(u.outcomes, outcome)
	}
	if len(failed) == 0 {
		u.verifiedCommit = u.candidate
		return nil
	}
	var names, output []string
	for _, check := range failed {
		names = append(names, check.Name)
		result := runs[check.Text]
		transcript := strings.TrimSpace(fmt.Sprintf("$ %s\n%s", check.Text, result.Tail))
		output = append(output, transcript+"\n("+result.FailureReason()+")")
	}
	return phases.Refuse(failed[0].Location, phases.CodeCheckFailed,
		"the merged result fails %s. Nothing has landed; fix it in %s and commit, or pass --accept %s with a --reason",
		phases.JoinTruncated(names), dir, names[0]).
		WithOutput(strings.Join(output, "\n\n")).
		WithNext(unifyAction(u.state))
}

func (u *unifier) isFailureAccepted(check phases.Check) bool {
	return slices.ContainsFunc(u.request.Accept, func(name string) bool { return normalizeCheckName(name) == check.Name })
}

func (u *unifier) evaluateCriteria() []phases.CriterionResult {
	var failed []int
	for _, outcome := range u.outcomes {
		if outcome.Result == phases.Fail {
			failed = append(failed, outcome.Task)
		}
	}
	return phases.EvaluateCriteria(u.state.Plan(), u.state.Progress, failed)
}
