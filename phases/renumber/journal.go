package renumber

import (
	"encoding/json"
	"io/fs"
	"os"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
)

// journalFile stores the steps while they run, so that an interrupted renumbering can resume.
const journalFile = mdstate.RuntimeDir + "/renumber.json"

type journal struct {
	*Renumbering
	Steps []step
}

func (r *Renumbering) writeJournal(p *project.Project) error {
	src, err := json.Marshal(journal{r, r.steps})
	if err != nil {
		return err
	}
	return mdstate.WriteFile(p.Abs(journalFile), src)
}

func readJournal(p *project.Project) (*Renumbering, error) {
	if !p.Exists(journalFile) {
		return nil, nil
	}
	src, err := os.ReadFile(p.Abs(journalFile))
	if err != nil {
		return nil, err
	}
	record := journal{Renumbering: &Renumbering{}}
	isTeddyFile := func(file string) bool { return fs.ValidPath(file) && phases.MatchesPath(mdstate.Dir, file) }
	isOutsideProject := func(s step) bool {
		if s.Ref != "" {
			return p.Repo == nil || !strings.HasPrefix(s.Ref, store.ProjectRef(p, "")) ||
				!strings.HasPrefix(s.RenameTo, store.ProjectRef(p, ""))
		}
		return !isTeddyFile(s.File) || s.RenameTo != "" && !isTeddyFile(s.RenameTo)
	}
	if json.Unmarshal(src, &record) != nil || slices.ContainsFunc(record.Steps, isOutsideProject) {
		return nil, phases.Refuse(markdown.StartOfFile(journalFile), phases.CodeInvalid,
			"this file is not a valid renumbering journal; delete it").
			WithNext(phases.OpRenumber.Action())
	}
	record.steps = record.Steps
	return record.Renumbering, nil
}
