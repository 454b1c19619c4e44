package fuse

import (
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// CanQuantize reports whether node n is a layer of floats that is large enough to gain from q.
func CanQuantize[T dot.Float](g *graph.Graph[T], n *graph.Node, q graph.Quantization) bool {
	return n.Kind == graph.Dense && !n.IsInteger() && q.Gains(g.LayerShape(n))
}

// Quantize gives the arithmetic q to every layer of g that can gain from it.
func Quantize[T dot.Float](g *graph.Graph[T], q graph.Quantization) {
	for i := range g.Nodes {
		if n := &g.Nodes[i]; CanQuantize(g, n, q) {
			n.Quantization = q
		}
	}
}
