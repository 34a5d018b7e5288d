package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/terminal"
	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/check"
	"teddy/phases/project"
	"teddy/phases/status"
	"teddy/phases/store"
)

type checkResult struct {
	Diagnostics []markdown.Diagnostic `json:"diagnostics"`
	Fixed       []markdown.Diagnostic `json:"fixed,omitempty"`

	checker check.Checker // zero outside a project
}

func (a *app) checkCommand() *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "lint the project, or some files; exit 1 on errors",
		ArgsUsage: "[PATH…]",
		Flags:     []cli.Flag{&cli.BoolFlag{Name: "fix", Usage: "apply the safe automatic fixes to drafts and views"}},
		Action:    a.runCheck,
	}
}

func (a *app) runCheck(ctx context.Context, c *cli.Command) error {
	p, err := a.openProject()
	if err != nil && (!phases.HasCode(err, phases.CodeNoProject) || c.NArg() == 0) {
		return err
	}
	result := checkResult{}
	if p != nil {
		result.checker = check.New(ctx, p)
	}
	reduceGCFrequency()
	if c.NArg() == 0 {
		err = result.addProject(ctx, p, c.Bool("fix"))
	} else {
		err = nil
		for _, arg := range c.Args().Slice() {
			err = errors.Join(err, result.addPath(ctx, p, a.resolvePath(arg), arg, c.Bool("fix")))
		}
	}
	if err != nil {
		return err
	}
	errs := markdown.FilterErrors(result.Diagnostics)
	next := phases.OpStatus.Action()
	switch {
	case slices.ContainsFunc(result.Diagnostics, func(d markdown.Diagnostic) bool { return len(d.Edits) > 0 }):
		next = a.commandLine("--fix")
	case slices.ContainsFunc(errs, func(d markdown.Diagnostic) bool { return d.Code == "duplicate-id" }):
		next = phases.OpRenumber.Action()
	case len(errs) > 0:
		next = a.commandLine()
	case p != nil:
		next = status.NextAction(ctx, p, nil)
	}
	err = respond(a, result, next, func() {
		for _, fixed := range result.Fixed {
			a.stdout.PrintLinef(
				"%s %s %s",
				terminal.Bold(fixed.SourceLocation.String()+":"),
				terminal.Green("fixed["+fixed.Code+"]:"),
				fixed.Message,
			)
		}
		a.stdout.PrintDiagnostics(result.Diagnostics)
		a.stdout.PrintLinef("%s, %s.", phases.Pluralize(len(errs), "error"),
			phases.Pluralize(len(result.Diagnostics)-len(errs), "warning"))
	})
	if err == nil && len(errs) > 0 {
		return exitCode(exitRefused)
	}
	return err
}

func (r *checkResult) addProject(ctx context.Context, p *project.Project, fix bool) error {
	diagnostics, err := check.LintProject(ctx, p)
	if err != nil {
		return err
	}
	var fixable []string
	for _, d := range diagnostics {
		if fix && len(d.Edits) > 0 && !slices.Contains(fixable, d.File) {
			fixable = append(fixable, d.File)
		}
	}
	for _, file := range fixable {
		fixed, err := execute(ctx, p, check.FixRequest{File: file})
		if r.Fixed = append(r.Fixed, fixed...); err != nil {
			return err
		}
	}
	if len(fixable) > 0 {
		return r.addProject(ctx, p, false)
	}
	r.Diagnostics = append(r.Diagnostics, diagnostics...)
	return nil
}

// addPath checks a file, each plan file in a directory or, if path does not exist, the plan whose ID is name.
func (r *checkResult) addPath(ctx context.Context, p *project.Project, path, name string, fix bool) error {
	info, err := os.Stat(path)
	if err != nil && p != nil {
		if p.Exists(name) { // name is relative to the project root, as in diagnostics
			return r.addFile(ctx, p, p.Abs(name), name, fix)
		} else if state, err := store.FindPlan(ctx, p, name); err == nil {
			return r.addFile(ctx, p, p.Abs(state.Path), state.Path, fix)
		}
	}
	if err != nil {
		return newNoFileError(name)
	} else if !info.IsDir() {
		return r.addFile(ctx, p, path, name, fix)
	}
	return filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !mdstate.IsPlanPath(entry.Name()) {
			return err
		}
		rel, _ := filepath.Rel(path, file)
		return r.addFile(ctx, p, file, filepath.Join(name, rel), fix)
	})
}

func newNoFileError(name string) error {
	return phases.Refuse(markdown.SourceLocation{}, phases.CodeNoFile, "there is no file or plan %q", name).
		WithNext(phases.OpStatus.Action())
}

func (r *checkResult) addFile(ctx context.Context, p *project.Project, path, name string, fix bool) error {
	lintText := func(src []byte) ([]markdown.Diagnostic, error) {
		return check.LintStandaloneFile(ctx, filepath.ToSlash(name), src), nil
	}
	relativePath, isInside := "", false
	if p != nil {
		if relativePath, isInside = p.RelativeTeddyPath(path); isInside {
			lintText = func(src []byte) ([]markdown.Diagnostic, error) { return r.checker.LintFile(ctx, relativePath, src) }
		}
	}
	src, err := mdstate.ReadFile(path, name)
	if diagnostic, ok := errors.AsType[markdown.Diagnostic](err); ok {
		r.Diagnostics = append(r.Diagnostics, diagnostic)
		return nil
	}
	var fixed []markdown.Diagnostic
	if err == nil && fix && isInside {
		if fixed, err = execute(ctx, p, check.FixRequest{File: relativePath}); err == nil {
			src, err = p.Read(relativePath)
		}
	} else if err == nil && fix {
		if src, fixed, err = check.FixText(src, lintText); err == nil && len(fixed) > 0 {
			err = mdstate.WriteFile(path, src)
		}
	}
	if err != nil {
		return err
	}
	diagnostics, err := lintText(src)
	r.Diagnostics, r.Fixed = append(r.Diagnostics, diagnostics...), append(r.Fixed, fixed...)
	return err
}
