package git

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// AddExcludes appends comment and paths to info/exclude, so that every checkout of this clone ignores paths. Nothing is
// committed.
func (r *Repo) AddExcludes(comment string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	escaper := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")
	text := "\n# " + comment + "\n"
	for _, path := range paths {
		text += "/" + escaper.Replace(path) + "\n"
	}
	dir := filepath.Join(r.CommonDir, "info")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(dir, "exclude"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
