package flows

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"teddy/internal/adapter/skills"
	"teddy/mdstate"
	"teddy/mdstate/flowsfile"
	"teddy/mdstate/markdown"
)

const emptyFile = `# Flows

The skills that this project's plans should use. Edit the tables, or run ` + "`teddy flows add`" + `.
`

// Refresh updates the Discovered Skills table with the project's own skills. A personal skill is listed only
// once it is mapped, since the file is shared.
func (p *Project) Refresh(ctx context.Context, now time.Time) (changed bool, err error) {
	return p.update(ctx, now, "", "", func(file flowsfile.Flows) flowsfile.Flows { return file })
}

// AddMapping maps a skill, only for mapping.Phase if that is set. It replaces an earlier mapping or rejection.
func (p *Project) AddMapping(
	ctx context.Context,
	mapping Mapping,
	reason string,
	now time.Time,
) (changed bool, err error) {
	change := fmt.Sprintf(
		"Mapped %s: %s, %s",
		mapping.Skill,
		mapping.Priority,
		cmp.Or(mapping.Phase, string(mapping.Trigger)),
	)
	return p.update(ctx, now, change, reason, func(file flowsfile.Flows) flowsfile.Flows {
		file = removeSkillRows(file, flowsfile.RejectedSuggestions, mapping.Skill)
		if mapping.Phase != "" {
			return setOverride(file, mapping)
		}
		mapped := false
		file = file.UpdateRows(flowsfile.ProjectMappings, func(row flowsfile.FlowRow) bool {
			if isRowForSkill(row, mapping.Skill) {
				mapped = true
				row["priority"], row["trigger"] = string(mapping.Priority), string(mapping.Trigger)
				row["work type"] = cmp.Or(mapping.WorkType, row["work type"])
			}
			return true
		})
		if mapped {
			return file
		}
		return file.AppendRows(flowsfile.ProjectMappings, flowsfile.FlowRow{
			"work type": cmp.Or(mapping.WorkType, "other"), "skill": mapping.Skill, "priority": string(mapping.Priority),
			"trigger": string(mapping.Trigger), "confirmed": now.Format(time.DateOnly),
		})
	})
}

func setOverride(file flowsfile.Flows, m Mapping) flowsfile.Flows {
	if slices.ContainsFunc(parseMappings(file), func(old Mapping) bool {
		return skills.SameName(old.Skill, m.Skill) && isSamePhase(old.Phase, m.Phase) && old.Priority == m.Priority
	}) {
		return file
	}
	row := flowsfile.FlowRow{"phase": m.Phase, "additional skills": fmt.Sprintf("%s (%s)", m.Skill, m.Priority)}
	return removeOverride(file, m.Skill, m.Phase).AppendRows(flowsfile.PhaseOverrides, row)
}

// RemoveMappings deletes every mapping of skill.
func (p *Project) RemoveMappings(ctx context.Context, skill, reason string, now time.Time) (changed bool, err error) {
	return p.update(
		ctx,
		now,
		"Removed "+skill,
		reason,
		func(file flowsfile.Flows) flowsfile.Flows { return removeMappings(file, skill) },
	)
}

// RejectSkill deletes every mapping of skill, and records that it must not be suggested again.
func (p *Project) RejectSkill(ctx context.Context, skill, reason string, now time.Time) (changed bool, err error) {
	return p.update(ctx, now, "Rejected "+skill, reason, func(file flowsfile.Flows) flowsfile.Flows {
		if file = removeMappings(file, skill); hasSkillRow(file, flowsfile.RejectedSuggestions, skill) {
			return file
		}
		return file.AppendRows(
			flowsfile.RejectedSuggestions,
			flowsfile.FlowRow{"skill": skill, "reason rejected": reason, "date": now.Format(time.DateOnly)},
		)
	})
}

func isRowForSkill(row flowsfile.FlowRow, skill string) bool {
	return skills.SameName(trimMarkup(row["skill"]), skill)
}

func hasSkillRow(file flowsfile.Flows, table flowsfile.FlowTable, skill string) bool {
	return slices.ContainsFunc(
		file.Rows(table),
		func(row flowsfile.LocatedRow) bool { return isRowForSkill(row.Cells, skill) },
	)
}

func removeSkillRows(file flowsfile.Flows, table flowsfile.FlowTable, skill string) flowsfile.Flows {
	return file.UpdateRows(table, func(row flowsfile.FlowRow) bool { return !isRowForSkill(row, skill) })
}

func removeMappings(file flowsfile.Flows, skill string) flowsfile.Flows {
	return removeOverride(removeSkillRows(file, flowsfile.ProjectMappings, skill), skill, "")
}

