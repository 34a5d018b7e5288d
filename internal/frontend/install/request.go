package install

import (
	"context"

	"teddy/internal/client"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/service"
)

// Request installs teddy's hooks and skills in agent clients, or uninstalls them.
type Request struct {
	Clients   []client.Client
	Uninstall bool
	Force     bool // overwrite or remove files that were edited
}

// Result lists the files of a Request.
type Result struct {
	Changes []Change `json:"changes"`
}

// Describe implements service.Request.
func (r Request) Describe() (phases.Action, markdown.SourceLocation) {
	if r.Uninstall {
		return phases.OpUninstall.Action(), markdown.SourceLocation{}
	}
	return phases.OpInstall.Action(), markdown.SourceLocation{}
}

// Preview implements service.Request.
func (r Request) Preview(ctx context.Context, call service.Call) (service.Preview[Result], error) {
	result, err := r.run(ctx, call, Options{DryRun: true, Force: r.Force})
	return service.Preview[Result]{Details: result}, err
}

// Execute implements service.Request.
func (r Request) Execute(ctx context.Context, call service.Call) (Result, error) {
	return r.run(ctx, call, Options{Force: r.Force})
}

func (r Request) run(ctx context.Context, call service.Call, options Options) (result Result, err error) {
	if r.Uninstall {
		result.Changes, err = Uninstall(ctx, call.Project().Root, r.Clients, options)
	} else {
		result.Changes, err = Install(ctx, call.Project().Root, r.Clients, options)
	}
	return result, err
}
