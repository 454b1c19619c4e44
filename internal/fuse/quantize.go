package fuse

import (
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// maxZeroShare is the share of zero inputs from which floats are faster. They skip
// every zero, where integers must first round the row, and then skip only whole words.
const maxZeroShare = 0.875

// Quantizable returns the layers of floats that can gain from q, as indices of nodes.
func Quantizable[T dot.Float](g *graph.Graph[T], q graph.Quantization) (layers []int) {
	zeros := zeroShares(g)
	for i := range g.Nodes {
		n := &g.Nodes[i]
		if n.Kind == graph.Dense && !n.IsInteger() && q.Gains(g.LayerShape(n)) && zeros[n.Operands[0]] < maxZeroShare {
			layers = append(layers, i)
		}
	}
	return layers
}

// Quantize gives the arithmetic q to every layer of g that can gain from it.
func Quantize[T dot.Float](g *graph.Graph[T], q graph.Quantization) {
	for _, i := range Quantizable(g, q) {
		g.Nodes[i].Quantization = q
	}
}

// zeroShares estimates how much of each node is the zeros of one-hot encodings.
// Such an encoding compares each of a few values with many constants.
func zeroShares[T dot.Float](g *graph.Graph[T]) []float64 {
	shares := make([]float64, len(g.Nodes))
	for i := range g.Nodes {
		switch n := &g.Nodes[i]; {
		case n.Kind == graph.Combine && (n.Operator == graph.Equal || n.Operator == graph.IsEqual):
			values := 0
			for _, operand := range n.Operands {
				values = max(values, computedValues(g, &g.Nodes[operand]))
			}
			shares[i] = 1 - float64(values)/float64(n.Width)
		case n.Kind == graph.Convert:
			shares[i] = shares[n.Operands[0]]
		case n.Kind == graph.Gather:
			for j, spans := range n.Spans {
				for _, s := range spans {
					shares[i] += shares[n.Operands[j]] * float64(s.Length*s.Repeat) / float64(n.Width)
				}
			}
		}
	}
	return shares
}

// computedValues counts the elements of a node, but for constants and repetitions.
func computedValues[T dot.Float](g *graph.Graph[T], n *graph.Node) int {
	source := n
	if n.Kind == graph.Gather && len(n.Operands) == 1 {
		source = &g.Nodes[n.Operands[0]]
	}
	if source.Kind == graph.Constant {
		return 0
	}
	return min(n.Width, source.Width)
}
