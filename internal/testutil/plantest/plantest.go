// Package plantest writes plans for tests and benchmarks.
package plantest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// IsolatedEnv returns the environment variables that isolate git and teddy in the temporary directory home.
func IsolatedEnv(home string) []string {
	return []string{
		"HOME=" + home,
		"XDG_DATA_HOME=", "XDG_CONFIG_HOME=", "GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=Tester",
		"GIT_AUTHOR_EMAIL=tester@example.com", "GIT_COMMITTER_NAME=Tester", "GIT_COMMITTER_EMAIL=tester@example.com",
	}
}

// Path returns the path of the plan with an id such as "01-02".
func Path(id string) string {
	phase, _, _ := strings.Cut(id, "-")
	return ".teddy/phases/" + phase + "-work/" + id + "-PLAN.md"
}

// Plan returns a plan that passes the approve gate. Each spec is a task,
//
//	ROLE:WAVE:FILES[:VERIFY]
//
// or one of protect=PATH, depends=ID, check=COMMAND and raw=TEXT, which goes
// among the tasks. ROLE is empty in a solo plan, WAVE may go on with attributes
// (`1 after=2`), and VERIFY is `test -f` on the first file by default. Task N
// is named "Write FILES" and satisfies AC-N.
func Plan(id string, specs ...string) string {
	var roles, depends []string
	var criteria, tasks, protected, checks strings.Builder
	taskNumber := 0
	for _, spec := range specs {
		switch key, value, _ := strings.Cut(spec, "="); key {
		case "protect":
			protected.WriteString("- " + value + "\n")
		case "depends":
			depends = append(depends, value)
		case "check":
			checks.WriteString("- [ ] `" + value + "`\n")
		case "raw":
			tasks.WriteString(value + "\n\n")
		default:
			fields := append(strings.SplitN(spec, ":", 4), "")
			role, wave, files := "", fields[1], fields[2]
			if fields[0] != "" {
				if role = ` role="` + fields[0] + `"`; !slices.Contains(roles, fields[0]) {
					roles = append(roles, fields[0])
				}
			}
			firstFile, _, _ := strings.Cut(files, ",")
			taskNumber++
			fmt.Fprintf(
				&criteria,
				"### AC-%d: %s is written\n\nGiven the project\nWhen task %[1]d is done\nThen %[2]s is right\n\n", taskNumber,
				files,
			)
			fmt.Fprintf(
				&tasks,
				"<task type=\"auto\"%s wave=%s>\n  <name>Write %s</name>\n  <files>%[3]s</files>\n"+
					"  <action>Write %[3]s with care.</action>\n  <verify>%s</verify>\n  <done>AC-%d is satisfied</done>\n</task>\n\n",
				role, wave, files,
				cmp.Or(fields[3], "test -f "+firstFile),
				taskNumber,
			)
		}
	}
	team := ""
	if len(roles) > 0 {
		team = "team:\n  roles:\n    - name: " + strings.Join(roles, "\n    - name: ") + "\n"
	}
	return fmt.Sprintf(
		"---\ndepends_on: [%s]\n%s---\n\n# Plan %s: Some work\n\n## Objective\n\nWrite some files.\n\n"+
			"## Acceptance Criteria\n\n%s## Tasks\n\n%s## Boundaries\n\n### DO NOT CHANGE\n\n%s\n## Verification\n\n%s",
		strings.Join(depends, ", "),
		team, id,
		&criteria,
		&tasks,
		cmp.Or(protected.String(), "- None\n"),
		&checks,
	)
}
