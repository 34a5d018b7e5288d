package store

import (
	"bytes"
	"context"
	"os"

	"teddy/internal/adapter/jsoncodec"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/project"
)

// RunnerLock is held by the process that runs launched agents. It serves as their lease: the operating system
// releases it when that process exits.
const RunnerLock = "lead"

// IsLeaseExpired reports whether the task is held by a launched agent whose runner has exited.
func IsLeaseExpired(p *project.Project, stamp planfile.TaskStamp) bool {
	return stamp.Status == planfile.Running && stamp.PendingQuestion == "" && stamp.Launched && !p.IsLocked(RunnerLock)
}

// AcquireRunnerLock acquires the RunnerLock and writes the agentsRecord, which MarkAgentEditsReverted deletes.
func AcquireRunnerLock(ctx context.Context, p *project.Project) (unlock func(), err error) {
	if unlock, err = p.LockIfFree(ctx, RunnerLock); err != nil {
		return nil, err
	} else if unlock == nil {
		return nil, phases.Refuse(markdown.SourceLocation{}, phases.CodeLeadRunning,
			"another teddy is running agents in this checkout").
			WithNext(phases.OpStatus.Action())
	}
	if err := writeRecord(p, agentsRecord, []byte("\n")); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// HasUnrevertedAgentEdits reports whether a launched agent may have written a tick that was not reverted, as
// after its runner was killed.
func HasUnrevertedAgentEdits(p *project.Project) bool {
	text, _ := readRecord(p, agentsRecord)
	return text != nil
}

// MarkAgentEditsReverted records that every tick by a launched agent has been reverted.
func MarkAgentEditsReverted(p *project.Project) error {
	if !HasUnrevertedAgentEdits(p) {
		return nil
	}
	return os.RemoveAll(recordPath(p, agentsRecord))
}

// storedLaunch is the content of the launchRecord.
type storedLaunch struct {
	Plan      string            `json:"plan"`
	Arguments []phases.Argument `json:"arguments"`
}

// RecordLaunch stores the apply action that launches a plan's agents.
func RecordLaunch(p *project.Project, plan string, action phases.Action) error {
	text, err := jsoncodec.Marshal(storedLaunch{plan, action.Arguments})
	if err != nil {
		return err
	}
	return writeRecord(p, launchRecord, text)
}

// LastLaunch returns the action that last launched agents, if that was for this plan.
func LastLaunch(p *project.Project, plan string) phases.Action {
	text, _ := readRecord(p, launchRecord) // it only improves the next step
	var last storedLaunch
	if !bytes.HasPrefix(text, []byte("{")) {
		return migrateLaunch(text, plan)
	} else if jsoncodec.Unmarshal(text, &last) != nil || last.Plan != plan {
		return phases.Action{}
	}
	return phases.Action{Operation: phases.OpApply, Arguments: last.Arguments}
}
