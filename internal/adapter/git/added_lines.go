package git

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// AddedLine is a line that a commit adds to a file, or a line of its message.
type AddedLine struct {
	Commit string
	Path   string // "" in the message
	Line   int
	Text   string
}

// ListAddedLines lists the lines that the commits selected by revisions add. It diffs each commit separately, because a
// line that a later commit removes is still in the history. Every file is read as text.
func (r *Repo) ListAddedLines(ctx context.Context, revisions ...string) ([]AddedLine, error) {
	const messageStart, messageEnd = "\x00commit ", "\x00end"
	out, err := r.Run(ctx, slices.Concat([]string{
		"log", "--reverse", "--root", "--patch", "--unified=0", "--inter-hunk-context=0", "--text",
		"--diff-merges=combined", "--find-renames", "--no-color", "--no-ext-diff", "--no-textconv", "--no-relative",
		"--no-show-signature", "--no-notes", "--submodule=short", "--src-prefix=a/", "--dst-prefix=b/",
		"--format=%x00commit %H%n%B%n%x00end",
	}, revisions, []string{"--"})...)
	var additions []AddedLine
	var current AddedLine
	// parentCount is the number of prefix columns in the current hunk, and 0 outside a hunk.
	inMessage, parentCount := false, 0
	for line := range strings.SplitSeq(out, "\n") {
		switch {
		case strings.HasPrefix(line, messageStart):
			current, inMessage, parentCount = AddedLine{Commit: line[len(messageStart):], Line: 1}, true, 0
		case line == messageEnd:
			inMessage = false
		case inMessage:
			current.Text = line
			additions, current.Line = append(additions, current), current.Line+1
		case strings.HasPrefix(line, "diff "):
			parentCount = 0
		case strings.HasPrefix(line, "@@"):
			parentCount = len(line) - len(strings.TrimLeft(line, "@")) - 1
			_, newRange, _ := strings.Cut(line, " +")
			current.Line, _ = strconv.Atoi(newRange[:strings.IndexAny(newRange, ", ")])
		case parentCount == 0 && strings.HasPrefix(line, "+++ "):
			current.Path = strings.TrimSuffix(line[4:], "\t")
			if unquoted, err := strconv.Unquote(current.Path); err == nil {
				current.Path = unquoted
			}
			current.Path = strings.TrimPrefix(current.Path, "b/")
		case parentCount > 0 && len(line) >= parentCount && !strings.ContainsAny(line[:parentCount], `-\`):
			if current.Text = line[parentCount:]; !strings.Contains(line[:parentCount], " ") {
				additions = append(additions, current)
			}
			current.Line++
		}
	}
	return additions, err
}

// ListAddedPaths lists the paths that any of the selected commits creates.
func (r *Repo) ListAddedPaths(ctx context.Context, revisions ...string) ([]string, error) {
	out, err := r.Run(
		ctx,
		slices.Concat(
			[]string{
				"log", "-z", "--root", "--format=", "--name-only", "--no-renames", "--no-relative", "--diff-filter=A",
				"--no-show-signature", "--diff-merges=combined",
			},
			revisions,
			[]string{"--"},
		)...)
	return slices.Compact(slices.Sorted(slices.Values(splitNUL(out)))), err
}
