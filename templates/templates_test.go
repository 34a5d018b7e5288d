package templates

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"teddy/mdstate/configfile"
	"teddy/mdstate/overlayfile"
)

func render[Data any](t *testing.T, name string, data Data) string {
	t.Helper()
	text, err := Render(name, data)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

type proposedCommands struct{ Copy, Setup, Test []string }

func TestProposedCommandsRoundTrip(t *testing.T) {
	expected := []string{`make a && echo "b: <c>", #d`, `printf '%s\n' é`}
	config := configfile.Parse("CONFIG.md", []byte(render(t, "CONFIG.md", proposedCommands{Test: expected})))
	if !slices.Equal(config.Test, expected) || len(config.Setup) > 0 || len(config.Problems) > 0 {
		t.Errorf("got test %q, setup %q and the problems %v", config.Test, config.Setup, config.Problems)
	}
}

func TestSettingsFilesExplainEveryKey(t *testing.T) {
	for text, settings := range map[string]reflect.Type{
		render(t, "CONFIG.md", proposedCommands{}): reflect.TypeFor[configfile.Config](),
		renderOverlay(t): reflect.TypeFor[overlayfile.Overlay](),
	} {
		for field := range settings.Fields() {
			key := cmp.Or(field.Tag.Get("yaml"), strings.ToLower(field.Name))
			if field.IsExported() && key != "-" && !strings.Contains(text, "`"+key+"`") {
				t.Errorf("the template of a %s does not explain %s", settings, key)
			}
		}
	}
}

func TestTheOverlaysExamplesAreValidOnceUncommented(t *testing.T) {
	frontMatter, _, _ := strings.Cut(renderOverlay(t), "\n---\n")
	frontMatter = regexp.MustCompile(`(?m)^# ?`).ReplaceAllString(frontMatter, "")
	overlay := overlayfile.Parse(overlayfile.PathForName("shop"), []byte(frontMatter+"\n---\n"))
	if len(overlay.Problems) > 0 || len(overlay.Ports) != 1 {
		t.Errorf("got the ports %q and the problems %v", overlay.Ports, overlay.Problems)
	}
}

func renderOverlay(t *testing.T) string {
	t.Helper()
	return render(t, "overlay.md", struct {
		Name  string
		Repos []string
	}{"shop", []string{"api"}})
}
