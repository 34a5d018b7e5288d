package devenv

import (
	"cmp"
	"maps"

	"teddy/phases"
)

// Status is the reported state of a workspace.
type Status struct {
	Ticket   string            `json:"ticket"`
	State    phases.State      `json:"state"`
	Dir      string            `json:"dir,omitempty"`
	Branch   string            `json:"branch,omitempty"`
	EnvFile  string            `json:"env_file,omitempty"`
	URL      string            `json:"url,omitempty"`
	Database string            `json:"database,omitempty"`
	Repos    map[string]string `json:"repos"`
	Ports    map[string]int    `json:"ports"`
	Servers  []ServerStatus    `json:"servers"`
}

// ServerStatus is the reported state of a server that teddy started.
type ServerStatus struct {
	Name    string `json:"name"`
	Running bool   `json:"running"`
	Log     string `json:"log"`
}

// Status returns the state of the workspace. It runs no command.
func (w *Workspace) Status() Status {
	status := Status{Ticket: w.Ticket, State: w.State, Repos: map[string]string{}, Ports: map[string]int{}}
	if !w.Exists() {
		return status
	}
	status.Dir = w.Dir
	status.Branch = w.Branch
	status.EnvFile = w.EnvFile()
	status.URL = w.Var(varBaseURL)
	status.Database = cmp.Or(w.Database, &CleanupCommand{}).Name
	maps.Copy(status.Ports, w.Ports)
	for _, repo := range w.Repos {
		if repo.Worktree() != nil {
			status.Repos[repo.Name] = repo.Root()
		}
	}
	for _, name := range w.Servers {
		status.Servers = append(status.Servers, ServerStatus{name, w.daemon(name).IsRunning(), w.daemon(name).LogPath()})
	}
	return status
}
