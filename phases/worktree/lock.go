package worktree

import (
	"context"

	"teddy/phases/project"
	"teddy/phases/store"
)

// Lock acquires exclusive access to role's workspace. Acquire it before the project's lock.
func Lock(ctx context.Context, p *project.Project, plan, role string) (unlock func(), err error) {
	return p.LockNamed(ctx, lockName(plan, role))
}

// TryLock is a non-blocking Lock. unlock is nil if the workspace is in use.
func TryLock(p *project.Project, plan, role string) (unlock func(), err error) {
	return p.TryLock(lockName(plan, role))
}

func lockName(plan, role string) string {
	return "runs/" + store.SanitizeRefName(plan) + "/role-" + store.RoleSlug(role)
}
