package train

import (
	"math"
	"math/rand/v2"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// He returns a layer to start training from, which suits ReLU and its kin. Its
// biases are 0 and its weights uniform with the variance 2 / in. A seed gives
// the same weights on every machine, so give each layer its own.
func He[T dot.Float](in, out int, f forward.Activation, seed uint64) forward.Layer[T] {
	return uniform[T](in, out, f, seed, in)
}

// Glorot is [He] with the variance 2 / (in + out), which suits tanh, sigmoid and a last layer.
func Glorot[T dot.Float](in, out int, f forward.Activation, seed uint64) forward.Layer[T] {
	return uniform[T](in, out, f, seed, in+out)
}

// uniform leaves widths that make no sense for package forward to report.
func uniform[T dot.Float](in, out int, f forward.Activation, seed uint64, fan int) forward.Layer[T] {
	l := forward.Layer[T]{In: in, Out: out, Activation: f}
	if min(in, out) < 1 || in > math.MaxInt32/out {
		return l
	}
	l.Weights, l.Bias = make([]T, in*out), make([]T, out)
	source, limit := rand.NewPCG(seed, weightStream), math.Sqrt(6/float64(fan))
	for i := range l.Weights {
		l.Weights[i] = T(float64(int64(source.Uint64())>>10) / (1 << 53) * limit)
	}
	return l
}

// One seed gives unrelated numbers for each purpose.
const (
	weightStream = iota + 1
	shuffleStream
)

// Layers returns a stack for [forward.New] with the given widths, the first of
// which is the input's. The last layer has the output activation and the others
// the hidden one. It, and any layer of identity, tanh, sigmoid, softsign or atan,
// starts as [Glorot] and the rest as [He].
func Layers[T dot.Float](widths []int, hidden, output forward.Activation, seed uint64) []forward.Layer[T] {
	var layers []forward.Layer[T]
	seeds := rand.NewPCG(seed, 0)
	for i := 1; i < len(widths); i++ {
		start, f := He[T], hidden
		switch {
		case i == len(widths)-1:
			start, f = Glorot[T], output
		case f == forward.Identity || f == forward.Tanh || f == forward.Sigmoid || f == forward.Softsign || f == forward.Atan:
			start = Glorot[T]
		}
		layers = append(layers, start(widths[i-1], widths[i], f, seeds.Uint64()))
	}
	return layers
}
