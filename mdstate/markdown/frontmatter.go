package markdown

import (
	"bytes"
	"errors"
	"strings"

	"github.com/adrg/frontmatter"
	"go.yaml.in/yaml/v3"
)

// FrontMatter is the YAML block that opens a document. Values stay nodes, so
// that ids such as 08 and 2.10 keep their text.
type FrontMatter struct {
	Span // includes both --- delimiters
	Root *yaml.Node
	Line int // the line of the opening ---
}

// ReadFrontMatter parses the front matter, if any, and sets Front and BodyStart.
func (d *Doc) ReadFrontMatter() {
	d.BodyStart = d.OffsetAfterBOM()
	start, precedingHeadings := d.findFrontMatter()
	if start < 0 {
		return
	}
	block, closed := cutFrontMatter(d.Src[start:])
	switch {
	case !closed && start > skipSpace(d.Src, d.BodyStart):
		return // a horizontal rule followed by prose
	case !closed:
		d.AddProblem(d.Errorf(start, "front-matter", "the front matter is never closed").WithFix("end it with a line of ---"))
		return
	}
	d.BodyStart, d.Headings = LineEnd(d.Src, LineEnd(d.Src, start)+len(block)), precedingHeadings
	d.FrontMatter.Span, d.FrontMatter.Line = Span{start, d.BodyStart}, bytes.Count(d.Src[:start], []byte("\n"))+1
	d.opaqueSpans = append(d.opaqueSpans, d.FrontMatter.Span)

	var document yaml.Node
	if len(block) > MaxFrontMatterSize {
		d.AddProblem(d.Errorf(start, "too-large", "the front matter is larger than 256 KiB").WithFix("move prose below it"))
	} else if err := yaml.Unmarshal(block, &document); err != nil {
		d.reportYAMLError(err)
	} else if oversized := findOversizedMapping(&document); oversized != nil {
		d.AddProblem(
			d.Errorf(d.NodeOffset(oversized), "too-large", "more than %d keys stand side by side here", MaxMappingKeys).
				WithFix("group them, or make them a list"),
		)
	} else if len(document.Content) > 0 && document.Content[0].Kind == yaml.MappingNode {
		d.FrontMatter.Root = document.Content[0]
	} else if len(document.Content) > 0 && document.Content[0].Tag != "!!null" {
		d.AddProblem(
			d.Errorf(start, "front-matter", "the front matter is not a list of keys").WithFix("write each line as `key: value`"),
		)
	}
}

var errStopParsing = errors.New("the front matter has ended")

// cutFrontMatter returns the lines between the --- delimiter that starts src and the next one.
func cutFrontMatter(src []byte) (block []byte, closed bool) {
	capture := func(data []byte, _ any) error {
		block, closed = data, true
		return errStopParsing // stops the library from copying the whole body
	}
	_, _ = frontmatter.MustParse(bytes.NewReader(src), nil, frontmatter.NewFormat("---", "---", capture))
	return block, closed
}

// findOversizedMapping returns a mapping with more than MaxMappingKeys keys, or nil. The YAML library decodes one in
// quadratic time.
func findOversizedMapping(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.MappingNode && len(node.Content) > 2*MaxMappingKeys {
		return node
	}
	for _, child := range node.Content {
		if oversized := findOversizedMapping(child); oversized != nil {
			return oversized
		}
	}
	return nil
}

func isTripleDash(line []byte) bool { return string(bytes.TrimSpace(line)) == "---" }

// findFrontMatter returns the offset of the opening --- delimiter, or -1. Users may write a title or a comment before
// it; headings in those lines are returned too.
func (d *Doc) findFrontMatter() (int, []Heading) {
	const maxPrecedingLines = 8
	var precedingHeadings []Heading
	offset := skipSpace(d.Src, d.BodyStart)
	for lineCount := 0; offset < len(d.Src) && lineCount <= maxPrecedingLines; lineCount++ {
		next := LineEnd(d.Src, offset)
		switch _, isTag := ReadTag(d.Src, offset); {
		case isTripleDash(d.Src[offset:next]):
			key, _, found := strings.Cut(string(d.Src[next:LineEnd(d.Src, next)]), ":")
			if lineCount == 0 || found && key != "" && strings.Trim(key, "abcdefghijklmnopqrstuvwxyz_") == "" {
				return offset, precedingHeadings
			}
			return -1, nil
		case isTag, hasPrefixAt(d.Src, offset, "##"), FenceMarker(d.Src[offset:next]) != nil:
			return -1, nil
		}
		if h, ok := ReadHeading(d.Src, Span{offset, next}); ok {
			precedingHeadings = append(precedingHeadings, h)
		}
		offset = skipSpace(d.Src, next)
	}
	return -1, nil
}
