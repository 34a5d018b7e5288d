package phases

import (
	"errors"
	"fmt"
	"slices"

	"teddy/mdstate/markdown"
)

// Refusal is the error of a failed gate: the cause, its location, and the command to run next.
type Refusal struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	markdown.SourceLocation
	Next        Action                `json:"next"`
	Diagnostics []markdown.Diagnostic `json:"diagnostics,omitempty"`
	Output      string                `json:"output,omitempty"` // of the command that failed
	// Worktree is set if the cause is the state of a worktree, which its worker can repair.
	Worktree string `json:"-"`
}

// Refuse returns a Refusal at location. WithNext sets its next step.
func Refuse(location markdown.SourceLocation, code Code, format string, args ...any) *Refusal {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...), SourceLocation: location}
}

// WithNext sets the next step.
func (r *Refusal) WithNext(next Action) *Refusal {
	r.Next = next
	return r
}

// WithOutput attaches the output of the command that failed.
func (r *Refusal) WithOutput(output string) *Refusal {
	r.Output = output
	return r
}

func (r *Refusal) Error() string {
	if r.File == "" {
		return r.Message
	}
	return r.SourceLocation.String() + ": " + r.Message
}

// RefuseErrors returns a refusal that lists the errors among diagnostics, or nil if there is none. Its message
// starts with prefix, which names the operation that failed.
func RefuseErrors(diagnostics []markdown.Diagnostic, prefix string, next Action) error {
	errs := markdown.FilterErrors(diagnostics)
	if len(errs) == 0 {
		return nil
	}
	refusal := Refuse(errs[0].SourceLocation, CodeInvalid, "%s: %s", prefix, Pluralize(len(errs), "error")).WithNext(next)
	refusal.Diagnostics = errs
	return refusal
}

// ToRefusal converts err to a Refusal. next is used if err is neither a Refusal nor a Diagnostic.
func ToRefusal(err error, next Action) *Refusal {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal
	}
	if diagnostic, ok := errors.AsType[markdown.Diagnostic](err); ok {
		return Refuse(
			diagnostic.SourceLocation,
			Code(diagnostic.Code),
			"%s; %s",
			diagnostic.Message,
			diagnostic.Fix,
		).WithNext(OpCheck.Action())
	}
	return Refuse(markdown.SourceLocation{}, CodeFailed, "%v", err).WithNext(next)
}

// AsRefusal returns the Refusal in an error's tree, or nil.
func AsRefusal(err error) *Refusal {
	refusal, _ := errors.AsType[*Refusal](err)
	return refusal
}

// HasCode reports whether err is a Refusal with any of codes.
func HasCode(err error, codes ...Code) bool {
	refusal := AsRefusal(err)
	return refusal != nil && slices.Contains(codes, refusal.Code)
}
