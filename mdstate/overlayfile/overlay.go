// Package overlayfile parses and validates overlay files, which describe how to create and run a ticket's workspace.
package overlayfile

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
)

// Overlay is one file in mdstate.OverlaysDir: how to create and run a workspace. Name is the file name without its
// extension.
type Overlay struct {
	*markdown.Doc `yaml:"-"`
	Name          string `yaml:"-"`

	Repos        []OverlayRepo
	Ports        markdown.StringList
	Env          map[string]string
	Services     []Service
	Database     Database
	Provision    []ProvisionStep
	Run          []Server
	ReadyTimeout time.Duration `yaml:"ready_timeout"`
	VisualQA     VisualQA      `yaml:"visual_qa"`
	E2E          E2E
}

// OverlayRepo is a repository that gets a worktree.
type OverlayRepo struct {
	Name, Path   string // Path is the clone's path relative to the project root
	Remote, Base string
	Copy, Test   markdown.StringList
	Reviewers    markdown.StringList
}

// Service is a dependency with a start command and a stop command, such as a container.
type Service struct {
	Name, Repo         string
	Start, Stop, Ready string
	Shared             bool // other workspaces use it too, so teddy never stops it
}

// Database holds the commands that create, populate and drop a workspace's database.
type Database struct {
	Kind                 string // "postgres" supplies defaults for Exists, Create and Drop
	Template             string // a PostgreSQL database to copy
	Exists, Create, Drop string
	Import               markdown.StringList
}

// ProvisionStep is a command that sets up a new workspace.
type ProvisionStep struct {
	Name, Repo, Run string
	Optional        bool
}

// Server is a long-running command.
type Server struct {
	Name, Repo, Run string
	Ready           string // a URL that must respond, or a command that must succeed
}

// VisualQA configures the pages that must load when given files change.
type VisualQA struct {
	Targets []VisualTarget
	Run     string // a command that checks $QA_URL, for example with a browser
}

// VisualTarget maps path patterns to the URLs of the pages that they affect.
type VisualTarget struct {
	Repo        string
	Paths, URLs markdown.StringList
}

// E2E configures the end-to-end tests of a running workspace.
type E2E struct {
	Repo           string
	Env            map[string]string
	Preflight, Run markdown.StringList
}

// PathForName returns the path of the overlay called name.
func PathForName(name string) string { return mdstate.OverlaysDir + "/" + name + ".md" }

// Parse parses an overlay, and reports invalid settings in Problems.
func Parse(file string, src []byte) *Overlay {
	o := &Overlay{Doc: markdown.Parse(file, src), Name: mdstate.FileStem(file), ReadyTimeout: time.Minute}
	o.DecodeFrontMatter(o)
	o.ReportUnknownKeys(o.FrontMatter.Root, reflect.TypeFor[Overlay]())
	for i, repo := range o.Repos {
		o.Repos[i].Path = cmp.Or(repo.Path, ".")
	}
	o.checkRepos()
	o.checkCommands()
	o.checkVariables()
	o.checkDatabaseAndSetDefaults()
	return o
}

func (o *Overlay) require(ok bool, message, fix string, path ...string) {
	if !ok {
		o.AddProblem(o.Errorf(o.FrontMatterOffset(path...), "bad-overlay", "%s", message).WithFix(fix))
	}
}

func (o *Overlay) requireUniqueName(name string, seen map[string]bool, path ...string) {
	o.require(
		mdstate.IsSafeName(name),
		fmt.Sprintf("%q is no valid name", name),
		"give a name of letters, digits, - and _",
		path...,
	)
	o.require(!seen[strings.ToLower(name)], fmt.Sprintf("the name %q is used twice", name), "rename one", path...)
	seen[strings.ToLower(name)] = true
}

func (o *Overlay) requireKnownRepo(name string, path ...string) {
	known := name == "" || slices.ContainsFunc(o.Repos, func(r OverlayRepo) bool { return r.Name == name })
	o.require(
		known,
		fmt.Sprintf("there is no repository %q", name),
		"name one of those under repos",
		append(path, "repo")...,
	)
}

