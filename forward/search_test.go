package forward

import (
	"math"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/internal/testkit"
)

// A search gives the bits of the layer and the TopK that it stands for, ties and NaN included.
func TestSearch(t *testing.T) {
	const width, k = 64, 5
	items, batches := 33001, []int{1, 3, 25, 150}
	if testing.Short() {
		items, batches = 4300, batches[:2]
	}
	l := seededLayers[float32]([]int{width, items}, Identity, Tanh)[0]
	for i := range items / 2 { // each item has a twin, far away
		copy(l.Weights[(items-1-i)*width:], l.Weights[i*width:][:width])
		l.Bias[items-1-i] = l.Bias[i]
	}
	for _, q := range []Quantization{0, Int8} {
		build := func(stored bool, threads int) *Network[float32] {
			g := NewGraph[float32](width)
			scores := g.Dense(g.Input(), l)
			if stored {
				scores = g.Combine(Min, scores, g.Constant(2))
			}
			n, err := g.Build(g.Concat(g.TopK(scores, k)), WithPath(testkit.Paths(t)[0]), WithThreads(threads), WithQuantization(q))
			if err != nil || strings.HasSuffix(n.Operations()[0].Name, "+top_k") == stored {
				t.Fatal(err, n.Operations())
			}
			return n
		}
		plain, searches := build(true, 1), []*Network[float32]{build(false, 1), build(false, 3)}
		for _, rows := range batches {
			in := testkit.Values[float32](rows, rows*width)
			if rows > 1 {
				in[width] = float32(math.NaN())
			}
			want := outputOf(t, plain, in)
			for _, n := range searches {
				wantSameBits(t, q.String(), outputOf(t, n, in), want)
			}
			if rows > 3 {
				continue
			}
			for _, n := range searches {
				if count := testkit.Allocations(20, func() { _ = n.Run(want, in) }); count > 0 {
					t.Errorf("%v, %d rows: %d allocations", q, rows, count)
				}
			}
		}
	}
}
