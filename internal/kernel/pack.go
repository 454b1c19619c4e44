package kernel

import (
	"math"

	"github.com/fastforward/fastforward/dot"
)

// A Matrix is the parameters of a dense layer as its owner stores them.
type Matrix[T dot.Float] struct {
	In, Out    int
	Weights    []T  // Out×In, row-major
	Transposed bool // Weights is In×Out
	Scale      []T  // a factor for the weights (not the bias) of each output, or nil
	Bias       []T  // Out values, or nil
}

// Dense is a dense layer, packed for one path.
//
// The outputs are cut into panels. A panel holds, for one input after another,
// the weights of its outputs; the last panel is filled up with zeros:
//
//	          panel 0                  panel 1
//	input 0   w[0][0] … w[15][0]       w[16][0] … w[31][0]
//	input 1   w[0][1] … w[15][1]       w[16][1] … w[31][1]
//	   ⋮      (continues in memory)
//
// On the SIMD paths one line of a panel is a cache line. Each output is one
// chain of fused multiply-adds in input order, to which the bias is added
// last, so neither the vector width nor the shape of a tile affects it.
//
// A layer with very few outputs would leave most lanes empty. It has panels of
// one output, which is to say plain rows, and uses [dot.RowsOn].
type Dense[T dot.Float] struct {
	set     *Set[T]
	in, out int
	panel   int // outputs in a panel
	weights []T
	bias    []T  // padded with zeros
	relu    bool // applied after the bias
}

// isNarrow depends on the shape alone, because it decides the order of summation.
func isNarrow(in, out int) bool { return out <= 4 && in >= 32*out }

// Pack copies a layer into the layout of s. Subnormal weights, which are very
// slow on some CPUs, become zero. A bias of -0 becomes +0, so that adding it
// hides the sign of a zero sum, which depends on whether zero inputs are skipped.
func (s *Set[T]) Pack(m Matrix[T], relu bool) *Dense[T] {
	d := &Dense[T]{set: s, in: m.In, out: m.Out, panel: Padded[T](1), relu: relu}
	switch {
	case isNarrow(m.In, m.Out):
		d.panel = 1
	case s.path == dot.Generic:
		d.panel = genericPanel
	}
	outputs := (m.Out + d.panel - 1) / d.panel * d.panel
	d.weights, d.bias = Aligned[T](outputs*m.In), Aligned[T](outputs)
	for o, b := range m.Bias {
		d.bias[o] = b + 0
	}

	outStride, inStride := m.In, 1
	if m.Transposed {
		outStride, inStride = 1, m.Out
	}
	smallest := T(0x1p-126)
	if sizeOf[T]() == 8 {
		smallest = T(math.Float64frombits(1 << 52))
	}
	for first := 0; first < m.Out; first += d.panel {
		for i := range m.In {
			line := d.weights[d.index(first, i):][:min(d.panel, m.Out-first)]
			for j := range line {
				w := m.Weights[(first+j)*outStride+i*inStride]
				if m.Scale != nil {
					w *= m.Scale[first+j]
				}
				if math.Abs(float64(w)) < float64(smallest) {
					w *= 0
				}
				line[j] = w
			}
		}
	}
	return d
}

// index returns the position of a weight in d.weights.
func (d *Dense[T]) index(output, input int) int {
	lane := output & (d.panel - 1)
	return (output-lane)*d.in + input*d.panel + lane
}

// Unpack returns the weights, Out×In, and the bias that d computes with.
func (d *Dense[T]) Unpack() (weights, bias []T) {
	weights = make([]T, d.out*d.in)
	for o := range d.out {
		for i := range d.in {
			weights[o*d.in+i] = d.weights[d.index(o, i)]
		}
	}
	return weights, append(bias, d.bias[:d.out]...)
}
