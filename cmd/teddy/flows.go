package main

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"teddy/internal/adapter/skills"
	"teddy/internal/frontend/terminal"
	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/flows"
	"teddy/phases/plan"
	"teddy/phases/project"
	"teddy/phases/status"
	"teddy/phases/store"
)

func (a *app) flowsCommand() *cli.Command {
	newReasonFlag := func() cli.Flag { return &cli.StringFlag{Name: "reason", Usage: "`WHY`, for the file's history"} }
	return &cli.Command{
		Name:   "flows",
		Usage:  "find the installed skills, and keep FLOWS.md: which of them plans should use",
		Action: a.withProject(a.refreshFlows),
		Commands: []*cli.Command{
			{
				Name:   "discover",
				Usage:  "record the project's skills in FLOWS.md, as plain `teddy flows` does",
				Action: a.withProject(a.refreshFlows),
			},
			{
				Name: "list", Usage: "show the skills and their mappings, and write nothing",
				Action: a.withFlows(a.listFlows),
			},
			{
				Name: "add", Usage: "map a skill, so that plans use it", ArgsUsage: "SKILL",
				Flags: []cli.Flag{
					&cli.StringFlag{
						Name:  "priority",
						Usage: "`HOW` much: required, recommended or optional",
						Value: string(flows.Recommended),
					},
					&cli.StringFlag{Name: "phase", Usage: "only the plans of the phase with this `ID`"},
					&cli.BoolFlag{Name: "manual", Usage: "only the plans that list it"},
					&cli.StringFlag{Name: "work", Usage: "the `KIND` of work it is for, such as backend"},
					newReasonFlag(),
				},
				Action: a.newEditFlowAction(phases.OpAddFlow),
			},
			{
				Name:      "remove",
				Usage:     "remove a skill's mappings",
				ArgsUsage: "SKILL",
				Flags:     []cli.Flag{newReasonFlag()},
				Action:    a.newEditFlowAction(phases.OpRemoveFlow),
			},
			{
				Name:      "reject",
				Usage:     "remove a skill, and never suggest it again",
				ArgsUsage: "SKILL",
				Flags:     []cli.Flag{newReasonFlag()},
				Action:    a.newEditFlowAction(phases.OpRejectFlow),
			},
			{
				Name:      "audit",
				Usage:     "compare a plan with FLOWS.md and with what is installed",
				ArgsUsage: "[PLAN]",
				Action:    a.withFlows(a.auditFlows),
			},
			{
				Name:      "match",
				Usage:     "show which skill a prompt matches, and why",
				ArgsUsage: "TEXT…",
				Action:    a.withFlows(a.matchFlows),
			},
		},
	}
}

func (a *app) listFlows(ctx context.Context, _ *cli.Command, p *project.Project, projectFlows *flows.Project) error {
	return a.showFlows(ctx, p, projectFlows, false)
}

func (a *app) withFlows(
	action func(context.Context, *cli.Command, *project.Project, *flows.Project) error,
) cli.ActionFunc {
	return a.withProject(func(ctx context.Context, c *cli.Command, p *project.Project) error {
		projectFlows, err := p.LoadFlows()
		if err != nil {
			return err
		}
		return action(ctx, c, p, projectFlows)
	})
}

func (a *app) refreshFlows(ctx context.Context, _ *cli.Command, p *project.Project) error {
	updated, err := execute(ctx, p, plan.FlowsRequest{Operation: phases.OpRefreshFlows})
	if err != nil {
		return err
	}
	return a.showFlows(ctx, p, updated.Project, updated.Changed)
}

// newEditFlowAction returns the action of a command that applies operation to the mappings of one skill.
func (a *app) newEditFlowAction(operation phases.Operation) cli.ActionFunc {
	return a.withProject(func(ctx context.Context, c *cli.Command, p *project.Project) (err error) {
		request := plan.FlowsRequest{
			Operation: operation,
			Mapping:   flows.Mapping{Skill: c.Args().First()},
			Reason:    c.String("reason"),
		}
		if operation == phases.OpAddFlow {
			if request.Mapping, err = readMapping(c); err != nil {
				return err
			}
		}
		updated, err := execute(ctx, p, request)
		if err != nil {
			return err
		}
		name, _ := updated.ResolveSkillName(c.Args().First())
		use := cmp.Or(updated.DescribeUsage(name), "not mapped")
		return respond(a, struct {
			Changed bool   `json:"changed"`
			Skill   string `json:"skill"`
			Use     string `json:"use"`
		}{updated.Changed, name, use}, status.NextAction(ctx, p, nil), func() {
			a.stdout.PrintLinef("%s is %s.", terminal.Bold(name), use)
			a.showFlowsChanged(updated.Changed)
		})
	})
}

func readMapping(c *cli.Command) (flows.Mapping, error) {
	mapping := flows.Mapping{
		Skill:    c.Args().First(),
		WorkType: c.String("work"),
		Priority: flows.Priority(c.String("priority")),
		Trigger:  flows.Always,
		Phase:    c.String("phase"),
	}
	switch {
	case !slices.Contains(flows.Priorities(), mapping.Priority):
		return mapping, usageError(c, "--priority must be required, recommended or optional, got %q", mapping.Priority)
	case c.IsSet("phase") && mdstate.PhaseID(mapping.Phase) == "":
		return mapping, usageError(c, "--phase must be a phase id such as 03, got %q", mapping.Phase)
	case c.IsSet("phase") && (c.Bool("manual") || c.IsSet("work")):
		return mapping, usageError(c, "--phase cannot be combined with --manual or --work")
	case c.Bool("manual"):
		mapping.Trigger = flows.Manual
	}
	return mapping, nil
}

