package fuse

import (
	"testing"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

func TestTransposedFactor(t *testing.T) {
	for _, c := range []struct {
		columns          []int // of two matrices of 2×3, or of 3×2 if transposed
		transposed, want bool
	}{
		{[]int{0, 2, 4, 1, 3, 5, 6, 8, 10, 7, 9, 11}, false, true},
		{[]int{0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11}, true, true},
		{[]int{0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11}, false, false},
		{[]int{0, 2, 4, 1, 3, 5, 0, 2, 4, 1, 3, 5}, false, false},
	} {
		var spans []kernel.Span
		for to, from := range c.columns {
			spans = append(spans, kernel.Span{From: from, To: to, Length: 1, Repeat: 1})
		}
		f := fuser[float32]{Graph: &graph.Graph[float32]{Nodes: []graph.Node{
			{Kind: graph.Input, Width: 12},
			{Kind: graph.Gather, Width: 12, Operands: []int{0}, Spans: [][]kernel.Span{spans}},
			{Kind: graph.MatMul, Width: 18, Operands: []int{0, 1}, Product: graph.Product{M: 3, K: 2, N: 3, Transposed: c.transposed}},
		}}}
		if n, ok := f.transposedFactor(2); ok != c.want || ok && (n.Operands[1] != 0 || n.Product.Transposed == c.transposed) {
			t.Errorf("%+v: got %t, %+v", c, ok, n)
		}
	}
}
