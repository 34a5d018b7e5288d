package board

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"teddy/mdstate"
	"teddy/phases/project"
)

type taskLog struct {
	Text         string
	Truncated    bool
	Command      string
	EmptyMessage string
}

func loadTaskLog(p *project.Project, file string) taskLog {
	text, truncated, err := readTail(p.Abs(mdstate.Dir), filepath.Join(filepath.Base(mdstate.RuntimeDir), file))
	if errors.Is(err, fs.ErrNotExist) || err == nil && text == "" {
		return taskLog{EmptyMessage: "Nothing has run for this task in this checkout."}
	} else if err != nil {
		return taskLog{EmptyMessage: err.Error()}
	}
	var cleaned strings.Builder
	for line := range strings.Lines(ansi.Strip(text)) {
		line = strings.TrimRight(line, "\r\n")
		// Keep the text after the last carriage return, as a terminal does for a progress bar.
		cleaned.WriteString(line[strings.LastIndexByte(line, '\r')+1:] + "\n")
	}
	return taskLog{Text: cleaned.String(), Truncated: truncated}
}

// readTail reads the last maxLogBytes of the file name in dir. It follows no symbolic link out of dir, because a cloned
// repository may contain one.
func readTail(dir, name string) (text string, truncated bool, err error) {
	file, err := os.OpenInRoot(dir, name)
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", false, err
	}
	skipped := max(0, info.Size()-maxLogBytes)
	data, err := io.ReadAll(io.NewSectionReader(file, skipped, maxLogBytes))
	text = string(data)
	if _, completeLines, found := strings.Cut(text, "\n"); skipped > 0 && found && completeLines != "" {
		text = completeLines
	}
	return text, skipped > 0, err
}
