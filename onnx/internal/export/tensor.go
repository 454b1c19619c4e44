package export

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A frame is the leading axes of a tensor: [batch], [batch, steps] or [batch, outer, inner], as its
// domain has it. A constant has none, so it broadcasts. Within a recurrence there is only the batch.
type frame struct {
	rank   int
	domain graph.Domain
}

func frameOf(d graph.Domain) frame {
	switch {
	case d.IsRow():
		return frame{1, d}
	case d.IsPairs():
		return frame{3, d}
	}
	return frame{2, d}
}

// A value is the tensor that holds a node, as the writer knows it.
type value struct {
	name string
	frame
	dims     []int // the axes after those of the frame, which hold the node's row
	elements graph.Type
}

func (v value) width() int { return product(v.dims) }

func (v value) lastAxis() int { return v.rank + len(v.dims) - 1 }

// reshapedAs returns another tensor of the same frame and type.
func (v value) reshapedAs(name string, dims ...int) value {
	v.name, v.dims = name, dims
	return v
}

// sameShapeAs is reshapedAs for a tensor that also has the same dims.
func (v value) sameShapeAs(name string) value { return v.reshapedAs(name, v.dims...) }

// valueOver returns a tensor with the whole frame of a domain.
func valueOver(d graph.Domain, name string, dims ...int) value {
	return value{name: name, frame: frameOf(d), dims: dims}
}

func namesOf(values []value) []string {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = v.name
	}
	return names
}

// A tensor is what a name in the file stands for, as the reader knows it.
type tensor struct {
	stage stage
	frame
	dims  []int // the axes after those of the frame
	elem  ir.Type
	value graph.Value
	scope *ir.Node // the recurrence in whose body it lies, if any
	// uncast marks an input that the network holds as floats. Nothing may read it before its Cast.
	uncast bool

	initializers                   // if stored or dequantized; only inputScales if scaled or rounded
	source       *tensor           // the floats that dequantized weights are a copy of
	layer        graph.Layer       // the arithmetic that it is rounded for
	length       graph.AxisInfo    // its formula
	label        *graph.Classifier // the decision that it is
	padding      padding           // of toScan and fromScan
}

// A stage tells how a tensor relates to its value. Only certain forms read any but a computed one.
type stage uint8

const (
	computed    stage = iota // it holds the value's elements in order: [batch, steps, runs, rest]
	stretched                // it repeats each of them, to be combined with a wider value
	runsFirst                // it has the first of dims ahead of the steps: [batch, runs, steps, rest]
	oneStep                  // it has an axis of one step after the batch: [batch, 1, width]
	toScan                   // it has the steps first, perhaps with padding: [steps, batch, width]
	fromScan                 // the same, for the states of a recurrence
	scaled                   // it has been multiplied by a layer's input scales
	rounded                  // it has been rounded as an integer layer rounds
	stored                   // it has no value: it is an initializer, or a table's floats
	dequantized              // it is the floats that a layer's integers stand for
	length                   // it is the length of an axis
	label                    // it is a classifier's decision about the value
)

func storedTensor(t *ir.Tensor) tensor {
	dims := make([]int, len(t.Dims))
	for i, d := range t.Dims {
		require(d > 0)
		dims[i] = int(d)
	}
	return tensor{stage: stored, dims: dims, elem: t.Type, initializers: initializers{values: t}}
}

// isWhole reports whether t has all the axes of its value's domain. A constant or a step of a recurrence lacks some.
func (t tensor) isWhole() bool { return t.frame == frameOf(t.value.Domain()) }

func (t tensor) last() int { return t.dims[len(t.dims)-1] }

// leading returns all of dims but the last.
func (t tensor) leading() []int { return slices.Clip(t.dims[:len(t.dims)-1]) }

// matches reports whether two tensors differ at most in the length of their last axis.
func (t tensor) matches(u tensor) bool {
	return t.frame == u.frame && slices.Equal(t.leading(), u.leading())
}

// typed requires the type of a value.
func (t tensor) typed(elements graph.Type) tensor {
	require(t.value.Type() == elements)
	return t
}
