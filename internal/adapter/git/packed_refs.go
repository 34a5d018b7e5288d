package git

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"sort"
	"strings"
)

// readPackedRef finds the ref name in the packed-refs file at path by binary search, as git does. go-git would read the
// whole file, to which each plan adds about twenty lines.
func readPackedRef(path, name string) (string, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	lines := bufio.NewReaderSize(file, 512)
	if header, _ := lines.ReadString(
		'\n',
	); !strings.HasPrefix(header, "# pack-refs with:") ||
		!strings.Contains(header, " sorted ") {
		return "", errNeedsGitCLI
	}
	var readErr error
	// readRefAfter returns the first ref whose line starts after offset, or "" at the end of the file.
	readRefAfter := func(offset int) (id, ref string) {
		lines.Reset(io.NewSectionReader(file, int64(offset), info.Size()))
		line, err := lines.ReadString('\n')
		// A line that starts with ^ is the peeled value of the preceding tag.
		for first := true; err == nil && (first || line[0] == '^'); first = false {
			line, err = lines.ReadString('\n')
		}
		if err != nil {
			if !errors.Is(err, io.EOF) {
				readErr = cmp.Or(readErr, err)
			}
			return "", ""
		}
		id, ref, _ = strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		return id, ref
	}
	refOffset := sort.Search(int(info.Size()), func(offset int) bool {
		_, ref := readRefAfter(offset)
		return ref == "" || ref >= name
	})
	if id, ref := readRefAfter(refOffset); ref == name {
		return id, nil
	}
	return "", readErr
}
