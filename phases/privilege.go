package phases

// Privilege specifies which actors may request an operation.
type Privilege int

// The privileges, from lowest to highest.
const (
	AnyActor Privilege = iota
	// LeadOnly allows a person and their interactive agent. The service refuses a teammate.
	LeadOnly
	// HumanOnly allows only a person. The service refuses a teammate, and the hooks prompt the person before their
	// agent runs the operation.
	HumanOnly
)

// policy is the authorisation rule of an operation.
type policy struct {
	privilege   Privilege
	description string // completes "only a person may …"
	// humanFlags are the flags that make the operation HumanOnly, each with its description.
	humanFlags map[string]string
}

const overrideGate = "override a gate"

// lookupPolicy returns the policy of operation. Its table is the only list of restricted operations.
func lookupPolicy(operation Operation) policy {
	ticketFlags := map[string]string{
		"yes":            "confirm a ticket's step",
		"as-is":          overrideGate,
		"allow-findings": overrideGate,
	}
	return map[Operation]policy{
		OpApprove:  {HumanOnly, "approve a plan", nil},
		OpAmend:    {HumanOnly, "accept an amendment", nil},
		OpAnswer:   {HumanOnly, "answer a checkpoint", nil},
		OpUnify:    {HumanOnly, "merge a plan", map[string]string{"accept": "accept a failed check"}},
		OpRollback: {HumanOnly, "roll a plan back", nil},
		OpCancel:   {HumanOnly, "cancel a plan", nil},
		OpApply:    {AnyActor, "", map[string]string{"skip-skills": overrideGate}},
		OpQuick:    {LeadOnly, "commit without a plan", nil},
		OpCleanup:  {LeadOnly, "clean up", nil},
		OpRenumber: {LeadOnly, "renumber", nil},
		OpImport:   {LeadOnly, "import a project", nil},
		OpWatch:    {LeadOnly, "start the watcher", map[string]string{"approve": "approve the watcher's commands"}},

		OpUninstall:  {HumanOnly, "remove teddy's hooks", nil},
		OpAddFlow:    {HumanOnly, "choose the project's skills", nil},
		OpRemoveFlow: {HumanOnly, "choose the project's skills", nil},
		OpRejectFlow: {HumanOnly, "choose the project's skills", nil},

		OpAddTicket:          {LeadOnly, "add a ticket", nil},
		OpApproveTicket:      {HumanOnly, "approve a ticket's commands", nil},
		OpAdvanceTicket:      {AnyActor, "", ticketFlags},
		OpReviewTicket:       {HumanOnly, "give a review's verdict", nil},
		OpShipTicket:         {LeadOnly, "push", ticketFlags},
		OpRetryTicket:        {HumanOnly, "retry a ticket", nil},
		OpCloseTicket:        {HumanOnly, "close a ticket", nil},
		OpReopenTicket:       {HumanOnly, "reopen a ticket", nil},
		OpProvisionWorkspace: {AnyActor, "", ticketFlags},
		OpStartWorkspace:     {AnyActor, "", ticketFlags},
		OpTeardownWorkspace:  {LeadOnly, "tear a workspace down", ticketFlags},
		OpApproveOverlay:     {HumanOnly, "approve an overlay", nil},
		OpTickLoop:           {LeadOnly, "run the loop", map[string]string{"agent-cmd": "name the agent that reviews"}},
		OpStartLoop:          {HumanOnly, "start the loop", nil},
	}[operation]
}

// RequiredPrivilege returns who may request the action, and a description that completes "only a person may …".
func (a Action) RequiredPrivilege() (Privilege, string) {
	policy := lookupPolicy(a.Operation)
	for _, argument := range a.Arguments {
		if description, found := policy.humanFlags[argument.Flag]; found {
			return HumanOnly, description
		}
	}
	return policy.privilege, policy.description
}
