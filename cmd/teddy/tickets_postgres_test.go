package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// cmdStartPostgres starts a PostgreSQL server for one script. It listens only on a socket in a temporary directory.
func cmdStartPostgres(ts *testscript.TestScript, _ bool, _ []string) {
	initdb, err := exec.LookPath("initdb")
	if debianPaths, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); err != nil && len(debianPaths) > 0 {
		initdb, err = debianPaths[len(debianPaths)-1], nil
	}
	ts.Check(err)
	dir, err := os.MkdirTemp("", "pg") // a socket's path must be short
	ts.Check(err)
	run := func(program string, args ...string) error {
		argv := append([]string{filepath.Join(filepath.Dir(initdb), program), "-D", dir + "/data"}, args...)
		if os.Geteuid() == 0 { // the server refuses to run as root
			argv = append([]string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}, argv...)
		}
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
		out, err := cmd.CombinedOutput()
		if err != nil {
			ts.Logf("%s: %s", strings.Join(argv, " "), out)
		}
		return err
	}
	ts.Defer(func() {
		_ = run("pg_ctl", "stop", "--mode=immediate")
		os.RemoveAll(dir)
	})
	if os.Geteuid() == 0 {
		ts.Check(os.Chown(dir, 65534, 65534))
	}
	ts.Check(run("initdb", "--username=tester", "--auth=trust", "--no-sync"))
	ts.Check(run("pg_ctl", "start", "--wait", "--log="+dir+"/log", "--options=-c listen_addresses= -c fsync=off -k "+dir))
	ts.Setenv("PGHOST", dir)
	ts.Setenv("PGUSER", "tester")
}
