package plan

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/fuse"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// planRows returns the plan for [Worker.RunFloats], or nil unless all of g's fields are nodes of floats and it has no axes.
func (p *Program[T]) planRows(g *graph.Graph[T]) *Plan[T] {
	ports := slices.Concat(g.Inputs, g.Outputs)
	switch {
	case g.NeededAxes() != nil, slices.ContainsFunc(ports, func(port graph.Port) bool { return g.Nodes[port.Node].Type != graph.Float || port.Axis != "" }):
		return nil
	case len(ports) == 2:
		return p.Plan
	}
	return p.newPlan(fuse.Steps(asRows(g)), []byte{0})
}

// asRows returns g with one input and one output, which hold its fields side by
// side. The copies that this takes can then merge with the graph's own. Nodes
// keep their indices, by which the layout knows them, so the input comes late.
func asRows[T dot.Float](g *graph.Graph[T]) *graph.Graph[T] {
	rows := *g
	in, out := graph.Port{Node: len(g.Nodes)}, graph.Port{Node: len(g.Nodes) + 1}
	joined := graph.Node{Kind: graph.Gather, Width: graph.RowWidth(g.Outputs)}
	for _, port := range g.Outputs {
		joined.Operands = append(joined.Operands, port.Node)
		joined.Spans = append(joined.Spans, []kernel.Span{{To: port.Offset, Length: port.Width, Repeat: 1}})
	}
	rows.Nodes = append(slices.Clip(g.Nodes), graph.Node{Kind: graph.Input, Width: graph.RowWidth(g.Inputs)}, joined)
	for _, port := range g.Inputs {
		spans := [][]kernel.Span{{{From: port.Offset, Length: port.Width, Repeat: 1}}}
		rows.Nodes[port.Node] = graph.Node{Kind: graph.Gather, Width: port.Width, Operands: []int{in.Node}, Spans: spans}
	}
	rows.Inputs, rows.Outputs = []graph.Port{in}, []graph.Port{out}
	if len(g.Inputs) == 1 {
		rows.Nodes[g.Inputs[0].Node], rows.Inputs = g.Nodes[g.Inputs[0].Node], g.Inputs
	}
	if len(g.Outputs) == 1 {
		rows.Outputs = g.Outputs
	}
	return &rows
}
