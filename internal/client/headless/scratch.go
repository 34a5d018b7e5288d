package headless

import (
	"errors"
	"os"
	"path/filepath"
)

// scratchWriter writes the temporary files of one invocation, and accumulates the errors in err.
type scratchWriter struct {
	dir string
	err error
}

// write writes text to the file name, and returns its path.
func (s *scratchWriter) write(name, text string) string {
	path := filepath.Join(s.dir, name)
	s.err = errors.Join(s.err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
	return path
}
