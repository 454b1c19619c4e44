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
//	   ⋮
//
// A panel is contiguous, and the next one starts stride lines further on.
//
// On the SIMD paths one line of a panel is a cache line. Each output is one
// chain of fused multiply-adds in input order, to which the bias is added
// last, so neither the vector width nor the shape of a tile affects it.
//
// A layer with few outputs would leave most lanes empty and wait on its chains.
// It has panels of one output, which is to say rows, and its inputs in the lanes.
type Dense[T dot.Float] struct {
	set     *Set[T]
	in, out int
	layout  layout
	panel   int // outputs in a panel
	stride  int // lines in a panel
	weights []T
	bias    []T  // padded with zeros
	relu    bool // applied after the bias
}

type layout uint8

const (
	inPanels     layout = iota
	inPaddedRows        // each a whole number of cache lines, which is also its number of partial sums
	inRows              // for [dot.RowsOn]
)

// layoutFor depends on the shape alone, because it decides the order of summation.
func layoutFor(in, out int) layout {
	switch {
	// A tile takes about 20 units of time for each input. A row takes one, and 128 to fold.
	case in <= 16 || out >= 16 || out*(in+128) > 20*in:
		return inPanels
	case in >= 512 && out <= 2 || in > 8192:
		return inRows
	}
	return inPaddedRows
}

// Pack copies a layer into the layout of s. Subnormal weights, which are very
// slow on some CPUs, become zero. A bias of -0 becomes +0, so that adding it
// hides the sign of a zero sum, which depends on whether zero inputs are skipped.
func (s *Set[T]) Pack(m Matrix[T], relu bool) *Dense[T] {
	d := &Dense[T]{set: s, in: m.In, out: m.Out, layout: layoutFor(m.In, m.Out), panel: 1, stride: m.In, relu: relu}
	switch generic := s.path == dot.Generic; {
	case d.layout == inPanels && generic:
		d.panel = genericPanel
	case d.layout == inPanels:
		d.panel = Padded[T](1)
		if m.In >= minSparseDepth {
			d.stride |= 1 // so that the lines of one input fall in different cache sets
		}
	case generic:
		d.layout = inRows
	case d.layout == inPaddedRows:
		d.stride = Padded[T](m.In)
	}
	outputs := (m.Out + d.panel - 1) / d.panel * d.panel
	d.weights, d.bias = Aligned[T](outputs*d.stride), Aligned[T](outputs)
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
	return (output-lane)*d.stride + input*d.panel + lane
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
