package importer

import (
	"io/fs"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
)

// recordFile lists the imported files, so that a second run adds nothing, even after a file was edited, renumbered or
// deleted.
const recordFile = mdstate.Dir + "/imported/README.md"

const recordHeader = "# Imported files\n\n`teddy import` brings each of these over once. Delete a row and its file " +
	"to import it again.\n\n| From | To | State |\n|------|----|-------|\n"

// The states of a row.
const (
	statePending  = "pending"
	stateImported = "imported"
)

type importRecord struct {
	target map[string]string // target path by source path
	done   map[string]bool
}

func readRecord(p *project.Project) (*importRecord, error) {
	src, err := p.Read(recordFile)
	doc := markdown.Parse(recordFile, src)
	if err == nil {
		err = phases.RefuseErrors(
			doc.Problems, "the record of imported files cannot be read",
			phases.OpCheck.Action(recordFile),
		)
	}
	r := &importRecord{map[string]string{}, map[string]bool{}}
	for _, table := range doc.Tables(doc.Body()) {
		for _, row := range table.Rows {
			if from, to := doc.Cell(table, row, "from"), doc.Cell(table, row, "to"); isTeddyPath(to) {
				r.target[from], r.done[from] = to, doc.Cell(table, row, "state") != statePending
			}
		}
	}
	return r, err
}

// writeRecord adds or updates the row of each of files in recordFile, with this state.
func writeRecord(p *project.Project, files []File, state string) error {
	return p.Update(recordFile, func(src []byte) ([]byte, error) {
		doc := markdown.Parse(recordFile, src)
		if len(doc.Tables(doc.Body())) == 0 {
			doc = markdown.Parse(recordFile, doc.Splice(doc.InsertBlock(len(src), recordHeader)))
		}
		table, rows := doc.Tables(doc.Body())[0], map[string]markdown.Row{}
		for _, row := range table.Rows {
			rows[doc.Cell(table, row, "from")] = row
		}
		var edits []markdown.Edit
		var added []map[string]string
		for _, file := range files {
			if row, listed := rows[file.From]; listed {
				edits = append(edits, doc.SetCell(table, row, "state", state)...)
			} else {
				added = append(added, map[string]string{"from": file.From, "to": file.To, "state": state})
			}
		}
		if len(added) > 0 {
			edits = append(edits, doc.AddRows(table, added...))
		}
		return doc.Splice(edits...), nil
	})
}

func isTeddyPath(file string) bool {
	return fs.ValidPath(file) && phases.MatchesPath(mdstate.Dir, file)
}
