package planfile

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
)

// Digest identifies what a person approves: the plan without its Progress and Amendment Log. It ignores ticks
// and the layout that a formatter changes, but includes every path and command exactly as parsed.
func (p *Plan) Digest() string {
	var text bytes.Buffer
	writeYAMLNode(&text, p.FrontMatter.Root)
	for _, span := range p.approvedSpans() {
		if frontMatter := p.FrontMatter.Span; p.FrontMatter.Root != nil && span.Contains(frontMatter.Start) {
			writeNormalizedText(&text, p.Src[span.Start:frontMatter.Start])
			span.Start = frontMatter.End
		}
		writeNormalizedText(&text, p.Src[span.Start:span.End])
	}
	for _, task := range p.Tasks {
		text.WriteString(task.digestInput())
	}
	for _, check := range p.Verification {
		text.WriteString(check.digestInput())
	}
	for _, protected := range p.Boundaries.Protected {
		fmt.Fprintf(&text, "%q %q", protected.Value, protected.AmbiguityReason)
	}
	return mdstate.ComputeDigest(text.String())
}

// approvedSpans returns the spans of the file outside the sections that teddy writes.
func (p *Plan) approvedSpans() []markdown.Span {
	managed := []markdown.Span{p.Checklist.Section, p.amendmentLog()}
	slices.SortFunc(managed, func(a, b markdown.Span) int { return a.Start - b.Start })
	var spans []markdown.Span
	offset := p.OffsetAfterBOM()
	for _, section := range append(managed, markdown.Span{Start: len(p.Src), End: len(p.Src) + 1}) {
		if section.Start > offset {
			spans = append(spans, markdown.Span{Start: offset, End: section.Start})
		}
		offset = max(offset, section.End)
	}
	return spans
}

// CanonicalText returns the approved text for a diff: without Progress and Amendment Log, and with ticks, line
// endings and trailing spaces normalised.
func (p *Plan) CanonicalText() string {
	var text strings.Builder
	for _, span := range p.approvedSpans() {
		var lines []string
		for line := range strings.Lines(p.Text(span)) {
			line = strings.TrimRight(line, " \t\r\n")
			if item, ok := markdown.ReadItem(markdown.Line{Text: line}); ok && item.HasCheckbox {
				line = strings.TrimRight(line[:strings.IndexByte(line, '[')]+"[ ] "+item.Value, " ")
			}
			lines = append(lines, line)
		}
		if part := strings.TrimRight(strings.Join(lines, "\n"), "\n"); part != "" {
			text.WriteString(part + "\n")
		}
	}
	return text.String()
}

// IsSameTask reports whether task of p equals otherTask of other, under the normalisation of Digest.
func (p *Plan) IsSameTask(task Task, other *Plan, otherTask Task) bool {
	isSameField := func(a, b Field) bool {
		return a.Name == b.Name && (a.Name == "name" || normalizeText(p.Doc, a.Body) == normalizeText(other.Doc, b.Body))
	}
	return task.Label() == otherTask.Label() && task.digestInput() == otherTask.digestInput() &&
		slices.EqualFunc(task.Fields, otherTask.Fields, isSameField)
}

// digestInput serialises the attributes, files and check of the task.
func (t Task) digestInput() string {
	return fmt.Sprintf(
		"%q %q %d %#v %q %s",
		t.Type,
		t.Role.Value,
		t.Wave,
		t.After,
		markdown.TextValues(t.Files),
		t.Verify.digestInput(),
	)
}

func (c Check) digestInput() string {
	if c.Kind != CheckCommand {
		return "manual"
	}
	var lines []string
	for line := range strings.Lines(c.Text) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			lines = append(lines, line)
		}
	}
	return fmt.Sprintf("%q", lines)
}

func normalizeText(d *markdown.Doc, s markdown.Span) string {
	var text bytes.Buffer
	writeNormalizedText(&text, d.Src[s.Start:s.End])
	return text.String()
}

// writeNormalizedText writes text without its layout. Fenced code keeps its lines and their indentation.
func writeNormalizedText(out *bytes.Buffer, text []byte) {
	var fence []byte
	fenceIndent := 0
	for raw := range bytes.Lines(text) {
		indent := markdown.IndentAt(raw, 0)
		switch line := bytes.TrimSpace(raw); {
		case len(line) == 0:
		case fence == nil && markdown.FenceMarker(line) != nil:
			fence, fenceIndent = markdown.FenceMarker(line), indent
			fmt.Fprintf(out, "```%s\n", line[len(fence):])
		case fence != nil && markdown.ClosesFence(line, fence):
			fence = nil
			out.WriteString("```\n")
		case fence != nil:
			fmt.Fprintf(out, "%d %s\n", max(0, indent-fenceIndent), line)
		default:
			writeNormalizedLine(out, string(line))
		}
	}
}

func writeNormalizedLine(out *bytes.Buffer, line string) {
	if markdown.IsThematicBreak([]byte(line)) || markdown.IsTableDelimiterRow(line) {
		line = "---"
	} else if item, ok := markdown.ReadItem(markdown.Line{Text: line}); ok {
		if line = item.Value; item.HasCheckbox {
			out.WriteString("[] ")
		}
		out.WriteString("- ")
	}
	inCodeSpan := false
	for i := range len(line) + 1 {
		c := byte(' ')
		if i < len(line) {
			c = line[i]
		}
		switch endsWithSpace := bytes.HasSuffix(out.Bytes(), []byte(" ")); {
		case c == ' ' || c == '\t' || c == '|' && line[0] == '|':
			if !endsWithSpace {
				out.WriteByte(' ')
			}
			if c == '|' {
				out.WriteString("| ")
			}
		case !inCodeSpan && c == '\\' && i+1 < len(line) && strings.IndexByte("*_[]#<>$&|~+-.", line[i+1]) >= 0:
		case !inCodeSpan && c == '_':
			out.WriteByte('*')
		default:
			inCodeSpan = inCodeSpan != (c == '`')
			out.WriteByte(c)
		}
	}
}

// writeYAMLNode writes the structure and values of node, without its style.
func writeYAMLNode(out io.Writer, node *yaml.Node) {
	if node != nil {
		fmt.Fprintf(out, "%d %q %q %d ", node.Kind, node.Anchor, node.Value, len(node.Content))
		for _, child := range node.Content {
			writeYAMLNode(out, child)
		}
	}
}
