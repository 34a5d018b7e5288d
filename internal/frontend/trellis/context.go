package trellis

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode/utf8"
)

// InjectionMarker starts injected context. If it is absent, Trellis' sub-agents load their context themselves.
const InjectionMarker = "<!-- trellis-hook-injected -->"

// ParseJob returns the job of a Trellis sub-agent type: "implement", "check" or "research". It returns "" for other
// types.
func ParseJob(agentType string) string {
	job, ok := strings.CutPrefix(agentType, "trellis-")
	if ok && slices.Contains([]string{"implement", "check", "research"}, job) {
		return job
	}
	return ""
}

// contextFile is a file to include in a sub-agent's context.
type contextFile struct {
	path           string
	omissionReason string // why it cannot be included
	maxSize        int
	text           string // "" if only the path is listed
}

// BuildContext returns a sub-agent's context for job, in at most budget bytes: the files that the task's JSONL lists,
// then its PRD, design and plan. A file that does not fit is listed by path. The PRD has priority for the budget.
func (p Project) BuildContext(task Task, job string, config Config, budget int) string {
	header := InjectionMarker + "\n"
	if task.Path != "" {
		header += fmt.Sprintf("Active task: %s (%s)\n", task.Path, task.Status)
	}
	if job == "research" {
		if task.Path != "" {
			header += "Write what you find into " + task.Path + "/research/.\n"
		}
		return header + "Spec indexes: " + cmp.Or(strings.Join(p.ListSpecIndexes(), ", "), "none")
	}
	if config.Limits.Total > 0 {
		budget = min(budget, config.Limits.Total)
	}
	files := p.readContextList(task.Path+"/"+job+".jsonl", config.Limits.File)
	listedCount := len(files)
	for _, name := range []string{"prd.md", "design.md", "implement.md"} {
		if file := task.Path + "/" + name; name == "prd.md" || p.Exists(file) {
			files = append(files, contextFile{path: file, maxSize: config.Limits.Artifact})
		}
	}
	const omittedHeader = "\nLeft out; read what you need of these:\n"
	budget -= len(header) + len(omittedHeader)
	for i, entry := range files {
		if _, inside := p.resolveInProject(entry.path); !inside {
			files[i].omissionReason = "outside the project"
		} else if !p.Exists(entry.path) {
			files[i].omissionReason = "missing"
		}
		budget -= len(files[i].formatListItem())
	}
	for i := range files {
		budget -= p.loadContextFile(&files[(listedCount+i)%len(files)], budget, i == 0)
	}
	var body, omitted strings.Builder
	for _, entry := range files {
		if body.WriteString(entry.text); entry.text == "" {
			omitted.WriteString(entry.formatListItem())
		}
	}
	if omitted.Len() > 0 {
		return header + body.String() + omittedHeader + omitted.String()
	}
	return header + body.String()
}

func (entry contextFile) formatListItem() string {
	return strings.TrimSuffix("- "+entry.path+": "+entry.omissionReason, ": ") + "\n"
}

// loadContextFile sets entry.text if it fits in budget, and returns how many more bytes it takes than the list
// item.
func (p Project) loadContextFile(entry *contextFile, budget int, mayTruncate bool) int {
	const truncationNote = "\n[cut short; the file has the rest]"
	if entry.omissionReason != "" {
		return 0
	}
	budget += len(entry.formatListItem())
	src, err := p.Read(entry.path)
	if err != nil || bytes.IndexByte(src, 0) >= 0 || !utf8.Valid(src) {
		return 0
	}
	title, limit := "\n=== "+entry.path+" ===\n", len(src)
	if entry.maxSize > 0 {
		limit = min(limit, entry.maxSize)
	}
	if available := budget - len(title) - len(truncationNote) - 1; mayTruncate || available >= limit {
		limit = min(limit, available)
	} else {
		return 0
	}
	if limit <= 0 {
		return 0
	}
	text := strings.ToValidUTF8(string(src[:limit]), "")
	if limit < len(src) {
		text += truncationNote
	}
	entry.text = title + strings.TrimRight(text, "\r\n") + "\n"
	return len(entry.text) - len(entry.formatListItem())
}

// readContextList reads the JSONL list of context files. A directory expands to the Markdown files in it.
func (p Project) readContextList(jsonl string, limit int) []contextFile {
	src, err := p.Read(jsonl)
	if err != nil {
		return []contextFile{{path: jsonl, omissionReason: "unreadable"}}
	}
	var files []contextFile
	add := func(file, omissionReason string) {
		if !slices.ContainsFunc(files, func(entry contextFile) bool { return entry.path == file }) {
			files = append(files, contextFile{path: file, omissionReason: omissionReason, maxSize: limit})
		}
	}
	lineNumber := 0
	for line := range bytes.Lines(bytes.TrimPrefix(src, []byte("\ufeff"))) {
		var row struct{ File, Path string }
		if lineNumber++; len(bytes.TrimSpace(line)) > 0 && json.Unmarshal(line, &row) != nil {
			add(jsonl, fmt.Sprintf("line %d is not JSON", lineNumber))
		}
		if row.File = cmp.Or(row.File, row.Path); row.File == "" {
			continue
		}
		file, inside := p.resolveInProject(row.File)
		if info, err := os.Stat(p.Abs(file)); !inside || err != nil || !info.IsDir() {
			add(file, "")
			continue
		}
		names, _ := fs.Glob(os.DirFS(p.Abs(file)), "*.md")
		for _, name := range names {
			add(file+"/"+name, "")
		}
	}
	return files
}

// ListSpecIndexes lists the index of each layer of specs.
func (p Project) ListSpecIndexes() []string {
	layers, _ := fs.Glob(os.DirFS(p.Root), Dir+"/spec/*/index.md")
	packaged, _ := fs.Glob(os.DirFS(p.Root), Dir+"/spec/*/*/index.md")
	return append(layers, packaged...)
}
