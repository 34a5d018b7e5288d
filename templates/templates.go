// Package templates holds the text that teddy writes: documents and briefs, the skills
// that it installs, and the plugins for clients that run no command hooks.
package templates

import (
	"bytes"
	"embed"
	"strings"
	"text/template"

	"teddy/internal/adapter/jsoncodec"
	"teddy/mdstate/markdown"
)

//go:embed documents shims skills
var files embed.FS

// Render executes the template documents/name with data.
func Render[Data any](name string, data Data) ([]byte, error) {
	parsed, err := template.New(name).Funcs(template.FuncMap{
		"text":     markdown.Escape,
		"heading":  markdown.EscapeHeading,
		"cell":     markdown.EscapeCell,
		"code":     markdown.FormatCodeSpan,
		"yaml":     jsoncodec.Format[string],
		"yamlList": formatYAMLList,
		"join":     strings.Join,
	}).ParseFS(files, "documents/"+name)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = parsed.Execute(&out, data)
	return out.Bytes(), err
}

// ReadShim returns the plugin through which a client that runs no command hooks calls teddy.
func ReadShim(client string) (string, error) {
	text, err := files.ReadFile("shims/" + client + ".js")
	return string(text), err
}

func formatYAMLList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = jsoncodec.Format(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
