package project

import (
	"cmp"
	"context"
	"os"

	"teddy/internal/client"
	"teddy/mdstate/markdown"
	"teddy/phases"
)

// The environment variables that teddy sets for a launched teammate.
const (
	EnvPlan   = "TEDDY_PLAN"
	EnvTask   = "TEDDY_TASK"
	EnvRole   = "TEDDY_ROLE"
	EnvHolder = "TEDDY_HOLDER"
	EnvRoot   = "TEDDY_ROOT"
	// EnvHookMarker names a file for the client's hooks to create, as proof that they ran.
	EnvHookMarker = "TEDDY_HOOK_MARK"
)

// detectActor derives the actor from this process's environment.
func detectActor() phases.Actor {
	return phases.Actor{
		Role:   os.Getenv(EnvRole),
		Holder: os.Getenv(EnvHolder),
		Client: client.DetectFromEnvironment(os.Getenv),
	}
}

// Signature is the name for a stamp: git's user, and the agent client that acted for them.
func (p *Project) Signature(ctx context.Context) (string, error) {
	name, err := p.Repo.UserName(ctx)
	if name = cmp.Or(markdown.ToSingleLine(name), "unknown"); p.Actor.Client != "" {
		name += " via " + p.Actor.Client
	}
	return name, err
}
