package lsp

import (
	"context"
	"net/url"
	"path/filepath"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/check"
	"teddy/phases/project"
	"teddy/phases/store"
)

// buffer is the editor's copy of one of teddy's files. It is immutable; an edit creates a new buffer.
type buffer struct {
	sourceText
	uri     string
	version int
	root    string // the directory that contains .teddy, as in the editor's URI
	file    string // relative to root
}

// parseFileURI splits uri into a project root and a relative path. ok is false unless the file is one of teddy's:
// editors attach the server to all Markdown files, and it ignores the others.
func parseFileURI(uri string) (root, file string, ok bool) {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" || !strings.EqualFold(filepath.Ext(parsed.Path), ".md") {
		return "", "", false
	}
	path := parsed.Path
	if parsed.Host != "" && parsed.Host != "localhost" {
		path = "//" + parsed.Host + path
	} else if filepath.VolumeName(path[1:]) != "" { // /C:/…
		path = path[1:]
	}
	index := strings.LastIndex(path, "/"+mdstate.Dir+"/")
	if before, isWorkflow := strings.CutSuffix(path, "/"+mdstate.WorkflowFile); isWorkflow {
		index = len(before)
	}
	file = path[index+1:]
	return filepath.Clean(path[:index+1]), file, index >= 0 && !phases.MatchesPath(mdstate.RuntimeDir, file)
}

// fileURI returns the URI of file, which is relative to b.root.
func (b *buffer) fileURI(file string) string {
	uri := url.URL{Scheme: "file", Path: filepath.ToSlash(filepath.Join(b.root, file))}
	if share, ok := strings.CutPrefix(uri.Path, "//"); ok {
		host, path, _ := strings.Cut(share, "/")
		uri.Host, uri.Path = host, "/"+path
	} else if !strings.HasPrefix(uri.Path, "/") {
		uri.Path = "/" + uri.Path
	}
	return uri.String()
}

// document is a buffer and the current state of its project. Each request creates a new one, so no response uses
// stale state.
type document struct {
	*buffer
	project      *project.Project
	isStandalone bool             // outside a project, or the stale copy in a teammate's worktree
	planState    *store.PlanState // nil unless loadPlan found a plan
}

func (b *buffer) openDocument() *document {
	p, err := project.Open(b.root)
	if root, _ := project.RealPath(b.root); err == nil && p.Root == root {
		return &document{buffer: b, project: p}
	}
	return &document{buffer: b, project: &project.Project{Root: b.root}, isStandalone: true}
}

func (d *document) loadPlan(ctx context.Context) (err error) {
	if mdstate.IsPlanPath(d.file) {
		d.planState, err = store.LoadPlanText(ctx, d.project, d.project.PlanFileAt(d.file), d.src)
	}
	return err
}

// lint checks src as `teddy check FILE` does.
func (d *document) lint(ctx context.Context, src []byte) ([]markdown.Diagnostic, error) {
	if d.isStandalone {
		return check.LintStandaloneFile(ctx, d.file, src), nil
	}
	return check.LintFile(ctx, d.project, d.file, src)
}
