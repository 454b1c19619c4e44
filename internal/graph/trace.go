package graph

import (
	"math"
	"slices"
)

// sources yields the operands of a node, with a column of each, that one column
// of its result is made from. It yields none for a node that mixes columns.
func (g *Graph[T]) sources(n *Node, column int, yield func(node, column int)) {
	switch n.Kind {
	case Gather:
		for i, spans := range n.Spans {
			for _, s := range spans {
				if at := column - s.To; at >= 0 && at < s.Length {
					yield(n.Operands[i], s.From+at)
				}
			}
		}
	case Apply, Combine, Select, Convert, Encode, Lookup, Spread:
		if n.Activation.Function().OnRows {
			return
		}
		for _, operand := range n.Operands {
			yield(operand, column/(n.Width/g.Nodes[operand].Width))
		}
	}
}

// Origin returns the input, and the column in it, that a column of a node comes
// from at some step. It reports false unless there is exactly one.
func (g *Graph[T]) Origin(node, step, column int) (input, inputColumn int, ok bool) {
	type element struct{ node, column int }
	seen, open := map[element]bool{}, []element{{node, column}}
	var found []element
	for ; len(open) > 0; open = open[1:] {
		switch e, n := open[0], &g.Nodes[open[0].node]; {
		case n.Kind == Input:
			found = append(found, e)
		case n.Kind == Regroup && !n.Domain.IsRow():
			run, row := n.Width/n.Group, n.Operands[0]
			open = append(open, element{row, e.column/run*(g.Nodes[row].Width/n.Group) + step*run + e.column%run})
		case n.Kind.IsAlongAxis() && n.Kind != Spread:
			return 0, 0, false
		}
		n := &g.Nodes[open[0].node]
		// In "id if wanted, else 0" the value is the id's, wherever the condition comes from.
		hasDefault := n.Kind == Select && g.Nodes[n.Operands[1]].Kind != Constant && g.Nodes[n.Operands[2]].Kind == Constant
		g.sources(n, open[0].column, func(node, column int) {
			if e := (element{node, column}); !seen[e] && (!hasDefault || node == n.Operands[1]) {
				seen[e], open = true, append(open, e)
			}
		})
	}
	if len(found) != 1 {
		return 0, 0, false
	}
	return slices.IndexFunc(g.Inputs, func(p Port) bool { return p.Node == found[0].node }), found[0].column, true
}

// CountsSteps reports whether a node is computed from the positions of steps, or from a running sum.
func (g *Graph[T]) CountsSteps(node int) bool {
	counts := make([]bool, node+1)
	for i, n := range g.Nodes[:node+1] {
		counts[i] = n.Kind == Positions || n.Kind == RunningSum ||
			n.Kind != Lookup && slices.ContainsFunc(n.Operands, func(operand int) bool { return counts[operand] })
	}
	return counts[node]
}

// MarkGapFillers sets FillsGaps on the inputs that g tests for NaN or for
// empty text, as they are or after arithmetic on single elements. It needs a compact graph.
func (g *Graph[T]) MarkGapFillers() {
	tested := map[int][]bool{}
	mark := func(node, column int) {
		if tested[node] == nil {
			tested[node] = make([]bool, g.Nodes[node].Width)
		}
		tested[node][column] = true
	}
	for i := len(g.Nodes) - 1; i >= 0; i-- {
		switch n := &g.Nodes[i]; {
		case g.testsForGaps(n):
			for column := range n.Width {
				mark(n.Operands[0], column)
			}
		case n.Kind == Input:
			continue
		case n.Kind == Gather && tested[i] != nil: // span by span, since there may be many
			for j, spans := range n.Spans {
				for _, s := range spans {
					for at := range s.Length {
						if tested[i][s.To+at] {
							mark(n.Operands[j], s.From+at)
						}
					}
				}
			}
		case n.Kind == Regroup && tested[i] != nil:
			for column := range g.Nodes[n.Operands[0]].Width {
				mark(n.Operands[0], column)
			}
		case n.Type == Float && (n.Kind == Spread || n.Kind == Apply || n.Kind == Combine || n.Kind == Select):
			for column, isTested := range tested[i] {
				if isTested {
					g.sources(n, column, mark)
				}
			}
		}
		delete(tested, i)
	}
	for i := range g.Inputs {
		in := &g.Inputs[i]
		in.FillsGaps = (in.Type == Float || in.Type == Text) && tested[in.Node] != nil
	}
}

func (g *Graph[T]) testsForGaps(n *Node) bool {
	if n.Kind == Encode {
		categories := &g.Parameters[n.Parameter]
		if categories.Type == Text {
			return slices.ContainsFunc(categories.Ints, func(i int64) bool { return g.Texts[i] == "" })
		}
		return slices.ContainsFunc(categories.Floats, func(x T) bool { return math.IsNaN(float64(x)) })
	}
	return n.Kind == Combine && n.Operator == IsEqual && n.Operands[0] == n.Operands[1]
}
