package export

import (
	"encoding/json"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A reader builds a graph from the forms of a file.
type reader[T dot.Float] struct {
	*builder[T]
	notes      metadata
	opsets     map[string]int64
	forms      map[string]form[T]
	functions  map[string]function
	tensors    map[string]tensor
	scope      *ir.Node     // the recurrence whose body is being read, if any
	axes       []graph.Axis // for each of those in the metadata, from 1
	parameters map[levels]int
}

// A function is one that the file defines.
type function struct {
	key    string
	inputs int
}

// A tensor is what a name in the file stands for.
type tensor struct {
	stage stage
	frame
	dims  []int // the axes after those of the frame
	elem  ir.Type
	value graph.Value
	scope *ir.Node
	// uncast marks an input that the network holds as floats. Nothing may read it before its Cast.
	uncast bool

	levels                 // if stored, dequantized or rounded
	source  *tensor        // the floats that dequantized weights are a copy of
	layer   graph.Layer    // the arithmetic that it is rounded for
	length  graph.AxisInfo // its formula
	label   *graph.Classifier
	padding padding
}

// A stage tells how a tensor relates to its value. Only certain forms read any but a computed one.
type stage uint8

const (
	computed    stage = iota // it holds the value's elements in order
	stretched                // it repeats each of them
	runsFirst                // it has the first of dims ahead of the steps
	oneStep                  // it has an axis of one step after the batch
	toScan                   // it has the steps ahead of the batch, and perhaps padding
	fromScan                 // the same, for the states of a recurrence
	scaled                   // it has been multiplied by a layer's input scales
	rounded                  // it has been rounded as an integer layer rounds
	stored                   // it has no value: it is an initializer, or a table's floats
	dequantized              // it is the floats that a layer's integers stand for
	length                   // it is the length of an axis
	label                    // it is a classifier's decision about the value
)

func readForms[T dot.Float](b *builder[T], m *ir.Model, encoded []byte) *graph.Graph[T] {
	r := &reader[T]{
		builder: b, opsets: m.Opsets, forms: allForms[T](),
		functions: map[string]function{}, tensors: map[string]tensor{}, parameters: map[levels]int{},
	}
	require(json.Unmarshal(encoded, &r.notes) == nil)
	for i := range m.Functions {
		f := &m.Functions[i]
		require(f.Domain == ownDomain && f.Overload == "" && r.functions[f.Name].key == "") // or it could hide a standard operator
		r.functions[f.Name] = function{functionKey(f), len(f.Inputs)}
	}
	for i := range m.Initializers {
		r.define(m.Initializers[i].Name, storedTensor(&m.Initializers[i]))
	}
	r.readAxes()
	r.readInputs(m.Inputs)
	r.readNodes(m.Nodes)
	g := r.finish(r.readOutputs(m.Outputs))
	r.restoreOrder(g)
	return g
}

func storedTensor(t *ir.Tensor) tensor {
	dims := make([]int, len(t.Dims))
	for i, d := range t.Dims {
		require(d > 0)
		dims[i] = int(d)
	}
	return tensor{stage: stored, dims: dims, elem: t.Type, levels: levels{values: t}}
}

func (r *reader[T]) define(name string, t tensor) {
	_, taken := r.tensors[name]
	require(name != "" && !taken)
	t.scope = r.scope
	r.tensors[name] = t
}

// lookUp lets the body of a recurrence see only constants of what lies around it.
func (r *reader[T]) lookUp(name string) tensor {
	t, defined := r.tensors[name]
	require(defined && (t.scope == r.scope || t.scope == nil && t.rank == 0))
	return t
}

func (r *reader[T]) readNodes(nodes []ir.Node) {
	for i := range nodes {
		n := &nodes[i]
		called := r.functions[n.Op]
		if n.Domain != ownDomain {
			called = function{operatorKey(n, r.opsets), len(n.Inputs)}
		}
		f, known := r.forms[formNames()[formKey{r.float, called.key}]]
		require(known && n.Overload == "" && len(n.Inputs) == called.inputs)
		c := &call[T]{reader: r, node: n, results: 1}
		unname := r.NameNodes(nodeName(n.Name))
		t := f.read(c)
		unname()
		require(r.Err() == nil && c.operands == len(n.Inputs) && c.results == len(n.Outputs))
		r.define(n.Outputs[c.results-1], t)
	}
}
