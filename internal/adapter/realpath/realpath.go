// Package realpath resolves the symbolic links in a path to find the file that a write to it would modify.
package realpath

import (
	"os"
	"path/filepath"
	"strings"
)

// maxSymlinks terminates a symbolic link cycle, as the kernel does.
const maxSymlinks = 40

// Resolve resolves the symbolic links in the absolute path, one component at a time. Unlike filepath.EvalSymlinks, it
// accepts a file that does not exist yet, and a link to one.
func Resolve(path string) string {
	resolved, rest := splitPath(path)
	for linkCount := 0; len(rest) > 0; {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil || linkCount == maxSymlinks {
			resolved = next
			continue
		}
		linkCount++
		root, components := splitPath(target)
		if rest = append(components, rest...); filepath.IsAbs(target) {
			resolved = root
		}
	}
	return resolved
}

func splitPath(path string) (root string, components []string) {
	volume := filepath.VolumeName(path)
	return volume + string(filepath.Separator), strings.Split(filepath.ToSlash(path[len(volume):]), "/")
}
