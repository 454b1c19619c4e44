package plan

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// attend adds the step of a Scores or a SoftmaxSteps that no Mix has taken in.
func (p *planner[T]) attend(node int, dst value) {
	d := p.Graph.Nodes[node].Domain
	a := p.newAttention([]int{node}, node, dst)
	if d.IsPairs() {
		p.add(func(w *Worker[T], _ int) { a.run(w, w.strip) })
	} else {
		p.forEachRow(func(w *Worker[T], row int) { a.run(w, strip{row: row, outer: 1, inner: w.length(d.Inner, row)}) })
	}
}

// mix adds a Mix, together with as much of what computes its weights as can be done in planes.
func (p *planner[T]) mix(n *graph.Node, dst value) {
	weights := n.Operands[0]
	planar, inputs := p.planarNodes(weights)
	pairs := p.inNest(func() { p.addNested(p.body(inputs), inputs) })
	a, d := p.newAttention(planar, weights, dst), p.Graph.Nodes[weights].Domain
	a.values, a.valueSize = p.stored(n.Operands[1]), n.Group
	p.addForRows(func(w *Worker[T], rows int) { w.inStrips(pairs, d, rows, func(s strip) { a.run(w, s) }) })
}

// planarNodes returns, in order, the nodes that can be computed head by head on
// the way to some weights, and the values of pairs that must be there before.
func (p *planner[T]) planarNodes(weights int) (planar, inputs []int) {
	nodes := p.Graph.Nodes
	stored, hasScores := map[int]bool{}, false // those that a node outside the planes reads
	for _, i := range slices.Backward(p.body([]int{weights})) {
		n := &nodes[i]
		fits := !stored[i] && n.Type == graph.Float && n.Width == nodes[weights].Width &&
			!slices.ContainsFunc(n.Operands, func(operand int) bool { return nodes[operand].Type != graph.Float })
		switch {
		case fits && n.Kind == graph.Scores && !hasScores:
			hasScores = true
		case fits && (n.Kind == graph.Combine || n.Kind == graph.Select):
		case fits && (n.Kind == graph.SoftmaxSteps || n.Kind == graph.Apply && !n.Activation.Function().OnRows):
			stored[n.Operands[0]] = stored[n.Operands[0]] || isLine(&nodes[n.Operands[0]]) // these kernels take no line
		case isLine(n) && !stored[i] && i != weights:
			continue
		default:
			for _, operand := range n.Operands {
				stored[operand] = true
			}
			inputs = append(inputs, i)
			continue
		}
		planar = append(planar, i)
	}
	slices.Reverse(planar)
	isRead := func(i int) bool {
		return i == weights || slices.ContainsFunc(planar, func(reader int) bool { return slices.Contains(nodes[reader].Operands, i) })
	}
	return planar, slices.DeleteFunc(inputs, func(i int) bool { return !isRead(i) })
}

// isLine reports whether a node of pairs is the same for all outer steps.
func isLine(n *graph.Node) bool { return n.Kind == graph.Spread && n.Domain.IsPairs() && !n.AsOuter }

// An attentionPlanner gives each planar node a plane, and reuses those that are no longer needed.
type attentionPlanner[T dot.Float] struct {
	*planner[T]
	*attention[T]
	planeOf map[int]int
	free    []int
}

func (p *planner[T]) newAttention(planar []int, result int, dst value) *attention[T] {
	a := attentionPlanner[T]{
		planner: p, attention: &attention[T]{kernels: p.kernels, heads: p.Graph.Nodes[result].Width, dst: dst}, planeOf: map[int]int{},
	}
	lastReader := map[int]int{}
	for _, i := range planar {
		for _, operand := range p.Graph.Nodes[i].Operands {
			lastReader[operand] = i
		}
	}
	// The scores are computed first, so their plane must not be one that an earlier operation uses.
	if j := slices.IndexFunc(planar, func(i int) bool { return p.Graph.Nodes[i].Kind == graph.Scores }); j >= 0 {
		n := &p.Graph.Nodes[planar[j]]
		a.queries, a.keys, a.size, a.scores = p.stored(n.Operands[0]), p.stored(n.Operands[1]), n.Group, a.newPlane()
		a.planeOf[planar[j]] = a.scores
	}
	for _, i := range planar {
		if n := &p.Graph.Nodes[i]; n.Kind != graph.Scores {
			a.planeOf[i] = a.addOperation(n)
			for _, operand := range n.Operands {
				if plane, has := a.planeOf[operand]; has && lastReader[operand] == i {
					a.free = append(a.free, plane)
					delete(a.planeOf, operand)
				}
			}
		}
	}
	a.result = a.planeOperand(result, false)
	return a.attention
}

func (a *attentionPlanner[T]) newPlane() (plane int) {
	if last := len(a.free) - 1; last >= 0 {
		plane, a.free = a.free[last], a.free[:last]
		return plane
	}
	a.planes++
	return a.planes - 1
}

func (a *attentionPlanner[T]) addOperation(n *graph.Node) (plane int) {
	op := planeOperation[T]{kind: n.Kind, operator: graph.Operators[n.Operator].Kernel}
	switch n.Kind {
	case graph.Select:
		op.operator = kernel.Select
	case graph.Apply:
		first, second := n.Activation.Arguments()
		op.function = ending[T]{function: n.Activation.Function().Kernel, a: T(first), b: T(second)}
	}
	for i, operand := range n.Operands {
		op.operands[i] = a.planeOperand(operand, len(n.Operands) > 1)
	}
	if len(n.Operands) == 2 {
		op.operands[2] = op.operands[0]
	}
	op.plane = a.newPlane()
	a.operations = append(a.operations, op)
	return op.plane
}

func (a *attentionPlanner[T]) planeOperand(node int, takesLine bool) planeOperand {
	if plane, has := a.planeOf[node]; has {
		return planeOperand{kind: inPlane, index: plane}
	}
	if n := &a.Graph.Nodes[node]; takesLine && (n.Kind == graph.Constant || isLine(n)) {
		if isLine(n) {
			node = n.Operands[0]
		}
		a.lines = append(a.lines, a.stored(node))
		return planeOperand{kind: inLine, index: len(a.lines) - 1}
	}
	pairs := planeOperand{kind: inPairs, pairs: a.stored(node)}
	if pairs.pairs.width == 1 {
		return pairs
	}
	a.planeOf[node] = a.newPlane()
	a.operations = append(a.operations, planeOperation[T]{kind: graph.Gather, plane: a.planeOf[node], operands: [3]planeOperand{pairs}})
	return planeOperand{kind: inPlane, index: a.planeOf[node]}
}
