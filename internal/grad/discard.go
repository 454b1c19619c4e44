package grad

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
)

// A network may compute NaN or an infinity and then discard it, as it does the
// softmax of a row that is all masked. The gradient by that value is zero, and
// must not become 0 × NaN on its way back. Guards cost time, so only nodes that
// can meet such values get them.

// findUnbounded marks the values that need not be finite even while the weights are sound.
func (p *pass[T]) findUnbounded() {
	g := p.graph
	p.unbounded = make([]bool, len(g.Nodes))
	for _, in := range g.Inputs {
		p.unbounded[in.Node] = in.FillsGaps
	}
	for i, n := range g.Nodes {
		operands := n.Operands
		switch n.Kind {
		case graph.Constant, graph.Lookup:
			parameter := &g.Parameters[n.Parameter]
			p.unbounded[i] = parameter.Role != graph.Trained && graph.CheckFinite("", parameter.Floats) != nil
		case graph.Apply:
			p.unbounded[i] = slices.Contains([]string{"log", "sqrt", "exp"}, n.Activation.Function().Name)
		case graph.Combine:
			divides := n.Operator == graph.Div || n.Operator == graph.Remainder
			p.unbounded[i] = n.Operator == graph.Pow || divides && g.Row(operands[1]) == nil
		case graph.Standardize:
			p.unbounded[i] = n.Epsilon == 0
		case graph.Encode:
			operands = nil
		case graph.Select:
			if c := &g.Nodes[operands[0]]; c.Operator == graph.IsEqual && slices.Equal(c.Operands, []int{operands[1], operands[1]}) && !p.needsGradient[p.Value(operands[1])] {
				operands = operands[2:] // it fills the gaps of an input
			}
		}
		p.unbounded[i] = p.unbounded[i] || slices.ContainsFunc(operands, func(operand int) bool { return p.unbounded[operand] })
	}
}

// unlessDiscarded returns dx, with zeros wherever a whole run of group elements of dy is zero.
func (s site[T]) unlessDiscarded(dx graph.Value, group int) graph.Value {
	if !s.unbounded[s.index] {
		return dx
	}
	matters := s.dy
	if group != 1 {
		matters = Evaluate(s.Builder, "largest(abs(dy))", group, Names{"dy": s.dy})
	}
	return s.Select(matters, dx, s.zeros(1))
}

// factor returns an operand of a sum of products, with zeros for what is not finite.
// Such an element has spoilt the sums that it went into, so those were discarded.
func (s site[T]) factor(i int) graph.Value {
	if !s.unbounded[s.n.Operands[i]] {
		return s.operand(i)
	}
	return Evaluate(s.Builder, "select(is_greater(inf, abs(x)), x, 0)", 1, Names{"x": s.operand(i)})
}
