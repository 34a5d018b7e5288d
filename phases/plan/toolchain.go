package plan

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"teddy/phases/project"
)

// toolchain holds the setup and test commands of a kind of project, which markerFile identifies.
type toolchain struct{ family, markerFile, setupCommand, testCommand string }

// toolchains is in priority order: only the first match of each family is used.
var toolchains = []toolchain{
	{"go", "go.mod", "", "go test ./..."},
	{"rust", "Cargo.toml", "", "cargo test"},
	{"node", "pnpm-lock.yaml", "pnpm install --frozen-lockfile", "pnpm test"},
	{"node", "yarn.lock", "yarn install --frozen-lockfile", "yarn test"},
	{"node", "bun.lock", "bun install --frozen-lockfile", "bun run test"},
	{"node", "package-lock.json", "npm ci", "npm test"},
	{"node", "package.json", "npm install --no-package-lock", "npm test"},
	{"python", "uv.lock", "uv sync --frozen", "uv run pytest"},
	{"python", "poetry.lock", "poetry install", "poetry run pytest"},
	{"ruby", "Gemfile.lock", "bundle install", ""},
	{"php", "composer.lock", "composer install", ""},
}

func (l *InitResult) detectSettings(p *project.Project) {
	for _, file := range []string{".env", ".env.local", ".env.test"} {
		if p.Exists(file) {
			l.Copy = append(l.Copy, file)
		}
	}
	seen := map[string]bool{}
	for _, tool := range toolchains {
		if seen[tool.family] || !p.Exists(tool.markerFile) {
			continue
		}
		if seen[tool.family] = true; tool.setupCommand != "" {
			l.Setup = append(l.Setup, tool.setupCommand)
		}
		if tool.testCommand != "" && (tool.family != "node" || hasNodeTests(p)) &&
			(tool.family != "python" || usesPytest(p)) {
			l.Test = append(l.Test, tool.testCommand)
		}
	}
	switch target := findMakeTestTarget(p); {
	case len(l.Test) > 0:
	case target != "":
		l.Test = []string{"make " + target}
	case usesPytest(p):
		l.Test = []string{"python3 -m pytest"}
	}
}

func hasNodeTests(p *project.Project) bool {
	var manifest struct{ Scripts struct{ Test string } }
	src, _ := p.Read("package.json")
	return json.Unmarshal(src, &manifest) == nil && manifest.Scripts.Test != "" &&
		!strings.Contains(manifest.Scripts.Test, "no test specified")
}

// usesPytest reports whether the project configures pytest or depends on it.
func usesPytest(p *project.Project) bool {
	mentionsPytest := func(file string) bool {
		src, _ := p.Read(file) // a file that cannot be read suggests nothing
		return bytes.Contains(src, []byte("pytest"))
	}
	return slices.ContainsFunc([]string{"pytest.ini", "conftest.py", "tests/conftest.py"}, p.Exists) ||
		slices.ContainsFunc(
			[]string{"pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"},
			mentionsPytest,
		)
}

// findMakeTestTarget returns the target that by convention runs the tests, or "" if the Makefile has none.
func findMakeTestTarget(p *project.Project) string {
	names := []string{"GNUmakefile", "makefile", "Makefile"} // in the order that make tries them
	index := slices.IndexFunc(names, p.Exists)
	if index < 0 {
		return ""
	}
	src, _ := p.Read(names[index])
	var targets []string
	for line := range strings.Lines(strings.TrimPrefix(string(src), "\ufeff")) {
		before, after, isRule := strings.Cut(line, ":")
		if isRule && line[0] != '\t' && !strings.ContainsAny(before, "=#") &&
			!strings.HasPrefix(strings.TrimLeft(after, ":"), "=") {
			targets = append(targets, strings.Fields(before)...)
		}
	}
	for _, target := range []string{"test", "tests", "check"} {
		if slices.Contains(targets, target) {
			return target
		}
	}
	return ""
}
