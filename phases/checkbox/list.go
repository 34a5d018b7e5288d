package checkbox

import (
	"bytes"
	"errors"
	"os"
	"slices"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
)

// List is the Progress list of one text of a plan or a ticket.
type List struct {
	Doc   *markdown.Doc
	Lines []Line
	// Unmanaged is set if this checkout must not repair the stamps. Each Line's recorded entry is then derived from
	// the file.
	Unmanaged bool

	written markdown.Checklist
	parse   func(src []byte) markdown.Checklist
	render  func([]markdown.Entry) []byte
	action  func(Line) phases.Action
	// refusedTextFile is the runtime file that keeps the last text in which teddy wrote a refusal, or "".
	refusedTextFile string
	gitVersions     *gitVersions // loaded by the first call of IsFromGit
}

// Action returns a line's request as it is made on the command line.
func (l *List) Action(line Line) phases.Action { return l.action(line) }

// Locate returns where a line is in the file.
func (l *List) Locate(line Line) markdown.SourceLocation { return l.Doc.Locate(line.Written.Offset) }

// Requests returns the lines that request something.
func (l *List) Requests() []Line {
	return slices.DeleteFunc(slices.Clone(l.Lines), func(line Line) bool { return line.Request == None })
}

// Replace returns the file's text with some entries replaced. Every other line stays as it is written.
func (l *List) Replace(replacements ...markdown.Entry) []byte {
	var entries []markdown.Entry
	seen := map[string]bool{}
	for _, entry := range l.written.Entries {
		if replacement, found := (markdown.Checklist{Entries: replacements}).Entry(entry.Key); found {
			entry = replacement
		}
		if !seen[entry.Key] {
			entries, seen[entry.Key] = append(entries, entry), true
		}
	}
	return l.render(entries)
}

// ErrFileChanged reports that a file was modified after its List was read.
var ErrFileChanged = errors.New("the file was modified concurrently")

// Write replaces the text that the list was read from, or fails with ErrFileChanged.
func (l *List) Write(p *project.Project, src []byte) error {
	err := p.Update(l.Doc.Path, func(current []byte) ([]byte, error) {
		if !bytes.Equal(current, l.Doc.Src) {
			return nil, ErrFileChanged
		}
		return src, nil
	})
	hasRefusal := func(entry markdown.Entry) bool { return entry.RefusalReason != "" }
	if err != nil || l.refusedTextFile == "" || !slices.ContainsFunc(l.parse(src).Entries, hasRefusal) {
		return err
	}
	path, err := p.RuntimePath(l.refusedTextFile)
	if err != nil {
		return err
	}
	return os.WriteFile(path, src, 0o600)
}

// ReadLastRefusedText returns the text of a plan in which teddy last wrote a refusal. It is only
// a hint: without it a refusal is cleared sooner, or a box must be ticked once more.
func (l *List) ReadLastRefusedText(p *project.Project) []byte {
	src, _ := p.Read(mdstate.RuntimeDir + "/" + l.refusedTextFile)
	return src
}

// Rewrite reads a list, and replaces the entry of each line for which edit returns true. It retries if the file
// is modified concurrently.
func Rewrite(p *project.Project, read func() (*List, error), edit func(*List, Line) (markdown.Entry, bool)) error {
	list, err := read()
	if err != nil || list.Doc.HasConflict() {
		return err
	}
	var replacements []markdown.Entry
	for _, line := range list.Lines {
		if entry, replaced := edit(list, line); replaced {
			replacements = append(replacements, entry)
		}
	}
	if len(replacements) == 0 {
		return nil
	}
	if err = list.Write(p, list.Replace(replacements...)); errors.Is(err, ErrFileChanged) {
		return Rewrite(p, read, edit)
	}
	return err
}
