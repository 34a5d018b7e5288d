package lint

import (
	"os"
	"path/filepath"
	"testing"

	"teddy/internal/adapter/process"
	"teddy/internal/adapter/shell"
	"teddy/mdstate/planfile"
)

// The lint must agree with bash: it reports exactly the scripts that fail both with and without a match.
func TestZeroCountPipelineAgreesWithBash(t *testing.T) {
	dir := t.TempDir()
	for _, script := range []string{
		`grep -c old f | grep -qx 0`, `grep --count old f | grep -q '^0$'`, `cat f | grep -ic old | xargs test 0 -eq`,
		`grep old f | wc -l | grep -qx " *0"`, `test -f f && grep -c old f | grep -qx 0`,
		`grep -c old f | grep -qx 1`, `grep -c old f | grep -qvx 0`, `grep -c old f | xargs test 0 -lt`,
		`test "$(grep old f | wc -l)" -eq 0`, `! grep -q old f`, `echo 0 | grep -qx 0`,
		`! grep -c old f | grep -qx 0`,
		`(grep -c old f || true) | grep -qx 0`,
	} {
		canPass := false
		for _, content := range []string{"old\n", "new\n"} {
			if err := os.WriteFile(filepath.Join(dir, "f"), []byte(content), 0o666); err != nil {
				t.Fatal(err)
			}
			result, err := process.Run(t.Context(), process.Command{Argv: shell.StrictArgv(script), Dir: dir})
			canPass = canPass || err == nil && result.OK()
		}
		parsed, err := planfile.Check{Kind: planfile.CheckCommand, Text: script}.Script()
		if err != nil || hasZeroCountPipeline(parsed) == canPass {
			t.Errorf("%s: it can pass is %t, and the lint disagrees; %v", script, canPass, err)
		}
	}
}
