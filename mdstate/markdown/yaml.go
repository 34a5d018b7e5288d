package markdown

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// NormalizeYAMLKeys normalizes the mapping keys under node, so that Depends-On and dependsOn become depends_on.
func NormalizeYAMLKeys(node *yaml.Node) {
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && child.Value != "<<" {
			if child.Value = strings.ReplaceAll(NormalizeKey(child.Value), " ", "_"); child.Value == "dependson" {
				child.Value = "depends_on"
			}
		}
		NormalizeYAMLKeys(child)
	}
}

// DecodeFrontMatter decodes the front matter into target, a pointer to a struct, and reports type errors in Problems.
func (d *Doc) DecodeFrontMatter(target any) {
	if d.FrontMatter.Root != nil {
		d.DecodeNode(d.FrontMatter.Root, target)
	}
}

// DecodeNode is DecodeFrontMatter for one value of the front matter.
func (d *Doc) DecodeNode(node *yaml.Node, target any) {
	if err := node.Decode(target); err != nil {
		d.reportYAMLError(err)
	}
}

// FrontMatterKeys returns the nodes of the front matter's keys.
func (d *Doc) FrontMatterKeys() []*yaml.Node {
	var keys []*yaml.Node
	for i := 0; d.FrontMatter.Root != nil && i < len(d.FrontMatter.Root.Content); i += 2 {
		keys = append(keys, d.FrontMatter.Root.Content[i])
	}
	return keys
}

// NodeOffset returns where a node of the front matter starts in the file.
func (d *Doc) NodeOffset(node *yaml.Node) int {
	return d.Offset(d.FrontMatter.Line+node.Line, node.Column)
}

func (d *Doc) reportYAMLError(err error) {
	messages := []string{strings.TrimPrefix(err.Error(), "yaml: ")}
	if typeErr, ok := errors.AsType[*yaml.TypeError](err); ok {
		messages = typeErr.Errors
	}
	for _, message := range messages[:min(len(messages), MaxProblems)] {
		line := 1
		if number, rest, ok := strings.Cut(strings.TrimPrefix(message, "line "), ": "); ok {
			if n, err := strconv.Atoi(number); err == nil {
				line, message = n, rest
			}
		}
		if actual, _, ok := strings.Cut(message, " into "); ok {
			actual = strings.NewReplacer(
				"cannot unmarshal ", "", "!!str", "text", "!!seq", "a list", "!!map", "a list of keys",
				"!!int", "the number", "!!float", "the number", "!!bool", "the value",
			).Replace(actual)
			message = actual + " does not fit here"
		}
		d.AddProblem(d.Errorf(d.Offset(d.FrontMatter.Line+line, 1), "yaml", "bad YAML in the front matter: %s", message).
			WithFix("indent with spaces, and quote a value that holds `: ` or starts with * @ % or a backtick"))
	}
}

// StringList is a YAML value written as one string or as a list of them.
type StringList []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (s *StringList) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		if node.Value != "" {
			*s = StringList{node.Value}
		}
		return nil
	}
	return node.Decode((*[]string)(s))
}

// ReadStrings decodes node as a string or a list of strings, with the offset of each.
func (d *Doc) ReadStrings(node *yaml.Node) []LocatedText {
	if node.IsZero() {
		return nil
	}
	var values StringList
	d.DecodeNode(node, &values)
	texts := make([]LocatedText, len(values))
	for i, value := range values {
		item := node
		if len(node.Content) == len(values) {
			item = node.Content[i]
		}
		texts[i] = LocatedText{Value: strings.TrimSpace(value), Offset: d.NodeOffset(item)}
	}
	return texts
}

// OffsetOf returns the offset of the value at path (keys and indexes) under node, or of its nearest existing ancestor.
func (d *Doc) OffsetOf(node *yaml.Node, path ...string) int {
	if node == nil {
		return 0
	}
	for i, child := range node.Content {
		switch {
		case len(path) == 0:
		case node.Kind == yaml.MappingNode && i%2 == 0 && child.Value == path[0]:
			return d.OffsetOf(node.Content[i+1], path[1:]...)
		case node.Kind == yaml.SequenceNode && fmt.Sprint(i) == path[0]:
			return d.OffsetOf(child, path[1:]...)
		}
	}
	return d.NodeOffset(node)
}

// FrontMatterOffset is like OffsetOf, starting at the root of the front matter.
func (d *Doc) FrontMatterOffset(path ...string) int { return d.OffsetOf(d.FrontMatter.Root, path...) }

// ReportUnknownKeys reports the keys of node that have no field in targetType. A misspelled key could otherwise
// silently disable a check.
func (d *Doc) ReportUnknownKeys(node *yaml.Node, targetType reflect.Type) {
	switch {
	case node == nil:
	case targetType.Kind() == reflect.Slice && node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			d.ReportUnknownKeys(item, targetType.Elem())
		}
	case targetType.Kind() == reflect.Struct && node.Kind == yaml.MappingNode:
		fields := map[string]reflect.Type{}
		for field := range targetType.Fields() {
			if name := field.Tag.Get("yaml"); name == "" {
				fields[strings.ToLower(field.Name)] = field.Type
			} else if name != "-" {
				fields[name] = field.Type
			}
		}
		for pair := range slices.Chunk(node.Content, 2) {
			if field, known := fields[pair[0].Value]; known {
				d.ReportUnknownKeys(pair[1], field)
			} else if pair[0].Value != "<<" {
				d.AddProblem(d.Errorf(d.NodeOffset(pair[0]), "unknown-setting", "teddy has no setting %q here", pair[0].Value).
					WithFix("use one of " + strings.Join(slices.Sorted(maps.Keys(fields)), ", ")))
			}
		}
	}
}
