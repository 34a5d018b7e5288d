package hook

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/realpath"
	"teddy/mdstate"
	"teddy/phases/project"
)

// editTarget is the file that an edit would change.
type editTarget struct {
	path     string                    // absolute, with symlinks resolved
	project  *project.Project          // nil outside every project
	worktree *project.WorktreeMetadata // set in a worktree that teddy made
	file     string                    // relative to the project root in that checkout
}

// locateTarget finds the project and the checkout that contain path, whose symlinks are already resolved.
func (c *invocation) locateTarget(path string) editTarget {
	t := editTarget{path: path}
	dir := path
	for info, err := os.Stat(dir); (err != nil || !info.IsDir()) && dir != filepath.Dir(dir); info, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	if c.Teddy != nil { // .teddy itself may be a symlink to another directory
		if teddyDir := realpath.Resolve(c.Teddy.Abs(mdstate.Dir)); mdstate.IsWithin(teddyDir, path) {
			rel, _ := filepath.Rel(teddyDir, path)
			return editTarget{path: path, project: c.Teddy, file: filepath.ToSlash(filepath.Join(mdstate.Dir, rel))}
		}
	}
	if t.project, _ = project.Open(dir); t.project == nil {
		return t
	}
	root := t.project.Root
	if actor := t.project.Actor; actor.WorktreePlan != "" {
		t.worktree = &project.WorktreeMetadata{Plan: actor.WorktreePlan, Role: actor.WorktreeRole}
		for repo := git.Find(dir); repo != nil; repo = git.Find(filepath.Dir(repo.Dir)) { // dir may be in a submodule
			if _, hasMetadata := project.ReadRoleMetadata(repo); hasMetadata {
				root = t.project.RootInCheckout(repo)
				break
			}
		}
	}
	if c.Teddy != nil && c.Teddy.Root == t.project.Root {
		t.project = c.Teddy
	}
	rel, _ := filepath.Rel(root, path)
	t.file = filepath.ToSlash(rel)
	return t
}

// resolvePaths returns the absolute paths that path may refer to. There are two if ".." follows a symlink, because
// some clients resolve ".." lexically and others leave it to the operating system.
func (c *invocation) resolvePaths(path string) []string {
	if c.client.Name == "pi" {
		path = strings.TrimPrefix(path, "@")
	}
	path = strings.TrimPrefix(path, "file://")
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		path = home + path[1:]
	}
	if !filepath.IsAbs(path) {
		path = c.cwd + string(filepath.Separator) + path
	}
	if !strings.Contains(path, "..") {
		return []string{realpath.Resolve(path)}
	}
	return slices.Compact([]string{realpath.Resolve(filepath.Clean(path)), realpath.Resolve(path)})
}
