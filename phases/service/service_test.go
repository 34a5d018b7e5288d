package service_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/service"
)

// promptingRequest needs a confirmation of each digest in turn.
type promptingRequest struct {
	action   phases.Action
	digests  []string
	executed bool
}

func (r *promptingRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return r.action, markdown.SourceLocation{}
}

func (r *promptingRequest) Preview(context.Context, service.Call) (preview service.Preview[string], err error) {
	if len(r.digests) > 0 {
		preview.Details, preview.Digest = r.digests[0], r.digests[0]
	}
	return preview, nil
}

func (r *promptingRequest) Execute(_ context.Context, call service.Call) (phases.Actor, error) {
	for ; len(r.digests) > 0; r.digests = r.digests[1:] {
		if !call.Confirms(r.digests[0]) {
			return phases.Actor{}, service.NewUnconfirmedError(markdown.SourceLocation{}, r.action)
		}
	}
	r.executed = true
	return call.Project().Actor, nil
}

func TestServiceAuthorizesActor(t *testing.T) {
	svc := service.New(&project.Project{})
	teammates := []phases.Actor{{Role: "api"}, {WorktreePlan: "01-01", WorktreeRole: "api"}}
	for name, test := range map[string]struct {
		request          promptingRequest
		allowedTeammates bool
	}{
		"unrestricted":       {promptingRequest{action: phases.OpClaimTask.Action()}, true},
		"lead only":          {promptingRequest{action: phases.OpQuick.Action()}, false},
		"human only":         {promptingRequest{action: phases.OpRemoveFlow.Action()}, false},
		"an override flag":   {promptingRequest{action: phases.OpApply.Action().WithSwitch("skip-skills")}, false},
		"needs confirmation": {promptingRequest{action: phases.OpAdvanceTicket.Action(), digests: []string{"a"}}, false},
	} {
		for _, actor := range append(teammates, phases.Actor{}, phases.Actor{Client: "claude"}) {
			request, expected := test.request, test.allowedTeammates || !slices.Contains(teammates, actor)
			got, err := svc.Execute(t.Context(), actor, &request, strings.Join(request.digests, ""))
			if request.executed != expected || expected && got != actor ||
				!expected && !phases.HasCode(err, phases.CodeTeammate) {
				t.Errorf("%s, for %+v: executed is %t, with the actor %+v and %v", name, actor, request.executed, got, err)
			}
		}
	}
}

func TestPerformConfirmsEachStepAndStopsAtRefusal(t *testing.T) {
	errDeclined := errors.New("declined")
	for declined, expected := range map[string]string{"": "ab", "a": "a", "b": "ab"} {
		request, prompts := &promptingRequest{digests: []string{"a", "b"}}, ""
		_, err := service.New(&project.Project{}).Perform(t.Context(), phases.Actor{}, request, func(details string) error {
			if prompts += details; details == declined {
				return errDeclined
			}
			return nil
		})
		if prompts != expected || request.executed != (declined == "") || errors.Is(err, errDeclined) == request.executed {
			t.Errorf("declining %q: got the prompts %q, executed %t and %v", declined, prompts, request.executed, err)
		}
	}
}
