package ticket

import (
	"context"

	"teddy/mdstate/markdown"
	"teddy/mdstate/ticketfile"
)

// briefData is the template data of a planner's or reviewer's brief. Untrusted text in it is in code fences.
type briefData struct {
	Ticket, Stage, Guidance string
	Issue, Findings         string
	Repos                   []briefRepo
	Repo, Plan              string // planner only
	Problems, Output        string
	Diff                    string // reviewer only
}

type briefRepo struct {
	Name, Root string
	Plans      []string
}

func (m *Manager) newBriefData(ctx context.Context, t *Ticket, findings []ticketfile.Finding) (briefData, error) {
	data := briefData{
		Ticket:   t.ID,
		Stage:    string(t.Stage),
		Guidance: m.GetStageGuidance(t.Stage),
		Issue:    markdown.FormatCodeFence("# " + t.Written.Title + "\n\n" + t.Written.Description),
	}
	var lines string
	for _, finding := range findings {
		lines += "- " + finding.By + ": " + finding.Text + "\n"
	}
	if lines != "" {
		data.Findings = markdown.FormatCodeFence(lines)
	}
	for _, repo := range t.Workspace.Repos {
		unified, _, err := m.listPlans(ctx, t, repo)
		if err != nil {
			return data, err
		}
		entry := briefRepo{Name: repo.Name, Root: repo.Root()}
		for _, state := range unified {
			entry.Plans = append(entry.Plans, state.Path)
		}
		data.Repos = append(data.Repos, entry)
	}
	return data, nil
}
