package importer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
)

// source is the source tool's directory. Its paths are relative to the project root, and neither a path nor a symbolic
// link can escape the root.
type source struct {
	root    *os.Root
	files   []string // sorted by mdstate.CompareIDs
	skipped []string
}

func openSource(projectRoot, dir string) (*source, error) {
	root, err := os.OpenRoot(projectRoot)
	if err != nil {
		return nil, err
	}
	s := &source{root: root}
	err = fs.WalkDir(root.FS(), dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		switch hidden := file != dir && strings.HasPrefix(entry.Name(), "."); {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
		case !entry.Type().IsRegular() || markdown.ToSingleLine(file) != file:
			s.skip(file, "it is not a regular file, or its name has irregular whitespace")
		default:
			s.files = append(s.files, file)
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = phases.Refuse(markdown.SourceLocation{}, phases.CodeNothingToImport,
			"there is no %s directory in %s", dir, projectRoot).
			WithNext(phases.OpImport.Action().WithSwitch("help"))
	}
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	slices.SortStableFunc(s.files, mdstate.CompareIDs)
	return s, nil
}

func (s *source) close() { s.root.Close() }

func (s *source) skip(file, reason string) {
	s.skipped = append(s.skipped, fmt.Sprintf("%s is not imported: %s", file, reason))
}

func (s *source) hasFile(file string) bool { return slices.Contains(s.files, file) }

func (s *source) listFilesUnder(dir string) []string {
	return slices.DeleteFunc(slices.Clone(s.files), func(file string) bool { return !strings.HasPrefix(file, dir+"/") })
}

// read returns the content of one of s.files. A file above markdown.MaxFileSize is an error, as elsewhere in teddy.
func (s *source) read(file string) ([]byte, error) {
	return mdstate.ReadFile(mdstate.Store{Root: s.root.Name()}.Abs(file), file)
}
