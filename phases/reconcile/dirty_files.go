package reconcile

import (
	"context"
	"errors"
	"hash/maphash"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/checkbox"
	"teddy/phases/store"
)

// fileState is a Reactor's cached state of one file. It affects only which events are emitted, and when.
type fileState struct {
	handledHash, lintedHash uint64 // content hashes when last handled and last linted
	plan                    planSnapshot
	hasRefusals             bool // it shows a refusal, which a change to another file may invalidate
	hasTicketJob            bool // a ticket job for the file is running
	jobs                    map[string]*job
}

var hashSeed = sync.OnceValue(maphash.MakeSeed)

func hashContent(src []byte) uint64 {
	if src == nil {
		return 0
	}
	return maphash.Bytes(hashSeed(), src)
}

func (r *Reactor) ensureFileState(path string) *fileState {
	if r.files[path] == nil {
		r.files[path] = &fileState{}
	}
	return r.files[path]
}

func (f *fileState) addJob(j *job) {
	if f.jobs == nil {
		f.jobs = map[string]*job{}
	}
	f.jobs[j.line.Recorded.Key] = j
}

func (f *fileState) dropEndedJobs() {
	maps.DeleteFunc(f.jobs, func(_ string, j *job) bool {
		if j.ended && j.unlock != nil {
			j.unlock()
		}
		return j.ended
	})
}

func isPlan(file string) bool {
	return mdstate.IsPlanPath(file) && path.Dir(path.Dir(file)) == mdstate.PhasesDir
}

func isView(file string) bool { return slices.Contains(store.ViewFiles, file) }

var settingsFiles = []string{mdstate.ConfigFile, mdstate.FlowsFile, mdstate.WorkflowFile}

// markDirty adds to dirtyFiles the saved files that teddy reads. It ignores others, such as editor backups.
func (r *Reactor) markDirty(saved FileChanges) {
	files := saved.Files
	if saved.All {
		plans, err := r.project.ListPlans()
		r.reportError(mdstate.PhasesDir, err)
		tickets, err := checkbox.ListTicketFiles(r.project)
		r.reportError(mdstate.TicketsDir, err)
		files = slices.AppendSeq(slices.Concat(store.ViewFiles, settingsFiles, tickets), maps.Keys(r.files))
		for _, plan := range plans {
			files = append(files, plan.Path)
		}
	}
	for _, file := range files {
		isWatched := isPlan(file) || isView(file) || checkbox.IsTicketFile(file) || slices.Contains(settingsFiles, file)
		if stem, ok := strings.CutSuffix(file, "-SUMMARY.md"); ok && r.files[stem+"-PLAN.md"] != nil {
			r.dirtyFiles[stem+"-PLAN.md"] = rescanAlways
		} else if r.dirtyFiles[file] != rescanAlways && isWatched {
			r.dirtyFiles[file] = rescanIfChanged
		}
	}
}

// errRetryLater leaves a file in dirtyFiles for the next iteration.
var errRetryLater = errors.New("file cannot be handled yet; retry later")

// processDirtyFiles handles each dirty file and view. It sets blocker if any must be deferred.
func (r *Reactor) processDirtyFiles(ctx context.Context) {
	wasBlocked := r.blocker != nil
	r.blocker = nil
	defer func() {
		if !wasBlocked || r.blocker == nil {
			r.blockedSince, r.reportedBlocker = time.Now(), ""
		}
	}()
	if !r.project.Exists(mdstate.Dir) { // acquiring the lock would recreate the directory
		clear(r.dirtyFiles)
		clear(r.dirtyViews)
		return
	}
	if r.project.Repo == nil {
		r.reopenProject()
	}
	// The runner reverts its agents' edits itself, unless it was killed first.
	if store.HasUnrevertedAgentEdits(r.project) {
		if err := checkbox.RevertAgentEdits(ctx, r.project); err != nil {
			r.reportError(mdstate.StateFile, err)
		}
	}
	saves := r.readDirtyFiles()
	defer r.lintSavedFiles(ctx, saves)
	if r.isIdle() {
		return
	}
	r.resolveConflicts(ctx, saves)
	if blocker := r.findUnfinishedOperation(); blocker != nil {
		r.blocker = blocker
		return
	}
	var byGit map[string]bool
	if r.started && r.watching {
		var err error
		byGit, err = findWrittenByGit(ctx, r.project, saves)
		r.reportError("", err)
	}
	for _, s := range saves {
		switch err := r.handleSave(ctx, s, byGit[s.path]); {
		case ctx.Err() != nil:
			return
		case errors.Is(err, errRetryLater), errors.Is(err, checkbox.ErrFileChanged):
			r.deferFile(s.path)
		default:
			r.reportError(s.path, err)
			r.markClean(s)
		}
	}
	r.refreshViews(ctx, saves)
	r.started = true
}

