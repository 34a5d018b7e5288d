package ticket

import (
	"errors"

	"teddy/internal/adapter/forge"
	"teddy/mdstate/markdown"
	"teddy/phases"
)

// wrapForgeError converts a forge.Error into a refusal, and returns other errors unchanged.
func wrapForgeError(err error, location markdown.SourceLocation, retry phases.Action) error {
	if failure, ok := errors.AsType[*forge.Error](err); ok {
		return phases.Refuse(location, phases.Code(failure.Code), "%s", failure.Message).
			WithNext(phases.Action{Script: failure.FixCommand}.Or(retry))
	}
	return err
}
