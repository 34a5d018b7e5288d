package client

import (
	"path/filepath"
	"slices"

	"teddy/mdstate"
)

// ListRegisteredFiles lists the files below root that register teddy's hooks with the client.
func (c Client) ListRegisteredFiles(root string) []string {
	return slices.DeleteFunc(append([]string{c.HookFile}, c.OverridingFiles...), func(file string) bool {
		src, _ := mdstate.ReadFile(filepath.Join(root, file), file) // an unreadable file registers nothing
		return !c.IsRegisteredIn(src)
	})
}

// ListHookFiles lists the hook files of every client. A worktree needs its own copy of
// each, whether or not it is committed.
func ListHookFiles(root string) []string {
	var files []string
	for _, client := range All() {
		files = append(files, client.ListRegisteredFiles(root)...)
	}
	return files
}
