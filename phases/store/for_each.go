package store

import (
	"bytes"
	"cmp"
	"context"

	"teddy/mdstate"
	"teddy/mdstate/planfile"
	"teddy/phases/project"
)

// UnifiedPlan is a unified plan whose file equals the text of its receipt. It is read without parsing the Markdown.
type UnifiedPlan struct {
	Title    string
	Progress planfile.Progress
	Src      []byte
}

// ForEachPlan loads files in parallel, and calls one of two callbacks for each, from several goroutines:
// visitUnified for a UnifiedPlan, unless it is nil, and visit for every other plan, unified or not.
func ForEachPlan(
	ctx context.Context,
	p *project.Project,
	files []mdstate.PlanFile,
	visitUnified func(index int, plan UnifiedPlan),
	visit func(index int, state *PlanState, err error),
) error {
	receipts, err := indexReceipts(ctx, p, len(files))
	if err != nil {
		return err
	}
	mdstate.RunParallel(len(files), 2, func(i int) {
		file := files[i]
		if !file.HasSummary || visitUnified == nil {
			state, err := loadPlan(ctx, p, file, receipts)
			visit(i, state, err)
			return
		}
		src, readErr := p.Read(file.Path)
		blob, receiptErr := receipts.read(ctx, p, file.ID)
		if err := cmp.Or(readErr, receiptErr); err != nil {
			visit(i, nil, err)
			return
		}
		text, header, err := decodeReceipt[receiptHeader](blob)
		if err != nil || header == nil || header.Progress.Unified == nil || !bytes.Equal(text, src) {
			state, err := newPlanState(ctx, p, file, src, blob)
			visit(i, state, err)
		} else {
			visitUnified(i, UnifiedPlan{header.Title, header.Progress, src})
		}
	})
	return nil
}

// SkipUnified is the visitUnified of a caller that reads only open plans.
func SkipUnified(int, UnifiedPlan) {}
