package devenv

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"teddy/internal/adapter/shell"
	"teddy/mdstate/overlayfile"
	"teddy/phases/project"
)

const (
	varDatabase = "WT_DB_NAME"
	varBaseURL  = "BASE_URL"
)

// Var returns the value of a workspace variable, or "" if it is unset.
func (w *Workspace) Var(name string) string {
	for _, entry := range slices.Backward(w.Vars) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Expand replaces $NAME in text with the workspace variable, or else the environment variable. $$ is a dollar sign.
func (w *Workspace) Expand(text string) string { return w.expandRecursively(text, nil) }

func (w *Workspace) expandRecursively(text string, pending map[string]string) string {
	return os.Expand(text, func(name string) string {
		if value, ok := pending[name]; ok {
			others := maps.Clone(pending)
			delete(others, name)
			return w.expandRecursively(value, others)
		} else if value := w.Var(name); value != "" {
			return value
		} else if name == "$" {
			return name
		}
		return os.Getenv(name)
	})
}

// BuildEnvironment returns variables as sorted, expanded NAME=value entries. Values may reference other entries.
func (w *Workspace) BuildEnvironment(variables map[string]string) []string {
	var env []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, name+"="+w.expandRecursively("${"+name+"}", variables))
	}
	return env
}

func (w *Workspace) setVariables(ctx context.Context, spec Spec) error {
	unlock, err := w.home.LockNamed(ctx, "ports")
	if err != nil {
		return err
	}
	defer unlock()
	if err := w.allocatePorts(spec.Overlay); err != nil {
		return err
	}
	// The name fits the identifier limit of every database, and is unique among the projects on this machine.
	name := "wt-" + project.UniqueSlug(
		strings.Map(dropNonASCII, w.Ticket+" "+spec.Scope.Variant),
		w.home.Root+" "+w.Ticket,
	)
	database := strings.ReplaceAll(name, "-", "_")
	if w.Database != nil {
		database = w.Database.Name
	}
	w.Vars = []string{
		"TEDDY_TICKET=" + w.Ticket, "TICKET_DIR=" + w.Dir, "TICKET_URL=" + spec.Scope.Source, "WT_ENV_FILE=" + w.EnvFile(),
		"WT_VARIANT=" + spec.Scope.Variant, varDatabase + "=" + database,
	}
	if spec.Overlay.Path != "" {
		w.Vars = append(w.Vars, "COMPOSE_PROJECT_NAME="+name)
	}
	for i, port := range spec.Overlay.Ports {
		number := strconv.Itoa(w.Ports[port])
		w.Vars = append(w.Vars, overlayfile.PortVariable(port)+"="+number)
		if i == 0 {
			w.Vars = append(w.Vars, "PORT="+number, varBaseURL+"=http://localhost:"+number)
		}
	}
	w.Vars = append(w.Vars, w.BuildEnvironment(spec.Overlay.Env)...)
	if err := errors.Join(w.save(), os.MkdirAll(w.Dir, 0o777)); err != nil {
		return err
	}
	var file strings.Builder
	file.WriteString("# teddy writes this file anew, and removes it. Add variables under env in the overlay.\n")
	for _, entry := range w.Vars {
		name, value, _ := strings.Cut(entry, "=")
		file.WriteString(name + "=" + shell.Quote(value) + "\n")
	}
	return project.WritePrivate(w.EnvFile(), []byte(file.String()))
}

func dropNonASCII(r rune) rune {
	if r > 127 {
		return -1
	}
	return r
}