// removeOverride removes skill from the overrides of phase, or of all phases if phase is "". A row with a note
// is kept.
func removeOverride(file flowsfile.Flows, skill, phase string) flowsfile.Flows {
	return file.UpdateRows(flowsfile.PhaseOverrides, func(row flowsfile.FlowRow) bool {
		if phase != "" && !isSamePhase(phase, trimMarkup(row["phase"])) {
			return true
		}
		entries := strings.Split(row["additional skills"], ",")
		kept := slices.DeleteFunc(entries, func(entry string) bool {
			name, _ := parseOverride(entry)
			return skills.SameName(name, skill)
		})
		row["additional skills"] = strings.TrimSpace(strings.Join(kept, ","))
		return len(kept) > 0 || row["notes"] != ""
	})
}

// update applies edit under the lock, logs change and reason if the file changed, and refreshes the derived
// content.
func (p *Project) update(
	ctx context.Context,
	now time.Time,
	change, reason string,
	edit func(flowsfile.Flows) flowsfile.Flows,
) (changed bool, err error) {
	unlock, err := p.store.Lock(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	today := now.Format(time.DateOnly)
	err = p.store.Update(mdstate.FlowsFile, func(src []byte) ([]byte, error) {
		before := flowsfile.Parse(mdstate.FlowsFile, src)
		if len(src) == 0 {
			before = flowsfile.Parse(mdstate.FlowsFile, []byte(emptyFile))
		}
		if errs := markdown.FilterErrors(before.Problems); len(errs) > 0 {
			return nil, errs[0]
		}
		file := edit(before)
		if !bytes.Equal(file.Src, before.Src) {
			file = file.AppendRows(
				flowsfile.AmendmentHistory,
				flowsfile.FlowRow{"date": today, "change": change, "reason": reason},
			)
		}
		file = p.updateDiscoveredSkills(file)
		if changed = !bytes.Equal(file.Src, src); changed {
			file = file.SetLabelValue("last updated", today).SetLabelValue("skills", formatPriorityCounts(parseMappings(file)))
		}
		p.File = file
		return file.Src, nil
	})
	return changed, err
}

func formatPriorityCounts(all []Mapping) string {
	count := map[Priority]int{}
	for _, m := range all {
		count[m.Priority]++
	}
	return fmt.Sprintf("%d required, %d recommended, %d optional", count[Required], count[Recommended], count[Optional])
}

func (p *Project) updateDiscoveredSkills(file flowsfile.Flows) flowsfile.Flows {
	file = file.UpdateRows(flowsfile.DiscoveredSkills, func(row flowsfile.FlowRow) bool {
		skill, installed := skills.Find(p.Skills, trimMarkup(row["skill"]))
		if installed && !skill.Personal {
			row["description"], row["source"] = cmp.Or(summarizeSkill(skill), row["description"]), p.SkillPath(skill)
		}
		// A row with a source outside the project may be another user's personal skill.
		return installed || !strings.HasPrefix(row["source"], ".")
	})
	mapped, listed := parseMappings(file), file.Rows(flowsfile.DiscoveredSkills)
	var rows []flowsfile.FlowRow
	for _, skill := range p.ListMappableSkills() {
		known := slices.ContainsFunc(
			listed,
			func(row flowsfile.LocatedRow) bool { return isRowForSkill(row.Cells, skill.Name) },
		)
		if !known && (!skill.Personal || indexOfSkill(mapped, skill.Name) >= 0) {
			rows = append(
				rows,
				flowsfile.FlowRow{"skill": skill.Name, "description": summarizeSkill(skill), "source": p.SkillPath(skill)},
			)
		}
	}
	return file.AppendRows(flowsfile.DiscoveredSkills, rows...)
}

func summarizeSkill(skill skills.Skill) string {
	return markdown.Truncate(markdown.ToSingleLine(skill.Description), 120)
}

// ListMappableSkills returns the installed skills except teddy's own, which need no mapping.
func (p *Project) ListMappableSkills() []skills.Skill {
	return slices.DeleteFunc(slices.Clone(p.Skills), func(s skills.Skill) bool {
		return strings.HasPrefix(s.Name, "teddy-") || strings.HasPrefix(s.Name, "teddy:")
	})
}

// SkillPath returns the path of skill relative to the project root or, for a personal skill, to "~".
func (p *Project) SkillPath(skill skills.Skill) string {
	root, prefix := p.store.Root, ""
	if skill.Personal {
		root, prefix = p.home, "~/"
	}
	relative, _ := filepath.Rel(root, skill.Path) // it was found below root
	return prefix + filepath.ToSlash(relative)
}
