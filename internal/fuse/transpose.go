package fuse

import "github.com/fastforward/fastforward/internal/graph"

// transposedFactor lets a MatMul read its right factor from before a Gather that
// only transposes it. Its own transposing is many times as fast, and changes no bit.
func (f *fuser[T]) transposedFactor(i int) (graph.Node, bool) {
	n := f.Nodes[i]
	if n.Kind != graph.MatMul {
		return n, false
	}
	gather := &f.Nodes[n.Operands[1]]
	if gather.Kind != graph.Gather || len(gather.Operands) != 1 || f.Nodes[gather.Operands[0]].Width != gather.Width {
		return n, false
	}
	rows, columns := n.Product.K, n.Product.N
	if n.Product.Transposed {
		rows, columns = columns, rows
	}
	for _, span := range gather.Spans[0] {
		for j := range span.Length {
			to := span.To + j
			at := to % (rows * columns)
			if span.From+j != to-at+at%columns*rows+at/columns {
				return n, false
			}
		}
	}
	n.Operands, n.Product.Transposed = []int{n.Operands[0], gather.Operands[0]}, !n.Product.Transposed
	return n, true
}
