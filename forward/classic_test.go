package forward

import (
	"fmt"
	"math"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

func TestClassicNetworks(t *testing.T) {
	testkit.OnEveryPath(t, testClassicNetworks[float32], testClassicNetworks[float64])
}

func testClassicNetworks[T dot.Float](t *testing.T, p dot.Path) {
	epsilon, _, _ := testkit.Limits[T]()

	t.Run("threshold", func(t *testing.T) {
		var bits []T
		odd, large := make([]T, 16), make([]T, 16)
		for n := range 16 {
			bits = append(bits, T(n>>3&1), T(n>>2&1), T(n>>1&1), T(n&1))
			if odd[n] = T(n % 2); n > 5 {
				large[n] = 1
			}
		}
		neuron := func(threshold T, weights ...T) []T {
			l := Layer[T]{In: 4, Out: 1, Weights: weights, Bias: []T{-threshold}, Activation: StrictStep}
			return outputOf(t, newStack(t, []Layer[T]{l}, WithPath(p)), bits)
		}
		wantSameBits(t, "odd", neuron(0, 0, 0, 0, 1), odd)
		wantSameBits(t, "greater than five", neuron(5, 8, 4, 2, 1), large)
	})

	t.Run("xor", func(t *testing.T) {
		n, err := FromFlat([]int{2, 2, 1}, []T{0.15, 0.15, 0.3, 0.3, -0.2, -0.2, -0.3, 0.3, -0.2}, Step, Step, WithPath(p))
		if err != nil {
			t.Fatal(err)
		}
		wantSameBits(t, "xor", outputOf(t, n, []T{0, 0, 0, 1, 1, 0, 1, 1}), []T{0, 1, 1, 0})
	})

	t.Run("sigmoid", func(t *testing.T) {
		for _, widths := range [][]int{{3, 2}, {3, 5, 2}, {3, 5, 2, 4, 1}, {3, 33, 1, 17, 9, 70, 2}} {
			layers, in := seededLayers[T](widths, Sigmoid, Sigmoid), []T{1, 0.5, -1}
			want := in
			for i, l := range layers {
				layers[i].Bias = nil
				next := make([]T, l.Out)
				for o := range next {
					sum := 0.0
					for k, x := range want {
						sum += float64(l.Weights[o*l.In+k]) * float64(x)
					}
					next[o] = T(1 / (1 + math.Exp(-sum)))
				}
				want = next
			}
			wantNear(t, fmt.Sprint(widths), outputOf(t, newStack(t, layers, WithPath(p)), in), want, 8*epsilon)
		}
	})

	t.Run("tanh and softmax", func(t *testing.T) {
		flat := make([]T, NumWeights(2, 4, 2, 2, 3))
		n, err := FromFlat([]int{2, 4, 2, 2, 3}, flat, Tanh, Softmax, WithPath(p))
		if err != nil || len(flat) != 37 {
			t.Fatalf("%d weights: %v", len(flat), err)
		}
		for i := range flat {
			flat[i] = T(i+1) / 100
		}
		if err := n.SetWeights(flat); err != nil {
			t.Fatal(err)
		}
		// From NumPy in float64, to ten places.
		wantNear(t, "output", outputOf(t, n, []T{1, 2}), []T{0.3244045267, 0.3332528850, 0.3423425883}, 5e-11+epsilon)
	})
}
