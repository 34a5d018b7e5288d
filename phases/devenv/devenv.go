// Package devenv manages a ticket's workspace: a worktree of each repository, with dedicated ports, database and
// servers. Callers must hold the ticket's lock, and have checked that the user approved the Spec's commands.
package devenv

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"teddy/internal/adapter/process"
	"teddy/mdstate"
	"teddy/mdstate/ticketfile"
	"teddy/phases"
	"teddy/phases/project"
)

// The states of a workspace. Each is recorded only after its work has succeeded.
const (
	Created     phases.State = "created"
	Provisioned phases.State = "provisioned"
	ServicesUp  phases.State = "services_up"
	Ready       phases.State = "ready"
)

// Workspace records the resources that teddy created for a ticket on this machine. It is stored in the project's git
// directory, so that it can be neither committed nor cloned.
type Workspace struct {
	Ticket string       `json:"Ticket"`
	Branch string       `json:"Branch"`
	State  phases.State `json:"State"`
	Dir    string       `json:"Dir"`
	Repos  []*Repo      `json:"Repos"`
	// CreatedBranches holds "REPO BRANCH" of each branch that teddy created; it deletes no other
	CreatedBranches []string         `json:"Branches"`
	Ports           map[string]int   `json:"Ports"`
	Vars            []string         `json:"Vars"`
	SpecDigest      string           `json:"Recipe"`   // digest of the Spec that provisioned the workspace
	Database        *CleanupCommand  `json:"Database"` // set before creation, so that teddy drops only its own database
	Imported        bool             `json:"Imported"`
	Services        []CleanupCommand `json:"Services"` // the services that teddy started and must stop
	Servers         []string         `json:"Servers"`  // the servers that teddy started and must stop

	home *project.Project // the project that contains the ticket's file
}

// CleanupCommand is the command that stops or drops a resource, as it was approved when teddy created the resource.
type CleanupCommand struct {
	Name    string `json:"Name"`
	Dir     string `json:"Dir"`
	Command string `json:"Command"`
}

func recordsDir(home *project.Project) string {
	return filepath.Join(home.Repo.GitDir, "teddy-workspaces", project.UniqueSlug("", home.Root))
}

// Load reads a ticket's Workspace, or returns an empty one in the state Created. It runs no command.
func Load(home *project.Project, ticket string) (*Workspace, error) {
	w := &Workspace{Ticket: ticket, State: Created, home: home}
	if home.Repo == nil {
		return w, nil
	}
	text, err := os.ReadFile(w.recordFile())
	if errors.Is(err, fs.ErrNotExist) {
		return w, nil
	} else if err == nil {
		err = json.Unmarshal(text, w)
	}
	for _, repo := range w.Repos {
		repo.workspace = w
		if repo.Worktree() == nil {
			w.State = Created
		}
	}
	if w.isRunning() && slices.ContainsFunc(w.Servers, func(name string) bool { return !w.daemon(name).IsRunning() }) {
		w.State = Provisioned
	}
	return w, err
}

func (w *Workspace) isRunning() bool { return w.State == ServicesUp || w.State == Ready }

func (w *Workspace) recordFile() string { return filepath.Join(recordsDir(w.home), w.Ticket+".json") }

func (w *Workspace) save() error {
	text, err := json.Marshal(w)
	if err == nil {
		err = os.MkdirAll(recordsDir(w.home), 0o700)
	}
	if err != nil {
		return err
	}
	return project.WritePrivate(w.recordFile(), text)
}

// runTransition calls run, sets State to state if run succeeds, and saves the Workspace in either case.
func (w *Workspace) runTransition(state phases.State, run func() error) error {
	err := run()
	if err == nil {
		w.State = state
	}
	return errors.Join(err, w.save())
}

// Exists reports whether the Workspace has resources to tear down.
func (w *Workspace) Exists() bool { return w.Dir != "" }

// EnvFile returns the path of the file with the workspace's variables, which is outside every worktree.
func (w *Workspace) EnvFile() string { return filepath.Join(w.Dir, ".env") }

func (w *Workspace) daemon(name string) process.Daemon {
	return process.Daemon{Dir: filepath.Join(w.Dir, ".servers"), Name: name}
}

// FindRepo returns the named repository, or the first if name is "". It returns nil if the ticket excludes it.
func (w *Workspace) FindRepo(name string) *Repo {
	if index := slices.IndexFunc(w.Repos, func(r *Repo) bool { return r.Name == name || name == "" }); index >= 0 {
		return w.Repos[index]
	}
	return nil
}

// ResolveTips returns the tip of the ticket's branch by repository name, and the combined hash of their trees. tree is
// "" if a branch is missing.
func (w *Workspace) ResolveTips(ctx context.Context) (tips map[string]string, tree string, err error) {
	tips, trees := map[string]string{}, make([]string, len(w.Repos))
	for i, repo := range w.Repos {
		if tips[repo.Name], err = repo.ResolveTip(ctx, w.Branch); tips[repo.Name] == "" {
			return nil, "", err
		}
		if trees[i], err = repo.Git().ResolveTree(ctx, tips[repo.Name]); err != nil {
			return nil, "", err
		}
	}
	if len(trees) == 0 {
		return nil, "", nil
	}
	return tips, ticketfile.CombinedTree(trees), nil
}

// ListWorkspaces lists the workspaces that exist in a project.
func ListWorkspaces(home *project.Project) ([]*Workspace, error) {
	if home.Repo == nil {
		return nil, nil
	}
	records, _ := os.ReadDir(recordsDir(home))
	var workspaces []*Workspace
	var errs []error
	for _, record := range records {
		if ticket, ok := strings.CutSuffix(record.Name(), ".json"); ok {
			if w, err := Load(home, ticket); err != nil {
				errs = append(errs, err)
			} else if w.Exists() {
				workspaces = append(workspaces, w)
			}
		}
	}
	slices.SortFunc(workspaces, func(a, b *Workspace) int { return mdstate.CompareIDs(a.Ticket, b.Ticket) })
	return workspaces, errors.Join(errs...)
}
