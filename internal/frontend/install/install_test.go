package install

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
	"pgregory.net/rapid"

	"teddy/internal/client"
	"teddy/mdstate"
)

// drawSettings generates a settings file with random whitespace, comments, key order and line endings.
func drawSettings(t *rapid.T, agentClient client.Client) string {
	drawFiller := func() string {
		fillers := []string{"", "", " ", "\n", "\n  ", "\n\t", "\n\n    ", " // a, note ]\n", " /* {b} */ ", "// c  \n  "}
		return rapid.SampledFrom(fillers).Draw(t, "filler")
	}
	drawContainer := func(open string, items []string, end string) string {
		text := open
		for i, item := range items {
			if text += drawFiller() + item + drawFiller(); i < len(items)-1 || rapid.Bool().Draw(t, "trailing comma") {
				text += ","
			}
		}
		return text + drawFiller() + end
	}
	drawSubset := func(items ...string) (chosen []string) {
		for _, item := range rapid.Permutation(items).Draw(t, "order") {
			if rapid.Bool().Draw(t, "has") {
				chosen = append(chosen, item)
			}
		}
		return chosen
	}
	drawArray := func() string {
		return drawContainer("[",
			drawSubset(`{"hooks": [{"command": "./mine <é>"}]}`, `{"hooks": []}`, `{"command": "teddy status"}`), "]")
	}
	hooks := drawArray()
	if agentClient.Format != client.FormatTriggerList {
		hooks = drawContainer("{", drawSubset(
			`"Other": `+drawArray(),
			fmt.Sprintf("%q:%s", agentClient.Hooks[0].Name, drawArray()),
			fmt.Sprintf("%q : %s", agentClient.Hooks[2].Name, drawArray()),
		), "}")
	}
	text := drawFiller()
	members := drawSubset(`"hooks":`+drawFiller()+hooks, `"version": 1`, `"n": 1.50e3`, `"env": {}`)
	text += drawContainer("{", members, "}") + drawFiller()
	if rapid.IntRange(0, 20).Draw(t, "blank") == 20 {
		text = rapid.SampledFrom([]string{"", "\n"}).Draw(t, "nothing")
	}
	if rapid.Bool().Draw(t, "CRLF") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return rapid.SampledFrom([]string{"", byteOrderMark}).Draw(t, "BOM") + text
}

func isStandardJSON(text string) bool {
	value, err := hujson.Parse([]byte(strings.TrimPrefix(text, byteOrderMark)))
	return err == nil && value.IsStandard()
}

func TestUnregisterRestoresEveryByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"claude", "codex", "cursor", "kiro", "copilot"}).Draw(t, "client")
		client, _ := client.Lookup(name)
		written, original := drawSettings(t, client), originalState{}
		open := func(text string) *settingsDocument {
			doc, err := openSettings(client, client.HookFile, []byte(text), original)
			if err != nil {
				t.Fatalf("%v in\n%s", err, text)
			}
			return doc
		}
		doc := open(written)
		if err := doc.register(); err != nil {
			t.Fatal(err)
		}
		installed := doc.String()
		if doc = open(installed); len(doc.listMissingHooks()) > 0 || doc.register() != nil || doc.String() != installed {
			t.Fatalf("a second install is not a no-op on\n%s", installed)
		}
		if isStandardJSON(written) && !isStandardJSON(installed) ||
			strings.Contains(written, "\r\n") && strings.Count(installed, "\n") != strings.Count(installed, "\r\n") {
			t.Fatalf("the dialect or the line endings changed:\n%q", installed)
		}
		if restored, err := doc.unregister(); err != nil || restored == nil || string(restored) != written {
			t.Fatalf("%v\nwas %q\nnow %q", err, written, restored)
		}
	})
}

func snapshotTree(t *testing.T, root string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if path == ".git" {
			return fs.SkipDir
		}
		src, _ := os.ReadFile(filepath.Join(root, path))
		files[path] = fmt.Sprint(entry.IsDir(), string(src))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func newRoot(t *testing.T, files map[string]string) string {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	files[".git/HEAD"] = "ref: refs/heads/main\n"
	for file, text := range files {
		if err == nil {
			err = mdstate.WriteFile(filepath.Join(root, file), []byte(text))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestUninstallRevertsInstallForEveryClient(t *testing.T) {
	root := newRoot(t, map[string]string{
		".cursor/hooks.json": "{}", ".qoder/settings.json": "", ".github/CODEOWNERS": "*\n",
	})
	if err := os.Mkdir(filepath.Join(root, ".kiro"), 0o777); err != nil {
		t.Fatal(err)
	}
	expected := snapshotTree(t, root)
	_, err := Uninstall(t.Context(), root, client.All(), Options{})
	if err != nil || !maps.Equal(snapshotTree(t, root), expected) {
		t.Fatal("with nothing installed, uninstall changed something:", err)
	}
	if _, err := Install(t.Context(), root, client.All(), Options{}); err != nil {
		t.Fatal(err)
	}
	if len(ListInstalledClients(root)) != 11 || len(client.ListHookFiles(root)) != 11 {
		t.Errorf("the hook files are %q", client.ListHookFiles(root))
	}
	if _, err := Uninstall(t.Context(), root, client.All(), Options{}); err != nil {
		t.Fatal(err)
	}
	if got := snapshotTree(t, root); !maps.Equal(got, expected) {
		t.Errorf("got %q\nexpected %q", got, expected)
	}
}

func TestUpgradeReplacesOnlyUnmodifiedPrompts(t *testing.T) {
	const (
		old     = ".claude/skills/teddy-plan/SKILL.md"
		edited  = ".claude/skills/teddy-apply/SKILL.md"
		windows = ".claude/skills/teddy-unify/SKILL.md"
	)
	earlier := appendChecksum(old, "An earlier version.\n")
	root := newRoot(t, map[string]string{
		old: earlier, edited: "Mine. " + earlier, windows: strings.ReplaceAll(earlier, "\n", "\r\n"),
	})
	claude, _ := client.Lookup("claude")
	if _, err := Install(t.Context(), root, []client.Client{claude}, Options{}); err != nil {
		t.Fatal(err)
	}
	files := snapshotTree(t, root)
	if !strings.Contains(files[old], "# Plan") || !strings.Contains(files[windows], "# Unify") ||
		!strings.Contains(files[edited], "Mine. An earlier") {
		t.Errorf("got %q, %q and %q", files[old], files[windows], files[edited])
	}
	if size := len(files[old]) + len(files[windows]) + len(getOwnedText(t, claude, edited)); size > 6000 {
		t.Errorf("plan, apply and unify take %d bytes", size)
	}
}

func getOwnedText(t *testing.T, client client.Client, file string) string {
	t.Helper()
	files, err := listOwnedFiles(client)
	for _, owned := range files {
		if owned.path == file {
			return owned.text
		}
	}
	t.Fatal(file, "is not installed:", err)
	return ""
}
