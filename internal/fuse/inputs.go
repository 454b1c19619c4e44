package fuse

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// relaxInputs turns an Int input into a Float node if all that happens to it is
// to be moved about and converted. The network does not need it exactly, so a
// row of floats may hold any number there.
func (f *fuser[T]) relaxInputs() {
	uses, exact := f.Uses(), make([]bool, len(f.Nodes))
	for _, out := range f.Outputs {
		exact[out.Node] = true
	}
	// Nodes that a Gather joins must agree, so they form one family.
	family := make([]int, len(f.Nodes))
	root := func(i int) int {
		for ; family[i] != i; i = family[i] {
			family[i] = family[family[i]]
		}
		return i
	}
	for i, n := range f.Nodes {
		if family[i] = i; uses[i] == 0 {
			continue
		}
		exact[i] = exact[i] || n.Kind != graph.Input && n.Kind != graph.Gather
		for _, operand := range n.Operands {
			if n.Kind == graph.Gather {
				family[root(operand)] = i
			} else if n.Kind != graph.Convert {
				exact[operand] = true
			}
		}
	}
	for i := range f.Nodes {
		exact[root(i)] = exact[root(i)] || exact[i]
	}
	for i := range f.Nodes {
		switch n := &f.Nodes[i]; {
		case n.Type == graph.Int && !exact[root(i)] && (uses[i] > 0 || n.Kind == graph.Input):
			n.Type = graph.Float
		case n.Kind == graph.Convert && f.Nodes[n.Operands[0]].Type == n.Type:
			n.Kind, n.Spans = graph.Gather, [][]kernel.Span{{{Length: n.Width, Repeat: 1}}}
		}
	}
	f.skipCopies()
}

// skipCopies lets the readers of a Gather that changes nothing read its operand.
func (f *fuser[T]) skipCopies() {
	source := func(i int) int {
		n := &f.Nodes[i]
		if n.Kind == graph.Gather && len(n.Spans) == 1 && f.Nodes[n.Operands[0]].Width == n.Width &&
			n.Spans[0][0] == (kernel.Span{Length: n.Width, Repeat: 1}) {
			return n.Operands[0]
		}
		return i
	}
	for i := range f.Nodes {
		n := &f.Nodes[i]
		if slices.ContainsFunc(n.Operands, func(operand int) bool { return source(operand) != operand }) {
			n.Operands = slices.Clone(n.Operands)
			for j, operand := range n.Operands {
				n.Operands[j] = source(operand)
			}
		}
	}
	for i := range f.Outputs {
		f.Outputs[i].Node = source(f.Outputs[i].Node)
	}
}
