// Package service is the only API through which a front end changes a project. The command line, the MCP server
// and the checkboxes each build a Request, and pass it to Preview and Execute with its actor. The hooks use the
// same privilege table as Authorize.
package service

import (
	"context"
	"fmt"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
)

// Request is an operation with its arguments. Each package of the loop defines its own.
type Request[Details, Result any] interface {
	// Describe returns the request as an action, which determines the required privilege, and the location for
	// refusals.
	Describe() (phases.Action, markdown.SourceLocation)
	// Preview returns what Execute would do, or its refusal. It has no side effects.
	Preview(context.Context, Call) (Preview[Details], error)
	// Execute performs the request. If it is interrupted at any point, calling it again completes the request.
	Execute(context.Context, Call) (Result, error)
}

// Preview is what a request would do. It is the output of --dry-run, and the content of a confirmation prompt.
type Preview[Details any] struct {
	Details Details
	// Digest identifies what a person must confirm before Execute. It is "" if nothing needs confirmation.
	Digest string
}

// NoPreview is embedded in a Request whose Preview is empty.
type NoPreview struct{}

// Preview implements Request.
func (NoPreview) Preview(context.Context, Call) (Preview[struct{}], error) {
	return Preview[struct{}]{}, nil
}

// Call is an authorised invocation of a Request. Only a Service creates one, so no
// front end can call a Request's methods directly.
type Call struct {
	project *project.Project
	digest  string
}

// Project returns the project, with the request's actor.
func (c Call) Project() *project.Project { return c.project }

// Confirms reports whether the actor confirmed a Preview with this digest.
func (c Call) Confirms(digest string) bool { return c.digest != "" && c.digest == digest }

// RequireConfirmation returns nil if the actor confirmed digest. It returns stale if they confirmed another
// digest, and a refusal with CodeUnconfirmed if they confirmed none.
func (c Call) RequireConfirmation(digest string, stale *phases.Refusal) error {
	switch {
	case c.Confirms(digest):
		return nil
	case c.digest == "":
		return NewUnconfirmedError(stale.SourceLocation, stale.Next)
	}
	return stale
}

// NewUnconfirmedError refuses a step that needs a person's confirmation. The request's next Preview describes the step.
func NewUnconfirmedError(location markdown.SourceLocation, next phases.Action) *phases.Refusal {
	return phases.Refuse(location, phases.CodeUnconfirmed, "the operation needs a person's confirmation").WithNext(next)
}

// Digest returns a Preview's Digest for the values that the person is shown, or that determine what they are shown.
func Digest(values ...string) string { return mdstate.ComputeDigest(fmt.Sprintf("%q", values)) }

// Service runs requests on one project.
type Service struct{ project *project.Project }

// New returns the service of a project.
func New(p *project.Project) Service { return Service{p} }

// Preview authorises request and returns what it would do, or its refusal. It has no side effects.
func (s Service) Preview[Details, Result any](
	ctx context.Context,
	actor phases.Actor,
	request Request[Details, Result],
) (Preview[Details], error) {
	p := s.project.WithActor(actor)
	action, location := request.Describe()
	if err := Authorize(p, action, location); err != nil {
		return Preview[Details]{}, err
	}
	preview, err := request.Preview(ctx, Call{project: p})
	if err == nil && preview.Digest != "" {
		err = authorizeConfirmation(p, location)
	}
	return preview, err
}

// Execute authorises and performs request. digest is that of the Preview which actor confirmed, or "".
func (s Service) Execute[Details, Result any](
	ctx context.Context,
	actor phases.Actor,
	request Request[Details, Result],
	digest string,
) (result Result, err error) {
	p := s.project.WithActor(actor)
	action, location := request.Describe()
	if err = Authorize(p, action, location); err == nil && digest != "" {
		err = authorizeConfirmation(p, location)
	}
	if err != nil {
		return result, err
	}
	return request.Execute(ctx, Call{p, digest})
}

// Perform previews a request, calls confirm if the preview needs confirmation, and executes the
// request unless confirm fails. It repeats that for each later step that needs its own confirmation.
func (s Service) Perform[Details, Result any](
	ctx context.Context,
	actor phases.Actor,
	request Request[Details, Result],
	confirm func(Details) error,
) (result Result, err error) {
	for first, confirmed := true, ""; first || phases.HasCode(err, phases.CodeUnconfirmed); first = false {
		preview, previewErr := s.Preview(ctx, actor, request)
		switch {
		case previewErr != nil:
			return result, previewErr
		case !first && (preview.Digest == "" || preview.Digest == confirmed):
			return result, err
		case preview.Digest != "":
			if err := confirm(preview.Details); err != nil {
				return result, err
			}
		}
		confirmed = preview.Digest
		result, err = s.Execute(ctx, actor, request, confirmed)
	}
	return result, err
}
