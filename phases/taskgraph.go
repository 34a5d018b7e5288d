package phases

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"teddy/mdstate/planfile"
)

// MaxGraphTasks is the maximum task count for which a TaskGraph is computed.
const MaxGraphTasks = MaxTasks

// TaskGraph is the grid layout of a plan's schedule: a row for each role, and a range of columns for each wave.
type TaskGraph struct {
	Roles    []string // "" is the row of a team's checkpoints
	Waves    []WaveColumns
	Nodes    []TaskNode // in file order; no two share a cell
	Edges    []TaskEdge // the transitive reduction of the dependencies
	Critical []int      // the critical path, first task first
}

// WaveColumns is the column count of a wave.
type WaveColumns struct{ Wave, Columns int }

// TaskNode is a task's cell.
type TaskNode struct {
	ID, Wave, Row, Column int
	Critical              bool
}

// TaskEdge is a dependency of task To on task From.
type TaskEdge struct {
	From, To int
	Critical bool
}

// BuildGraph computes the layout of the schedule. It also accepts a draft with lint errors, and omits the
// dependencies that reference no task or close a cycle.
func (s Schedule) BuildGraph(progress planfile.Progress) TaskGraph {
	order, dependencies := s.sortTopologically()
	dependencies = reduceTransitively(order, dependencies)
	g := TaskGraph{Critical: findCriticalPath(order, dependencies, progress)}
	g.layOutNodes(s.plan, order, dependencies)
	criticalPosition := map[int]int{}
	for i, id := range g.Critical {
		criticalPosition[id] = i + 1
	}
	for i, node := range g.Nodes {
		g.Nodes[i].Critical = criticalPosition[node.ID] > 0
		for _, dependency := range dependencies[node.ID] {
			g.Edges = append(
				g.Edges,
				TaskEdge{
					dependency,
					node.ID,
					criticalPosition[dependency] > 0 && criticalPosition[node.ID] == criticalPosition[dependency]+1,
				},
			)
		}
	}
	return g
}

// sortTopologically returns the task ids in dependency order, and the dependencies that are consistent with
// that order.
func (s Schedule) sortTopologically() (order []int, dependencies map[int][]int) {
	dependencies = map[int][]int{}
	visited, emitted := map[int]bool{}, map[int]bool{}
	var visit func(id int)
	visit = func(id int) {
		if _, exists := s.dependencies[id]; !exists || visited[id] {
			return
		}
		visited[id] = true
		for _, dependency := range s.dependencies[id] {
			if visit(dependency); emitted[dependency] {
				dependencies[id] = append(dependencies[id], dependency)
			}
		}
		order, emitted[id] = append(order, id), true
	}
	for _, task := range s.plan.Tasks {
		visit(task.ID)
	}
	return order, dependencies
}

func reduceTransitively(order []int, dependencies map[int][]int) map[int][]int {
	direct := map[int][]int{}
	for _, id := range order {
		implied := map[int]bool{}
		var markImplied func(int)
		markImplied = func(id int) {
			for _, dependency := range direct[id] {
				if !implied[dependency] {
					implied[dependency] = true
					markImplied(dependency)
				}
			}
		}
		for _, dependency := range dependencies[id] {
			markImplied(dependency)
		}
		direct[id] = slices.DeleteFunc(dependencies[id], func(dependency int) bool { return implied[dependency] })
	}
	return direct
}

// dependencyChain is a sequence of tasks, each of which depends on the previous one.
type dependencyChain struct {
	tasks           []int
	unfinishedCount int
	duration        time.Duration
}

func (chain dependencyChain) isLongerThan(other dependencyChain) bool {
	return cmp.Or(
		chain.unfinishedCount-other.unfinishedCount,
		cmp.Compare(chain.duration, other.duration),
		len(chain.tasks)-len(other.tasks),
	) > 0
}

// findCriticalPath returns the chain with the most unfinished tasks and, among those, the one whose finished
// tasks have the greatest total duration. It needs no estimates, and on a finished plan it is the chain that
// determined the total duration.
func findCriticalPath(order []int, dependencies map[int][]int, progress planfile.Progress) []int {
	var criticalChain dependencyChain
	chainEndingAt := map[int]dependencyChain{}
	for _, id := range order {
		var chain dependencyChain
		for _, dependency := range dependencies[id] {
			if chainEndingAt[dependency].isLongerThan(chain) {
				chain = chainEndingAt[dependency]
			}
		}
		chain.tasks = append(slices.Clip(chain.tasks), id)
		if stamp := progress.Task(id); stamp != nil && stamp.Status == planfile.Done {
			chain.duration += stamp.Duration
		} else {
			chain.unfinishedCount++
		}
		if chainEndingAt[id] = chain; chain.isLongerThan(criticalChain) {
			criticalChain = chain
		}
	}
	return criticalChain.tasks
}

func (g *TaskGraph) layOutNodes(plan *planfile.Plan, order []int, dependencies map[int][]int) {
	index := map[int]int{}
	for i, task := range plan.Tasks {
		role := TaskRole(plan, task)
		if !slices.Contains(g.Roles, role) {
			g.Roles = append(g.Roles, role)
		}
		g.Nodes, index[task.ID] = append(g.Nodes, TaskNode{ID: task.ID, Wave: task.Wave, Row: slices.Index(g.Roles, role)}), i
	}
	width, occupied := map[int]int{}, map[[3]int]bool{}
	for _, id := range order {
		node := &g.Nodes[index[id]]
		for _, dependency := range dependencies[id] {
			if before := g.Nodes[index[dependency]]; before.Wave == node.Wave {
				node.Column = max(node.Column, before.Column+1)
			}
		}
		for occupied[[3]int{node.Wave, node.Row, node.Column}] {
			node.Column++
		}
		occupied[[3]int{node.Wave, node.Row, node.Column}] = true
		width[node.Wave] = max(width[node.Wave], node.Column+1)
	}
	firstColumn, columnCount := map[int]int{}, 0
	for _, wave := range slices.Sorted(maps.Keys(width)) {
		g.Waves, firstColumn[wave] = append(g.Waves, WaveColumns{wave, width[wave]}), columnCount
		columnCount += width[wave]
	}
	for i := range g.Nodes {
		g.Nodes[i].Column += firstColumn[g.Nodes[i].Wave]
	}
}
