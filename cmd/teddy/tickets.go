package main

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"teddy/internal/client"
	"teddy/internal/frontend/terminal"
	"teddy/mdstate/markdown"
	"teddy/mdstate/stamps"
	"teddy/phases/attempt"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/ticket"
)

func (a *app) ticketCommand() *cli.Command {
	appendGateFlags := func(flags ...cli.Flag) []cli.Flag {
		return append(
			flags,
			&cli.StringFlag{Name: "as-is", Usage: "`WHY` the code may go on without a plan, or with findings unanswered"},
			&cli.StringFlag{Name: "allow-findings", Usage: "`WHY` what the privacy scan found may be pushed"},
			&cli.StringSliceFlag{
				Name:  "allow-file",
				Usage: "let that reason cover a fixture that is named like a secret, at `REPO/PATH`",
			},
			newYesFlag(),
		)
	}
	return &cli.Command{
		Name:  "ticket",
		Usage: "take an issue through its stages to a merged pull request",
		Commands: []*cli.Command{
			{
				Name: "add", Usage: "write a ticket for a GitHub or GitLab issue, or for a title", ArgsUsage: "[URL]",
				Flags: []cli.Flag{
					&cli.StringFlag{Name: "title", Usage: "the ticket's `TITLE`"},
					&cli.StringFlag{Name: "body", Usage: "the ticket's description, as `TEXT`"},
					&cli.StringFlag{Name: "overlay", Usage: "the `NAME` of the overlay that makes its workspace"},
					&cli.StringSliceFlag{Name: "repo", Usage: "work only in the overlay's repository of this `NAME`"},
					&cli.StringFlag{Name: "variant", Usage: "the `VALUE` of $WT_VARIANT"},
					&cli.StringFlag{Name: "branch", Usage: "the branch's `NAME`", DefaultText: "CONFIG.md's pattern"},
				},
				Action: a.withTicketManager(a.addTicket),
			},
			{
				Name:   "list",
				Usage:  "list the open tickets, and what each waits for",
				Flags:  []cli.Flag{&cli.BoolFlag{Name: "all", Usage: "list the finished ones too"}},
				Action: a.withTicketManager(a.listTickets),
			},
			{
				Name:      "show",
				Usage:     "show a ticket's stages, findings, pull requests and text",
				ArgsUsage: "[ID]",
				Action:    a.withTicket(a.showTicket),
			},
			{
				Name:      "diff",
				Usage:     "print a ticket's change in every repository",
				ArgsUsage: "[ID]",
				Flags:     []cli.Flag{&cli.BoolFlag{Name: "stat", Usage: "list the files only"}},
				Action:    a.withTicket(a.diffTicket),
			},
			{
				Name:      "approve",
				Usage:     "show all that a ticket will run, and approve it in this clone",
				ArgsUsage: "[ID]",
				Flags:     []cli.Flag{newYesFlag(), newDryRunFlag()},
				Action:    a.withTicketChange(a.approveTicket),
			},
			{
				Name: "advance", Usage: "run the gates that lead to the next stage, or to a later one", ArgsUsage: "[ID]",
				Flags:  appendGateFlags(&cli.StringFlag{Name: "to", Usage: "go on until the ticket is at this `STAGE`"}),
				Action: a.withTicketChange(a.advanceTicket),
			},
			{
				Name:      "review",
				Usage:     "record a verdict, or have an agent give one; findings send the ticket back",
				ArgsUsage: "[ID]",
				Flags: append(newAgentFlags(),
					&cli.BoolFlag{Name: "approve", Usage: "the change is right"},
					&cli.StringSliceFlag{Name: "finding", Usage: "`WHAT` is wrong"},
					&cli.StringFlag{Name: "by", Usage: "the `NAME` of the colleague whose verdict it is", DefaultText: "you"},
					&cli.StringFlag{Name: "note", Usage: "the `TEXT` to record with an approval"},
					&cli.StringFlag{Name: "tree", Usage: "refuse unless the code is still this `TREE`"},
					newYesFlag()),
				Action: a.withTicketChange(a.reviewTicket),
			},
			{
				Name:      "scan",
				Usage:     "look for secrets, personal data and banned terms in the commits that would be pushed",
				ArgsUsage: "[ID]",
				Action:    a.withTicket(a.scanTicket),
			},
			{
				Name:      "ship",
				Usage:     "scan the change, push it, and open or update its pull requests",
				ArgsUsage: "[ID]",
				Flags:     appendGateFlags(newDryRunFlag()),
				Action:    a.withTicketChange(a.shipTicket),
			},
			{
				Name:      "sync",
				Usage:     "follow the checks, reviews and merge of pull requests, then tear the workspace down",
				ArgsUsage: "[ID]",
				Action:    a.withTicketManager(a.syncTickets),
			},
			{
				Name: "retry", Usage: "let the ticket's planner or reviewer try again", ArgsUsage: "[ID]",
				Action: a.withTicketChange(a.retryTicket),
			},
			{
				Name:      "close",
				Usage:     "close a ticket without merging it; its branch is kept",
				ArgsUsage: "[ID]",
				Flags:     []cli.Flag{&cli.StringFlag{Name: "reason", Usage: "`WHY` it is closed"}},
				Action:    a.withTicketChange(a.closeTicket),
			},
			{
				Name: "reopen", Usage: "reopen a closed ticket at its last stage", ArgsUsage: "ID",
				Action: a.withTicketChange(a.reopenTicket),
			},
		},
	}
}

