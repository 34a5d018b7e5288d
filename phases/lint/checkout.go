package lint

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"teddy/internal/adapter/realpath"
	"teddy/mdstate"
	"teddy/mdstate/configfile"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
)

// Checkout is the user's checkout, against which a plan's commands and boundaries are linted. It is read lazily and
// once.
type Checkout struct {
	project *project.Project
	config  func() *configfile.Config
	files   func() ([]string, error) // tracked, or untracked and not ignored
	matches *sync.Map                // the result of matchesAnyFile for each pattern, since plans repeat their boundaries
}

// NewCheckout returns the Checkout of a project.
func NewCheckout(ctx context.Context, p *project.Project) Checkout {
	return Checkout{
		project: p,
		matches: &sync.Map{},
		config: sync.OnceValue(func() *configfile.Config {
			src, _ := p.Read(mdstate.ConfigFile) // the lint of that file reports an error
			return configfile.Parse(mdstate.ConfigFile, src)
		}),
		files: sync.OnceValues(func() ([]string, error) {
			files, err := p.Repo.ListFiles(ctx)
			for i, file := range files {
				files[i] = p.ProjectPath(file)
			}
			return files, err
		}),
	}
}

// checkPlan lints a plan that awaits approval or amendment.
func (c Checkout) checkPlan(state *store.PlanState) []markdown.Diagnostic {
	if state.State != phases.Draft && state.State != phases.Amending || len(state.Written.Tasks) > phases.MaxTasks {
		return nil
	}
	return append(c.checkCommandPaths(state), c.checkBoundaries(state.Written)...)
}

// checkCommandPaths reports each check that names the project's directory. Checks run in worktrees, so such
// a check would test the user's checkout, which lacks the change.
func (c Checkout) checkCommandPaths(state *store.PlanState) (diagnostics []markdown.Diagnostic) {
	roots := []string{c.project.Root}
	if home, err := os.UserHomeDir(); err == nil {
		if rest, found := strings.CutPrefix(c.project.Root, realpath.Resolve(home)+"/"); found {
			roots = append(roots, home+"/"+rest, "~/"+rest, "$HOME/"+rest, "${HOME}/"+rest)
		}
	}
	for _, check := range phases.FilterCommandChecks(phases.ListChecks(state.Written, c.config())) {
		if stamp := state.Progress.Task(
			check.Task,
		); stamp != nil &&
			(stamp.Status == planfile.Done || stamp.Status == planfile.Running) {
			continue // an amendment cannot change it
		}
		text := strings.NewReplacer(`"`, "", "'", "", `\ `, " ").Replace(check.Text)
		if index := slices.IndexFunc(roots, func(root string) bool { return containsPath(text, root) }); index >= 0 {
			diagnostics = append(diagnostics, markdown.Diagnostic{
				SourceLocation: check.Location,
				Severity:       markdown.Error,
				Code:           "checkout-path",
				Message: fmt.Sprintf(
					"the check %s names %s, so it would test your checkout and not the worktree",
					check.Name,
					roots[index],
				),
				Fix: "give the path from the project's root, where checks run",
			})
		}
	}
	return diagnostics
}

// containsPath reports whether script names directory or a path below it.
func containsPath(script, directory string) bool {
	const delimiters = " \t\n;&|()<>=:,"
	for start := 0; ; start++ {
		index := strings.Index(script[start:], directory)
		if index < 0 {
			return false
		}
		start += index
		end := start + len(directory)
		if (start == 0 || strings.ContainsRune(delimiters, rune(script[start-1]))) &&
			(end == len(script) || strings.ContainsRune(delimiters+"/", rune(script[end]))) {
			return true
		}
	}
}

// checkBoundaries reports each DO NOT CHANGE entry that matches no file, as a misspelt one does.
func (c Checkout) checkBoundaries(plan *planfile.Plan) (diagnostics []markdown.Diagnostic) {
	if c.project.Repo == nil || len(plan.Boundaries.Protected) > phases.MaxPaths {
		return nil
	}
	for _, protected := range plan.Boundaries.Protected {
		hasOtherWarning := protected.AmbiguityReason != "" || isHomePath(protected.Value) ||
			phases.IsOutsideProject(strings.TrimPrefix(protected.Value, "/"))
		if !hasOtherWarning && !c.matchesAnyFile(protected.Value) {
			diagnostics = append(diagnostics, plan.Warnf(protected.Offset, "unmatched-boundary",
				"%+q matches no file, so it only keeps one from being created", protected.Value).
				WithFix("if it is to protect a file that exists, correct the path"))
		}
	}
	return diagnostics
}

// matchesAnyFile is also true if git cannot list the files.
func (c Checkout) matchesAnyFile(pattern string) bool {
	if matches, cached := c.matches.Load(pattern); cached {
		return matches == true
	}
	matches := c.project.Exists(strings.TrimPrefix(pattern, "/"))
	if !matches {
		files, err := c.files()
		plan := &planfile.Plan{Boundaries: planfile.Boundaries{Protected: []planfile.ProtectedPath{{Value: pattern}}}}
		matches = err != nil || slices.ContainsFunc(files, func(file string) bool {
			return phases.CheckBoundaries(plan, file).Access != phases.Undeclared
		})
	}
	c.matches.Store(pattern, matches)
	return matches
}
