package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"teddy/internal/testutil/projecttest"
)

// TestNeovim configures Neovim with the Lua block of docs/editors.md.
func TestNeovim(t *testing.T) {
	nvim := projecttest.RequireTool(t, "nvim")
	versionCheck := exec.Command(nvim, "--clean", "--headless", "-c", `if has("nvim-0.11") | quit | else | cquit | endif`)
	if versionCheck.Env = []string{
		"HOME=" + t.TempDir(),
	}; versionCheck.Run() != nil &&
		os.Getenv("TEDDY_REQUIRE_TOOLS") != "1" {
		t.Skip("Neovim is older than 0.11")
	}
	manual, err := os.ReadFile("../../docs/editors.md")
	if err != nil {
		t.Fatal(err)
	}
	_, luaConfig, _ := strings.Cut(string(manual), "```lua\n")
	luaConfig, _, _ = strings.Cut(luaConfig, "```")
	params := newScriptParams(t, "testdata/neovim")
	baseSetup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("NEOVIM", nvim)
		if err := os.WriteFile(filepath.Join(env.WorkDir, "init.lua"), []byte(luaConfig), 0o666); err != nil {
			return err
		}
		return baseSetup(env)
	}
	testscript.Run(t, params)
}
