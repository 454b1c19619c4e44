package bench

import (
	"math"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// nestedLoop is the forward pass that anyone would write first. It knows the
// activations of the ranker and image workloads.
func nestedLoop(w Workload, rows int) Entry[float32] {
	layers, feed := Layers[float32](w), workloadFeed[float32](w, rows)
	inputs, outputs := w.Widths[0], w.Widths[len(layers)]
	values := make([][]float32, len(layers))
	for i, l := range layers {
		values[i] = Aligned[float32](l.Out)
	}
	out := Aligned[float32](rows * outputs)
	loop := func(n int) error {
		for range n {
			in := feed.Next()
			for r := range rows {
				x := in[r*inputs : (r+1)*inputs]
				for i, l := range layers {
					plainLayer(values[i], x, l)
					x = values[i]
				}
				copy(out[r*outputs:], x)
			}
		}
		return nil
	}
	return Entry[float32]{Competitor{Name: "nested loop", Loop: loop}, out}
}

func plainLayer(y, x []float32, l forward.Layer[float32]) {
	for o := range y {
		y[o] = plainProduct(l.Weights[o*l.In:], x) + l.Bias[o]
	}
	switch l.Activation {
	case forward.ReLU:
		for o, v := range y {
			y[o] = max(v, 0)
		}
	case forward.Sigmoid:
		for o, v := range y {
			y[o] = float32(1 / (1 + math.Exp(float64(-v))))
		}
	case forward.Softmax:
		largest, sum := slices.Max(y), float32(0)
		for o, v := range y {
			y[o] = float32(math.Exp(float64(v - largest)))
			sum += y[o]
		}
		for o := range y {
			y[o] /= sum
		}
	}
}

func plainProduct(weights, x []float32) (sum float32) {
	weights = weights[:len(x)]
	for i, v := range x {
		sum += weights[i] * v
	}
	return sum
}

func TestNestedLoopComputesTheSameNetwork(t *testing.T) {
	for _, name := range []string{"ranker", "image"} {
		w := workload(t, name)
		differences, err := Compare([]Entry[float32]{workloadEntry[float32](t, w, 3), nestedLoop(w, 3)}, 2)
		if err != nil || differences[1] > 1e-5 {
			t.Errorf("%s: differences %v, error %v", name, differences, err)
		}
	}
}

func BenchmarkAgainstNestedLoop(b *testing.B) {
	workloads := []Workload{workload(b, "ranker"), workload(b, "image")}
	for _, p := range dot.Paths() {
		b.Run(p.String(), func(b *testing.B) {
			eachCase(b, workloads, []int{1, 256}, func(b *testing.B, w Workload, rows int) {
				duel(b, "x-faster", nestedLoop(w, rows).Competitor, workloadEntry[float32](b, w, rows, forward.WithPath(p)).Competitor)
			})
		})
	}
}
