package store

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"teddy/internal/adapter/jsoncodec"
	"teddy/mdstate"
	"teddy/mdstate/stamps"
	"teddy/phases/project"
)

// Approval is a set of settings that run only once a person has approved them in this clone.
// The approval of a plan's or a ticket's own text is in its receipt.
type Approval struct {
	Name     string           `json:"-"` // the name of its ref, relative to the project's ref prefix
	Digest   string           `json:"digest"`
	Settings mdstate.Settings `json:"settings"`
}

type storedApproval struct {
	Version int `json:"version"`
	Approval
}

// NewApproval returns the approval of exactly these settings.
func NewApproval(name string, settings mdstate.Settings) Approval {
	return Approval{name, settings.Digest(), settings}
}

// Lookup reports whether a.Digest matches the approval stored under a.Name, and whether one is stored.
func (a Approval) Lookup(ctx context.Context, p *project.Project) (approved, found bool, err error) {
	if p.Repo == nil {
		return false, false, nil
	}
	blob, err := p.Repo.ReadBlobRef(ctx, ProjectRef(p, a.Name))
	if blob == nil || err != nil {
		return false, false, err
	}
	var stored storedApproval
	if bytes.HasPrefix(blob, []byte("{")) {
		err = jsoncodec.Unmarshal(blob, &stored)
	} else {
		stored.Digest, err = migrateApproval(blob)
	}
	if err = cmp.Or(err, requireKnownVersion(stored.Version)); err != nil {
		return false, true, fmt.Errorf("read the approval %s: %w", a.Name, err)
	}
	return stamps.MatchesHash(stored.Digest, a.Digest), true, nil
}

// Record stores that a person has approved the settings.
func (a Approval) Record(ctx context.Context, p *project.Project) error {
	blob, err := jsoncodec.Marshal(storedApproval{formatVersion, a})
	if err != nil {
		return err
	}
	return writeBlobIfChanged(ctx, p, ProjectRef(p, a.Name), blob)
}
