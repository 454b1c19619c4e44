package kernel

import "github.com/fastforward/fastforward/dot"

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
	format  weightFormat
	panel   int // outputs in a panel
	stride  int // lines in a panel
	line    int // elements in a line: as many as outputs, except that int8 pairs fill half
	xStride int // elements from one row of inputs to the next
	weights []T
	bias    []T  // the kernels read on to the end of its last cache line
	relu    bool // applied after the bias
	rawSums bool // leaves out the ending

	// Only for an [IntegerDense], which runs its 32-bit words as a Dense.
	flags tileFlags // of every call
}

// A weightFormat is the order in which a layer's weights are packed.
type weightFormat uint8

const (
	inPanels     weightFormat = iota
	inPaddedRows              // each a whole number of cache lines, which is also its number of partial sums
	inRows                    // for [dot.RowsOn]
)

// formatFor depends on the shape alone, because it decides the order of summation.
func formatFor(in, out int) weightFormat {
	switch {
	// In units of time, a panel takes about 20 for each input. An output that is
	// kept as a row takes 1 for each input, and then 128 to add up its lanes.
	case in <= 16 || out >= 16 || out*(in+128) > 20*in:
		return inPanels
	case in >= 512 && out <= 2 || in > 8192:
		return inRows
	}
	return inPaddedRows
}

// NewDense returns the shape and weight format of a layer on the path of s. It has no numbers yet: see [Dense.With].
func (s *Set[T]) NewDense(in, out int) Dense[T] {
	d := Dense[T]{set: s, in: in, out: out, format: formatFor(in, out), panel: 1, stride: in}
	switch generic := s.path == dot.Generic; {
	case d.format == inPanels && generic:
		d.panel = genericPanel
	case d.format == inPanels:
		d.panel = Padded[T](1)
		if in >= minSparseDepth {
			d.stride |= 1 // so that the lines of one input fall in different cache sets
		}
	case generic:
		d.format = inRows
	case d.format == inPaddedRows:
		d.stride = Padded[T](in)
	}
	d.line, d.xStride = d.panel, in
	return d
}

// Size returns the number of elements that the packed weights take.
func (d *Dense[T]) Size() int { return (d.out + d.panel - 1) &^ (d.panel - 1) * d.stride }

// With returns the layer that computes with packed weights, adds a bias and
// then applies ReLU if asked. The bias is [Padded] with zeros, and holds no -0:
// adding it must hide the sign of a zero sum, which depends on whether zero
// inputs are skipped.
func (d *Dense[T]) With(packed, bias []T, relu bool) Dense[T] {
	layer := *d
	layer.weights, layer.bias, layer.relu = packed[:d.Size()], bias[:Padded[T](d.out)][:d.out], relu
	return layer
}

// Part returns the layer of the outputs from ≤ o < to, where from is a multiple of [ColumnGrain].
func (d *Dense[T]) Part(from, to int) Dense[T] {
	part := *d
	part.out, part.weights, part.bias = to-from, d.weights[d.index(from, 0):], d.bias[from:to]
	return part
}

// index returns the position of a weight in the packed weights.
func (d *Dense[T]) index(output, input int) int {
	lane := output & (d.panel - 1)
	return (output-lane)*d.stride + input*d.line + lane
}

// Layout says where the packed weights are: that of output o and input i is at
//
//	(o - o%panel)×stride + i×panel + o%panel
func (d *Dense[T]) Layout() (panel, stride int) { return d.panel, d.stride }
