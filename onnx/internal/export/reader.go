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
	parameters map[initializers]int
}

// A function is one that the file defines.
type function struct {
	key    string
	inputs int
}

func readForms[T dot.Float](b *builder[T], m *ir.Model, encoded []byte) *graph.Graph[T] {
	r := &reader[T]{
		builder: b, opsets: m.Opsets, forms: allForms[T](),
		functions: map[string]function{}, tensors: map[string]tensor{}, parameters: map[initializers]int{},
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
