package ticket

import (
	"cmp"
	"context"
	"slices"

	"teddy/internal/adapter/shell"
	"teddy/mdstate"
	"teddy/mdstate/configfile"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/devenv"
	"teddy/phases/gate"
)

// runTests runs every repository's tests, and then the end-to-end tests. A changed repository must have a test command.
func (c *transitionContext) runTests(ctx context.Context) error {
	w, changed := c.ticket.Workspace, map[string][]string{}
	var steps []devenv.Step
	for _, repo := range w.Repos {
		commands, err := c.listTestCommands(ctx, repo)
		if err == nil {
			changed[repo.Name], err = c.listChangedFiles(ctx, c.ticket, repo)
		}
		if err != nil {
			return err
		} else if len(commands) == 0 && len(changed[repo.Name]) > 0 {
			file := cmp.Or(c.spec.Overlay.Path, mdstate.ConfigFile)
			return phases.Refuse(markdown.StartOfFile(file), phases.CodeNoTests,
				"%s was changed, and has no test command; add one as test", repo.Name).
				WithNext(phases.ShellAction("$EDITOR %s", shell.Quote(c.Abs(file))))
		}
		// The error is ignored: requireCommitted has just listed the same files.
		if _, private, _ := c.listUncommittedFiles(ctx, repo); len(private) > 0 {
			c.Warn(
				"the tests of %s see %s, which no commit holds; commit a fixture that should ship",
				repo.Name,
				phases.JoinTruncated(private),
			)
		}
		for _, command := range commands {
			steps = append(steps, c.newStep("tests of "+repo.Name, command, repo))
		}
	}
	err := w.RunIgnoringNewFiles(ctx, func() error {
		if err := c.runCommandSteps(ctx, steps); err != nil {
			return err
		}
		evidence, err := w.RunEndToEndTests(ctx, c.spec, devenv.ListAffectedPages(c.spec.Overlay, changed), c.retryAction())
		c.stamp.Evidence = append(c.stamp.Evidence, evidence...)
		return err
	})
	if refusal := phases.AsRefusal(err); refusal != nil && refusal.Code == phases.CodeStepFailed {
		refusal.Code = phases.CodeTestsFailed
	}
	return err
}

// listTestCommands returns repo's configured test commands or, if there are none, the checks of the plans that were
// unified in its worktree.
func (c *transitionContext) listTestCommands(ctx context.Context, repo *devenv.Repo) ([]string, error) {
	if commands := c.findRepoSpec(repo).Test; len(commands) > 0 {
		return commands, nil
	}
	unified, _, err := c.listPlans(ctx, c.ticket, repo)
	var commands []string
	for _, state := range unified {
		config, changeErr := gate.ApprovedConfig(c.openRepoProject(repo), state)
		if changeErr != nil {
			config = configfile.Parse(mdstate.ConfigFile, nil)
		}
		for _, check := range phases.FilterCommandChecks(phases.ListChecks(state.Plan(), config)) {
			if (check.Task == 0 || state.Progress.Task(check.Task).Status == planfile.Done) &&
				!slices.Contains(commands, check.Text) {
				commands = append(commands, check.Text)
			}
		}
	}
	return commands, err
}
