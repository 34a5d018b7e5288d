// Package workflowfile parses workflow files: the state blocks of .trellis/workflow.md and the ticket lifecycle table.
package workflowfile

import (
	"bytes"
	"slices"
	"strings"

	"teddy/mdstate/markdown"
)

// Workflow is .trellis/workflow.md.
type Workflow struct {
	*markdown.Doc
	Blocks []Block
}

// Block is the text between [workflow-state:STATUS] and [/workflow-state:STATUS].
type Block struct {
	markdown.Span
	Status string
	Body   string
}

const openingMarkerPrefix = "[workflow-state:"

// Parse parses the state blocks. It ignores an opening marker that is followed by text or is inside a code fence, and
// skips empty blocks.
func Parse(file string, src []byte) *Workflow {
	w := &Workflow{Doc: markdown.Parse(file, src)}
	if w.BodyStart == len(src) {
		return w
	}
	for offset := 0; ; {
		n := bytes.Index(src[offset:], []byte(openingMarkerPrefix))
		if n < 0 {
			return w
		}
		start := offset + n
		offset = start + len(openingMarkerPrefix)
		status, rest, _ := strings.Cut(
			string(src[offset:markdown.LineEnd(src[:min(len(src), offset+markdown.MaxTagLength)], offset)]),
			"]",
		)
		if strings.TrimSpace(rest) != "" || status == "" || markdown.NormalizeKey(status) == "" ||
			strings.ContainsAny(status, " `<>\r\n") ||
			w.IsFenced(start) {
			continue
		}
		closingMarker := "[/workflow-state:" + status + "]"
		length := bytes.Index(src[offset:], []byte(closingMarker))
		if length < 0 {
			w.AddProblem(
				w.Errorf(start, "unclosed-block", "the block %q is never closed", status).WithFix("end it with " + closingMarker),
			)
			if len(w.Problems) >= markdown.MaxProblems {
				return w
			}
			continue
		}
		end := offset + length
		body := strings.TrimSpace(w.Text(markdown.Span{Start: min(markdown.LineEnd(src, offset), end), End: end}))
		if body != "" {
			w.Blocks = append(w.Blocks, Block{markdown.Span{Start: start, End: end + len(closingMarker)}, status, body})
		}
		offset = end
	}
}

// Block returns the body of the last block for status.
func (w *Workflow) Block(status string) (string, bool) {
	for _, block := range slices.Backward(w.Blocks) {
		if block.Status == status {
			return block.Body, true
		}
	}
	return "", false
}
