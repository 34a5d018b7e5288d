package configfile

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
)

// TicketConfig is the tickets section of CONFIG.md.
type TicketConfig struct {
	Branch    string              // a pattern with {id} and {slug}
	Overlay   string              // for new tickets
	Push      string              // PushAsk or PushAuto
	Remote    string              // the default for repositories that specify none
	Base      string              // likewise
	Reviewers markdown.StringList // likewise
	Forges    map[string]string   // "github" or "gitlab", by host
}

// The values of TicketConfig.Push: whether a push needs a person's confirmation.
const (
	PushAsk  = "ask"
	PushAuto = "auto"
)

// TicketSettings decodes the tickets section, and adds its diagnostics to Problems.
func (c *Config) TicketSettings() TicketConfig {
	settings := TicketConfig{Branch: "ticket/{id}-{slug}", Push: PushAsk, Remote: "origin"}
	if c.Tickets.IsZero() {
		return settings
	}
	c.DecodeNode(&c.Tickets, &settings)
	c.ReportUnknownKeys(&c.Tickets, reflect.TypeFor[TicketConfig]())
	newSettingError := func(key, format string, args ...any) markdown.Diagnostic {
		return c.Errorf(c.OffsetOf(&c.Tickets, key), "bad-setting", format, args...)
	}
	if settings.Push != PushAsk && settings.Push != PushAuto {
		c.AddProblem(newSettingError("push", "push has the invalid value %q", settings.Push).WithFix("use ask or auto"))
	}
	if !strings.Contains(settings.Branch, "{id}") || !mdstate.IsValidBranchName(settings.BranchFor("1", "title")) {
		c.AddProblem(
			newSettingError(
				"branch",
				"the pattern %q does not give each ticket a valid branch of its own",
				settings.Branch,
			).WithFix(`use {id}, and optionally {slug}, as in "feature/{id}-{slug}"`),
		)
	}
	if !mdstate.IsValidBranchName(settings.Remote) || settings.Base != "" && !mdstate.IsValidBranchName(settings.Base) {
		c.AddProblem(
			newSettingError(
				"remote",
				"remote and base must be valid git ref names, got %q and %q",
				settings.Remote,
				settings.Base,
			).WithFix("write them as in origin and main"),
		)
	}
	for _, host := range slices.Sorted(maps.Keys(settings.Forges)) {
		if kind := settings.Forges[host]; kind != "github" && kind != "gitlab" {
			c.AddProblem(
				newSettingError("forges", "the forge at %s has the unknown type %q", host, kind).WithFix("use github or gitlab"),
			)
		}
	}
	return settings
}

// BranchFor expands the Branch pattern with id and the slug of title.
func (t TicketConfig) BranchFor(id, title string) string {
	return strings.TrimRight(strings.NewReplacer("{id}", id, "{slug}", mdstate.Slugify(title)).Replace(t.Branch), "-_/")
}
