package lint_test

import (
	"fmt"
	"strings"
	"testing"

	"teddy/internal/testutil/plantest"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases/lint"
)

// newParallelPlan returns a plan with two roles that can run concurrently and share no file.
func newParallelPlan(taskCount, filesPerTask int) *planfile.Plan {
	var specs []string
	for task := range taskCount {
		var files []string
		for file := range filesPerTask {
			files = append(files, fmt.Sprintf("src/t%d/f%d/*.go", task, file))
		}
		specs = append(specs, fmt.Sprintf("r%d:1:%s:test -d src", task%2, strings.Join(files, ", ")))
	}
	return planfile.Parse("01-01-PLAN.md", []byte(plantest.Plan("01-01", specs...)))
}

func TestLintLimits(t *testing.T) {
	for expected, plan := range map[string]*planfile.Plan{
		"": newParallelPlan(500, 10), "too-many-tasks": newParallelPlan(501, 1), "too-large": newParallelPlan(3, 1667),
	} {
		got := ""
		for _, problem := range markdown.FilterErrors(lint.CheckPlanText(plan)) {
			got += problem.Code
		}
		if got != expected {
			t.Errorf("got %q, expected %q", got, expected)
		}
	}
}

func BenchmarkLintAtTheLimits(b *testing.B) {
	plan := newParallelPlan(500, 10)
	for b.Loop() {
		lint.CheckPlanText(plan)
	}
}
