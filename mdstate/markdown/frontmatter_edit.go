package markdown

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// FrontMatterValues returns the scalars under a key of the front matter: its one value, or the items of its list.
func (d *Doc) FrontMatterValues(key string) []LocatedText {
	keyIndex := slices.IndexFunc(d.FrontMatterKeys(), func(node *yaml.Node) bool { return node.Value == key })
	if keyIndex < 0 {
		return nil
	}
	value := d.FrontMatter.Root.Content[2*keyIndex+1]
	var values []LocatedText
	for _, node := range append([]*yaml.Node{value}, value.Content...) {
		if node.Kind == yaml.ScalarNode && node.Value != "" && value.Kind != yaml.MappingNode {
			values = append(values, LocatedText{node.Value, d.NodeOffset(node)})
		}
	}
	return values
}

// SetFrontMatterValue returns the edit that replaces old, one of the FrontMatterValues, with text, preserving its
// quotes. It returns nil if the source of old has escapes or spans several lines.
func (d *Doc) SetFrontMatterValue(old LocatedText, text string) []Edit {
	for _, quote := range []string{`"`, `'`, ""} {
		if quoted := quote + old.Value + quote; hasPrefixAt(d.Src, old.Offset, quoted) {
			if text == "" || strings.ContainsAny(text, "\"'\\#:,[]{}&*!|>%@`") {
				text, quote = strconv.Quote(text), ""
			}
			return []Edit{{Span{old.Offset, old.Offset + len(quoted)}, quote + text + quote}}
		}
	}
	return nil
}

// SetFrontMatterKey returns the edit that sets the front matter's key to value, which must be one line of YAML. It
// returns nil if key is missing or the front matter is a flow mapping.
func (d *Doc) SetFrontMatterKey(key, value string) []Edit {
	keys := d.FrontMatterKeys()
	keyIndex := slices.IndexFunc(keys, func(node *yaml.Node) bool { return node.Value == key })
	if keyIndex < 0 || d.FrontMatter.Root.Style == yaml.FlowStyle {
		return nil
	}
	span := Span{d.NodeOffset(keys[keyIndex]), LineStart(d.Src, d.FrontMatter.End-1)}
	if keyIndex+1 < len(keys) {
		span.End = d.NodeOffset(keys[keyIndex+1])
	}
	// Exclude trailing comments and blank lines, which belong to the next key.
	lastLineStart := LineStart(d.Src, span.End-1)
	for ; lastLineStart > span.Start; lastLineStart = LineStart(d.Src, lastLineStart-1) {
		if line := strings.TrimSpace(d.Text(Span{lastLineStart, span.End})); line != "" && line[0] != '#' {
			break
		}
		span.End = lastLineStart
	}
	return []Edit{{d.TrimSpan(span), key + ": " + value}}
}
