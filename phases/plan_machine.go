package phases

import (
	"teddy/mdstate/planfile"
)

// The states of a plan, and Idle for a project with no open plan.
const (
	Idle      State = "idle"
	Draft     State = "draft"
	Approved  State = "approved"
	Applying  State = "applying"
	Amending  State = "amending"
	Applied   State = "applied"
	Unified   State = "unified"
	Cancelled State = "cancelled"
)

// The events of the loop. Edit and Settle are never requested: DeriveState detects them.
const (
	Approve  Event = "approve"
	Withdraw Event = "withdraw"
	Apply    Event = "apply"
	Claim    Event = "claim"
	Finish   Event = "finish"
	Record   Event = "record" // block, release, answer, or log an attempt
	Retry    Event = "retry"
	Amend    Event = "amend"
	Unify    Event = "unify"
	Rollback Event = "rollback"
	Undo     Event = "undo"
	Cancel   Event = "cancel"
	Edit     Event = "edit"
	Settle   Event = "settle"
)

// The gates of the loop.
const (
	GateOnBranch              Gate = "branch"       // the checkout is on the plan's branch
	GateConfigApproved        Gate = "settings"     // CONFIG's commands are the approved ones
	GateWellFormed            Gate = "plan"         // lint reports no error
	GateConfirmed             Gate = "confirmed"    // the preview was shown and confirmed
	GateNoOtherActivePlan     Gate = "alone"        // no other plan is past approved
	GateDependenciesUnified   Gate = "dependencies" // depends_on plans are unified
	GateSkillsInstalled       Gate = "skills"
	GateHolder                Gate = "holder"     // the caller holds the task, or it is free and ready
	GateInScope               Gate = "scope"      // the change respects the boundaries
	GateVerified              Gate = "verified"   // the commands pass
	GateStartedTasksUnchanged Gate = "past"       // done and running tasks are unchanged
	GateBaseInBranch          Gate = "base"       // the plan's base is still in the branch
	GateReversible            Gate = "reversible" // the safety tag exists, and nothing else is lost
)

// PlanMachine is PLAN → APPLY → UNIFY.
var PlanMachine = Machine{
	{Draft, Approve, Approved, []Gate{GateWellFormed, GateConfirmed}},
	{Approved, Edit, Draft, nil},
	{Approved, Withdraw, Draft, nil},
	{
		Approved,
		Apply,
		Applying,
		[]Gate{GateConfigApproved, GateNoOtherActivePlan, GateDependenciesUnified, GateSkillsInstalled},
	},

	{Applying, Apply, Applying, []Gate{GateOnBranch, GateConfigApproved}},
	{Applying, Claim, Applying, []Gate{GateOnBranch}},
	{Applying, Finish, Applying, []Gate{GateOnBranch, GateHolder, GateInScope, GateVerified}},
	{Applying, Record, Applying, []Gate{GateOnBranch}},
	{Applying, Retry, Applying, []Gate{GateOnBranch}},
	{Applying, Settle, Applied, nil},
	{Applying, Edit, Amending, nil},

	{Amending, Finish, Amending, []Gate{GateOnBranch, GateHolder, GateInScope, GateVerified}},
	{Amending, Record, Amending, []Gate{GateOnBranch}},
	{Amending, Amend, Applying, []Gate{GateOnBranch, GateWellFormed, GateStartedTasksUnchanged, GateConfirmed}},

	{Applied, Apply, Applied, []Gate{GateOnBranch, GateConfigApproved}},
	{Applied, Record, Applied, []Gate{GateOnBranch}},
	{Applied, Retry, Applying, []Gate{GateOnBranch}},
	{Applied, Edit, Amending, nil},
	{Applied, Unify, Unified, []Gate{GateOnBranch, GateConfigApproved, GateConfirmed, GateBaseInBranch, GateVerified}},

	{Unified, Rollback, Applied, []Gate{GateOnBranch, GateNoOtherActivePlan, GateReversible, GateConfirmed}},
	{Applied, Undo, Unified, []Gate{GateOnBranch, GateReversible, GateConfirmed}},

	// Approving again renews the approval of CONFIG's commands.
	{Approved, Approve, Approved, []Gate{GateWellFormed, GateConfirmed}},
	{Applying, Approve, Applying, []Gate{GateOnBranch, GateConfirmed}},
	{Applied, Approve, Applied, []Gate{GateOnBranch, GateConfirmed}},

	{Draft, Cancel, Cancelled, nil},
	{Approved, Cancel, Cancelled, nil},
	{Applying, Cancel, Cancelled, []Gate{GateOnBranch}},
	{Amending, Cancel, Cancelled, []Gate{GateOnBranch}},
	{Applied, Cancel, Cancelled, []Gate{GateOnBranch}},
}

// DeriveState derives a plan's state from its stamps. edited is set if its text differs from the approved text.
func DeriveState(progress planfile.Progress, edited bool) State {
	state := Applying
	switch {
	case progress.Cancelled != nil:
		return Cancelled
	case progress.Unified != nil:
		return Unified
	case progress.Approved == nil:
		return Draft
	case progress.Started == nil:
		state = Approved
	case progress.Settled:
		state = Applied
	}
	if transition, ok := PlanMachine.Find(state, Edit); ok && edited {
		return transition.To
	}
	return state
}

// IsOpen reports whether the state is that of a plan which is neither unified nor cancelled.
func (s State) IsOpen() bool { return s != Unified && s != Cancelled && s != Idle }

// IsActive reports whether a plan in this state is open and past approved.
func (s State) IsActive() bool { return s == Applying || s == Amending || s == Applied }

// StepStatus is the progress of one of the steps PLAN, APPLY and UNIFY.
type StepStatus int

// The statuses of a step.
const (
	StepPending StepStatus = iota
	StepRunning
	StepPaused
	StepComplete
)

// Steps returns the statuses of PLAN, APPLY and UNIFY in a state.
func (s State) Steps() [3]StepStatus {
	return map[State][3]StepStatus{
		Draft:    {StepRunning},
		Approved: {StepComplete},
		Applying: {StepComplete, StepRunning},
		Amending: {StepComplete, StepPaused},
		Applied:  {StepComplete, StepComplete},
		Unified:  {StepComplete, StepComplete, StepComplete},
	}[s]
}

// Glyph is the symbol of the status in STATE.md and on the terminal.
func (s StepStatus) Glyph() string { return [...]string{"○", "◉", "◑", "✓"}[s] }
