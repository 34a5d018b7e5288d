package ticket

import (
	"cmp"
	"context"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/configfile"
	"teddy/mdstate/markdown"
	"teddy/mdstate/overlayfile"
	"teddy/phases"
	"teddy/phases/devenv"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/templates"
)

// OverlayStatus summarises an overlay.
type OverlayStatus struct {
	Name     string   `json:"name"`
	Path     string   `json:"path"`
	Repos    []string `json:"repos"`
	Errors   int      `json:"errors"`
	Approved bool     `json:"approved"`
}

func newOverlayStatus(ctx context.Context, p *project.Project, overlay *overlayfile.Overlay) OverlayStatus {
	approval := Approval{overlay.Path, overlay.Settings()}
	return OverlayStatus{
		Name:     overlay.Name,
		Path:     overlay.Path,
		Repos:    listRepoNames(p, overlay),
		Errors:   len(markdown.FilterErrors(overlay.Problems)),
		Approved: approval.isGranted(ctx, p),
	}
}

func listRepoNames(p *project.Project, overlay *overlayfile.Overlay) []string {
	var names []string
	for _, repo := range (devenv.Spec{Config: &configfile.Config{}, Overlay: overlay}).ResolveRepos(p) {
		names = append(names, repo.Name)
	}
	return names
}

// ListOverlays lists the overlays.
func ListOverlays(ctx context.Context, p *project.Project) ([]OverlayStatus, error) {
	names, err := p.ListFileStems(mdstate.OverlaysDir)
	var statuses []OverlayStatus
	for _, name := range names {
		src, readErr := p.Read(overlayfile.PathForName(name))
		statuses = append(statuses, newOverlayStatus(ctx, p, overlayfile.Parse(overlayfile.PathForName(name), src)))
		err = cmp.Or(err, readErr)
	}
	return statuses, err
}

// NewOverlayRequest writes an overlay from the template, unless it exists.
type NewOverlayRequest struct {
	service.NoPreview
	Name string
}

// NewOverlayResult is the result of a NewOverlayRequest.
type NewOverlayResult struct {
	OverlayStatus
	Created bool
}

// Describe implements service.Request.
func (r NewOverlayRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpNewOverlay.Action(r.Name), markdown.SourceLocation{}
}

// Execute implements service.Request.
func (r NewOverlayRequest) Execute(ctx context.Context, call service.Call) (result NewOverlayResult, err error) {
	p, name := ResolveHomeProject(call.Project()), strings.TrimSuffix(r.Name, ".md")
	if !mdstate.IsSafeName(name) {
		return result, phases.Refuse(markdown.SourceLocation{}, phases.CodeUsage,
			"%q is not a valid overlay name; use letters, digits and -", name).
			WithNext(phases.OpNewOverlay.Action(cmp.Or(mdstate.Slugify(name), "NAME")))
	}
	file := overlayfile.PathForName(name)
	err = p.Update(file, func(src []byte) (_ []byte, err error) {
		if result.Created = src == nil; result.Created {
			src, err = templates.Render("overlay.md", newOverlayStatus(ctx, p, overlayfile.Parse(file, nil)))
		}
		result.OverlayStatus = newOverlayStatus(ctx, p, overlayfile.Parse(file, src))
		return src, err
	})
	return result, err
}

// ApproveOverlayRequest asks the user to approve an overlay's commands, for every ticket that uses it.
type ApproveOverlayRequest struct{ Name string }

// Describe implements service.Request.
func (r ApproveOverlayRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpApproveOverlay.Action(r.Name), markdown.StartOfFile(overlayfile.PathForName(r.Name))
}

// loadOverlay returns the overlay, and a prompt that is empty if it is approved.
func (r ApproveOverlayRequest) loadOverlay(
	ctx context.Context,
	p *project.Project,
) (overlay *overlayfile.Overlay, prompt Prompt, err error) {
	if overlay, err = readOverlay(p, r.Name); err != nil {
		return nil, prompt, err
	} else if overlay == nil || r.Name == "" {
		return nil, prompt, phases.Refuse(markdown.SourceLocation{}, phases.CodeUnknownOverlay,
			"there is no overlay %q in %s", r.Name, mdstate.OverlaysDir).
			WithNext(phases.OpListOverlays.Action())
	}
	if approval := (Approval{overlay.Path, overlay.Settings()}); !approval.isGranted(ctx, p) {
		prompt.Approvals = []Approval{approval}
	}
	return overlay, prompt, cmp.Or(
		p.RequireRepo(),
		phases.RefuseErrors(overlay.Problems, "cannot approve the overlay "+r.Name, phases.OpCheck.Action(overlay.Path)),
	)
}

// Preview implements service.Request.
func (r ApproveOverlayRequest) Preview(ctx context.Context, call service.Call) (service.Preview[Prompt], error) {
	_, prompt, err := r.loadOverlay(ctx, ResolveHomeProject(call.Project()))
	return prompt.preview(), err
}

// Execute implements service.Request.
func (r ApproveOverlayRequest) Execute(ctx context.Context, call service.Call) (OverlayStatus, error) {
	p := ResolveHomeProject(call.Project())
	overlay, prompt, err := r.loadOverlay(ctx, p)
	if err != nil {
		return OverlayStatus{}, err
	}
	for _, approval := range prompt.Approvals {
		if !call.Confirms(prompt.digest()) {
			action, location := r.Describe()
			return OverlayStatus{}, service.NewUnconfirmedError(location, action)
		}
		err = approval.toStoredApproval().Record(ctx, p)
	}
	return newOverlayStatus(ctx, p, overlay), err
}

// readOverlay returns an empty overlay if name is "", and nil if the overlay does not exist.
func readOverlay(p *project.Project, name string) (*overlayfile.Overlay, error) {
	if name == "" {
		return overlayfile.Parse("", nil), nil
	} else if !mdstate.IsSafeName(name) {
		return nil, nil
	}
	src, err := p.Read(overlayfile.PathForName(name))
	if src == nil {
		return nil, err
	}
	return overlayfile.Parse(overlayfile.PathForName(name), src), nil
}
