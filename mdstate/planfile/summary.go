package planfile

import (
	"strings"

	"teddy/mdstate/markdown"
)

// The values of a SUMMARY's status.
const (
	SummaryComplete = "complete"
	SummaryFailed   = "failed"
)

// IsFailedSummary reports whether the SUMMARY src has the status "failed". It is false for missing or invalid front
// matter, which summaries written by other tools may have.
func IsFailedSummary(src []byte) bool {
	d := &markdown.Doc{Src: src}
	d.ReadFrontMatter()
	var front struct{ Status string }
	d.DecodeFrontMatter(&front)
	return strings.EqualFold(front.Status, SummaryFailed)
}
