package git

import (
	"fmt"
	"os/exec"
	"testing"

	"teddy/internal/testutil/plantest"
)

// createHistory commits 30 versions of a file, which pack as deltas, and tags three of the commits.
func createHistory(t *testing.T, initFlags, finalScript string) *Repo {
	t.Helper()
	cmd := exec.Command("bash", "-ec", "git init -q "+initFlags+`
		seq 2000 > file
		for n in $(seq 30); do echo $n >> file; git add file; git commit -qm "Version $n" -m Body; done
		git tag teddy/pre-unify/01 HEAD~2
		git tag --annotate --message=Annotated teddy/pre-unify/02 HEAD~1
		git tag other
	`+finalScript)
	cmd.Dir, cmd.Env = t.TempDir(), append(Environ(), plantest.IsolatedEnv(t.TempDir())...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return Open(cmd.Dir)
}

func TestPackedBlobsAreReadInProcess(t *testing.T) {
	repo := createHistory(t, "", "git gc -q --aggressive")
	for age := range 30 {
		id, err := repo.Run(t.Context(), "rev-parse", fmt.Sprintf("HEAD~%d:file", age))
		if err != nil {
			t.Fatal(err)
		}
		if content, err := repo.readPackedObject(id); err != nil || !MatchesBlobID(id, content) {
			t.Errorf("blob %s: got %d bytes, %v", id, len(content), err)
		}
	}
}

func TestTagsAreListedInEveryStorageFormat(t *testing.T) {
	for name, test := range map[string]struct{ initFlags, finalScript string }{
		"loose":   {},
		"packed":  {finalScript: "git gc -q"},
		"SHA-256": {initFlags: "--object-format=sha256"},
	} {
		repo := createHistory(t, test.initFlags, test.finalScript)
		tags, err := repo.ListTags(t.Context(), "teddy/pre-")
		expected, _ := repo.Run(t.Context(), "rev-parse", "HEAD~2", "HEAD~1")
		if err != nil || len(tags) != 2 || tags[0].Commit+"\n"+tags[1].Commit != expected || tags[1].Subject != "Version 29" {
			t.Fatalf("%s: got %+v, %v", name, tags, err)
		}
		if tag, found, err := repo.ResolveTag(t.Context(), tags[0].Tag); err != nil || !found || tag != tags[0] {
			t.Errorf("%s: got %+v, %v; expected %+v", name, tag, err, tags[0])
		}
		if _, found, err := repo.ResolveTag(t.Context(), "teddy/pre-unify/0"); found || err != nil {
			t.Errorf("%s: a prefix resolved as a tag: %v", name, err)
		}
	}
}

func TestLightweightTagsAreListedInProcess(t *testing.T) {
	tags, err := createHistory(t, "", "git gc -q").listTagsInProcess("teddy/pre-unify/01")
	if err != nil || len(tags) != 1 || tags[0].Subject != "Version 28" {
		t.Errorf("got %+v, %v", tags, err)
	}
}
