// Package trellis reads the tasks, sessions and settings of a Trellis project, so that teddy's hooks can replace
// Trellis' own.
package trellis

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"teddy/internal/adapter/realpath"
	"teddy/mdstate"
)

// Paths relative to the project root.
const (
	Dir        = ".trellis"
	RuntimeDir = Dir + "/.runtime"
	TasksDir   = Dir + "/tasks"
	ConfigFile = Dir + "/config.yaml"
)

// Pseudo-statuses for a session whose task is unset, unreadable or missing.
const (
	NoTask       = "no_task"
	TaskError    = "task_error"
	StaleSession = "stale_session"
)

// Project is a directory that contains .trellis. Use only its read methods: a write through Store would create a
// .teddy directory.
type Project struct{ mdstate.Store }

// Find returns the nearest project at or above dir, whose symlinks are already resolved. It skips a .trellis that
// has neither a workflow nor tasks, such as the one in a home directory.
func Find(dir string) (Project, bool) {
	for {
		if p := (Project{mdstate.Store{Root: dir}}); p.Exists(mdstate.WorkflowFile) || p.Exists(TasksDir) {
			return p, true
		}
		if dir == filepath.Dir(dir) {
			return Project{}, false
		}
		dir = filepath.Dir(dir)
	}
}

// Config is what the hooks use of config.yaml.
type Config struct {
	Prompt struct {
		SkipKeyword string `yaml:"skip_keyword"`
	} `yaml:"prompt_injection"`
	Limits struct {
		File     int `yaml:"max_file_bytes"`
		Artifact int `yaml:"max_artifact_bytes"`
		Total    int `yaml:"max_total_bytes"`
	} `yaml:"context_injection"`
	Codex struct {
		DispatchMode string `yaml:"dispatch_mode"`
	}
}

// IsCodexInline reports whether Codex works without sub-agents, and therefore gets the -inline workflow blocks.
func (c Config) IsCodexInline() bool {
	mode := strings.ToLower(strings.TrimSpace(c.Codex.DispatchMode))
	return mode != "auto" && mode != "sub-agent"
}

// ReadConfig reads config.yaml. With an error it still returns usable settings.
func (p Project) ReadConfig() (Config, error) {
	var config Config
	config.Prompt.SkipKeyword, config.Codex.DispatchMode = "no-trellis", "auto"
	config.Limits.File, config.Limits.Artifact, config.Limits.Total = 32<<10, 64<<10, 128<<10
	src, err := p.Read(ConfigFile)
	if err != nil || src == nil {
		return config, err
	}
	if err := yaml.Unmarshal(src, &config); err != nil {
		return config, fmt.Errorf("%s: %w", ConfigFile, err)
	}
	return config, nil
}

// Task is the task that a session works on.
type Task struct {
	ID     string `json:"id"`
	Title  string `json:"title"`
	Status string `json:"status"`
	Path   string `json:"path"` // the task's directory, relative to the project root
}

// SessionFile returns the path of the file that names the current task of the session key.
func SessionFile(key string) string { return RuntimeDir + "/sessions/" + key + ".json" }

// ReadActiveTask returns the current task of the session key. With an error, the task's status is TaskError. Unlike
// Trellis, it never falls back to the task of the only other session.
func (p Project) ReadActiveTask(key string) (Task, error) {
	var session struct {
		Task string `json:"current_task"`
	}
	if key == "" || !p.Exists(SessionFile(key)) {
		return Task{Status: NoTask}, nil
	}
	if err := p.readJSON(SessionFile(key), &session); err != nil {
		return Task{ID: "unknown", Status: TaskError}, err
	}
	if session.Task == "" {
		return Task{Status: NoTask}, nil
	}
	return p.ReadTask(session.Task)
}

// ReadTask reads the task that taskRef names, by the path or the name of its directory.
func (p Project) ReadTask(taskRef string) (Task, error) {
	dir := path.Clean(strings.ReplaceAll(taskRef, `\`, "/"))
	if strings.HasPrefix(dir, "tasks/") {
		dir = Dir + "/" + dir
	} else if !strings.Contains(dir, "/") {
		dir = TasksDir + "/" + dir
	}
	name := path.Base(dir)
	dir, inside := p.resolveInProject(dir)
	if !inside || !p.Exists(dir) {
		return Task{ID: name, Status: StaleSession}, nil
	}
	var task Task
	err := p.readJSON(dir+"/task.json", &task)
	if err == nil && task.Status == "" {
		err = errors.New(dir + "/task.json: it has no status")
	}
	if task.ID, task.Path = cmp.Or(task.ID, name), dir; err != nil {
		task.ID, task.Status = name, TaskError
	}
	return task, err
}

// resolveInProject returns file relative to the root, and whether it is inside the project after resolving
// symlinks. The target of a .trellis symlink counts as inside; .git, whose config may hold a token, does not.
func (p Project) resolveInProject(file string) (string, bool) {
	if filepath.IsAbs(file) {
		file, _ = filepath.Rel(p.Root, realpath.Resolve(file))
	}
	target := realpath.Resolve(p.Abs(file))
	inGit := mdstate.IsWithin(strings.ToLower(p.Abs(".git")), strings.ToLower(target))
	return path.Clean(filepath.ToSlash(file)),
		file != "" && !inGit && (mdstate.IsWithin(p.Root, target) || mdstate.IsWithin(realpath.Resolve(p.Abs(Dir)), target))
}

func (p Project) readJSON(file string, destination any) error {
	src, err := p.Read(file)
	switch {
	case err != nil:
		return err
	case src == nil:
		return errors.New(file + ": it is missing")
	}
	if err := json.Unmarshal(bytes.TrimPrefix(src, []byte("\ufeff")), destination); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

// CountSessions counts the session files.
func (p Project) CountSessions() int {
	entries, _ := os.ReadDir(filepath.Dir(p.Abs(SessionFile("any"))))
	return len(entries)
}
