package terminal

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"teddy/phases/status"
)

// Only outlines are coloured, so that the graph is legible in a forge's light and dark themes.
var mermaidStyles = [...][2]string{
	{"verified", "stroke:#2da44e,stroke-width:2px"},
	{"attested", "stroke:#2da44e,stroke-width:2px,stroke-dasharray:5 3"},
	{"running", "stroke:#218bff,stroke-width:2px"},
	{"waiting", "stroke:#bf8700,stroke-width:2px"},
	{"expired", "stroke:#bf8700,stroke-width:2px,stroke-dasharray:5 3"},
	{"blocked", "stroke:#fa4549,stroke-width:2px"},
}

// RenderMermaid renders chart as a Mermaid code block: a subgraph for each wave, and the critical path in thick arrows.
func RenderMermaid(chart status.Chart) string {
	var out strings.Builder
	out.WriteString("```mermaid\nflowchart LR\n")
	nodesByClass := map[string][]string{}
	for _, wave := range chart.Graph.Waves {
		fmt.Fprintf(&out, "  subgraph wave%d[\"Wave %[1]d\"]\n    direction LR\n", wave.Wave)
		for _, node := range chart.Graph.Nodes {
			if node.Wave != wave.Wave {
				continue
			}
			task, name := chart.ByID[node.ID], "t"+strconv.Itoa(node.ID)
			symbol, _ := DescribeTask(task)
			caption := strings.TrimPrefix(task.Role+" · "+task.DisplayStatus(), " · ")
			fmt.Fprintf(
				&out,
				"    %s(\"%s %d. %s<br/>%s\")\n", name, symbol, task.ID,
				escapeMermaid(task.Name),
				escapeMermaid(caption),
			)
			nodesByClass[task.DisplayStatus()] = append(nodesByClass[task.DisplayStatus()], name)
		}
		out.WriteString("  end\n")
	}
	for _, edge := range chart.Graph.Edges {
		arrow := "-->"
		if edge.Critical {
			arrow = "==>"
		}
		fmt.Fprintf(&out, "  t%d %s t%d\n", edge.From, arrow, edge.To)
	}
	for _, style := range mermaidStyles {
		if names := nodesByClass[style[0]]; names != nil {
			fmt.Fprintf(&out, "  classDef %s %s\n  class %s %[1]s\n", style[0], style[1], strings.Join(names, ","))
		}
	}
	return out.String() + "```\n"
}

// escapeMermaid replaces each character of text that Mermaid could parse as syntax or markup with an entity.
func escapeMermaid(text string) string {
	// Mermaid parses "direction LR" even inside quotes, and version 11 parses maths, icons and \n even when written as
	// entities. A tab or a word joiner (U+2060) prevents the match.
	text = strings.NewReplacer(
		"direction ", "direction\t", "$$", "$\u2060$\u2060", ":fa-", ":\u2060fa-", `\n`, "\\\u2060n",
	).Replace(Sanitize(text))
	var escaped strings.Builder
	for _, r := range text {
		if r > unicode.MaxASCII && !unicode.IsSpace(r) || unicode.IsLetter(r) || unicode.IsDigit(r) ||
			strings.ContainsRune(" .,-/'()", r) {
			escaped.WriteRune(r)
		} else {
			fmt.Fprintf(&escaped, "#%d;", r)
		}
	}
	return escaped.String()
}
