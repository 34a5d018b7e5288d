package phases_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"teddy/mdstate/planfile"
	"teddy/phases"
)

func TestGraphLaysTasksOutByRoleAndWave(t *testing.T) {
	plan := parsePlan("api:1:a", "api:1:b", "web:1:c", "web:2:d", "docs:3:e")
	got := fmt.Sprint(phases.NewSchedule(plan).BuildGraph(plan.InitialProgress()))
	const expected = "{[api web docs] [{1 2} {2 1} {3 1}] " +
		"[{1 1 0 0 true} {2 1 0 1 true} {3 1 1 0 false} {4 2 1 2 true} {5 3 2 3 true}] " +
		"[{1 2 true} {2 4 true} {3 4 false} {4 5 true}] [1 2 4 5]}"
	if got != expected {
		t.Errorf("got      %s\nexpected %s", got, expected)
	}
}

func TestCriticalPathRanksByUnfinishedCountThenDuration(t *testing.T) {
	plan := parsePlan("api:1:a", "api:1:b", "web:1:c", "docs:2:d")
	for _, test := range []struct {
		minutes  []time.Duration // of the tasks that are done
		expected []int
	}{
		{nil, []int{1, 2, 4}},
		{[]time.Duration{50, 50}, []int{3, 4}},
		{[]time.Duration{1, 1, 3, 1}, []int{3, 4}},
		{[]time.Duration{2, 2, 3, 1}, []int{1, 2, 4}},
	} {
		progress := plan.InitialProgress()
		for i, minutes := range test.minutes {
			progress.Tasks[i].Status, progress.Tasks[i].Duration = planfile.Done, minutes*time.Minute
		}
		if got := phases.NewSchedule(plan).BuildGraph(progress).Critical; !slices.Equal(got, test.expected) {
			t.Errorf("after %d: got %v, expected %v", test.minutes, got, test.expected)
		}
	}
}

func TestGraphEdgesAreTransitiveReduction(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		specs := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string {
			after := rapid.SampledFrom([]string{"", "", "", " after=1", " after=2,3", " after=5"}).Draw(t, "after")
			return fmt.Sprintf(
				"%s:%d%s:f",
				rapid.SampledFrom([]string{"a", "b", "c", "d", ""}).Draw(t, "role"),
				rapid.IntRange(1, 3).Draw(t, "wave"),
				after,
			)
		}), 0, 7).Draw(t, "tasks")
		plan := parsePlan(specs...)
		schedule := phases.NewSchedule(plan)
		graph := schedule.BuildGraph(plan.InitialProgress())

		cells := map[[2]int]bool{}
		for _, node := range graph.Nodes {
			cells[[2]int{node.Row, node.Column}] = true
		}
		if len(cells) != len(specs) {
			t.Fatalf("%d tasks take %d cells", len(specs), len(cells))
		}
		if schedule.FindCycle() != nil {
			return
		}
		for _, task := range plan.Tasks {
			for _, other := range plan.Tasks {
				if expected := schedule.TransitiveDependencies(task.ID)[other.ID]; hasPath(
					graph.Edges,
					other.ID,
					task.ID,
				) != expected {
					t.Fatalf("%d before %d should be %v in %v", other.ID, task.ID, expected, graph.Edges)
				}
			}
		}
		for i, edge := range graph.Edges {
			if hasPath(slices.Delete(slices.Clone(graph.Edges), i, i+1), edge.From, edge.To) {
				t.Fatalf("%v is implied by the others in %v", edge, graph.Edges)
			}
		}
	})
}

func hasPath(edges []phases.TaskEdge, from, to int) bool {
	return slices.ContainsFunc(
		edges,
		func(e phases.TaskEdge) bool { return e.From == from && (e.To == to || hasPath(edges, e.To, to)) },
	)
}