func (a *app) approveTicket(
	ctx context.Context, c *cli.Command, m *ticket.Manager, t *ticket.Ticket,
) (*ticket.Ticket, error) {
	return a.executeTicketRequest(ctx, c, m, t, &ticket.ApproveRequest{Ticket: t})
}

func (a *app) advanceTicket(
	ctx context.Context, c *cli.Command, m *ticket.Manager, t *ticket.Ticket,
) (*ticket.Ticket, error) {
	return a.executeTicketRequest(ctx, c, m, t, &ticket.AdvanceRequest{
		Ticket: t, To: c.String("to"), GateInput: readGateInput(c),
	})
}

func (a *app) scanTicket(ctx context.Context, _ *cli.Command, m *ticket.Manager, t *ticket.Ticket) error {
	if err := m.Scan(ctx, t); err != nil {
		return err
	}
	status := m.GetStatus(ctx, t)
	return respond(a, status, status.Next, func() {
		a.stdout.PrintLinef("%s The privacy scan finds nothing.", terminal.Green("✓"))
	})
}

func (a *app) shipTicket(
	ctx context.Context, c *cli.Command, m *ticket.Manager, t *ticket.Ticket,
) (*ticket.Ticket, error) {
	return a.executeTicketRequest(ctx, c, m, t, &ticket.ShipRequest{
		Ticket: t, GateInput: readGateInput(c), DryRun: c.Bool("dry-run"),
	})
}

func (a *app) retryTicket(
	ctx context.Context, _ *cli.Command, m *ticket.Manager, t *ticket.Ticket,
) (*ticket.Ticket, error) {
	return execute(ctx, m.CallerProject, ticket.RetryRequest{Ticket: t})
}

func (a *app) closeTicket(
	ctx context.Context, c *cli.Command, m *ticket.Manager, t *ticket.Ticket,
) (*ticket.Ticket, error) {
	if markdown.ToSingleLine(c.String("reason")) == "" {
		return nil, usageError(c, "--reason is missing")
	}
	return execute(ctx, m.CallerProject, ticket.CloseRequest{Ticket: t, Reason: c.String("reason")})
}

func (a *app) reopenTicket(
	ctx context.Context, _ *cli.Command, m *ticket.Manager, t *ticket.Ticket,
) (*ticket.Ticket, error) {
	return execute(ctx, m.CallerProject, ticket.ReopenRequest{Ticket: t})
}

// withTicketManager is withProject for a command that requires the ticket manager.
func (a *app) withTicketManager(action func(context.Context, *cli.Command, *ticket.Manager) error) cli.ActionFunc {
	return a.withProject(func(ctx context.Context, c *cli.Command, p *project.Project) error {
		m, err := ticket.Open(p)
		if err != nil {
			return err
		}
		return action(ctx, c, m)
	})
}

