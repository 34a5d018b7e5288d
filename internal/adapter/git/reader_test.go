package git

import (
	"os/exec"
	"strings"
	"testing"

	"teddy/internal/testutil/plantest"
)

func newRepoFromScript(t *testing.T, script string) *Repo {
	t.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir, cmd.Env = t.TempDir(), append(Environ(), plantest.IsolatedEnv(t.TempDir())...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return Open(cmd.Dir)
}

func TestInProcessRefReadsMatchGit(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			repo := newRepoFromScript(t, `
				git init -qb main --object-format=`+format+`; git commit -qm One --allow-empty
				for name in a a-b a.b a0 é b/c b-c $(printf %0200d/ 1 2 3 4)long $(seq 60); do
					git update-ref refs/teddy/$name $(echo $name | git hash-object -w --stdin)
				done
				for n in 1 2 3; do git tag -am Tag v$n; done
				git pack-refs --all; git commit -qm Two --allow-empty
				git update-ref refs/teddy/a $(echo newer | git hash-object -w --stdin)`)
			expected, err := repo.ListRefs(t.Context())
			if err != nil || len(expected) != 72 {
				t.Fatal(len(expected), err)
			}
			expected["HEAD"] = expected["refs/heads/main"]
			for _, absent := range []string{"refs/a", "refs/teddy/a-", "refs/teddy/600", "refs/tags/v", "refs/z"} {
				expected[absent] = ""
			}
			t.Setenv("PATH", "")
			for name, id := range expected {
				if got, err := repo.ResolveRef(t.Context(), name); got != id || err != nil {
					t.Errorf("Ref(%s) = %q, %v; expected %q", name, got, err, id)
				}
			}
			blob, err := repo.ReadBlobRef(t.Context(), "refs/teddy/a")
			if string(blob) != "newer\n" || err != nil || !MatchesBlobID(expected["refs/teddy/a"], blob) ||
				MatchesBlobID(expected["refs/teddy/a0"], blob) {
				t.Errorf("ReadBlobRef = %q, %v", blob, err)
			}
		})
	}
}

func TestUnsortedPackedRefsFallBackToGit(t *testing.T) {
	repo := newRepoFromScript(t, `git init -qb main; git commit -qm One --allow-empty
		for name in z m a; do echo $(git rev-parse HEAD) refs/tags/$name; done >.git/packed-refs`)
	head, _ := repo.Head(t.Context())
	for name := range strings.FieldsSeq("z m a") {
		if got, err := repo.ResolveRef(t.Context(), TagRefPrefix+name); got != head || got == "" || err != nil {
			t.Errorf("Ref(%s) = %q, %v; expected %q", name, got, err, head)
		}
	}
}