func (o *Overlay) checkRepos() {
	seen := map[string]bool{}
	for i, repo := range o.Repos {
		keyPath := []string{"repos", fmt.Sprint(i)}
		o.requireUniqueName(repo.Name, seen, keyPath...)
		o.require(
			mdstate.IsValidBranchName(cmp.Or(repo.Remote, "origin")) && mdstate.IsValidBranchName(cmp.Or(repo.Base, "main")),
			"remote and base must be names that git accepts",
			"write them as in origin and main",
			keyPath...,
		)
		for _, file := range repo.Copy {
			o.require(
				filepath.IsLocal(file),
				fmt.Sprintf("copy names %q, which is outside the repository", file),
				"give a path from the repository's root",
				append(keyPath, "copy")...,
			)
		}
	}
}

func (o *Overlay) checkCommands() {
	seen := map[string]bool{}
	for i, step := range o.Provision {
		o.requireKnownRepo(step.Repo, "provision", fmt.Sprint(i))
		o.require(step.Run != "", "the step has no command", "add run", "provision", fmt.Sprint(i))
	}
	for i, service := range o.Services {
		keyPath := []string{"services", fmt.Sprint(i)}
		o.requireUniqueName(service.Name, seen, keyPath...)
		o.requireKnownRepo(service.Repo, keyPath...)
		o.require(
			service.Start != "" && (service.Stop != "" || service.Shared),
			"the service needs start and stop",
			"add them, or say shared: true to leave it running",
			keyPath...,
		)
	}
	for i, server := range o.Run {
		keyPath := []string{"run", fmt.Sprint(i)}
		o.requireUniqueName(server.Name, seen, keyPath...)
		o.requireKnownRepo(server.Repo, keyPath...)
		o.require(server.Run != "", "the server has no command", "add run", keyPath...)
	}
	for i, target := range o.VisualQA.Targets {
		keyPath := []string{"visual_qa", "targets", fmt.Sprint(i)}
		o.requireKnownRepo(target.Repo, keyPath...)
		o.require(len(target.Paths) > 0 && len(target.URLs) > 0, "the target needs paths and urls", "add them", keyPath...)
	}
	o.requireKnownRepo(o.E2E.Repo, "e2e")
	o.require(o.ReadyTimeout > 0, "ready_timeout is too small", "give a time such as 90s", "ready_timeout")
}

// PortVariable returns the name of the environment variable for port.
func PortVariable(port string) string {
	return "PORT_" + strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(port))
}

func (o *Overlay) checkVariables() {
	seen := map[string]bool{}
	for _, port := range o.Ports {
		o.requireUniqueName(strings.ToLower(strings.TrimPrefix(PortVariable(port), "PORT_")), seen, "ports")
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(o.Env)), slices.Sorted(maps.Keys(o.E2E.Env))) {
		o.require(
			mdstate.IsSafeName(name) && !strings.ContainsAny(name, "-.") && !markdown.IsDigit(name[0]),
			fmt.Sprintf("%q is no name for a variable", name),
			"use letters, digits and _",
			"env",
			name,
		)
	}
}

func (o *Overlay) checkDatabaseAndSetDefaults() {
	db := &o.Database
	o.require(
		db.Kind == "" || db.Kind == "postgres",
		fmt.Sprintf("teddy knows no database %q", db.Kind),
		"use postgres, or leave kind out and give exists, create and drop",
		"database",
		"kind",
	)
	o.require(
		db.Template == "" || db.Kind != "" && mdstate.IsSafeName(db.Template),
		"template must be the plain name of a PostgreSQL database",
		"say kind: postgres, and use letters, digits and _",
		"database",
		"template",
	)
	if db.Kind != "" {
		create := "createdb --no-password "
		if db.Template != "" {
			create += "--template=" + db.Template + " "
		}
		db.Create = cmp.Or(db.Create, create+`"$WT_DB_NAME"`)
		db.Exists = cmp.Or(db.Exists, `psql --no-password --no-psqlrc --dbname="$WT_DB_NAME" --command=''`)
		db.Drop = cmp.Or(db.Drop, `dropdb --no-password --if-exists --force "$WT_DB_NAME"`)
	}
	unused := db.Exists+db.Create+db.Drop == "" && len(db.Import) == 0
	o.require(
		unused || db.Exists != "" && db.Create != "" && db.Drop != "",
		"the database needs exists, create and drop",
		"add them, or say kind: postgres",
		"database",
	)
}
