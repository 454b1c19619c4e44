package bench

import (
	"math"
	"math/rand/v2"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// A Workload is a stack of dense layers and the kind of input it gets.
type Workload struct {
	Name           string
	Widths         []int // of the input, then of each layer
	Hidden, Output forward.Activation
	Zeros          float64 // the share of inputs that are zero
}

// Workloads returns the standard workloads, smallest first.
func Workloads() []Workload {
	return []Workload{
		{Name: "tiny", Widths: []int{2, 4, 2, 2, 3}, Hidden: forward.Tanh, Output: forward.Softmax},
		{Name: "policy", Widths: []int{17, 64, 64, 6}, Hidden: forward.Tanh},
		{Name: "ranker", Widths: []int{128, 256, 128, 1}, Hidden: forward.ReLU, Output: forward.Sigmoid},
		{Name: "image", Widths: []int{784, 256, 128, 10}, Hidden: forward.ReLU, Output: forward.Softmax, Zeros: 0.5},
		{Name: "wide", Widths: []int{768, 3072, 768}, Hidden: forward.GELU},
	}
}

// Layers returns the layers of w with He-initialised weights and small biases,
// the same on every call.
func Layers[T dot.Float](w Workload) []forward.Layer[T] {
	const biasDeviation = 0.1
	random := rand.New(rand.NewPCG(weightSeed, 0))
	layers := make([]forward.Layer[T], len(w.Widths)-1)
	for i := range layers {
		in, out := w.Widths[i], w.Widths[i+1]
		layers[i] = forward.Layer[T]{
			In:         in,
			Out:        out,
			Weights:    normal[T](random, out*in, math.Sqrt(2/float64(in))),
			Bias:       normal[T](random, out, biasDeviation),
			Activation: w.Hidden,
		}
	}
	layers[len(layers)-1].Activation = w.Output
	return layers
}
