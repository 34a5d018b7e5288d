package reconcile

import (
	"os"
	"path/filepath"
	"time"

	"teddy/mdstate"
	"teddy/mdstate/planfile"
	"teddy/phases/project"
	"teddy/phases/store"
)

const (
	partialWriteTimeout = 500 * time.Millisecond // after this, an empty or truncated file is treated as complete
	openFileTimeout     = 30 * time.Second       // after this, a file that is open for writing is treated as complete
)

// savedFile is the content of a file at the time it was read.
type savedFile struct {
	path    string
	src     []byte    // nil if the file does not exist
	modTime time.Time // for a deleted file, that of its nearest existing parent directory
}

func readSavedFile(p *project.Project, file string) (savedFile, error) {
	src, err := p.Read(file)
	path := p.Abs(file)
	info, statErr := os.Stat(path)
	for ; statErr != nil && path != filepath.Dir(path); info, statErr = os.Stat(path) {
		path = filepath.Dir(path)
	}
	if statErr != nil {
		return savedFile{path: file}, statErr
	}
	return savedFile{file, src, info.ModTime()}, err
}

func (s savedFile) age() time.Duration { return time.Since(s.modTime).Abs() }

// isBeingWritten reports whether an editor is still saving the file: it is open for writing, or was just emptied or
// renamed.
func (s savedFile) isBeingWritten(p *project.Project) bool {
	return len(s.src) == 0 && s.age() < partialWriteTimeout ||
		s.age() < openFileTimeout && mdstate.IsOpenForWriting(p.Abs(s.path))
}

// isTruncated reports whether a just-saved open plan lacks its last entry, Unified, as it would after a partial write.
func (s savedFile) isTruncated(state *store.PlanState) bool {
	_, hasLastEntry := state.Written.Checklist.Entry(planfile.UnifiedKey)
	return !hasLastEntry && state.State.IsOpen() && s.age() < partialWriteTimeout
}
