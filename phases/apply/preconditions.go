package apply

import (
	"context"
	"maps"
	"slices"
	"strings"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/shell"
	"teddy/internal/adapter/skills"
	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/flows"
	"teddy/phases/gate"
	"teddy/phases/project"
	"teddy/phases/status"
	"teddy/phases/store"
)

func resolveStartPoint(ctx context.Context, p *project.Project, state *store.PlanState) (*planfile.Start, error) {
	location := state.LocateEntry(planfile.AppliedKey)
	head, err := p.Repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	branch, err := p.Repo.CurrentBranch(ctx)
	switch {
	case err != nil:
		return nil, err
	case head == "":
		return nil, phases.Refuse(location, phases.CodeNoCommit, "the repository has no commit to start from").
			WithNext(phases.ShellAction(`git commit --allow-empty -m "Start"`))
	case branch == "":
		return nil, phases.Refuse(location, phases.CodeNoBranch,
			"HEAD is detached, so the work would have no branch to land on").
			WithNext(phases.ShellAction("git switch -c NAME"))
	case p.Repo.OperationInProgress() != "":
		return nil, phases.Refuse(location, phases.CodeUnmerged, "a git %s is unfinished", p.Repo.OperationInProgress()).
			WithNext(phases.ShellAction("git %s --continue", p.Repo.OperationInProgress()))
	}
	if err := gate.RequireUserBranch(ctx, p, location); err != nil {
		return nil, err
	}
	existingBranches, err := p.Repo.ListRefs(ctx, git.BranchRefPrefix+store.BranchPrefix(p, state.ID))
	if err != nil {
		return nil, err
	}
	if len(existingBranches) > 0 {
		name := strings.TrimPrefix(slices.Min(slices.Collect(maps.Keys(existingBranches))), git.BranchRefPrefix)
		return nil, phases.Refuse(location, phases.CodeBranchTaken, "the branch %s exists already", name).
			WithNext(phases.ShellAction("git branch -m %s %s", shell.Quote(name), shell.Quote("old/"+name)))
	}
	return &planfile.Start{At: p.Now(), Branch: branch, Base: head}, requireCleanTaskFiles(ctx, p, state)
}

// requireCleanTaskFiles refuses a solo plan if a file that a task lists has uncommitted changes, which the task would
// commit. For a team plan it only warns that the worktrees do not contain them.
func requireCleanTaskFiles(ctx context.Context, p *project.Project, state *store.PlanState) error {
	dirty, err := p.Repo.Status(ctx)
	if err != nil {
		return err
	}
	for _, change := range dirty {
		file := p.ProjectPath(change.Path)
		taskIndex := slices.IndexFunc(
			state.Plan().Tasks,
			func(task planfile.Task) bool { return phases.TaskListsFile(task, file) },
		)
		switch {
		case taskIndex < 0 || phases.IsTeddyPath(file):
		case state.Plan().IsSolo():
			return phases.Refuse(state.LocateTask(state.Plan().Tasks[taskIndex].ID), phases.CodeDirtyFile,
				"%s has uncommitted changes, which task %d would commit as its own", file, state.Plan().Tasks[taskIndex].ID).
				WithNext(phases.ShellAction("git add %s && git commit", shell.Quote(file)))
		default:
			p.Warn("%s has uncommitted changes that task %d will not see", file, state.Plan().Tasks[taskIndex].ID)
		}
	}
	return nil
}

// requireSkills refuses a plan whose required skills are missing, unless reason is set. It returns the overrides to
// record.
func requireSkills(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	reason string,
) (overrides []string, err error) {
	findings, err := p.AuditSkills(state.Written)
	if err != nil {
		return nil, err
	}
	for _, finding := range findings {
		if finding.Priority != flows.Required || finding.Installed {
			continue
		}
		location := markdown.StartOfFile(mdstate.FlowsFile)
		i := slices.IndexFunc(state.Written.Skills, func(s planfile.Skill) bool {
			return skills.SameName(s.Name.Value, finding.Skill)
		})
		if i >= 0 {
			location = state.Written.Locate(state.Written.Skills[i].Name.Offset)
		}
		if markdown.ToSingleLine(reason) == "" {
			return nil, phases.Refuse(location, phases.CodeMissingSkill,
				"the required skill %s is not installed", finding.Skill).
				WithNext(phases.OpApply.Action(state.ID).WithSwitch("skip-skills").WithPlaceholder("reason", `"WHY"`))
		}
		signature, err := p.Signature(ctx)
		if err != nil {
			return nil, err
		}
		overrides = append(overrides, signature+" started without the required skill "+finding.Skill+": "+reason)
	}
	return overrides, nil
}

// requireDependencies refuses a plan whose dependencies are not unified. It returns those that were unified with
// a FAIL.
func requireDependencies(ctx context.Context, p *project.Project, state *store.PlanState) (failed []string, err error) {
	if len(state.Plan().DependsOn) == 0 {
		return nil, nil
	}
	files, err := p.ListPlans()
	if err != nil {
		return nil, err
	}
	graph := store.NewGraph(p, files)
	for _, entry := range state.Written.DependsOn {
		matches := graph.ResolveDependency(state.PlanFile, entry.Value)
		if len(matches) == 0 {
			return nil, phases.Refuse(state.Written.Locate(entry.Offset), phases.CodeUnknownDependency,
				"plan %s depends on %s, which does not exist", state.ID, entry.Value).
				WithNext(phases.OpCheck.Action())
		}
		for _, file := range matches {
			dependency, err := store.LoadPlan(ctx, p, file)
			if err != nil {
				return nil, err
			}
			if summary, _ := p.Read(file.SummaryPath()); planfile.IsFailedSummary(summary) {
				failed = append(failed, dependency.ID)
			}
			if dependency.State == phases.Unified || dependency.State == phases.Cancelled && len(matches) > 1 {
				continue
			}
			next := status.NextAction(ctx, p, dependency)
			if dependency.State == phases.Cancelled {
				next = phases.ShellAction("$EDITOR %s", shell.Quote(state.Path))
			}
			return nil, phases.Refuse(state.Written.Locate(entry.Offset), phases.CodeUnmetDependency,
				"plan %s depends on %s, which is not unified but %s", state.ID, dependency.ID, dependency.State).
				WithNext(next)
		}
	}
	return failed, nil
}
