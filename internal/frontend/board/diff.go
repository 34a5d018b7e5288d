package board

import (
	"context"
	"errors"
	"strings"

	"teddy/internal/adapter/git"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases/project"
	"teddy/phases/store"
)

type taskDiff struct {
	Lines          []diffLine
	Added, Removed int
	OmittedCount   int    // the number of lines beyond maxDiffLines
	Command        string // the command that prints the full diff
	EmptyMessage   string // shown instead of Lines if there is no diff
}

type diffLine struct{ Kind, Text string }

func loadTaskDiff(ctx context.Context, p *project.Project, stamp *planfile.TaskStamp) taskDiff {
	if stamp == nil || stamp.Status != planfile.Done || stamp.BaseCommit == "" || p.Repo == nil {
		return taskDiff{EmptyMessage: "No commit is recorded for this task."}
	}
	patch, err := p.Repo.Diff(ctx, stamp.BaseCommit, stamp.Commit, nil, store.ManagedRepoPaths(p))
	if _, isGitError := errors.AsType[*git.Error](err); isGitError {
		return taskDiff{EmptyMessage: "This clone does not have the task's commits."}
	} else if err != nil {
		return taskDiff{EmptyMessage: err.Error()}
	} else if patch == "" {
		return taskDiff{EmptyMessage: "The task changed no file."}
	}
	d := parsePatch(patch)
	d.Command = "git diff " + stamp.BaseCommit + " " + stamp.Commit
	return d
}

func parsePatch(patch string) taskDiff {
	var d taskDiff
	inHunk := false
	for text := range strings.Lines(patch) {
		text, kind := strings.TrimRight(text, "\r\n"), "context"
		switch {
		case strings.HasPrefix(text, "diff --git "):
			text, kind, inHunk = parseDiffHeader(strings.TrimPrefix(text, "diff --git ")), "file", false
		case strings.HasPrefix(text, "@@"):
			kind, inHunk = "hunk", true
		case !inHunk && (strings.HasPrefix(text, "index ") || strings.HasPrefix(text, "--- ") ||
			strings.HasPrefix(text, "+++ ")):
			continue
		case !inHunk:
			kind = "hunk"
		case strings.HasPrefix(text, "+"):
			kind = "added"
			d.Added++
		case strings.HasPrefix(text, "-"):
			kind = "removed"
			d.Removed++
		}
		if len(d.Lines) == maxDiffLines {
			d.OmittedCount++
		} else {
			d.Lines = append(d.Lines, diffLine{kind, markdown.Truncate(text, maxLineLength)})
		}
	}
	return d
}

// parseDiffHeader returns "x" for the pair "a/x b/x", and the pair unchanged for a rename.
func parseDiffHeader(pair string) string {
	if name, ok := strings.CutPrefix(pair[len(pair)/2:], " b/"); ok && pair == "a/"+name+" b/"+name {
		return name
	}
	return pair
}
