package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
)

func (l *linter) checkTeam() {
	if len(l.Roles) > roleWarningThreshold {
		l.add(l.Warnf(l.Roles[roleWarningThreshold].Name.Offset, "many-roles",
			"the team has %d roles; more than %d are hard to review", len(l.Roles), roleWarningThreshold).
			WithFix("merge roles, or split the plan"))
	}
	rolesWithTasks, seen := phases.ListRoles(l.Plan), map[string]bool{}
	for _, role := range l.Roles {
		switch slug := mdstate.Slugify(role.Name.Value); {
		case slug == "":
			l.add(l.Errorf(role.Name.Offset, "bad-role", "a role has no name").WithFix("give it one, as in `- name: api`"))
		case seen[slug]:
			l.add(l.Errorf(role.Name.Offset, "bad-role", "the role %q is declared twice", role.Name.Value).
				WithFix("rename or remove one"))
		case !slices.Contains(rolesWithTasks, role.Name.Value):
			l.add(l.Warnf(role.Name.Offset, "idle-role", "the role %q has no task", role.Name.Value).
				WithFix("give it one, or remove it"))
		}
		seen[mdstate.Slugify(role.Name.Value)] = true
		for _, file := range role.Owns {
			l.checkOutsidePath(file)
		}
	}
}

func (l *linter) checkRole(task planfile.Task) {
	var names []string
	for _, role := range l.Roles {
		names = append(names, role.Name.Value)
	}
	switch name := task.Role.Value; {
	case slices.Contains(names, name), name == "" && (l.IsSolo() || task.IsCheckpoint()):
	case name == "":
		l.add(l.Errorf(task.Start, "no-role", "task %d has no role", task.ID).
			WithFix(`add role="…" with one of ` + phases.JoinTruncated(names)))
	default:
		problem := l.Errorf(
			task.Role.Offset,
			"unknown-role",
			"task %d has the role %q, which the team does not declare",
			task.ID,
			name,
		)
		if similarIndex := slices.IndexFunc(
			names,
			func(n string) bool { return markdown.NormalizeKey(n) == markdown.NormalizeKey(name) },
		); similarIndex >= 0 {
			span := markdown.Span{Start: task.Role.Offset, End: task.Role.Offset + len(name)}
			l.add(
				problem.WithFix(
					fmt.Sprintf("write %q; `teddy check --fix` does", names[similarIndex]),
					markdown.Edit{Span: span, Text: names[similarIndex]},
				),
			)
		} else {
			l.add(
				problem.WithFix(
					"declare it under team.roles in the front matter, or use " + cmp.Or(phases.JoinTruncated(names), "no role"),
				),
			)
		}
	}
}

func (l *linter) checkDependencies() {
	for _, task := range l.Tasks {
		for _, id := range task.After {
			if l.Task(id) == nil {
				l.add(l.Errorf(task.Tag.Attr("after").Offset, "unknown-dependency",
					"task %d comes after task %d, which does not exist", task.ID, id).
					WithFix("name a task of this plan"))
			}
		}
	}
	schedule := phases.NewSchedule(l.Plan)
	if cycle := schedule.FindCycle(); cycle != nil {
		chain := strings.Join(phases.FormatIDs(cycle), " → ")
		l.add(l.Errorf(l.Task(cycle[0]).Start, "cycle", "tasks have a dependency cycle: %s", chain).
			WithFix("a role works in file order, so order its tasks by wave and check each after"))
		return
	}
	l.checkSharedFiles(schedule)
}

// checkSharedFiles reports the files that are shared by roles whose tasks can run concurrently.
func (l *linter) checkSharedFiles(schedule phases.Schedule) {
	if len(l.Roles) < 2 {
		return
	}
	dependencies := map[int]map[int]bool{}
	for _, task := range l.Tasks {
		dependencies[task.ID] = schedule.TransitiveDependencies(task.ID)
	}
	// What a role owns is the same for all its tasks, so each pair of lists is compared once.
	compared, reported := map[[2]*markdown.LocatedText]bool{}, map[[4]string]bool{}
	patternLists := make([][2][]markdown.LocatedText, len(l.Tasks))
	for i, task := range l.Tasks {
		role, _ := l.Role(task.Role.Value)
		patternLists[i] = [2][]markdown.LocatedText{task.Files, role.Owns}
	}
	for i, a := range l.Tasks {
		for j, b := range l.Tasks[:i] {
			if a.Role.Value == b.Role.Value || a.IsCheckpoint() || b.IsCheckpoint() || dependencies[a.ID][b.ID] ||
				dependencies[b.ID][a.ID] {
				continue
			}
			for pair := range 4 {
				patternsA, patternsB := patternLists[i][pair/2], patternLists[j][pair%2]
				if len(patternsA) > 0 && len(patternsB) > 0 && !compared[[2]*markdown.LocatedText{&patternsA[0], &patternsB[0]}] {
					compared[[2]*markdown.LocatedText{&patternsA[0], &patternsB[0]}] = true
					l.reportShared(a, b, patternsA, patternsB, reported)
				}
			}
		}
	}
}

func (l *linter) reportShared(
	a, b planfile.Task,
	patternsA, patternsB []markdown.LocatedText,
	reported map[[4]string]bool,
) {
	for _, x := range patternsA {
		for _, y := range patternsB {
			if len(reported) == markdown.MaxProblems || !phases.HaveCommonPrefix(x.Value, y.Value) ||
				!phases.PatternsOverlap(x.Value, y.Value) {
				continue
			}
			if key := [4]string{
				min(a.Role.Value, b.Role.Value),
				max(a.Role.Value, b.Role.Value),
				min(x.Value, y.Value),
				max(x.Value, y.Value),
			}; !reported[key] {
				reported[key] = true
				shared := strings.Join(slices.Compact([]string{y.Value, x.Value}), " and ")
				l.add(l.Errorf(max(x.Offset, y.Offset), "shared-file",
					"%s (task %d) and %s (task %d) can run together and share %s", b.Role.Value, b.ID, a.Role.Value, a.ID, shared).
					WithFix("give it to one role, or put one of the tasks in a later wave"))
			}
		}
	}
}
