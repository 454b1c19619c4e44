package kernel

import (
	"math"
	"slices"

	"github.com/fastforward/fastforward/dot"
)

// A TinyStack runs one row through a whole stack of layers that are each at most
// a vector wide. For such a network, the calls and the trips through memory
// between kernels would take longer than the arithmetic. It gives the same bits
// as the separate kernels, which are therefore its twin.
type TinyStack[T dot.Float] struct {
	kernel                           tinyStackKernel[T]
	activations                      []int // indices of tinyActivations
	lanes, size                      int
	layers, inputs, outputs, softmax int
}

// A tinyStackKernel reads, for each layer, a vector with its number of inputs and
// the index of its activation in tinyActivations as integers, then a vector of
// biases and a vector of weights for each input.
type tinyStackKernel[T dot.Float] func(dst, x, program *T, layers, inputs, outputs, softmax int)

var tinyActivations = []Function{Identity, ReLU, Tanh, Sigmoid}

// maxTinyLayers keeps the call short.
const maxTinyLayers = 256

// NewTinyStack returns the kernel for layers that are each followed by their
// activation, and the last by softmax if that is set. It returns nil when no
// such kernel can run them.
func (s *Set[T]) NewTinyStack(layers []*Dense[T], activations []Function, softmax bool) *TinyStack[T] {
	t := &TinyStack[T]{kernel: s.tinyStack, lanes: s.lanes, layers: len(layers), inputs: layers[0].in, outputs: layers[len(layers)-1].out}
	if t.layers > maxTinyLayers || t.inputs >= s.lanes || t.outputs >= s.lanes {
		return nil
	}
	for i, d := range layers {
		code := slices.Index(tinyActivations, activations[i])
		if code < 0 || d.out > s.lanes || d.layout != inPanels {
			return nil
		}
		t.activations, t.size = append(t.activations, code), t.size+(2+d.in)*s.lanes
	}
	if softmax {
		t.softmax = 1
	}
	return t
}

// Size returns the number of elements in the program that the kernel reads.
func (t *TinyStack[T]) Size() int { return t.size }

// Pack writes the program from the packed layers, into zeros.
func (t *TinyStack[T]) Pack(program []T, layers []Dense[T]) {
	for i := range layers {
		d := &layers[i]
		program[0], program[1] = integer[T](d.in), integer[T](t.activations[i])
		copy(program[t.lanes:], d.bias)
		program = program[2*t.lanes:]
		if d.panel == t.lanes {
			copy(program, d.weights[:d.in*t.lanes])
		} else {
			for k := range d.in {
				copy(program[k*t.lanes:], d.weights[k*d.panel:][:t.lanes])
			}
		}
		program = program[d.in*t.lanes:]
	}
}

// integer returns the element whose bits are n.
func integer[T dot.Float](n int) T {
	if sizeOf[T]() == 4 {
		return T(math.Float32frombits(uint32(n)))
	}
	return T(math.Float64frombits(uint64(n)))
}

// MaxTinyStackRows is the most rows for which a [TinyStack] beats the separate kernels.
const MaxTinyStackRows = 4

// Run computes the rows one after another.
func (t *TinyStack[T]) Run(dst, x, program []T, rows int) {
	_, _, _ = dst[rows*t.outputs-1], x[rows*t.inputs-1], program[t.size-1]
	for r := range rows {
		t.kernel(&dst[r*t.outputs], &x[r*t.inputs], &program[0], t.layers, t.inputs, t.outputs, t.softmax)
	}
}
