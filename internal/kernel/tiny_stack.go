package kernel

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
)

// A TinyStack runs one row through a whole stack of layers that are each at most
// a vector wide. For such a network, the calls and the trips through memory
// between kernels would take longer than the arithmetic. It gives the same bits
// as the separate kernels, which are therefore its twin.
type TinyStack[T dot.Float] struct {
	kernel                   tinyStackKernel[T]
	program                  []tinyStep
	slabSize                 int // that the program reaches
	inputs, outputs, softmax int
}

// A tinyStackKernel computes one row. Its program has a step for each layer.
type tinyStackKernel[T dot.Float] func(dst, x, slab *T, program *tinyStep, layers, inputs, outputs, softmax int)

type tinyStep struct {
	inputs        int
	activation    int // an index of tinyActivations
	weights, bias int // offsets in bytes
}

var tinyActivations = []Function{Identity, ReLU, Tanh, Sigmoid}

// A TinyLayer is a layer whose packed weights and [Padded] bias lie in a slab of memory.
type TinyLayer[T dot.Float] struct {
	Layout        *Dense[T]
	Weights, Bias int // offsets in the slab
	Activation    Function
}

// maxTinyLayers keeps the call short.
const maxTinyLayers = 256

// NewTinyStack returns the kernel for layers, of which the last is followed by
// softmax if that is set. It returns nil when no such kernel can run them.
func (s *Set[T]) NewTinyStack(layers []TinyLayer[T], softmax bool) *TinyStack[T] {
	t := &TinyStack[T]{kernel: s.tinyStack, inputs: layers[0].Layout.in, outputs: layers[len(layers)-1].Layout.out}
	if len(layers) > maxTinyLayers || t.inputs >= s.lanes || t.outputs >= s.lanes {
		return nil
	}
	for _, l := range layers {
		d, activation := l.Layout, slices.Index(tinyActivations, l.Activation)
		if activation < 0 || d.out > s.lanes || d.format != inPanels {
			return nil
		}
		t.program = append(t.program, tinyStep{d.in, activation, l.Weights * sizeOf[T](), l.Bias * sizeOf[T]()})
		t.slabSize = max(t.slabSize, l.Weights+d.Size(), l.Bias+s.lanes)
	}
	if softmax {
		t.softmax = 1
	}
	return t
}

// MaxTinyStackRows is the most rows for which a [TinyStack] beats the separate kernels.
const MaxTinyStackRows = 4

// Run computes the rows one after another.
func (t *TinyStack[T]) Run(dst, x, slab []T, rows int) {
	_, _, _ = dst[rows*t.outputs-1], x[rows*t.inputs-1], slab[t.slabSize-1]
	for r := range rows {
		t.kernel(&dst[r*t.outputs], &x[r*t.inputs], &slab[0], &t.program[0], len(t.program), t.inputs, t.outputs, t.softmax)
	}
}
