package worktree

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"teddy/internal/adapter/git"
	"teddy/mdstate"
	"teddy/mdstate/configfile"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
)

// Work is the set of changes in a workspace since the commit Start, as reported by git.
type Work struct {
	Start, Head        string
	Files              []git.Change // by project path
	Excluded           []string     // changed, but never committed: teddy's state files, and secrets
	PreviouslyModified []string     // files that also contain changes from before the task
	Unmerged           []string
	Ignored            []string // the task wrote them, but git ignores them

	hashes             map[string]string // the content hashes of Files, by repository path
	hasCommittedSecret bool              // a commit after Start contains a secret
}

func (w *Workspace) isManagedPath(file string) bool {
	return phases.IsManagedPath(w.project.ProjectPath(file))
}

// ReadWork returns the committed and uncommitted changes that task has made since start.
func (w *Workspace) ReadWork(
	ctx context.Context,
	plan *planfile.Plan,
	task planfile.Task,
	config *configfile.Config,
	start string,
) (*Work, error) {
	head, err := w.Repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	committed, err := w.Repo.ListChanges(ctx, start, head)
	if err != nil {
		return nil, err
	}
	dirty, err := w.Repo.RefreshStatus(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := w.readBaseline()
	if err != nil {
		return nil, err
	}
	reverted, err := w.findRevertedFiles(ctx, start, head, committed, dirty)
	if err != nil {
		return nil, err
	}
	work := &Work{Start: start, Head: head, hashes: map[string]string{}}
	classifier := changeClassifier{
		workspace: w,
		plan:      plan,
		task:      task,
		config:    config,
		baseline:  entries,
		reverted:  reverted,
		work:      work,
	}
	for _, change := range committed {
		classifier.classifyChange(change, inCommit)
	}
	for _, change := range dirty {
		classifier.classifyChange(change, onDisk)
	}
	work.Ignored, err = w.recordIgnoredWork(ctx, append(markdown.TextValues(task.Files), w.listEditedSecrets(config)...),
		work)
	return work, err
}

// changeClassifier assigns each change to the matching list of a Work, if any.
type changeClassifier struct {
	workspace *Workspace
	plan      *planfile.Plan
	task      planfile.Task
	config    *configfile.Config
	baseline  baseline
	reverted  map[string]bool
	work      *Work
}

// changeSource says whether a change is committed.
type changeSource int

const (
	onDisk changeSource = iota
	inCommit
)

func (c changeClassifier) classifyChange(change git.Change, source changeSource) {
	w, work, file := c.workspace, c.work, c.workspace.project.ProjectPath(change.Path)
	previous, inBaseline := c.baseline[change.Path]
	inBaseline = inBaseline && (source == onDisk || w.Claimed) && (previous.Task == NoTaskID || previous.Task != c.task.ID)
	isNew := change.Status == "?" || change.Status == "A"
	isRepository := strings.HasSuffix(change.Path, "/")
	switch {
	case change.Status == "U":
		work.Unmerged = append(work.Unmerged, file)
	case work.containsPath(change.Path): // it was committed, and has changed again
	case c.reverted[change.Path]:
		if w.InPlace && source == inCommit {
			// The user's commits are kept, so the reversion must be committed too.
			work.hashes[change.Path] = w.hashRepoFile(change.Path)
		}
	case w.InPlace && (phases.IsManagedPath(file) || phases.IsTeddyPath(file) && !c.isDeclared(file)): // UNIFY commits it
	case phases.IsManagedPath(file):
		work.Excluded = append(work.Excluded, file)
	case isRepository, isNew && phases.IsSecretPath(c.config, file) && !phases.TaskListsFile(c.task, file):
		work.hasCommittedSecret = work.hasCommittedSecret || source == inCommit
		if !inBaseline {
			work.Excluded = append(work.Excluded, file)
		}
	case !inBaseline || c.isAdoptedByTask(change.Path, previous):
		if inBaseline && w.InPlace && (previous.Task != NoTaskID || !isNew) {
			work.PreviouslyModified = append(work.PreviouslyModified, file)
		}
		work.hashes[change.Path] = w.hashRepoFile(change.Path)
		work.Files = append(work.Files, git.Change{Path: file, Status: strings.Replace(change.Status, "?", "A", 1)})
	}
}

func (c changeClassifier) isDeclared(file string) bool {
	return phases.CheckAccess(c.plan, c.task, file).Access == phases.Declared
}

// isAdoptedByTask reports whether the baseline file path, with the entry previous, has become the task's work.
func (c changeClassifier) isAdoptedByTask(path string, previous baselineEntry) bool {
	file := c.workspace.project.ProjectPath(path)
	if previous.Task == NoTaskID && phases.TaskListsFile(c.task, file) {
		return true
	}
	// The user may keep editing their own dirty files; in a teammate's worktree only the teammate edits.
	belongsToTask := !c.workspace.InPlace || previous.Task != NoTaskID || c.isDeclared(file)
	return belongsToTask && previous.Hash != c.workspace.hashRepoFile(path)
}

// findRevertedFiles returns the files that were committed or staged, but whose content on disk equals that at start.
func (w *Workspace) findRevertedFiles(
	ctx context.Context,
	start, head string,
	committed, dirty []git.Change,
) (map[string]bool, error) {
	isCommitted, reverted := map[string]bool{}, map[string]bool{}
	for _, change := range committed {
		isCommitted[change.Path] = true
	}
	for _, change := range dirty {
		if change.Staged || isCommitted[change.Path] {
			reverted[change.Path] = true
		}
	}
	if len(reverted) == 0 {
		return nil, nil
	}
	tree, err := w.Repo.WriteTree(ctx, git.TreeSpec{Base: head, FromDisk: slices.Collect(maps.Keys(reverted))})
	if err != nil {
		return nil, err
	}
	changes, err := w.Repo.ListChanges(ctx, start, tree)
	for _, change := range changes {
		delete(reverted, change.Path)
	}
	return reverted, err
}

// RecordCheckOutput adds the files that a check wrote to the baseline, and reports whether the files of work are
// unchanged.
func (w *Workspace) RecordCheckOutput(ctx context.Context, work *Work) (unchanged bool, err error) {
	return w.isUnchanged(work), w.recordBaselineExcept(context.WithoutCancel(ctx), NoTaskID, work.containsPath)
}

func (w *Workspace) isUnchanged(work *Work) bool {
	for path, hash := range work.hashes {
		if w.hashRepoFile(path) != hash {
			return false
		}
	}
	return true
}

func (work *Work) containsPath(path string) bool {
	_, ok := work.hashes[path]
	return ok
}

// DigestWork identifies the content and the permissions of the files in work, with the commit that it starts from.
func (w *Workspace) DigestWork(work *Work) string {
	modes := map[string]fs.FileMode{}
	for path := range work.hashes {
		if info, err := os.Lstat(filepath.Join(w.Repo.Dir, path)); err == nil {
			modes[path] = info.Mode()
		}
	}
	return mdstate.ComputeDigest(fmt.Sprint(work.Start, work.hashes, modes))
}
