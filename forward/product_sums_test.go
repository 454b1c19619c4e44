package forward

import (
	"slices"
	"testing"

	"github.com/fastforward/fastforward/internal/testkit"
)

// A product that something else reads has to be stored, so that network computes the sums step by step.
func TestSumsOfProductsKeepTheirBits(t *testing.T) {
	const vectors, length, rows = 9, 6, 3
	var left, right []int
	for i := range vectors * vectors * length {
		left, right = append(left, i/(vectors*length)*length+i%length), append(right, i%(vectors*length))
	}
	in := testkit.Values[float32](1, rows*vectors*length)
	for name, factors := range map[string]func(g *Graph[float32], x Value) (a, b Value){
		"all pairs": func(g *Graph[float32], x Value) (a, b Value) { return g.Gather(x, left), g.Gather(x, right) },
		"some pairs": func(g *Graph[float32], x Value) (a, b Value) {
			return g.Gather(x, left[length:]), g.Gather(x, right[length:])
		},
		"broken runs": func(g *Graph[float32], x Value) (a, b Value) {
			return g.Gather(x, left[length:]), g.Gather(x, right[1:len(right)-length+1])
		},
		"a constant": func(g *Graph[float32], x Value) (a, b Value) {
			return g.Constant(testkit.Values[float32](2, len(left))...), g.Gather(g.Apply(Tanh, x), right)
		},
		"a stretched factor": func(g *Graph[float32], x Value) (a, b Value) { return g.Gather(x, left), g.Slice(x, 0, 3) },
	} {
		for _, p := range testkit.Paths(t) {
			var outputs [2][]float32
			for stored := range outputs {
				n := networkOf(t, vectors*length, p, func(g *Graph[float32], x Value) Value {
					a, b := factors(g, x)
					product := g.Combine(Mul, a, b)
					return g.Concat(g.Reduce(Sum, product, length), g.Slice([]Value{x, product}[stored], 0, 1))
				})
				for row := range slices.Chunk(outputOf(t, n, in), n.Outputs()) {
					outputs[stored] = append(outputs[stored], row[:len(row)-1]...)
				}
			}
			wantSameBits(t, name, outputs[0], outputs[1])
		}
	}
}
