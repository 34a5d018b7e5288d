package verify

import (
	"fmt"
	"os"
	"path/filepath"

	"teddy/internal/adapter/process"
	"teddy/mdstate"
	"teddy/phases/project"
	"teddy/phases/store"
)

// Key identifies the inputs of a check.
type Key struct {
	Plan   string
	Code   string // a hash of the code that was checked
	Config string // the digest of CONFIG's commands
	Script string
}

func failuresDirectory(p *project.Project, plan string) string {
	return filepath.Join(p.StateDirectory(), "failures", store.SanitizeRefName(plan))
}

// RecordResult stores a failure of a check. For a pass it reports whether the check is flaky: it failed before with the
// same key.
func RecordResult(p *project.Project, key Key, result process.Result) (flaky bool, err error) {
	path := filepath.Join(failuresDirectory(p, key.Plan), mdstate.ComputeDigest(fmt.Sprintf("%q", key)))
	if result.OK() {
		_, err := os.Stat(path)
		return err == nil, nil
	} else if result.ExitCode == 126 || result.ExitCode == 127 { // a program is missing, so the code was not tested
		return false, nil
	}
	return false, mdstate.WriteFile(path, []byte(key.Script+"\n"))
}

// DeleteResults deletes the results of a plan that is closed.
func DeleteResults(p *project.Project, plan string) error {
	return os.RemoveAll(failuresDirectory(p, plan))
}
