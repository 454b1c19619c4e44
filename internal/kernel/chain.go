package kernel

import (
	"math"
	"slices"

	"github.com/fastforward/fastforward/dot"
)

// A Chain runs one row through a whole stack of layers that are each at most a
// vector wide. For such a network, the calls and the trips through memory
// between kernels would take longer than the arithmetic. It gives the same bits
// as the separate kernels, which are therefore its twin.
type Chain[T dot.Float] struct {
	kernel                           chainKernel[T]
	program                          []T
	layers, inputs, outputs, softmax int
}

// A chainKernel reads, for each layer, a vector with its number of inputs and
// the index of its activation in chainActivations as integers, then a vector of
// biases and a vector of weights for each input.
type chainKernel[T dot.Float] func(dst, x, program *T, layers, inputs, outputs, softmax int)

var chainActivations = []Function{Identity, ReLU, Tanh, Sigmoid}

// maxChainLayers keeps the call short.
const maxChainLayers = 256

// NewChain returns a chain of layers, each followed by its activation and the
// last by softmax if that is set. It returns nil when no chain can run them.
func (s *Set[T]) NewChain(layers []*Dense[T], activations []Function, softmax bool) *Chain[T] {
	c := &Chain[T]{kernel: s.chain, layers: len(layers), inputs: layers[0].in, outputs: layers[len(layers)-1].out}
	if c.layers > maxChainLayers || c.inputs >= s.lanes || c.outputs >= s.lanes {
		return nil
	}
	var program []T
	for i, d := range layers {
		code := slices.Index(chainActivations, activations[i])
		if code < 0 || d.out > s.lanes || d.layout != inPanels {
			return nil
		}
		program = append(program, integer[T](d.in), integer[T](code))
		program = append(program, make([]T, s.lanes-2)...)
		program = append(program, d.bias[:s.lanes:s.lanes]...)
		for k := range d.in {
			program = append(program, d.weights[d.index(0, k):][:s.lanes]...)
		}
	}
	c.program = Aligned[T](len(program))
	copy(c.program, program)
	if softmax {
		c.softmax = 1
	}
	return c
}

// integer returns the element whose bits are n.
func integer[T dot.Float](n int) T {
	if sizeOf[T]() == 4 {
		return T(math.Float32frombits(uint32(n)))
	}
	return T(math.Float64frombits(uint64(n)))
}

// MaxChainRows is the most rows for which a chain beats the separate kernels.
const MaxChainRows = 4

// Run computes the rows one after another.
func (c *Chain[T]) Run(dst, x []T, rows int) {
	_, _ = dst[rows*c.outputs-1], x[rows*c.inputs-1]
	for r := range rows {
		c.kernel(&dst[r*c.outputs], &x[r*c.inputs], &c.program[0], c.layers, c.inputs, c.outputs, c.softmax)
	}
}