func (a *app) auditFlows(ctx context.Context, c *cli.Command, p *project.Project, projectFlows *flows.Project) error {
	state, err := store.SelectPlan(ctx, p, c.Args().First(), phases.OpAuditFlows, phases.Applying, phases.Amending,
		phases.Applied, phases.Approved, phases.Draft)
	if err != nil {
		return err
	}
	findings, next := projectFlows.Audit(state.Plan()), status.NextAction(ctx, p, state)
	isFixable := func(finding flows.Finding) bool { return finding.Installed && finding.Problem() != "" }
	if state.State == phases.Draft && slices.ContainsFunc(findings, isFixable) {
		next = phases.OpCheck.Action().WithSwitch("fix")
	}
	return respond(a, struct {
		Plan   string          `json:"plan"`
		Skills []flows.Finding `json:"skills"`
	}{state.ID, findings}, next, func() {
		a.stdout.PrintLinef("Plan %s calls for %s.", terminal.Bold(state.ID), phases.Pluralize(len(findings), "skill"))
		var rows [][]terminal.StyledText
		for _, finding := range findings {
			rows = append(rows, []terminal.StyledText{
				terminal.Bold(finding.Skill),
				terminal.Plain(string(finding.Priority)),
				formatSkillStatus(finding),
				terminal.Dim(finding.Reason),
			})
		}
		a.stdout.PrintTable(rows)
	})
}

func formatSkillStatus(finding flows.Finding) terminal.StyledText {
	switch {
	case finding.Problem() != "":
		return terminal.Yellow(finding.Problem())
	case !finding.Installed:
		return terminal.Dim("not installed")
	case finding.Listed:
		return terminal.Green("listed")
	}
	return terminal.Dim("available")
}

func (a *app) matchFlows(ctx context.Context, c *cli.Command, p *project.Project, projectFlows *flows.Project) error {
	text := strings.Join(c.Args().Slice(), " ")
	match, err := skills.Explain(projectFlows.Skills, text)
	if err != nil {
		return phases.Refuse(markdown.SourceLocation{}, phases.CodeSkillCycle,
			"%v; remove one of these skills from `requires`", err).
			WithNext(a.commandLine())
	}
	return respond(a, match, status.NextAction(ctx, p, nil), func() {
		if match.Choice == nil {
			a.stdout.PrintLinef("No skill matches.")
		} else {
			a.stdout.PrintLinef("%s: %s", terminal.Bold(match.Choice.Skill.Name), match.Choice.Reason())
		}
		var rows [][]terminal.StyledText
		addRow := func(label, text string) {
			if text != "" {
				rows = append(rows, []terminal.StyledText{terminal.Dim(label), terminal.Plain(text)})
			}
		}
		if match.Choice != nil {
			addRow("pattern", match.Choice.Pattern)
		}
		addRow("load", strings.Join(match.Load, ", "))
		addRow("not installed", strings.Join(match.Missing, ", "))
		for _, other := range match.Others {
			addRow("passed over", other.Skill.Name+": "+other.Reason())
		}
		a.stdout.PrintTable(rows)
	})
}

func (a *app) showFlows(ctx context.Context, p *project.Project, projectFlows *flows.Project, changed bool) error {
	userSkills, mappings := projectFlows.ListMappableSkills(), projectFlows.Mappings()
	problems := append(projectFlows.Lint(), projectFlows.LintSkills()...)
	next := status.NextAction(ctx, p, nil)
	if len(mappings) == 0 && len(userSkills) > 0 {
		next = phases.OpAddFlow.Action().WithPlaceholder("", "SKILL")
	}
	return respond(a, struct {
		Changed     bool                  `json:"changed"`
		Skills      []skills.Skill        `json:"skills"`
		Mappings    []flows.Mapping       `json:"mappings"`
		Diagnostics []markdown.Diagnostic `json:"diagnostics"`
	}{changed, userSkills, mappings, problems}, next, func() {
		a.stdout.PrintLinef("%s installed, besides teddy's own.", phases.Pluralize(len(userSkills), "skill"))
		var rows [][]terminal.StyledText
		for _, skill := range userSkills {
			scope := "project"
			if skill.Personal {
				scope = "personal"
			}
			rows = append(rows, []terminal.StyledText{
				terminal.Bold(skill.Name),
				terminal.Dim(scope),
				terminal.Cyan(projectFlows.DescribeUsage(skill.Name)),
				terminal.Plain(markdown.Truncate(skill.Description, 50)),
			})
		}
		a.stdout.PrintTable(rows)
		a.stdout.PrintDiagnostics(problems)
		a.showFlowsChanged(changed)
	})
}

func (a *app) showFlowsChanged(changed bool) {
	if changed {
		a.stdout.PrintLinef("Updated %s.", mdstate.FlowsFile)
	}
}
