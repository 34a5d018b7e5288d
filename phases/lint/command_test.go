package lint

import (
	"testing"

	"teddy/mdstate/planfile"
)

func TestCannotFail(t *testing.T) {
	for script, expected := range map[string]bool{
		"go test":                             false,
		"go test | tail":                      false,
		"go test && echo ok":                  false,
		"go test || exit 1":                   false,
		"go test; echo done":                  false,
		"true":                                true,
		"go test || true":                     true,
		"test -f a && echo PASS || echo FAIL": true,
		"for f in a; do test -f $f || echo x; done": true,
	} {
		if got, err := cannotFail(planfile.Check{Text: script}); err != nil || got != expected {
			t.Errorf("cannotFail(%q) = %v, %v; expected %v", script, got, err, expected)
		}
	}
}
