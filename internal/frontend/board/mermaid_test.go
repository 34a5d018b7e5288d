package board

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"teddy/internal/frontend/terminal"
	"teddy/internal/testutil/plantest"
	"teddy/internal/testutil/projecttest"
	"teddy/phases/status"
)

func TestMermaidDrawsTheBoardsGraphWithNamesAsWritten(t *testing.T) {
	library, err := os.ReadFile(projecttest.RequireTool(t, "mermaid.min.js"))
	if err != nil {
		t.Fatal(err)
	}
	b, p := newBrowser(t), newShopProject(t)
	b.runActions(chromedp.Navigate("about:blank"))
	if _, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](string(library)+"\n;true")); err != nil {
		t.Fatal(err)
	}
	render := func(plan string) {
		t.Helper()
		chart := status.NewChart(t.Context(), p.Project, p.LoadPlanState(t.Context(), plan))
		source := strings.TrimSuffix(strings.TrimPrefix(terminal.RenderMermaid(chart), "```mermaid\n"), "```\n")
		b.waitUntil(
			fmt.Sprintf(
				`mermaid.render("p%s", %q).then(({svg}) => document.body.innerHTML = svg, `+
					`(error) => document.body.textContent = error)`,
				plan,
				source,
			),
		)
		b.waitUntil(
			fmt.Sprintf(
				`document.querySelectorAll("#p%s .node").length == %d && document.querySelectorAll(".flowchart-link").length == %d`,
				plan,
				len(chart.Graph.Nodes),
				len(chart.Graph.Edges),
			),
		)
	}
	render("02-02")
	b.waitUntil(`document.querySelectorAll(".flowchart-link.edge-thickness-thick").length == 3 && $(".node.waiting")`)
	b.saveScreenshot("mermaid")

	names := []string{
		`Say "hi") --> end; <u>a</u> & b`,
		"Use ``` and `code` or **bold** __init__", "Set direction TB here",
		`%%{init: {}}%% $$x$$ #35; \n`,
		"fa:fa-car [a](b) www.example.com", "Écrire 日本語 🧸 | {x} ~~y~~",
	}
	text := plantest.Plan("03-01", ":1:f0", ":2:f1", ":3:f2", ":4:f3", ":5:f4", ":6:f5")
	for i, name := range names {
		text = strings.Replace(text, fmt.Sprintf("<name>Write f%d", i), "<name>"+name, 1)
	}
	p.WriteText(plantest.Path("03-01"), text)
	render("03-01")
	for _, name := range names {
		// Whitespace is ignored, because Mermaid wraps labels.
		b.waitUntil(
			fmt.Sprintf(
				`[...document.querySelectorAll(".node")].some((node) => node.textContent.replace(/[\s\u2060]/g, "").includes(%q))`,
				strings.ReplaceAll(name, " ", ""),
			),
		)
	}
}
