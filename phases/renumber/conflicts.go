package renumber

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
)

// conflictSide is a phase directory or a plan that has a duplicate id.
type conflictSide struct {
	path   string
	plans  []*planfile.Plan
	commit string            // a commit that contains this side but not the other; "" if unknown
	files  map[string][]byte // this side's content of the files that both sides added at one path
}

// idConflict is a pair of phases or plans with the same id.
type idConflict struct {
	kept, moved conflictSide
	isPhase     bool

	newID, newPath string
	renamed        map[string]string // maps old ids and directory names to new ones
}

// matchesPath reports whether the user-supplied requestedPath refers to s. The sides of a merge conflict have the same
// path, so they never match.
func (s conflictSide) matchesPath(requestedPath string) bool {
	endsWith := func(file, suffix string) bool { return strings.HasSuffix("/"+file, "/"+suffix) }
	return s.files == nil && (endsWith(s.path, requestedPath) || endsWith(requestedPath, s.path) ||
		slices.ContainsFunc(s.plans, func(plan *planfile.Plan) bool { return endsWith(requestedPath, plan.Path) }))
}

func (s conflictSide) title() string {
	if mdstate.IsPlanPath(s.path) {
		return s.plans[0].Title
	}
	return path.Base(s.path)
}

func (c *idConflict) id() string {
	if c.isPhase {
		return mdstate.PhaseID(path.Base(c.moved.path))
	}
	return c.moved.plans[0].ID
}

// findIDConflicts finds phases with two directories, plans with the same id, and plans that both sides of a merge added
// at the same path.
func findIDConflicts(ctx context.Context, p *project.Project) ([]*idConflict, error) {
	files, err := p.ListPlans()
	if err != nil {
		return nil, err
	}
	byDirectory, byID := map[string][]mdstate.PlanFile{}, map[string]mdstate.PlanFile{}
	for _, file := range files {
		byDirectory[file.DirectoryName()] = append(byDirectory[file.DirectoryName()], file)
	}
	var conflicts []*idConflict
	firstDirectory := map[string]string{}
	for _, file := range files {
		phase, id := mdstate.IDKey(file.Phase()), mdstate.IDKey(file.ID)
		firstDirectory[phase] = cmp.Or(firstDirectory[phase], file.DirectoryName())
		switch siblings := byDirectory[file.DirectoryName()]; {
		case phase == "":
		case firstDirectory[phase] != file.DirectoryName():
			if siblings[0] == file {
				conflicts = append(conflicts,
					&idConflict{isPhase: true, kept: readPhase(p, byDirectory[firstDirectory[phase]]), moved: readPhase(p, siblings)})
			}
		case byID[id].Path != "":
			conflicts = append(conflicts, &idConflict{kept: readPlan(p, byID[id]), moved: readPlan(p, file)})
		default:
			byID[id] = file
		}
	}
	mergeConflicts, err := findAddAddConflicts(ctx, p)
	return append(conflicts, mergeConflicts...), err
}

func readPlan(p *project.Project, file mdstate.PlanFile) conflictSide {
	src, _ := p.Read(file.Path) // addSteps reports an unreadable file
	return conflictSide{path: file.Path, plans: []*planfile.Plan{planfile.Parse(file.Path, src)}}
}

func readPhase(p *project.Project, files []mdstate.PlanFile) conflictSide {
	side := conflictSide{path: path.Dir(files[0].Path)}
	for _, file := range files {
		side.plans = append(side.plans, readPlan(p, file).plans...)
	}
	return side
}

// chooseMovedSide decides which side gets a new id.
func (c *idConflict) chooseMovedSide(ctx context.Context, p *project.Project, requestedPath string) error {
	if err := c.orderSidesByHistory(ctx, p); err != nil {
		return err
	}
	keptApproved, keptActive := c.kept.readReceiptStatus(ctx, p)
	movedApproved, movedActive := c.moved.readReceiptStatus(ctx, p)
	if c.kept.matchesPath(requestedPath) || !c.moved.matchesPath(requestedPath) && movedApproved && !keptApproved {
		c.kept, c.moved, movedActive = c.moved, c.kept, keptActive
	}
	if movedActive {
		return phases.Refuse(markdown.StartOfFile(c.moved.plans[0].Path), phases.CodeWrongState,
			"%s is being applied, so it keeps its id", c.moved.title()).
			WithNext(phases.OpRenumber.Action())
	}
	return nil
}

// readReceiptStatus reports whether this clone approved one of the side's plans, and whether such a plan is active.
func (s conflictSide) readReceiptStatus(ctx context.Context, p *project.Project) (approvedHere, active bool) {
	for _, plan := range s.plans {
		if approved := findReceipt(ctx, p, plan); approved != nil {
			approvedHere, active = true, active || phases.DeriveState(approved.Progress, false).IsActive()
		}
	}
	return approvedHere, active
}

// findReceipt returns the receipt stored under plan's id, or nil if there is none or it belongs to another plan with
// that id.
func findReceipt(ctx context.Context, p *project.Project, plan *planfile.Plan) *store.PlanState {
	if p.Repo == nil || plan.Progress.Approved == nil {
		return nil
	}
	src, _ := p.Repo.ReadBlobRef(ctx, store.ReceiptRef(p, plan.ID))
	receipt, err := store.ParseReceipt(p.PlanFileAt(plan.Path), src)
	// The plan text in the receipt contains the same approval stamp as the plan file.
	if err != nil || receipt.Approved.Progress.Approved == nil ||
		*receipt.Approved.Progress.Approved != *plan.Progress.Approved {
		return nil
	}
	return receipt
}
