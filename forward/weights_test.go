package forward

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

func TestWeightsOfAGraph(t *testing.T) {
	testkit.OnEveryPath(t, testWeightsOfAGraph[float32], testWeightsOfAGraph[float64])
}

func testWeightsOfAGraph[T dot.Float](t *testing.T, p dot.Path) {
	build := func(w []T) *Network[T] {
		return networkOf(t, 2, p, func(g *Graph[T], x Value) Value {
			mean := g.Constant(w[0:2]...)
			h := g.Combine(Mul, g.Combine(Sub, x, mean), g.Parameter(w[2]))
			h = g.DenseTransposed(h, Layer[T]{In: 2, Out: 2, Weights: []T{w[3], w[5], w[4], w[6]}, Bias: w[7:9]})
			h = g.Combine(Mul, h, g.Apply(Sigmoid, g.Combine(Mul, h, g.Constant(1)))) // SiLU
			return g.Concat(g.Combine(Max, h, mean), g.Lookup(g.Apply(Step, x), w[9:11], 1))
		})
	}
	old, fresh, in := testkit.Values[T](1, 11), testkit.Values[T](2, 11), testkit.Values[T](3, 6)
	n := build(old)
	before := outputOf(t, n, in)
	got, _ := n.Weights()
	wantSameBits(t, "Weights", got, old)

	for i, message := range map[int]string{1: "a constant: element 1 is NaN", 4: "layer 0: weight 1 is NaN", 8: "layer 0: bias 1 is NaN", 10: "a table: weight 1 is NaN"} {
		bad := slices.Clone(fresh)
		bad[i] = T(math.NaN())
		wantMention(t, n.SetWeights(bad), message)
	}
	wantMention(t, n.SetWeights(fresh[1:]), "got 10 weights")
	wantSameBits(t, "after errors", outputOf(t, n, in), before)

	if err := n.SetWeights(fresh); err != nil {
		t.Fatal(err)
	}
	wantSameBits(t, "after SetWeights", outputOf(t, n, in), outputOf(t, build(fresh), in))
}

// A bias that is subtracted or stretched is a copy, which must not split a parameter in two.
func TestASharedParameterStaysOne(t *testing.T) {
	for _, c := range []struct {
		op  Operator
		row []float32
	}{{Add, []float32{5, 7}}, {Sub, []float32{5, 7}}, {Add, []float32{5}}} {
		n := networkOf(t, 1, testkit.Paths(t)[0], func(g *Graph[float32], x Value) Value {
			p := g.Parameter(c.row...)
			return g.Combine(Mul, g.Combine(c.op, g.Dense(x, Layer[float32]{In: 1, Out: 2, Weights: []float32{1, 2}}), p), p)
		})
		got, _ := n.Weights()
		wantSameBits(t, "Weights", got, append(c.row, 1, 2))
	}
}

func TestANetworkKeepsLittleMoreThanItsWeights(t *testing.T) {
	for _, width := range []int{460, 512, 760} { // just under, at and over a half or a whole large page
		layers := seededLayers[float32]([]int{width, width}, ReLU, ReLU)
		before := liveBytes()
		n := newStack(t, layers)
		if kept, weights := liveBytes()-before, int64(4*width*width); kept > weights*5/4 {
			t.Errorf("%d bytes for %d of weights", kept, weights)
		}
		runtime.KeepAlive([]any{n, layers})
	}
}

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
