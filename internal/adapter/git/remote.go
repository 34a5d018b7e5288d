package git

import (
	"context"
	"slices"
	"strings"
)

// RemoteRefPrefix is the prefix of remote-tracking refs.
const RemoteRefPrefix = "refs/remotes/"

// RemoteURLs returns the URL of remote as configured and as rewritten by url.*.insteadOf, or nil if there is no such
// remote.
func (r *Repo) RemoteURLs(ctx context.Context, remote string) []string {
	configured, err := r.Run(ctx, "config", "--get", "remote."+remote+".url")
	if err != nil {
		return nil
	}
	rewritten, _ := r.Run(ctx, "remote", "get-url", "--", remote)
	return slices.Compact([]string{configured, rewritten})
}

// DefaultBranch returns the branch that the HEAD of remote points to, or "". It queries the remote only if the clone
// has no refs/remotes/REMOTE/HEAD.
func (r *Repo) DefaultBranch(ctx context.Context, remote string) string {
	if ref, err := r.Run(ctx, "symbolic-ref", "--quiet", RemoteRefPrefix+remote+"/HEAD"); err == nil {
		return strings.TrimPrefix(ref, RemoteRefPrefix+remote+"/")
	}
	out, _ := r.Run(ctx, "ls-remote", "--symref", "--", remote, "HEAD")
	if rest, ok := strings.CutPrefix(out, "ref: "+BranchRefPrefix); ok {
		return strings.Fields(rest)[0]
	}
	return ""
}

// Fetch updates the remote-tracking ref of one branch, and returns its commit, or "" if the remote has no such branch.
func (r *Repo) Fetch(ctx context.Context, remote, branch string) (string, error) {
	out, err := r.Run(ctx, "ls-remote", "--", remote, BranchRefPrefix+branch)
	if err != nil || out == "" {
		return "", err
	}
	tracking := RemoteRefPrefix + remote + "/" + branch
	if trackedCommit, _ := r.ResolveRef(ctx, tracking); trackedCommit != strings.Fields(out)[0] {
		if err := r.exec(
			ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--", remote,
			"+"+BranchRefPrefix+branch+":"+tracking,
		); err != nil {
			return "", err
		}
	}
	return r.ResolveRef(ctx, tracking)
}

// Push points branch on remote at commit, and pushes no other ref. The remote branch must be at expected, or not exist
// if expected is "".
func (r *Repo) Push(ctx context.Context, remote, branch, commit, expected string) error {
	return r.exec(
		ctx, "push", "--quiet", "--no-follow-tags", "--recurse-submodules=check",
		"--force-with-lease="+BranchRefPrefix+branch+":"+expected,
		"--", remote,
		commit+":"+BranchRefPrefix+branch,
	)
}
