package git

import (
	"fmt"
	"slices"
	"testing"
)

func TestAddedLinesCoverEveryCommit(t *testing.T) {
	repo := newRepoFromScript(t, `
		git init -qb main; echo old >a; git add a; git commit -qm Base
		git switch -qc work; printf 'old\n++ b/x\n' >a; printf 'gone\n' >'é "q"'; git add -A; git commit -qm One
		git rm -q 'é "q"'; git commit -qm Two
		git switch -q main; echo theirs >b; git add b; git commit -qm Theirs
		git switch -q work; git merge -q --no-commit main; echo smuggled >c; git add c; git commit -qm Merge`)
	added, err := repo.ListAddedLines(t.Context(), "work", "--not", "main")
	var got []string
	for _, line := range added {
		if line.Text != "" {
			got = append(got, fmt.Sprintf("%s:%d:%s", line.Path, line.Line, line.Text))
		}
	}
	if expected := []string{
		":1:One", "a:2:++ b/x",
		`é "q":1:gone`,
		":1:Two", ":1:Merge", "c:1:smuggled",
	}; err != nil ||
		!slices.Equal(got, expected) {
		t.Errorf("Additions = %q, %v; expected %q", got, err, expected)
	}
	paths, err := repo.ListAddedPaths(t.Context(), "work", "--not", "main")
	if expected := []string{"c", `é "q"`}; err != nil || !slices.Equal(paths, expected) {
		t.Errorf("AddedPaths = %q, %v; expected %q", paths, err, expected)
	}
}
