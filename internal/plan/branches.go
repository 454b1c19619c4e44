package plan

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
)

// A branch is one side of the Selects that have a condition of one element, such as those of an ONNX If.
// What only a branch needs is left out for a block in which no row takes it. The zero value is no branch.
type branch struct {
	condition int // a node
	side      int // the operand of the Selects: 1 or 2
}

// findBranches finds the branch that alone needs each node, where it has a layer to save.
func (p *planner[T]) findBranches() {
	nodes := p.Graph.Nodes
	p.branches = make([]branch, len(nodes))
	isRead, hasLayer := make([]bool, len(nodes)), map[branch]bool{}
	for _, out := range p.Graph.Outputs {
		isRead[out.Node] = true
	}
	for i, n := range slices.Backward(nodes) {
		if !isRead[i] {
			continue
		}
		own := &p.branches[i]
		if i < own.condition || p.sameRows[i] && !p.sameRows[own.condition] || p.nested[i] || p.inlined[i] || !p.cannotFail(&n) {
			*own = branch{}
		}
		if n.Kind == graph.Dense && own.side != 0 {
			hasLayer[*own] = true
		}
		for j, operand := range n.Operands {
			// Within a branch a condition may itself be left out, so the outer branch decides.
			need := *own
			if need.side == 0 && j > 0 && n.Kind == graph.Select && n.Domain.IsRow() && p.isCondition(n.Operands[0]) {
				need = branch{n.Operands[0], j}
			}
			if isRead[operand] && p.branches[operand] != need {
				need = branch{}
			}
			p.branches[operand], isRead[operand] = need, true
		}
	}
	for i, b := range p.branches {
		if !hasLayer[b] {
			p.branches[i] = branch{}
		}
	}
}

func (p *planner[T]) isCondition(node int) bool {
	n := &p.Graph.Nodes[node]
	return n.Width == 1 && n.Kind != graph.Constant
}

// cannotFail reports whether no row can be at fault in a node. Otherwise leaving
// it out would make one row's error depend on the other rows of its block.
func (p *planner[T]) cannotFail(n *graph.Node) bool {
	if slices.ContainsFunc(n.Operands, func(i int) bool { return p.inlined[i] || p.nested[i] }) {
		return false // its steps compute those too
	}
	switch n.Kind {
	case graph.Dense, graph.Apply, graph.Affine, graph.Standardize, graph.Combine, graph.Select, graph.Reduce, graph.MatMul,
		graph.LSTMCell, graph.Gather, graph.Window, graph.Regroup, graph.Spread:
		return n.Type == graph.Float
	case graph.TakeSteps:
		return p.Graph.TakesKnownSteps(n)
	}
	return false
}

// onlyWhenTaken makes some steps wait for a row that takes a branch.
func (p *planner[T]) onlyWhenTaken(b branch, steps []step[T]) {
	condition, takes := p.values[b.condition].at, func(c T) bool { return (c != 0) == (b.side == 1) }
	for i, s := range steps {
		steps[i] = func(w *Worker[T], rows int) {
			if slices.ContainsFunc(w.places[condition], takes) {
				s(w, rows)
			}
		}
	}
}
