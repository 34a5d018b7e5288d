// Package install registers and unregisters teddy's hooks and prompts with agent clients, and diagnoses hooks that
// do not run. It changes only what it wrote itself.
package install

import (
	"context"
	"maps"
	"slices"
	"strings"

	"teddy/internal/client"
	"teddy/mdstate"
)

// Action is what happens to a file.
type Action string

// The actions.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Removed   Action = "removed"
	Unchanged Action = "unchanged"
	Kept      Action = "kept" // the user has edited it
)

// Change is what happens to one file of a client.
type Change struct {
	Client     string `json:"client"`
	File       string `json:"file"`
	Action     Action `json:"action"`
	IsHookFile bool   `json:"hooks"` // it registers the hooks; otherwise it is a prompt

	content []byte
}

// Options are the options of Install and Uninstall.
type Options struct {
	DryRun bool
	Force  bool // overwrite or remove prompts and plugins that the user edited
}

// Install writes the clients' hooks and prompts into a project. If any file
// cannot be edited without loss, it changes none.
func Install(ctx context.Context, root string, clients []client.Client, options Options) ([]Change, error) {
	return planAndApply(ctx, root, options, func(s *installPlan) error {
		for _, client := range clients {
			if err := s.planInstall(client); err != nil {
				return err
			}
		}
		return nil
	})
}

// Uninstall removes what Install wrote, except prompts that another installed client reads.
func Uninstall(ctx context.Context, root string, clients []client.Client, options Options) ([]Change, error) {
	return planAndApply(ctx, root, options, func(s *installPlan) error {
		remainingClients := slices.DeleteFunc(ListInstalledClients(root), func(other client.Client) bool {
			return slices.ContainsFunc(clients, func(client client.Client) bool { return client.Name == other.Name })
		})
		for _, client := range clients {
			if err := s.planUninstall(client, remainingClients); err != nil {
				return err
			}
		}
		return nil
	})
}

// ListInstalledClients lists the clients whose hooks call teddy in a project.
func ListInstalledClients(root string) []client.Client {
	return slices.DeleteFunc(
		client.All(),
		func(client client.Client) bool { return len(client.ListRegisteredFiles(root)) == 0 },
	)
}

// ListClientsInUse lists the clients that doctor checks by default: those that have teddy's hooks, or its prompts in a
// skills directory of their own. If there are none, it lists those that have a configuration directory in root.
func ListClientsInUse(root string) []client.Client {
	store := mdstate.Store{Root: root}
	clients := slices.DeleteFunc(client.All(), func(client client.Client) bool {
		ownSkills := !strings.HasPrefix(client.SkillsDir, ".agents/") && store.Exists(client.SkillsDir+"/teddy-plan")
		return len(client.ListRegisteredFiles(root)) == 0 && !ownSkills
	})
	if len(clients) > 0 {
		return clients
	}
	return slices.DeleteFunc(client.All(), func(client client.Client) bool {
		dir, _, _ := strings.Cut(client.HookFile, "/")
		return dir == ".github" || !store.Exists(dir)
	})
}

// ListManagedFiles lists the files that an install wrote or would write: hooks, plugins and prompts.
func ListManagedFiles(root string) ([]string, error) {
	files := client.ListHookFiles(root)
	for _, client := range client.All() {
		ownedFiles, err := listOwnedFiles(client)
		if err != nil {
			return nil, err
		}
		for _, owned := range ownedFiles {
			files = append(files, owned.path)
		}
	}
	return files, nil
}

func (s *installPlan) planInstall(client client.Client) error {
	files, err := listOwnedFiles(client)
	if err != nil {
		return err
	}
	for _, owned := range files {
		src, err := readFile(s.root, owned.path)
		switch {
		case err != nil:
			return err
		case normalizeLineEndings(src) == owned.text:
			s.addChange(client, owned.path, Unchanged, nil)
		case src == nil || s.options.Force || isUnmodified(owned.path, src):
			s.planContent(client, owned.path, src, []byte(owned.text))
		default:
			s.addChange(client, owned.path, Kept, nil)
		}
	}
	return s.forEachSettingsFile(client, func(file string, src []byte) error {
		if src == nil && file != client.HookFile {
			return nil
		}
		original := originalState{}
		if client.IsRegisteredIn(src) {
			maps.Copy(original, s.record.Files[file])
		}
		doc, err := openSettings(client, file, src, original)
		if err != nil {
			return err
		}
		if err := doc.register(); err != nil {
			return err
		}
		delete(s.record.Files, file)
		if len(original) > 0 {
			s.record.Files[file] = original
		}
		s.planContent(client, file, src, []byte(doc.String()))
		return nil
	})
}

func (s *installPlan) planUninstall(client client.Client, remainingClients []client.Client) error {
	files, err := listOwnedFiles(client)
	if err != nil {
		return err
	}
	sharedFiles := map[string]bool{}
	for _, other := range remainingClients {
		otherFiles, _ := listOwnedFiles(other)
		for _, owned := range otherFiles {
			sharedFiles[s.realPath(owned.path)] = true
		}
	}
	for _, owned := range files {
		src, err := readFile(s.root, owned.path)
		switch {
		case err != nil:
			return err
		case sharedFiles[s.realPath(owned.path)]:
		case src == nil || s.options.Force || isUnmodified(owned.path, src):
			s.planContent(client, owned.path, src, nil)
		default:
			s.addChange(client, owned.path, Kept, nil)
		}
	}
	// Remove the hooks last, so that the client still counts as installed after an interruption.
	return s.forEachSettingsFile(client, func(file string, src []byte) error {
		s.obsoleteRecords = append(s.obsoleteRecords, file)
		if !client.IsRegisteredIn(src) {
			if src == nil {
				s.planContent(client, file, nil, nil)
			}
			return nil
		}
		doc, err := openSettings(client, file, src, s.record.Files[file])
		if err != nil {
			return err
		}
		remaining, err := doc.unregister()
		s.planContent(client, file, src, remaining)
		if client.IsRegisteredIn(remaining) { // a user-written command still calls teddy
			s.changes = append(s.changes, Change{Client: client.Name, File: file, Action: Kept, IsHookFile: true})
		}
		return err
	})
}

func (s *installPlan) forEachSettingsFile(agentClient client.Client, visit func(file string, src []byte) error) error {
	if agentClient.Format == client.FormatPlugin {
		return nil
	}
	for _, file := range append(slices.Clone(agentClient.OverridingFiles), agentClient.HookFile) {
		src, err := readFile(s.root, file)
		if err == nil {
			err = visit(file, src)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
