package git

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Move updates a checkout to the commit To and points Branch at it, like `merge --ff-only`, `reset --keep` and
// `switch`, with two differences: it never overwrites an ignored file, and it leaves selected paths unchanged on
// disk. Repeating an interrupted Move completes it.
type Move struct {
	Branch         string   `json:"Branch"`
	From           string   `json:"From"` // the expected commit of Branch; "" if Branch must not exist
	To             string   `json:"To"`
	PreservedPaths []string `json:"Keep"`
	ReflogMessage  string   `json:"Reason"` // for the reflog
	IsRetry        bool     `json:"Again"`  // a retry: git may have been killed between creating and writing a file
}

// LocalChangesError lists the local files that a Move would overwrite.
type LocalChangesError []string

func (o LocalChangesError) Error() string {
	return "local changes would be overwritten: " + strings.Join(o, ", ")
}

// PreparedMove is a Move that was verified to overwrite no local change.
type PreparedMove struct {
	move                  Move
	repo                  *Repo
	head, tree            string
	upToDatePaths         []string // changed paths that already have the new content
	partiallyWrittenPaths []string
}

// PrepareMove validates m without changing anything. If m would overwrite local files, the error lists them.
func (r *Repo) PrepareMove(ctx context.Context, m Move) (*PreparedMove, error) {
	head, err := r.Head(ctx)
	if err != nil {
		return nil, err
	}
	tree, err := r.WriteTree(ctx, TreeSpec{Base: m.To, From: head, FromTree: m.PreservedPaths})
	if err != nil {
		return nil, err
	}
	changes, err := r.ListChanges(ctx, head, tree)
	if err != nil {
		return nil, err
	}
	prepared := &PreparedMove{move: m, repo: r, head: head, tree: tree}
	if len(changes) == 0 {
		return prepared, nil
	}
	status, err := r.Status(ctx)
	if err != nil {
		return nil, err
	}
	dirty, deleted := map[string]bool{}, map[string]bool{}
	for _, change := range status {
		dirty[change.Path] = true
	}
	for _, change := range changes {
		deleted[change.Path] = change.Status == "D"
	}
	var blockingPaths LocalChangesError
	for _, change := range changes {
		switch {
		case change.Submodule && change.Status == "M": // git does not touch the submodule's directory
		case !dirty[change.Path] && (change.Status != "A" || !r.isPathOccupied(change.Path, deleted)):
		case m.IsRetry && r.isMissingOrEmpty(change.Path):
			prepared.partiallyWrittenPaths = append(prepared.partiallyWrittenPaths, change.Path)
		case r.isChangeApplied(ctx, change):
			prepared.upToDatePaths = append(prepared.upToDatePaths, change.Path)
		default:
			blockingPaths = append(blockingPaths, change.Path)
		}
	}
	if len(blockingPaths) > 0 {
		return nil, blockingPaths
	}
	return prepared, nil
}

// isPathOccupied reports whether creating file would replace an existing path that is not in deleted.
func (r *Repo) isPathOccupied(file string, deleted map[string]bool) bool {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(r.Dir, dir)); err == nil && !info.IsDir() {
			return !deleted[dir]
		}
	}
	if _, err := os.Lstat(filepath.Join(r.Dir, file)); err != nil {
		return false
	}
	found := false
	_ = filepath.WalkDir(filepath.Join(r.Dir, file), func(fullPath string, entry fs.DirEntry, err error) error {
		rel, _ := filepath.Rel(r.Dir, fullPath)
		if found = err != nil || !entry.IsDir() && !deleted[filepath.ToSlash(rel)]; found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

func (r *Repo) isMissingOrEmpty(file string) bool {
	info, err := os.Lstat(filepath.Join(r.Dir, file))
	return err != nil || info.Mode().IsRegular() && info.Size() == 0
}

// isChangeApplied reports whether the working tree already has the result of change, and the index has no third version
// that would be lost.
func (r *Repo) isChangeApplied(ctx context.Context, change Change) bool {
	if staged, _ := r.ResolveRevision(ctx, ":0:"+change.Path); staged != "" && staged != change.Blob {
		if committed, _ := r.ResolveRevision(ctx, "HEAD:"+change.Path); staged != committed {
			return false
		}
	}
	if _, err := os.Lstat(filepath.Join(r.Dir, change.Path)); change.Status == "D" {
		return err != nil
	}
	blob, err := r.Run(ctx, "hash-object", "--", change.Path)
	return err == nil && blob == change.Blob
}

// Execute performs the move: it updates the files, then the branch, then HEAD. It ignores cancellation of ctx.
func (p *PreparedMove) Execute(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	r, m := p.repo, p.move
	for _, file := range p.partiallyWrittenPaths {
		_ = os.Remove(filepath.Join(r.Dir, file)) // if the removal fails, read-tree reports the file
	}
	if err := r.copyEntries(ctx, nil, p.head, p.partiallyWrittenPaths); err != nil {
		return err
	}
	// Exit code 1 only means that some files are modified.
	if _, err := r.runWithStdin(
		ctx,
		joinNUL("", p.upToDatePaths),
		"update-index", "--add", "--remove", "--ignore-submodules", "--refresh", "-z", "--stdin",
	); err != nil &&
		!hasExitCode(err, 1) {
		return err
	}
	if err := r.exec(ctx, "read-tree", "-m", "-u", p.head, p.tree); err != nil {
		return err
	}
	if err := r.copyEntries(ctx, nil, m.To, m.PreservedPaths); err != nil {
		return err
	}
	if m.From != m.To {
		if err := r.exec(ctx, "update-ref", "-m", m.ReflogMessage, BranchRefPrefix+m.Branch, m.To, m.From); err != nil {
			return err
		}
	}
	if branch, err := r.CurrentBranch(ctx); err != nil || branch == m.Branch {
		return err
	}
	return r.exec(ctx, "symbolic-ref", "-m", m.ReflogMessage, "HEAD", BranchRefPrefix+m.Branch)
}

// RefreshIndex refreshes the index's stat data for the paths a Move preserved. Until then `git reset --keep` and `git
// diff-index` report them as changed.
func (r *Repo) RefreshIndex(ctx context.Context) error {
	if err := r.exec(ctx, "update-index", "--ignore-submodules", "--refresh"); err != nil && !hasExitCode(err, 1) {
		return err
	}
	return nil
}

// MoveCheckout validates m and then performs it.
func (r *Repo) MoveCheckout(ctx context.Context, m Move) error {
	prepared, err := r.PrepareMove(ctx, m)
	if err != nil {
		return err
	}
	return prepared.Execute(ctx)
}

// FindOtherWorktreeOnBranch returns the other worktree that has a branch checked out, or "".
func (r *Repo) FindOtherWorktreeOnBranch(ctx context.Context, branch string) (string, error) {
	dir, err := r.Run(ctx, "for-each-ref", "--format=%(worktreepath)", BranchRefPrefix+branch)
	if current, _ := r.CurrentBranch(ctx); current == branch || slices.Contains([]string{"", r.Dir}, dir) {
		return "", err
	}
	return dir, err
}
