package plan

import (
	"strings"
	"testing"

	"teddy/phases/project"
)

func TestDetectTestCommand(t *testing.T) {
	type files = map[string]string
	for _, test := range []struct {
		files    files
		expected string
	}{
		{files{"Makefile": "all:\n\tcc a.c\n.PHONY: test\nlint test: all\n\t./run\n"}, "make test"},
		{files{"Makefile": "\ufeffcheck::\r\n\t./run\r\n"}, "make check"},
		{files{"Makefile": "test := 1\n# test:\nall:\n\techo test: done\n.PHONY: test\n"}, ""},
		{files{"Makefile": "test:\n", "go.mod": "module a"}, "go test ./..."},
		{files{"Makefile": "test:\n", "package.json": "{}"}, "make test"},
		{files{"pyproject.toml": "[tool.pytest.ini_options]"}, "python3 -m pytest"},
		{files{"pyproject.toml": `dev = ["pytest"]`, "uv.lock": "version = 1"}, "uv run pytest"},
		{files{"pyproject.toml": "", "uv.lock": "version = 1"}, ""},
	} {
		p := project.New(t.TempDir())
		for name, text := range test.files {
			if err := p.Write(name, []byte(text)); err != nil {
				t.Fatal(err)
			}
		}
		var result InitResult
		if result.detectSettings(p); strings.Join(result.Test, "; ") != test.expected {
			t.Errorf("%q: got %q, expected %q", test.files, result.Test, test.expected)
		}
	}
}
