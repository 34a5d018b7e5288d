package reconcile

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"teddy/internal/adapter/process"
	"teddy/internal/adapter/shell"
	"teddy/mdstate"
	"teddy/mdstate/configfile"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/store"
)

// NewApproveTriggersAction returns the action that shows CONFIG.md's `on` commands to the user for approval.
func NewApproveTriggersAction() phases.Action { return phases.OpWatch.Action().WithSwitch("approve") }

// triggerLogFile is the runtime file that receives the output of the `on` commands.
const triggerLogFile = "on.log"

// Triggers is the `on` section of CONFIG.md. That file can come from a clone or a pull, so the commands run only while
// an approval ref in this clone records exactly the same list.
type Triggers struct {
	Commands []configfile.TriggerCommand `json:"commands"`
	Approved bool                        `json:"approved"`

	timeout  time.Duration
	approval store.Approval
}

// ReadTriggers reads the `on` commands of p and their approval.
func ReadTriggers(ctx context.Context, p *project.Project) (*Triggers, error) {
	config, err := p.LoadConfig()
	if err != nil {
		return nil, err
	}
	triggers := &Triggers{Commands: config.TriggerCommands(), timeout: config.Timeout}
	if err := phases.RefuseErrors(config.Problems, "CONFIG.md cannot be read", phases.OpCheck.Action()); err != nil {
		return nil, err
	}
	var settings mdstate.Settings
	for _, command := range triggers.Commands {
		settings = append(settings, mdstate.Setting{Name: command.Trigger, Value: command.Command})
	}
	triggers.approval = store.NewApproval("on", settings)
	triggers.Approved, _, err = triggers.approval.Lookup(ctx, p)
	return triggers, err
}

// NeedsApproval reports whether there are unapproved commands.
func (triggers *Triggers) NeedsApproval() bool {
	return len(triggers.Commands) > 0 && !triggers.Approved
}

// ApproveTriggersRequest asks the user to approve CONFIG.md's `on` commands.
type ApproveTriggersRequest struct{}

// Describe implements service.Request.
func (ApproveTriggersRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return NewApproveTriggersAction(), markdown.StartOfFile(mdstate.ConfigFile)
}

// Preview implements service.Request.
func (ApproveTriggersRequest) Preview(
	ctx context.Context,
	call service.Call,
) (preview service.Preview[*Triggers], err error) {
	if err := call.Project().RequireRepo(); err != nil {
		return preview, err
	}
	if preview.Details, err = ReadTriggers(ctx, call.Project()); err == nil && preview.Details.NeedsApproval() {
		preview.Digest = preview.Details.approval.Digest
	}
	return preview, err
}

// Execute implements service.Request.
func (r ApproveTriggersRequest) Execute(ctx context.Context, call service.Call) (*Triggers, error) {
	preview, err := r.Preview(ctx, call)
	triggers := preview.Details
	if err != nil || !triggers.NeedsApproval() {
		return triggers, err
	} else if !call.Confirms(preview.Digest) {
		action, location := r.Describe()
		return nil, service.NewUnconfirmedError(location, action)
	}
	triggers.Approved = true
	return triggers, triggers.approval.Record(ctx, call.Project())
}

// triggerRunner runs the `on` commands sequentially, in the order of their events.
type triggerRunner struct {
	root     string
	emit     func(Event)
	disabled bool

	lastDone        chan struct{} // closed when every queued command has finished
	notifiedDigests sync.Map      // the digests of the command lists that were reported as unapproved
}

// checkApproval emits a notice if the `on` commands are unapproved, once for each distinct list.
func (o *triggerRunner) checkApproval(ctx context.Context) {
	if triggers, err := ReadTriggers(ctx, project.New(o.root)); err == nil && !o.disabled {
		o.notifyIfUnapproved(triggers)
	}
}

func (o *triggerRunner) notifyIfUnapproved(triggers *Triggers) {
	if !triggers.NeedsApproval() {
		return
	}
	if _, notified := o.notifiedDigests.LoadOrStore(triggers.approval.Digest, true); !notified {
		event := newEventf(Notice, "the `on` commands of CONFIG.md do not run until you approve them in this clone")
		event.File, event.Code, event.Next = mdstate.ConfigFile, phases.CodeUnapprovedCommands, NewApproveTriggersAction()
		o.emit(event)
	}
}

func (o *triggerRunner) fireTrigger(ctx context.Context, trigger string, cause Event) {
	if o.disabled || !slices.Contains(configfile.Triggers, trigger) {
		return
	}
	p := project.New(o.root)
	triggers, err := ReadTriggers(ctx, p)
	if err != nil { // lint reports it
		return
	}
	o.notifyIfUnapproved(triggers)
	for _, command := range triggers.Commands {
		if !triggers.Approved || command.Trigger != trigger {
			continue
		}
		previousDone, done := o.lastDone, make(chan struct{})
		o.lastDone = done
		go func() {
			defer close(done)
			if previousDone != nil {
				<-previousDone
			}
			o.runCommand(ctx, p, command, triggers.timeout, cause)
		}()
	}
}

// runCommand runs command. It passes cause in environment variables, so that a plan's text cannot inject shell code.
func (o *triggerRunner) runCommand(
	ctx context.Context,
	p *project.Project,
	command configfile.TriggerCommand,
	timeout time.Duration,
	cause Event,
) {
	task := ""
	if cause.Task != 0 {
		task = strconv.Itoa(cause.Task)
	}
	result, err := p.RunLogged(ctx, triggerLogFile, "on "+command.Trigger+": "+command.Command, process.Command{
		Argv: shell.ScriptArgv(command.Command), Dir: p.Root, Timeout: timeout,
		Env: []string{
			"TEDDY_EVENT=" + command.Trigger,
			"TEDDY_FROM=" + cause.From,
			"TEDDY_MESSAGE=" + markdown.Truncate(markdown.ToSingleLine(cause.Message), 1000),
			project.EnvPlan + "=" + cause.Plan,
			project.EnvTask + "=" + task,
			project.EnvRoot + "=" + p.Root,
		},
	})
	event := newEventf(TriggerRan, "on %s: %s", command.Trigger, command.Command)
	switch {
	case ctx.Err() != nil:
		return
	case err != nil:
		event = newEventf(Failed, "on %s: %v", command.Trigger, err)
	case !result.OK():
		event = newEventf(Failed, "on %s: %s %s", command.Trigger, command.Command, result.FailureReason())
		event.Output = result.Tail
	}
	event.Plan, event.Task = cause.Plan, cause.Task
	o.emit(event)
}

func (o *triggerRunner) waitForCommands() {
	if o.lastDone != nil {
		<-o.lastDone
	}
}
