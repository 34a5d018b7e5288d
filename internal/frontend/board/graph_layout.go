package board

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"teddy/internal/frontend/terminal"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/status"
)

// The cards are on a CSS grid, and the edges on an SVG that is stretched over it. In SVG units, a grid cell is cellSize
// wide and high. board.css gives cards the same horizontal margin as cardMargin.
const cellSize, cardMargin = 100, 10

type graphLayout struct {
	Columns, Rows int
	Width, Height int
	Roles         []string
	Waves         []phases.WaveColumns
	Cards         []taskCard
	Edges         []edgePath
}

type taskCard struct {
	status.TaskStatus
	Row, Column        int // 1-based position in the CSS grid
	Detail, Link       string
	Critical, Selected bool
}

type edgePath struct {
	Path                string
	Critical, Satisfied bool
}

func layOutGraph(chart status.Chart, selected int, location pageLocation) graphLayout {
	graph := chart.Graph
	layout := graphLayout{Rows: len(graph.Roles), Roles: graph.Roles, Waves: graph.Waves}
	nodes, occupied := map[int]phases.TaskNode{}, map[[2]int]bool{}
	for _, node := range graph.Nodes {
		task := chart.ByID[node.ID]
		_, detail := terminal.DescribeTask(task)
		if task.DisplayStatus() == "running" {
			detail = fmt.Sprintf("attempt %d, %s", task.Attempts+1, time.Since(task.Started).Truncate(time.Second))
		}
		layout.Cards = append(
			layout.Cards,
			taskCard{
				task,
				node.Row + 1,
				node.Column + 1,
				cmp.Or(detail, task.DisplayStatus()),
				location.PlanURL(chart.Plan, node.ID),
				node.Critical,
				node.ID == selected,
			},
		)
		layout.Columns = max(layout.Columns, node.Column+1)
		nodes[node.ID], occupied[[2]int{node.Row, node.Column}] = node, true
	}
	layout.Width, layout.Height = layout.Columns*cellSize, layout.Rows*cellSize
	for _, edge := range graph.Edges {
		layout.Edges = append(
			layout.Edges,
			edgePath{
				routeEdge(nodes[edge.From], nodes[edge.To], occupied),
				edge.Critical,
				chart.ByID[edge.From].Status == planfile.Done,
			},
		)
	}
	// Put critical edges last, so that they are drawn on top.
	critical := slices.DeleteFunc(slices.Clone(layout.Edges), func(path edgePath) bool { return !path.Critical })
	if len(critical) > 0 {
		layout.Edges = append(slices.DeleteFunc(layout.Edges, func(path edgePath) bool { return path.Critical }), critical...)
	}
	return layout
}

// routeEdge returns an SVG path from the right side of the card from to the left side of the card to. The path changes
// rows only between columns, and crosses no occupied cell.
func routeEdge(from, to phases.TaskNode, occupied map[[2]int]bool) string {
	isRowFree := func(row int) bool {
		for column := from.Column + 1; column < to.Column; column++ {
			if occupied[[2]int{row, column}] {
				return false
			}
		}
		return from.Column < to.Column
	}
	formatCurve := func(gapX, y1, y2 int) string {
		return fmt.Sprintf("C%d %d %[1]d %[3]d %d %[3]d", gapX, y1, y2, gapX+cardMargin)
	}
	// The x coordinates of the gaps after the first card and before the second.
	exitX, entryX := (from.Column+1)*cellSize, to.Column*cellSize
	y1, y2 := from.Row*cellSize+cellSize/2, to.Row*cellSize+cellSize/2
	start := fmt.Sprintf("M%d %d", exitX-cardMargin, y1)
	switch {
	case isRowFree(from.Row):
		return fmt.Sprintf("%sH%d%s", start, entryX-cardMargin, formatCurve(entryX, y1, y2))
	case isRowFree(to.Row):
		return fmt.Sprintf("%s%sH%d", start, formatCurve(exitX, y1, y2), entryX+cardMargin)
	}
	detourY := from.Row*cellSize + cellSize - 4 // inside the row, below its cards
	if from.Column < to.Column {
		return fmt.Sprintf(
			"%s%sH%d%s", start,
			formatCurve(exitX, y1, detourY),
			entryX-cardMargin,
			formatCurve(entryX, detourY, y2),
		)
	}
	// The edge points backwards, because after= may name a task of a later wave.
	return fmt.Sprintf("%sH%dV%dH%dV%dH%d", start, exitX, detourY, entryX+cardMargin/2, y2, entryX+cardMargin)
}
