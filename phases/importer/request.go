package importer

import (
	"context"

	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/service"
)

// Request imports a project from a Tool.
type Request struct {
	Tool Tool

	previewed *Import // cached by Preview, so that Execute does not reread the files
}

// Describe implements service.Request.
func (r *Request) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpImport.Action(r.Tool.Name), markdown.SourceLocation{}
}

// Preview implements service.Request.
func (r *Request) Preview(ctx context.Context, call service.Call) (service.Preview[*Import], error) {
	im, err := prepareImport(ctx, call.Project(), r.Tool)
	if err != nil {
		return service.Preview[*Import]{}, err
	}
	r.previewed = im
	return service.Preview[*Import]{Details: im, Digest: im.computeDigest()}, nil
}

// Execute implements service.Request.
func (r *Request) Execute(ctx context.Context, call service.Call) (im *Import, err error) {
	if im, r.previewed = r.previewed, nil; im == nil {
		im, err = prepareImport(ctx, call.Project(), r.Tool)
	}
	switch {
	case err != nil || im.IsNoOp():
		return im, err
	case !call.Confirms(im.computeDigest()):
		return nil, service.NewUnconfirmedError(markdown.SourceLocation{}, phases.OpImport.Action(r.Tool.Name))
	}
	return im, im.run(ctx)
}

// computeDigest hashes the source and target path of each file. It returns "" if the import would change nothing.
func (im *Import) computeDigest() string {
	if im.IsNoOp() {
		return ""
	}
	values := []string{im.Tool}
	for _, file := range im.Files {
		values = append(values, file.From, file.To)
	}
	return service.Digest(values...)
}