// withTicket is withTicketManager for a command whose optional argument names a ticket.
func (a *app) withTicket(
	action func(context.Context, *cli.Command, *ticket.Manager, *ticket.Ticket) error,
) cli.ActionFunc {
	return a.withTicketManager(func(ctx context.Context, c *cli.Command, m *ticket.Manager) error {
		t, err := m.Find(ctx, c.Args().First())
		if err != nil {
			return err
		}
		return action(ctx, c, m, t)
	})
}

type ticketChange func(context.Context, *cli.Command, *ticket.Manager, *ticket.Ticket) (*ticket.Ticket, error)

// withTicketChange is withTicket for a command that runs change, and then prints the ticket's state.
func (a *app) withTicketChange(change ticketChange) cli.ActionFunc {
	return a.withTicket(func(ctx context.Context, c *cli.Command, m *ticket.Manager, t *ticket.Ticket) error {
		t, err := change(ctx, c, m, t)
		if err != nil {
			return err
		}
		detail := m.GetDetail(ctx, t)
		return respond(a, detail, detail.Next, func() { a.stdout.PrintTicket(detail) })
	})
}

func (a *app) addTicket(ctx context.Context, c *cli.Command, m *ticket.Manager) error {
	fields := ticket.Fields{Title: c.String("title"), Body: c.String("body"),
		Branch: c.String("branch"), Overlay: c.String("overlay"), Variant: c.String("variant"), Repos: c.StringSlice("repo")}
	added, err := execute(ctx, m.CallerProject, ticket.AddRequest{IssueURL: c.Args().First(), Fields: fields})
	if err != nil {
		return err
	}
	t := added.Ticket
	detail := m.GetDetail(ctx, t)
	return respond(a, detail, detail.Next, func() {
		if added.Created {
			a.stdout.PrintLinef("%s Wrote %s\n", terminal.Green("✓"), t.Path)
		} else {
			a.stdout.PrintLinef("That work has a ticket already: %s\n", t.Path)
		}
		a.stdout.PrintTicket(detail)
	})
}

func (a *app) listTickets(ctx context.Context, c *cli.Command, m *ticket.Manager) error {
	statuses, err := m.List(ctx)
	if err != nil {
		return err
	}
	var listed []ticket.Status
	for _, status := range statuses {
		if status.Open || status.Waiting != "" || c.Bool("all") || a.isJSON {
			listed = append(listed, status)
		}
	}
	result := struct {
		Tickets []ticket.Status `json:"tickets"`
	}{listed}
	return respond(a, result, ticket.SelectNextAction(listed), func() { a.stdout.PrintTickets(listed) })
}

func (a *app) showTicket(ctx context.Context, _ *cli.Command, m *ticket.Manager, t *ticket.Ticket) error {
	detail := m.GetDetail(ctx, t)
	return respond(a, detail, detail.Next, func() {
		a.stdout.PrintTicket(detail)
		a.stdout.PrintTicketHistory(detail)
	})
}

func (a *app) diffTicket(ctx context.Context, c *cli.Command, m *ticket.Manager, t *ticket.Ticket) error {
	var options []string
	if c.Bool("stat") {
		options = []string{"--stat"}
	}
	patch, err := m.Diff(ctx, t, options...)
	if err != nil {
		return err
	} else if !a.isJSON && !terminal.IsTerminal(os.Stdout) { // print only the patch, so that `git apply` accepts it
		a.stdout.PrintDiff(patch)
		return nil
	}
	result := struct {
		ID   string `json:"id"`
		Tree string `json:"tree"`
		Diff string `json:"diff"`
	}{t.ID, stamps.ShortHash(t.Tree), patch}
	return respond(a, result, m.GetStatus(ctx, t).Next, func() { a.stdout.PrintDiff(patch) })
}

// executeTicketRequest is executeConfirmed for a request that can prompt for approvals and transitions.
func (a *app) executeTicketRequest(
	ctx context.Context, c *cli.Command, m *ticket.Manager, t *ticket.Ticket,
	request service.Request[ticket.Prompt, *ticket.Ticket],
) (*ticket.Ticket, error) {
	newPrompt := func(p ticket.Prompt) prompt { return a.newTicketPrompt(p, t.Locate()) }
	if c.Bool("dry-run") {
		return t, a.handleDryRun(ctx, c, m.CallerProject, request, newPrompt)
	}
	return a.executeConfirmed(ctx, c, m.CallerProject, request, newPrompt)
}

