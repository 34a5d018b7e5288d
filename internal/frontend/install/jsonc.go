package install

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

const (
	byteOrderMark = "\ufeff"
	whitespace    = " \t\r\n"
	// maxContainers far exceeds any real settings file, and is too low to exhaust the parser's stack.
	maxContainers = 100_000
)

// jsonc is a JSON file, optionally with comments, that is edited by splicing. Removing an added item restores the
// original bytes.
type jsonc struct {
	bom  string // a byte-order mark, if the file has one
	src  string
	root hujson.Value
}

// jsonPointer is the path to a value: a sequence of object keys and array indexes.
type jsonPointer []string

func (p jsonPointer) String() string                  { return "/" + strings.Join(p, "/") }
func (p jsonPointer) join(keys ...string) jsonPointer { return slices.Concat(p, keys) }

func parseJSONC(text string) (*jsonc, error) {
	src, hasBOM := strings.CutPrefix(text, byteOrderMark)
	d := &jsonc{src: src}
	if hasBOM {
		d.bom = byteOrderMark
	}
	if strings.Count(src, "[")+strings.Count(src, "{") > maxContainers {
		return nil, fmt.Errorf("it has more than %d objects and arrays", maxContainers)
	}
	var err error
	d.root, err = hujson.Parse([]byte(src))
	return d, err
}

func (d *jsonc) String() string { return d.bom + d.src }

// containerItem is a member of an object or an element of an array.
type containerItem struct {
	key               string
	firstToken, value *hujson.Value // firstToken is the key of a member, or the value of an element
}

func listItems(v *hujson.Value) []containerItem {
	var items []containerItem
	if v == nil {
		return nil
	}
	switch container := v.Value.(type) {
	case *hujson.Object:
		for i := range container.Members {
			member := &container.Members[i]
			items = append(items, containerItem{getString(&member.Name), &member.Name, &member.Value})
		}
	case *hujson.Array:
		for i := range container.Elements {
			items = append(items, containerItem{strconv.Itoa(i), &container.Elements[i], &container.Elements[i]})
		}
	}
	return items
}

// getString returns a string's text, and "" for any other value.
func getString(v *hujson.Value) string {
	if v == nil || v.Value.Kind() != '"' {
		return ""
	}
	return v.Value.(hujson.Literal).String()
}

// findKeyIndex returns the index of key in items, or -1. For a duplicate key the last one wins, as in the clients.
func findKeyIndex(items []containerItem, key string) int {
	for i, item := range slices.Backward(items) {
		if item.key == key {
			return i
		}
	}
	return -1
}

func (d *jsonc) findValue(pointer jsonPointer) *hujson.Value {
	v := &d.root
	for _, key := range pointer {
		items := listItems(v)
		i := findKeyIndex(items, key)
		if i < 0 {
			return nil
		}
		v = items[i].value
	}
	return v
}

// innerText returns the text between a container's brackets.
func (d *jsonc) innerText(v *hujson.Value) string { return d.src[v.StartOffset+1 : v.EndOffset-1] }

type splice struct {
	start, end int
	text       string
}

// applySplices applies splices, which are in ascending order of offset, and parses the result.
func (d *jsonc) applySplices(splices ...splice) (err error) {
	for _, s := range slices.Backward(splices) {
		d.src = d.src[:s.start] + s.text + d.src[s.end:]
	}
	d.root, err = hujson.Parse([]byte(d.src))
	return err
}

// findCommaAfter returns the offset of the comma that follows an item, or -1.
func (d *jsonc) findCommaAfter(item containerItem) int {
	if offset := item.value.EndOffset + len(item.value.AfterExtra); d.src[offset] == ',' {
		return offset
	}
	return -1
}

// detectLayout returns the file's line break and indentation unit. Both are "" for a single-line file.
func (d *jsonc) detectLayout() (lineBreak, indentUnit string) {
	items := listItems(&d.root)
	if len(items) > 0 && !strings.Contains(d.innerText(&d.root), "\n") {
		return "", ""
	}
	if lineBreak, indentUnit = "\n", "  "; strings.Contains(d.src, "\r\n") {
		lineBreak = "\r\n"
	}
	if len(items) > 0 {
		before := string(items[0].firstToken.BeforeExtra)
		offset := strings.LastIndexByte(before, '\n')
		if offset >= 0 && offset+1 < len(before) && strings.Trim(before[offset:], whitespace) == "" {
			indentUnit = before[offset+1:]
		}
	}
	return lineBreak, indentUnit
}

// appendItem appends value to the container at pointer, under key if it is an object. It never inserts earlier,
// because Codex identifies approved hooks by their index.
func (d *jsonc) appendItem(pointer jsonPointer, key, value string) error {
	container := d.findValue(pointer)
	items := listItems(container)
	lineBreak, indentUnit := d.detectLayout()
	indent := strings.Repeat(indentUnit, len(pointer))
	if lineBreak != "" {
		var pretty bytes.Buffer
		if err := json.Indent(&pretty, []byte(value), indent+indentUnit, indentUnit); err != nil {
			return err
		}
		value = strings.ReplaceAll(pretty.String(), "\n", lineBreak)
	}
	if container.Value.Kind() == '{' {
		value = strconv.Quote(key) + ": " + value
	}
	end := container.StartOffset + 1 + len(strings.TrimRight(d.innerText(container), whitespace))
	added := splice{end, end, lineBreak + indent + indentUnit + value}
	if len(items) == 0 {
		if !strings.Contains(d.src[end:container.EndOffset], "\n") {
			added.end, added.text = container.EndOffset-1, added.text+lineBreak+indent
		}
		return d.applySplices(added)
	}
	last := items[len(items)-1]
	if d.findCommaAfter(last) >= 0 {
		added.text += ","
		return d.applySplices(added)
	}
	return d.applySplices(splice{last.value.EndOffset, last.value.EndOffset, ","}, added)
}

// removeItem removes the item at pointer from its container, and preserves the comments around it.
func (d *jsonc) removeItem(pointer jsonPointer) error {
	items := listItems(d.findValue(pointer[:len(pointer)-1]))
	i := findKeyIndex(items, pointer[len(pointer)-1])
	deletion := splice{
		start: len(strings.TrimRight(d.src[:items[i].firstToken.StartOffset], whitespace)),
		end:   items[i].value.EndOffset,
	}
	splices := []splice{deletion}
	rest := d.src[deletion.end:]
	if comma := d.findCommaAfter(items[i]); comma >= 0 {
		splices, rest = append(splices, splice{start: comma, end: comma + 1}), d.src[deletion.end:comma]+d.src[comma+1:]
	} else if i > 0 {
		comma := d.findCommaAfter(items[i-1])
		splices = []splice{{start: comma, end: comma + 1}, deletion}
	}
	comments := strings.TrimRight(string(items[i].firstToken.BeforeExtra), whitespace)
	rest = strings.TrimLeft(rest, " \t\r")
	if strings.Contains(comments[strings.LastIndexByte(comments, '\n')+1:], "//") && !strings.HasPrefix(rest, "\n") {
		splices[slices.Index(splices, deletion)].start = items[i].firstToken.StartOffset // the line break ends a comment
	}
	return d.applySplices(splices...)
}

// restoreInnerText sets the text between the brackets of the empty container at pointer, if only whitespace
// differs.
func (d *jsonc) restoreInnerText(pointer jsonPointer, innerText string) error {
	container := d.findValue(pointer)
	if strings.Trim(d.innerText(container), whitespace) != strings.Trim(innerText, whitespace) {
		return nil
	}
	return d.applySplices(splice{container.StartOffset + 1, container.EndOffset - 1, innerText})
}
