// Package plan implements the PLAN phase and the other operations that change a plan's text or a project's notes: init,
// new plans, approval, amendment, notes and quick fixes.
package plan

import (
	"context"
	"path/filepath"
	"time"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/templates"
)

// InitResult is the result of an InitRequest: the files that it wrote or kept, and the settings that it detected.
type InitResult struct {
	Created  []string `json:"created"`
	Kept     []string `json:"kept"`
	Extended []string `json:"extended,omitempty"`
	Copy     []string `json:"copy,omitempty"`
	Setup    []string `json:"setup,omitempty"`
	Test     []string `json:"test,omitempty"`

	Name string `json:"-"`
	Date string `json:"-"`
}

// InitRequest writes the missing project files, and appends the missing blocks to workflow.md. It overwrites no
// existing content.
type InitRequest struct{ service.NoPreview }

// Describe implements service.Request.
func (InitRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpInit.Action(), markdown.SourceLocation{}
}

// Execute implements service.Request.
func (InitRequest) Execute(ctx context.Context, call service.Call) (*InitResult, error) {
	p := call.Project()
	unlock, err := p.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	layout, err := CreateProjectFiles(p)
	if err != nil {
		return nil, err
	}
	existed := p.Exists(mdstate.WorkflowFile)
	switch added, err := CompleteWorkflow(p); {
	case err != nil:
		return nil, err
	case !existed:
		layout.Created = append(layout.Created, mdstate.WorkflowFile)
	case added:
		layout.Extended = append(layout.Extended, mdstate.WorkflowFile)
	default:
		layout.Kept = append(layout.Kept, mdstate.WorkflowFile)
	}
	return layout, nil
}

// CreateProjectFiles writes the missing files of .teddy, and nothing outside it. The caller holds the project's lock.
func CreateProjectFiles(p *project.Project) (*InitResult, error) {
	layout := &InitResult{Name: filepath.Base(p.Root), Date: p.Now().UTC().Format(time.DateOnly)}
	if !p.Exists(mdstate.ConfigFile) {
		layout.detectSettings(p)
	}
	for _, file := range []string{mdstate.ProjectFile, mdstate.RoadmapFile, mdstate.StateFile, mdstate.ConfigFile} {
		if p.Exists(file) {
			layout.Kept = append(layout.Kept, file)
			continue
		}
		src, err := templates.Render(filepath.Base(file), layout)
		if err == nil {
			err = p.Write(file, src)
		}
		if err != nil {
			return nil, err
		}
		layout.Created = append(layout.Created, file)
	}
	return layout, nil
}
