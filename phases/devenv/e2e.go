package devenv

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"teddy/mdstate/markdown"
	"teddy/mdstate/overlayfile"
	"teddy/phases"
	"teddy/phases/project"
)

// ListAffectedPages returns the URLs of the visual-QA targets that match a file in changed, whose keys are repository
// names.
func ListAffectedPages(overlay *overlayfile.Overlay, changed map[string][]string) []string {
	var pages []string
	for _, target := range overlay.VisualQA.Targets {
		files := changed[target.Repo]
		if target.Repo == "" {
			files = slices.Concat(slices.Collect(maps.Values(changed))...)
		}
		isAffected := slices.ContainsFunc(files, func(file string) bool {
			return slices.ContainsFunc(target.Paths, func(pattern string) bool { return phases.MatchesPath(pattern, file) })
		})
		for _, page := range target.URLs {
			if isAffected && !slices.Contains(pages, page) {
				pages = append(pages, page)
			}
		}
	}
	return pages
}

// RunEndToEndTests runs the overlay's preflight commands, loads pages and runs the end-to-end tests. It restarts the
// servers first, so that they run the code under test. evidence has one line for each check that passed.
func (w *Workspace) RunEndToEndTests(
	ctx context.Context,
	spec Spec,
	pages []string,
	next phases.Action,
) (evidence []string, err error) {
	e2e, repo := spec.Overlay.E2E, w.FindRepo(spec.Overlay.E2E.Repo)
	if repo == nil {
		e2e.Run, repo = nil, w.FindRepo("")
	}
	if len(pages)+len(e2e.Run) == 0 {
		return nil, nil
	}
	if len(spec.Overlay.Run)+len(spec.Overlay.Services) > 0 {
		if !w.isRunning() {
			defer func() { err = errors.Join(err, w.stopServers(context.WithoutCancel(ctx))) }()
		}
		if err := w.stopServers(ctx); err != nil {
			return nil, err
		}
		if err := w.Start(ctx, spec); err != nil {
			return nil, err
		}
	}
	run := func(name, command string, env ...string) error {
		step := w.newStep(spec, name, command, repo, "e2e")
		step.Env, step.Next = append(w.BuildEnvironment(e2e.Env), env...), next
		return w.Run(ctx, step)
	}
	for _, command := range e2e.Preflight {
		if err := run("e2e preflight", command); err != nil {
			if refusal := phases.AsRefusal(err); refusal != nil {
				refusal.Code = phases.CodePreflightFailed // an environment failure, not a test failure
			}
			return nil, err
		}
	}
	for _, page := range pages {
		url := w.Expand(page)
		if !isURL(url) {
			url = w.Var(varBaseURL) + "/" + strings.TrimPrefix(url, "/")
		}
		if err := getPage(ctx, url, spec.Config.Timeout); err != nil {
			return nil, phases.Refuse(spec.locateKey("visual_qa"), phases.CodeStepFailed, "the page %s does not load", page).
				WithOutput(err.Error()).
				WithNext(next)
		}
		if spec.Overlay.VisualQA.Run != "" {
			if err := run("visual QA of "+page, spec.Overlay.VisualQA.Run, "QA_URL="+url); err != nil {
				return nil, err
			}
		}
		w.Report(project.Succeeded, "the page "+page+" loads")
		evidence = append(evidence, "the page "+markdown.FormatCodeSpan(page)+" loads")
	}
	for _, command := range e2e.Run {
		if err := run("e2e", command); err != nil {
			return nil, err
		}
		evidence = append(evidence, "end to end: "+markdown.FormatCodeSpan(command))
	}
	return evidence, nil
}
