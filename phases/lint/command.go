package lint

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
)

func (l *linter) warnManualCheck(task planfile.Task, verify planfile.Field) {
	warning := l.Warnf(
		verify.Body.Start,
		"manual-check",
		"task %d's check is prose: teddy will not run it, and reports the task as attested",
		task.ID,
	)
	command, isCertain := task.Verify.EmbeddedCommand()
	quoted := "`" + command + "`"
	switch index := strings.Index(string(l.Src[verify.Body.Start:verify.Body.End]), quoted); {
	case isCertain && index >= 0:
		span := markdown.Span{Start: verify.Body.Start + index, End: verify.Body.Start + index + len(quoted)}
		l.add(
			warning.WithFix(
				"mark "+quoted+" as the command; `teddy check --fix` does",
				markdown.Edit{Span: span, Text: "<automated>" + command + "</automated>"},
			),
		)
	case command != "":
		l.add(
			warning.WithFix("if the exit code of " + quoted + " determines the result, wrap it in <automated>…</automated>"),
		)
	default:
		l.add(warning.WithFix("write a command in backticks to have it verified"))
	}
}

func (l *linter) checkCommand(check planfile.Check) {
	if check.Kind != planfile.CheckCommand {
		return
	}
	if entity := planfile.FirstXMLEntity(check.Text); entity != "" {
		l.add(l.Warnf(check.Offset, "quoted-entity", "%s is inside quotes, so it is passed to the command undecoded", entity).
			WithFix("if you mean the character, write that: a plan needs no XML escapes"))
	}
	if len(check.Text) > markdown.MaxCommandLength {
		l.add(l.Errorf(check.Offset, "too-large", "the command is %d bytes long; the limit is 64 KiB", len(check.Text)).
			WithFix("put it in a script"))
	} else if alwaysSucceeds, err := cannotFail(check); err != nil {
		l.add(l.Errorf(check.Offset, "bad-command", "the command is not valid shell: %v", err).
			WithFix("correct it, or unmark it to make it a manual check"))
	} else if alwaysSucceeds {
		l.add(l.Warnf(check.Offset, "cannot-fail", "this command always exits with status 0").
			WithFix("let it exit with an error when the work is wrong"))
	} else if strings.Contains(check.Text, "|") {
		if script, _ := check.Script(); hasZeroCountPipeline(script) {
			l.add(
				l.Warnf(check.Offset, "cannot-pass",
					"this pipeline fails for a count of 0 too, because grep then exits with status 1").
					WithFix("write `! grep -q PATTERN FILE`"),
			)
		}
	}
}

// cannotFail reports whether check always exits with status 0, as "test || echo FAIL" does. The error is the
// script's syntax error.
func cannotFail(check planfile.Check) (bool, error) {
	file, err := check.Script()
	return err == nil && !slices.ContainsFunc(file.Stmts, canFail), err
}

func canFail(stmt *syntax.Stmt) bool {
	if stmt.Negated {
		return true
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		if len(cmd.Args) == 2 && cmd.Args[0].Lit() == "exit" {
			return cmd.Args[1].Lit() != "0"
		}
		return len(cmd.Args) == 0 || !slices.Contains([]string{"echo", "printf", "true", ":"}, cmd.Args[0].Lit())
	case *syntax.BinaryCmd:
		return canFail(cmd.Y) || cmd.Op != syntax.OrStmt && canFail(cmd.X)
	case *syntax.ForClause:
		return slices.ContainsFunc(cmd.Do, canFail)
	}
	return true
}
