package reconcile

import (
	"bytes"
	"context"
	"os"
	"slices"

	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/checkbox"
	"teddy/phases/project"
)

// This file distinguishes git's writes from the user's edits.

// isFromGit calls list.IsFromGit, or returns errRetryLater while git's index is locked. Call it after reading the file,
// since git writes the index last.
func isFromGit(ctx context.Context, p *project.Project, list *checkbox.List, line checkbox.Line) (bool, error) {
	if refusal := detectGitOperation(p); refusal != nil && refusal.Code == phases.CodeBusy {
		return false, errRetryLater
	}
	return list.IsFromGit(ctx, p, line)
}

func detectGitOperation(p *project.Project) *phases.Refusal {
	if p.Repo == nil {
		return nil
	}
	if _, err := os.Lstat(p.Repo.IndexLockPath()); err == nil {
		return phases.Refuse(markdown.SourceLocation{}, phases.CodeBusy,
			"the git index is locked; if no git command is running, remove %s", p.Repo.IndexLockPath()).
			WithNext(phases.OpSync.Action())
	}
	if command := p.Repo.OperationInProgress(); command != "" {
		return phases.Refuse(markdown.SourceLocation{}, phases.CodeUnmerged,
			"a git %s is unfinished, so ticks and views wait", command).
			WithNext(phases.ShellAction("git %s --continue", command))
	}
	return nil
}

// findWrittenByGit reports, by path, which of saves git wrote: the file is not newer than the index, and has the
// indexed content.
func findWrittenByGit(ctx context.Context, p *project.Project, saves []savedFile) (map[string]bool, error) {
	if p.Repo == nil {
		return nil, nil
	}
	indexModTime := p.Repo.IndexModTime()
	saves = slices.DeleteFunc(slices.Clone(saves), func(s savedFile) bool { return s.modTime.After(indexModTime) })
	if len(saves) == 0 {
		return nil, nil
	}
	names := make([]string, len(saves))
	for i, s := range saves {
		names[i] = ":0:" + p.RepoPath(s.path)
	}
	blobs, err := p.Repo.ReadBlobs(ctx, names...)
	byGit := map[string]bool{}
	for i, blob := range blobs {
		byGit[saves[i].path] = bytes.Equal(stripCR(blob), stripCR(saves[i].src))
	}
	return byGit, err
}

func stripCR(src []byte) []byte { return bytes.ReplaceAll(src, []byte("\r"), nil) }
