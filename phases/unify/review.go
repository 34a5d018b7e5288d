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
	"teddy/phases/worktree"
)

// Review is what a person sees before a plan's work is merged.
type Review struct {
	Plan       string                   `json:"plan"`
	Title      string                   `json:"title"`
	Branch     string                   `json:"branch"`
	Tasks      []TaskReview             `json:"tasks"`
	Criteria   []phases.CriterionResult `json:"criteria"`
	Deviations []string                 `json:"deviations"`
	DiffStat   string                   `json:"stat"`
	Checks     []phases.Check           `json:"checks"`
	// UncommittedFiles were changed in the user's checkout since APPLY began, and are not merged.
	UncommittedFiles  []string     `json:"stray"`
	ConcurrentCommits []git.Commit `json:"meanwhile"` // committed on the branch since APPLY began
	UnstampedCommits  []git.Commit `json:"unstamped"` // commits that land, although no task created them
	TeddyFiles        []string     `json:"own"`       // teddy's files to commit, except the plan and the views
}

// TaskReview describes a task from its stamp and its commit.
type TaskReview struct {
	ID       int      `json:"id"`
	Name     string   `json:"name"`
	Role     string   `json:"role"`
	Outcome  string   `json:"outcome"`
	Commit   string   `json:"commit"`
	Duration string   `json:"took"`
	Files    []string `json:"files"`
}

func (u *unifier) newReview(ctx context.Context) (review *Review, err error) {
	plan, progress := u.state.Plan(), u.state.Progress
	review = &Review{
		Plan:     u.state.ID,
		Title:    plan.Title,
		Branch:   progress.Started.Branch,
		Criteria: phases.EvaluateCriteria(plan, progress, nil),
	}
	for _, stamp := range progress.Tasks {
		task, err := u.reviewTask(ctx, stamp)
		if err != nil {
			return nil, err
		}
		review.Tasks = append(review.Tasks, task)
	}
	if review.Deviations, err = u.listDeviations(); err != nil {
		return nil, err
	}
	review.Checks = slices.DeleteFunc(phases.ListChecks(plan, u.config), func(c phases.Check) bool {
		return c.Task != 0 && (progress.Task(c.Task).Status != planfile.Done || c.Kind != planfile.CheckCommand)
	})
	if review.DiffStat, err = Diff(ctx, u.project, u.state, "--stat=100", "--summary"); err != nil {
		return nil, err
	}
	return review, u.addNonTaskChanges(ctx, review)
}

func (u *unifier) reviewTask(ctx context.Context, stamp planfile.TaskStamp) (TaskReview, error) {
	files, err := store.ListTaskFiles(ctx, u.project, stamp)
	review := TaskReview{
		ID:      stamp.ID,
		Name:    stamp.Label,
		Outcome: phases.DescribeOutcome(stamp),
		Commit:  git.AbbreviateHash(stamp.Commit),
		Files:   files,
	}
	if task := u.state.Plan().Task(stamp.ID); task != nil {
		review.Role = phases.TaskRole(u.state.Plan(), *task)
	}
	if stamp.Status == planfile.Done {
		review.Duration = stamps.RoundDuration(stamp.Duration).String()
	}
	return review, err
}

// listDeviations returns the differences between the work and the plan, deleted files first.
func (u *unifier) listDeviations() ([]string, error) {
	var removals []string
	others := slices.Clone(u.state.Progress.Overrides)
	for _, stamp := range u.state.Progress.Tasks {
		for _, deviation := range listTaskDeviations(stamp) {
			if line := fmt.Sprintf("Task %d %s", stamp.ID, deviation); strings.HasPrefix(deviation, "deleted ") {
				removals = append(removals, line)
			} else {
				others = append(others, line)
			}
		}
	}
	for i, reason := range u.state.Plan().AmendmentReasons() {
		others = append(others, fmt.Sprintf("Amendment %d: %s", i+1, reason))
	}
	findings, err := u.project.AuditSkills(u.state.Plan())
	for _, finding := range findings {
		if finding.Problem() != "" {
			others = append(others, "Skill audit: "+finding.String())
		}
	}
	return append(removals, others...), err
}

// addNonTaskChanges adds to review the files and commits that belong to no task.
func (u *unifier) addNonTaskChanges(ctx context.Context, review *Review) (err error) {
	if review.UncommittedFiles, err = worktree.NewCheckoutWorkspace(u.project, u.state.ID).
		ListUncommittedChanges(ctx); err != nil {
		return err
	}
	review.ConcurrentCommits, err = u.project.Repo.Log(
		ctx,
		"--first-parent",
		u.branchTip,
		"^"+u.state.Progress.Started.Base,
	)
	if err != nil {
		return err
	}
	review.ConcurrentCommits = slices.DeleteFunc(review.ConcurrentCommits, func(c git.Commit) bool {
		return strings.Contains(c.Subject, " plan "+u.state.ID)
	})
	tips := []string{
		"--glob=" + git.BranchRefPrefix + store.RoleBranch(u.project, u.state.ID, phases.IntegrationRole) + "*",
	}
	for _, source := range u.sources {
		tips = append(tips, source.commit)
	}
	if review.UnstampedCommits, err = u.listUnstampedCommits(ctx, tips...); err != nil {
		return err
	}
	teddyFiles, err := store.ListDirtyTeddyFiles(ctx, u.project)
	for _, path := range teddyFiles {
		if file := u.project.ProjectPath(path); file != u.state.Path && !slices.Contains(store.ViewFiles, file) &&
			!phases.IsSecretPath(u.config, file) {
			review.TeddyFiles = append(review.TeddyFiles, file)
		}
	}
	return err
}

func listTaskDeviations(stamp planfile.TaskStamp) []string {
	switch stamp.Status {
	case planfile.Blocked:
		return []string{"is blocked: " + stamp.Reason}
	case planfile.Pending:
		return []string{"was not run: it waits for a blocked task"}
	case planfile.Cancelled:
		return []string{"was cancelled"}
	default:
		return stamp.Deviations
	}
}
