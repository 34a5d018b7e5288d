package phases_test

import (
	"slices"
	"testing"

	"teddy/internal/testutil/plantest"
	"teddy/mdstate/planfile"
	"teddy/phases"
)

func TestStartableTasks(t *testing.T) {
	text := plantest.Plan("01-01", "api:1:a.txt", "web:1:b.txt", "db:1:c.txt", "api:1:d.txt", "web:2:e.txt")
	plan := planfile.Parse(plantest.Path("01-01"), []byte(text))
	for name, test := range map[string]struct {
		done, blocked, expected []int
		busyRoles               []string
		jobs                    int
	}{
		"one task for each role":              {expected: []int{1, 2, 3}},
		"the job limit":                       {jobs: 2, expected: []int{1, 2}},
		"a busy role counts as a job":         {jobs: 2, busyRoles: []string{"api"}, expected: []int{2}},
		"a wave waits for the whole last one": {done: []int{1, 2, 3}, expected: []int{4}},
		"the next wave":                       {done: []int{1, 2, 3, 4}, expected: []int{5}},
		"a blocked task stops its dependants": {done: []int{2, 3}, blocked: []int{1}},
	} {
		progress := plan.InitialProgress()
		for _, id := range test.done {
			progress.Task(id).Status = planfile.Done
		}
		for _, id := range test.blocked {
			progress.Task(id).Status = planfile.Blocked
		}
		var ids []int
		for _, task := range phases.NewSchedule(plan).StartableTasks(progress, test.busyRoles, test.jobs) {
			ids = append(ids, task.ID)
		}
		if !slices.Equal(ids, test.expected) {
			t.Errorf("%s: got %v, expected %v", name, ids, test.expected)
		}
	}
}