func (a *app) newTicketPrompt(p ticket.Prompt, location markdown.SourceLocation) prompt {
	switch decision := p.Decision; {
	case len(p.Approvals) > 0:
		return prompt{
			show:     func() { a.stdout.PrintApprovals(p.Approvals) },
			question: "Approve this?",
			location: markdown.StartOfFile(p.Approvals[0].File),
		}
	case decision == nil:
		return prompt{}
	case decision.Shipments == nil:
		return prompt{
			show:     func() {},
			question: "Pass the stage " + string(decision.From) + " of ticket " + decision.Ticket + "?",
			location: location,
		}
	default:
		return prompt{
			show:     func() { a.stdout.PrintShipments(decision.Shipments) },
			question: "Ship ticket " + decision.Ticket + "?",
			location: location,
		}
	}
}

func readGateInput(c *cli.Command) ticket.GateInput {
	return ticket.GateInput{
		AsIs:          c.String("as-is"),
		AllowFindings: c.String("allow-findings"),
		AllowFiles:    c.StringSlice("allow-file"),
	}
}

// readAgentFlags returns the agent configuration from the flags of newAgentFlags.
func readAgentFlags(c *cli.Command) (attempt.AgentConfig, error) {
	config := attempt.AgentConfig{Agent: c.String("agent"), AgentCmd: c.String("agent-cmd"), Model: c.String("model")}
	if config.Agent != "" && config.AgentCmd != "" {
		return config, usageError(c, "give only one of --agent and --agent-cmd")
	}
	return config, nil
}

func newAgentFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{
			Name:        "agent",
			Usage:       "launch this `CLIENT`: " + strings.Join(client.HeadlessNames(), ", "),
			DefaultText: "CONFIG.md's",
		},
		&cli.StringFlag{Name: "agent-cmd", Usage: "launch this shell `COMMAND` instead"},
		&cli.StringFlag{Name: "model", Usage: "the client's `MODEL`"},
	}
}

func (a *app) reviewTicket(
	ctx context.Context, c *cli.Command, m *ticket.Manager, t *ticket.Ticket,
) (_ *ticket.Ticket, err error) {
	request, findings := &ticket.ReviewRequest{Ticket: t}, c.StringSlice("finding")
	byHand := c.Bool("approve") || len(findings) > 0
	switch {
	case c.Bool("approve") && len(findings) > 0, byHand && c.String("agent")+c.String("agent-cmd") != "":
		return nil, usageError(c, "give only one of --approve, --finding and an agent")
	case slices.ContainsFunc(findings, func(text string) bool { return markdown.ToSingleLine(text) == "" }):
		return nil, usageError(c, "--finding must not be empty")
	case byHand:
		request.Verdict = &ticket.Verdict{
			Reviewer: c.String("by"),
			Findings: findings,
			Tree:     c.String("tree"),
			Note:     c.String("note"),
		}
	case c.String("by")+c.String("note") != "":
		return nil, usageError(c, "--by and --note require --approve or --finding")
	default:
		if request.Agent, err = readAgentFlags(c); err != nil {
			return nil, err
		}
	}
	return a.executeTicketRequest(ctx, c, m, t, request)
}

func (a *app) syncTickets(ctx context.Context, c *cli.Command, m *ticket.Manager) error {
	var ids []string
	if c.NArg() > 0 {
		t, err := m.Find(ctx, c.Args().First())
		if err != nil {
			return err
		}
		ids = []string{t.ID}
	}
	return a.respondRound(execute(ctx, m.CallerProject, ticket.SyncRequest{IDs: ids}))
}

// respondRound prints the result for each ticket of round, and returns exit code 1 if any of them failed.
func (a *app) respondRound(round ticket.IterationResult, err error) error {
	if err == nil {
		err = respond(a, round, ticket.SelectNextAction(round.Tickets), func() { a.stdout.PrintIteration(round) })
	}
	if err == nil && len(round.Failures) > 0 {
		return exitCode(exitRefused)
	}
	return err
}
