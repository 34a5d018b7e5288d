package reconcile

import (
	"context"
	"strconv"
	"strings"
	"unicode"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/checkbox"
	"teddy/phases/plan"
	"teddy/phases/project"
	"teddy/phases/store"
)

// An approval also covers CONFIG.md's commands, which the plan's file does not show. If the user may not have seen
// them, the tick is reverted and the commands are written beside the box. The next tick approves them.

// requireSettingsShown refuses an approval unless CONFIG.md's commands are already known, or were shown beside the box
// when it was ticked.
func requireSettingsShown(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	list *checkbox.List,
	line checkbox.Line,
	proposal *plan.Proposal,
) error {
	settings, err := proposal.FindUnseenSettings(ctx, p, state)
	if settings == nil {
		return err
	}
	const prefix = "CONFIG.md runs what nobody has approved in this clone"
	location := state.LocateEntry(planfile.ApprovedKey)
	message := prefix + ": " + describeSettings(settings) + "; tick again to approve that too"
	if markdown.SanitizeStampText(message) != message ||
		strings.ContainsFunc(message, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return phases.Refuse(location, phases.CodeUnseenSettings, prefix+", and it cannot be shown on this line").
			WithNext(list.Action(line))
	}
	if strings.HasPrefix(line.Written.RefusalReason, message) {
		return nil
	}
	return phases.Refuse(location, phases.CodeUnseenSettings, "%s", message).WithNext(list.Action(line))
}

func describeSettings(settings mdstate.Settings) string {
	var parts []string
	for _, setting := range settings {
		if value := strings.TrimSpace(setting.Value); strings.Contains(value, "\n") {
			parts = append(parts, setting.Name+" "+strconv.Quote(value)) // a code span would hide the line breaks
		} else if value != "" {
			parts = append(parts, setting.Name+" "+markdown.FormatCodeSpan(value))
		}
	}
	return strings.Join(parts, ", ")
}
