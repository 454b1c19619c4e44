package fuse

import (
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// lstmCell finds the state that an LSTM with the usual functions leaves, as [graph.Builder.RunCell] spells it.
func (f *fuser[T]) lstmCell(i int) (graph.Node, bool) {
	n := &f.Nodes[i]
	if n.Kind != graph.Gather || len(n.Operands) != 2 {
		return *n, false
	}
	h, c, hidden := n.Operands[0], n.Operands[1], n.Width/2
	m := cellMatch[T]{fuser: f, hidden: hidden, ok: f.uses[h] == 1 && f.uses[c] == 2}
	m.expect(isRun(n.Spans[0], 0, hidden) && isRun(n.Spans[1], hidden, hidden))

	opened, squashed := m.operands(h, graph.Mul)
	kept, added := m.operands(c, graph.Add)
	forgotten, memory := m.operands(kept, graph.Mul)
	admitted, proposed := m.operands(added, graph.Mul)
	m.expect(f.isApplied(squashed, tanh, c))

	sums, output := m.gate(opened, sigmoid)
	cell := &kernel.LSTMCell{Hidden: hidden, Output: output}
	for _, gate := range []struct {
		start      *int
		node       int
		activation graph.Activation
	}{{&cell.Input, admitted, sigmoid}, {&cell.Forget, forgotten, sigmoid}, {&cell.Candidate, proposed, tanh}} {
		var of int
		of, *gate.start = m.gate(gate.node, gate.activation)
		m.expect(of == sums)
	}
	a, b := m.operands(sums, graph.Add)
	state, start := m.slice(memory)
	m.expect(start == hidden && f.Nodes[state].Width == 2*hidden && f.Nodes[a].Width == 4*hidden && f.Nodes[b].Width == 4*hidden)
	return graph.Node{Kind: graph.LSTMCell, Width: 2 * hidden, Operands: []int{state, a, b}, Cell: cell}, m.ok
}

// A cellMatch walks a pattern to its end, and remembers whether every part was as expected.
type cellMatch[T dot.Float] struct {
	*fuser[T]
	hidden int
	ok     bool
}

func (m *cellMatch[T]) expect(ok bool) { m.ok = m.ok && ok }

func (m *cellMatch[T]) operands(i int, op graph.Operator) (a, b int) {
	a, b, ok := m.combined(i, op)
	m.expect(ok)
	return a, b
}

// slice expects node i to be one value for each hidden unit, cut from another node.
func (m *cellMatch[T]) slice(i int) (of, start int) {
	of, start, ok := m.sliced(i)
	m.expect(ok && m.Nodes[i].Width == m.hidden)
	return of, start
}

// gate expects node i to be an activation of a slice.
func (m *cellMatch[T]) gate(i int, a graph.Activation) (of, start int) {
	x, ok := m.applied(i, a)
	m.expect(ok)
	return m.slice(x)
}

// isRun reports whether spans copy the first elements of their operand, in order, to a column.
func isRun(spans []kernel.Span, to, length int) bool {
	return len(spans) == 1 && spans[0] == kernel.Span{To: to, Length: length, Repeat: 1}
}
