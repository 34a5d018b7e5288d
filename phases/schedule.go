package phases

import (
	"slices"

	"teddy/mdstate/planfile"
)

// Schedule is the dependency graph of a plan's tasks.
type Schedule struct {
	plan         *planfile.Plan
	dependencies map[int][]int
}

// NewSchedule computes each task's dependencies: the previous task of its role, and either its after attribute
// or all earlier waves. A checkpoint without a role also depends on the tasks that precede it in its wave.
func NewSchedule(plan *planfile.Plan) Schedule {
	s := Schedule{plan, map[int][]int{}}
	waves := map[int][]int{}
	for _, task := range plan.Tasks {
		waves[task.Wave] = append(waves[task.Wave], task.ID)
	}
	lastOfRole := map[string]int{}
	for _, task := range plan.Tasks {
		var dependencies []int
		hasNoRole := !plan.IsSolo() && task.Role.Value == ""
		if previous, ok := lastOfRole[TaskRole(plan, task)]; ok && !hasNoRole {
			dependencies = append(dependencies, previous)
		}
		lastOfRole[TaskRole(plan, task)] = task.ID
		if task.After != nil {
			dependencies = append(dependencies, task.After...)
		} else {
			for wave, ids := range waves {
				if wave < task.Wave {
					dependencies = append(dependencies, ids...)
				} else if wave == task.Wave && hasNoRole && task.IsCheckpoint() {
					dependencies = append(dependencies, ids[:slices.Index(ids, task.ID)]...)
				}
			}
		}
		slices.Sort(dependencies)
		s.dependencies[task.ID] = slices.Compact(dependencies)
	}
	return s
}

// SoloRole is the role of the single worker of a plan with no team.
const SoloRole = "solo"

// TaskRole returns the role that does a task; it is "" for a team's checkpoint that names none.
func TaskRole(plan *planfile.Plan, task planfile.Task) string {
	if plan.IsSolo() {
		return SoloRole
	}
	return task.Role.Value
}

// ListRoles returns the roles that have tasks, in the order of their first tasks.
func ListRoles(plan *planfile.Plan) []string {
	var roles []string
	for _, task := range plan.Tasks {
		if role := TaskRole(plan, task); role != "" && !slices.Contains(roles, role) {
			roles = append(roles, role)
		}
	}
	return roles
}

// Dependencies returns the ids of the direct dependencies of task id.
func (s Schedule) Dependencies(id int) []int { return s.dependencies[id] }

// TransitiveDependencies returns the set of direct and indirect dependencies of task id.
func (s Schedule) TransitiveDependencies(id int) map[int]bool {
	visited := map[int]bool{}
	for queue := slices.Clone(s.dependencies[id]); len(queue) > 0; queue = queue[1:] {
		if !visited[queue[0]] {
			visited[queue[0]] = true
			queue = append(queue, s.dependencies[queue[0]]...)
		}
	}
	return visited
}

// FindCycle returns the task ids of a dependency cycle, with the first repeated at the end, or nil.
func (s Schedule) FindCycle() []int {
	ids := make([]int, len(s.plan.Tasks))
	for i, task := range s.plan.Tasks {
		ids[i] = task.ID
	}
	return FindCycle(ids, s.Dependencies)
}

// FindCycle searches a graph from the given nodes, and returns a cycle with its
// first node repeated at the end, or nil.
func FindCycle[T comparable](starts []T, next func(T) []T) []T {
	acyclic := map[T]bool{}
	var visit func(path []T, nodes []T) []T
	visit = func(path []T, nodes []T) []T {
		for _, node := range nodes {
			if acyclic[node] {
				continue
			}
			if index := slices.Index(path, node); index >= 0 {
				return append(path[index:], node)
			}
			if cycle := visit(append(path, node), next(node)); cycle != nil {
				return cycle
			}
			acyclic[node] = true
		}
		return nil
	}
	return visit(nil, starts)
}

// UnmetDependencies returns the direct dependencies of a task that are not done.
func (s Schedule) UnmetDependencies(id int, progress planfile.Progress) []int {
	return slices.DeleteFunc(slices.Clone(s.dependencies[id]), func(dependency int) bool {
		stamp := progress.Task(dependency)
		return stamp != nil && stamp.Status == planfile.Done
	})
}

// ReadyTasks returns the pending tasks whose dependencies are done, checkpoints included.
func (s Schedule) ReadyTasks(progress planfile.Progress) []planfile.Task {
	busyRoles := map[string]bool{} // an amendment can put a new task before a running one
	for _, task := range s.plan.Tasks {
		if stamp := progress.Task(task.ID); stamp != nil && stamp.Status == planfile.Running {
			busyRoles[TaskRole(s.plan, task)] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(s.plan.Tasks), func(task planfile.Task) bool {
		stamp := progress.Task(task.ID)
		return stamp == nil || stamp.Status != planfile.Pending || busyRoles[TaskRole(s.plan, task)] ||
			len(s.UnmetDependencies(task.ID, progress)) > 0
	})
}

// IsSettled reports whether no task is running and none is ready.
func (s Schedule) IsSettled(progress planfile.Progress) bool {
	running := slices.ContainsFunc(progress.Tasks, func(t planfile.TaskStamp) bool { return t.Status == planfile.Running })
	return !running && len(s.ReadyTasks(progress)) == 0
}

// StartableTasks returns the ready tasks that a runner can assign to agents now: at most one for each role that is
// not in busyRoles, such that at most jobs agents run in total. A jobs of 0 is no limit.
func (s Schedule) StartableTasks(progress planfile.Progress, busyRoles []string, jobs int) []planfile.Task {
	var tasks []planfile.Task
	busyRoles = slices.Clip(busyRoles)
	for _, task := range s.ReadyTasks(progress) {
		role := TaskRole(s.plan, task)
		if !task.IsCheckpoint() && !slices.Contains(busyRoles, role) && (jobs == 0 || len(busyRoles) < jobs) {
			tasks, busyRoles = append(tasks, task), append(busyRoles, role)
		}
	}
	return tasks
}
