package importer

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/roadmapfile"
)

// assignIDs gives each of sourcePhases a unique id. Tools that restart numbering at each milestone reuse ids: the
// current phase keeps its id, and the others get a suffix.
func (im *Import) assignIDs(sourcePhases []*sourcePhase, roadmap *roadmapfile.Roadmap) error {
	existing, err := im.project.ListPhaseDirectories()
	if err != nil {
		return err
	}
	usedIDs, sourceIDs := map[string]bool{}, map[string]bool{}
	highest := 0
	// GSD numbers its backlog phase 999, which must not count as the highest.
	updateHighest := func(id string) { highest = max(highest, mdstate.LeadingNumber(id)%999) }
	for _, phase := range sourcePhases {
		im.restoreRecordedTarget(phase)
		existing = append(existing, phase.newID)
		sourceIDs[mdstate.IDKey(phase.id)] = true
		updateHighest(phase.id)
	}
	for _, name := range existing {
		usedIDs[mdstate.IDKey(mdstate.PhaseID(name))] = true
		updateHighest(name)
	}
	roadmapPhases := roadmap.AllPhases()
	byPriority := slices.SortedStableFunc(
		slices.Values(sourcePhases),
		func(a, b *sourcePhase) int { return b.rankIDPriority(roadmapPhases) - a.rankIDPriority(roadmapPhases) },
	)
	for _, phase := range byPriority {
		if phase.target != "" {
			continue
		}
		if phase.newID = phase.id; phase.id == "" {
			highest++
			phase.newID = fmt.Sprintf("%02d", highest)
		}
		for n, first := 0, phase.newID; usedIDs[mdstate.IDKey(phase.newID)] ||
			n > 0 && sourceIDs[mdstate.IDKey(phase.newID)]; n++ {
			phase.newID = formatSuffixedID(first, n)
		}
		usedIDs[mdstate.IDKey(phase.newID)] = true
		phase.target = path.Join(mdstate.PhasesDir, phase.newID+"-"+cmp.Or(phase.name, "phase"))
	}
	return nil
}

// formatSuffixedID returns the nth variant of id: 03a, 03b…, or 03a.1, 03a.2… if a letter cannot be appended.
func formatSuffixedID(id string, n int) string {
	if n >= 26 || id[len(id)-1] > '9' {
		return fmt.Sprintf("%s.%d", id, n+1)
	}
	return fmt.Sprintf("%s%c", id, 'a'+n)
}

// restoreRecordedTarget sets phase.target and phase.newID to the values that an earlier import recorded.
func (im *Import) restoreRecordedTarget(phase *sourcePhase) {
	for _, s := range phase.plans {
		if to := cmp.Or(im.record.target[s.plan], im.record.target[s.summary]); to != "" {
			phase.target, phase.newID = path.Dir(to), mdstate.PhaseID(path.Base(path.Dir(to)))
		}
	}
}

// rankIDPriority returns the priority of phase among phases with the same id. Each condition outranks all later ones.
func (phase *sourcePhase) rankIDPriority(roadmapPhases []roadmapfile.RoadmapPhase) int {
	priority := 0
	for _, satisfied := range []bool{
		!phase.archived && !phase.quick,
		slices.ContainsFunc(phase.plans, (*sourcePlan).isOpen),
		slices.ContainsFunc(roadmapPhases, func(p roadmapfile.RoadmapPhase) bool {
			return mdstate.SameID(p.ID, phase.id) && strings.HasPrefix(mdstate.Slugify(p.Name), mdstate.Slugify(phase.name))
		}),
	} {
		if priority *= 2; satisfied {
			priority++
		}
	}
	return priority
}
