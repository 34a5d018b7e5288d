package phases

// Actor is the requester of an operation. The zero Actor is a human in the main checkout.
type Actor struct {
	Role   string // set for an agent that teddy launched
	Holder string // the holder name of a launched agent's claim
	Client string // the interactive agent client whose shell runs this process
	// WorktreePlan and WorktreeRole are set inside the worktree of a plan's role.
	WorktreePlan, WorktreeRole string
}

// IntegrationRole is the role of the worktree in which UNIFY checks the merged
// result. No slug of a team's role can equal it.
const IntegrationRole = "_integration"

// TeammateRole returns the role that the actor works as, or "" for a person or their lead agent.
func (a Actor) TeammateRole() string {
	if a.Role == "" && a.WorktreeRole != IntegrationRole {
		return a.WorktreeRole
	}
	return a.Role
}
