package store

import (
	"cmp"
	"context"
	"strings"

	"teddy/internal/adapter/git"
	"teddy/mdstate"
	"teddy/phases"
	"teddy/phases/project"
)

// The names of all refs, branches and tags that teddy creates. docs/reliability.md lists them.

// The prefixes of the safety tags.
const (
	PreUnifyTag    = "teddy/pre-unify/"
	PreRollbackTag = "teddy/pre-rollback/"
	PreUndoTag     = "teddy/pre-undo/"
)

// Names for PlanRef that UNIFY and ROLLBACK share.
const (
	LandedRef = "landed" // for CreateBackupRef: each commit that landed the plan
	UndoRef   = "undo"   // the JournalEntry that undoes the plan's last rollback
)

// ProjectRef returns the full name of one of this project's refs.
func ProjectRef(p *project.Project, name string) string {
	return "refs/teddy/" + cmp.Or(p.Scope, "root") + "/" + name
}

// PlanRef returns the full name of a ref that belongs to a plan.
func PlanRef(p *project.Project, plan, name string) string {
	return ProjectRef(p, "plans/"+SanitizeRefName(plan)+"/"+name)
}

// ReceiptRef returns the ref that holds a plan's receipt.
func ReceiptRef(p *project.Project, plan string) string {
	return ProjectRef(p, "receipts/"+SanitizeRefName(plan))
}

// BranchPrefix returns the common prefix of the branch names of plan.
func BranchPrefix(p *project.Project, plan string) string {
	return "teddy/" + strings.TrimPrefix(p.Scope+"-"+SanitizeRefName(plan), "-") + "/"
}

// RoleBranch returns the branch that a role works on.
func RoleBranch(p *project.Project, plan, role string) string {
	return BranchPrefix(p, plan) + RoleSlug(role)
}

// RoleSlug is a role's name in paths and refs.
func RoleSlug(role string) string {
	if role == phases.IntegrationRole {
		return role
	}
	return mdstate.Slugify(role)
}

// SanitizeRefName returns id if it is valid in a ref name and a path, and otherwise a slug with a hash of id.
func SanitizeRefName(id string) string {
	hasSafeCharacters := strings.Trim(id, "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_.") == ""
	if hasSafeCharacters && mdstate.PhaseID(id) != "" && !strings.Contains(id, "..") && !strings.HasSuffix(id, ".") &&
		!strings.HasSuffix(id, ".lock") {
		return id
	}
	return project.UniqueSlug(id, id)
}

// CreateBackupRef creates a permanent ref that keeps commit reachable, and returns its name.
func CreateBackupRef(ctx context.Context, p *project.Project, plan, name, commit string) (string, error) {
	ref := BackupRef(p, plan, name, commit)
	return ref, p.Repo.SetRef(ctx, ref, commit)
}

// ListUsedPlanIDs returns the plans that have a receipt or a safety tag, even if their files are gone.
func ListUsedPlanIDs(ctx context.Context, p *project.Project) ([]string, error) {
	refs, err := p.Repo.ListRefs(ctx, ProjectRef(p, "receipts"), git.TagRefPrefix+PreUnifyTag)
	var ids []string
	for ref := range refs {
		if p.Scope == "" || !strings.HasPrefix(ref, git.TagRefPrefix) {
			ids = append(ids, ref[strings.LastIndexByte(ref, '/')+1:])
		}
	}
	return ids, err
}

// LogFile is the runtime file that holds the output of a task or step of a plan.
func LogFile(plan, name string) string { return "runs/" + SanitizeRefName(plan) + "/" + name + ".log" }

// BackupRef returns the ref that CreateBackupRef creates.
func BackupRef(p *project.Project, plan, name, commit string) string {
	return PlanRef(p, plan, name+"-"+git.AbbreviateHash(commit))
}