// readDirtyFiles returns the dirty files that are completely written, and are either changed or marked rescanAlways.
func (r *Reactor) readDirtyFiles() []savedFile {
	var saves []savedFile
	for _, file := range slices.Sorted(maps.Keys(r.dirtyFiles)) {
		s, err := readSavedFile(r.project, file)
		switch {
		case err != nil:
			r.reportReadError(file, err)
			r.markClean(s)
		case hashContent(s.src) == r.ensureFileState(file).handledHash && r.dirtyFiles[file] == rescanIfChanged:
			r.markClean(s)
		case s.isBeingWritten(r.project):
			r.deferFile(file)
		default:
			saves = append(saves, s)
		}
	}
	return saves
}

func (r *Reactor) deferFile(file string) {
	r.blocker = phases.Refuse(markdown.StartOfFile(file), phases.CodeBusy, "%s is still being written", file).
		WithNext(phases.OpSync.Action())
}

// markClean removes s from dirtyFiles, and drops the cached state of a deleted file.
func (r *Reactor) markClean(s savedFile) {
	delete(r.dirtyFiles, s.path)
	f := r.ensureFileState(s.path)
	if f.dropEndedJobs(); s.src == nil && len(f.jobs) == 0 && !f.hasTicketJob {
		delete(r.files, s.path)
	}
}

// findUnfinishedOperation returns a refusal if an unfinished git or teddy operation has left the files in an
// intermediate state.
func (r *Reactor) findUnfinishedOperation() *phases.Refusal {
	if refusal := detectGitOperation(r.project); refusal != nil {
		return refusal
	}
	journal, err := store.ReadJournal(r.project)
	if journal == nil {
		return toRefusal(err)
	}
	return journal.NewUnfinishedError(markdown.SourceLocation{})
}

// handleSave handles one saved file. If byGit is set it writes nothing, since that would leave the working tree dirty
// for the next git command.
func (r *Reactor) handleSave(ctx context.Context, s savedFile, byGit bool) error {
	f := r.ensureFileState(s.path)
	if isPlan(s.path) && s.src != nil {
		return r.handlePlanSave(ctx, s, byGit)
	} else if checkbox.IsTicketFile(s.path) && s.src != nil {
		return r.handleTicketSave(ctx, s, byGit)
	}
	if f.handledHash = hashContent(s.src); s.path == mdstate.ConfigFile && r.started {
		r.triggers.checkApproval(ctx)
	}
	switch {
	case byGit:
	case isView(s.path):
		r.markViewsDirty()
	case isPlan(s.path): // the plan was deleted
		r.markViewsDirty()
		r.invalidateRefusals(s.path)
	default:
		r.invalidateRefusals(s.path)
	}
	return nil
}

func (r *Reactor) handlePlanSave(ctx context.Context, s savedFile, byGit bool) error {
	unlock, err := r.project.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	state, err := store.LoadPlan(ctx, r.project, r.project.PlanFileAt(s.path))
	if err != nil {
		return err
	}
	// Another command wrote the file before the lock was acquired.
	if hashContent(state.Written.Src) != hashContent(s.src) || state.Missing {
		s, err = readSavedFile(r.project, s.path)
		if err != nil || byGit || hashContent(state.Written.Src) != hashContent(s.src) || s.isBeingWritten(r.project) {
			return errRetryLater
		}
	}
	if r.watching && s.isTruncated(state) && !byGit || r.started && r.findUnfinishedOperation() != nil {
		return errRetryLater
	}
	f := r.ensureFileState(s.path)
	reconciler := &checklistReconciler{project: r.project, state: state, jobs: f.jobs, writtenByGit: byGit}
	if err := reconciler.reconcile(ctx); err != nil {
		return err
	}
	src := state.Written.Src
	if !byGit {
		if src, err = reconciler.writePlan(); err != nil {
			return err
		}
	}
	f.handledHash, f.hasRefusals = hashContent(src), reconciler.hasRefusalReasons() && state.State.IsOpen()
	f.dropEndedJobs()
	r.handlePlanChanges(ctx, f, state, s, byGit)
	for _, event := range reconciler.events {
		if !byGit || event.Kind == Ignored {
			r.emit(event)
		}
		if !byGit && event.Kind == Refused {
			r.triggers.fireTrigger(ctx, string(Refused), event)
		}
	}
	for _, request := range reconciler.requests {
		r.startJob(ctx, state, request)
	}
	return nil
}

// invalidateRefusals marks as dirty every plan that shows a refusal, other than exceptPath.
func (r *Reactor) invalidateRefusals(exceptPath string) {
	for path, f := range r.files {
		if f.hasRefusals && path != exceptPath && r.started {
			r.dirtyFiles[path] = rescanAlways
		}
	}
}

// reopenProject drops the git object cache, which would otherwise grow with every receipt.
func (r *Reactor) reopenProject() {
	r.project = r.project.OpenRelated(r.project.Root)
}
