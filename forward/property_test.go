package forward

import (
	"flag"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

// Every run draws the same networks, unless -rapid.seed asks for others.
func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}

// smooth holds activations that magnify no error by more than 2.
var smooth = []Activation{
	Identity, ReLU, Sigmoid, Tanh, LeakyReLU(0.1), ELU(1), SELU, GELU, GELUTanh,
	SiLU, Softplus, Mish, Clip(-0.5, 2), HardSwish, Softsign, Softmax, LogSoftmax,
}

func drawLayers[T dot.Float](t *rapid.T, activations []Activation) []Layer[T] {
	widest := rapid.SampledFrom([]int{3, 8, 16, 150, 150, 150}).Draw(t, "widest")
	if widest <= 16 && rapid.Bool().Draw(t, "for a tiny stack") {
		activations = []Activation{Identity, ReLU, Tanh, Sigmoid, Softmax}
	}
	width := rapid.IntRange(1, widest)
	layers := seededLayers[T](rapid.SliceOfN(width, 2, 5).Draw(t, "widths"), Identity, Identity)
	for i := range layers {
		layers[i].Activation = rapid.SampledFrom(activations).Draw(t, "activation")
		if rapid.Bool().Draw(t, "no bias") {
			layers[i].Bias = nil
		}
	}
	return layers
}

func drawInput[T dot.Float](t *rapid.T, width int) []T {
	return testkit.Sparse[T](rapid.IntRange(0, 999).Draw(t, "seed"), width*rapid.IntRange(1, 20).Draw(t, "rows"))
}

func TestRowsAreIndependent(t *testing.T) {
	testkit.OnEveryPath(t, testRowsAreIndependent[float32], testRowsAreIndependent[float64])
}

// A row gives the same bits alone as in a batch, and its NaN fills it and nothing else.
func testRowsAreIndependent[T dot.Float](t *testing.T, p dot.Path) {
	ins, outs := testkit.NewArena[T](t, 3000), testkit.NewArena[T](t, 3000)
	rapid.Check(t, func(t *rapid.T) {
		n := newStack(t, drawLayers[T](t, append(smooth, Step, StrictStep)), WithPath(p))
		in := drawInput[T](t, n.Inputs())
		var want []T
		for row := range slices.Chunk(in, n.Inputs()) {
			want = append(want, outputOf(t, n, row)...)
		}
		wantSameBits(t, "batch", outputOf(t, n, in), want)

		spoiled := rapid.IntRange(0, len(in)-1).Draw(t, "NaN")
		dirty, dirtyWant := slices.Clone(in), slices.Clone(want)
		dirty[spoiled] = T(math.NaN())
		copy(dirtyWant[spoiled/n.Inputs()*n.Outputs():], testkit.NaNs[T](n.Outputs()))
		wantSameBits(t, "with a NaN", outputOf(t, n, dirty), dirtyWant)

		offset := rapid.IntRange(testkit.AtEnd, 3).Draw(t, "offset")
		for _, rows := range []int{1, len(in) / n.Inputs()} {
			outputOf(t, n, testkit.NaNs[T](len(in)))
			out := outs.Place(testkit.NaNs[T](rows*n.Outputs()), offset)
			if err := n.Run(out, ins.Place(in[:rows*n.Inputs()], offset)); err != nil {
				t.Fatal(err)
			}
			wantSameBits(t, "with NaN in scratch", out, want[:len(out)])
			if !outs.Intact() {
				t.Fatalf("a write went beside the output")
			}
		}
	})
}

func TestPathsAgree(t *testing.T) {
	t.Run("float32", testPathsAgree[float32])
	t.Run("float64", testPathsAgree[float64])
}

func testPathsAgree[T dot.Float](t *testing.T) {
	paths := testkit.Paths(t)
	epsilon, _, _ := testkit.Limits[T]()
	rapid.Check(t, func(t *rapid.T) {
		layers := drawLayers[T](t, smooth)
		in := drawInput[T](t, layers[0].In)
		whole := outputOf(t, newStack(t, layers, WithPath(paths[0])), in)
		for _, p := range paths[1:] {
			if p != dot.Generic {
				wantSameBits(t, p.String(), outputOf(t, newStack(t, layers, WithPath(p)), in), whole)
			}
		}
		// The generic path is held to a bound layer by layer, on the same input.
		for _, l := range layers {
			got := outputOf(t, newStack(t, []Layer[T]{l}, WithPath(paths[0])), in)
			generic := outputOf(t, newStack(t, []Layer[T]{l}, WithPath(dot.Generic)), in)
			sums := 0.0
			for j := range got {
				sums = max(sums, testkit.SumBound(l.Weights[j%l.Out*l.In:][:l.In], in[j/l.Out*l.In:][:l.In], 1))
			}
			bound := func(j int) float64 { return 2*sums + float64(24+l.Out/8)*epsilon*(1+math.Abs(float64(got[j]))) }
			if err := testkit.Within(generic, got, bound); err != nil {
				t.Fatalf("generic: %v", err)
			}
			in = got
		}
		wantSameBits(t, "layer by layer", in, whole)
	})
}

func TestWeightsRoundTrip(t *testing.T) {
	testkit.OnEveryPath(t, testWeightsRoundTrip[float32], testWeightsRoundTrip[float64])
}

func testWeightsRoundTrip[T dot.Float](t *testing.T, p dot.Path) {
	rapid.Check(t, func(t *rapid.T) {
		layers := drawLayers[T](t, smooth)
		n, in := newStack(t, layers, WithPath(p)), drawInput[T](t, layers[0].In)
		want := outputOf(t, n, in)
		var flat []T
		for _, l := range layers {
			flat = append(append(flat, l.Weights...), l.Bias...)
			clear(l.Weights) // the network has its own copy
		}
		got, err := n.Weights()
		if err != nil {
			t.Fatal(err)
		}
		wantSameBits(t, "weights", got, flat)

		if n.SetWeights(testkit.NaNs[T](len(flat))) == nil || n.SetWeights(flat[1:]) == nil {
			t.Fatal("bad weights are accepted")
		}
		wantSameBits(t, "after bad weights", outputOf(t, n, in), want)
		other := newStack(t, layers, WithPath(p))
		if err := other.SetWeights(flat); err != nil {
			t.Fatal(err)
		}
		wantSameBits(t, "after SetWeights", outputOf(t, other, in), want)
	})
}
