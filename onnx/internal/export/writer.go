package export

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A writer adds forms to a model.
type writer[T dot.Float] struct {
	ir.Model
	notes  metadata
	g      *graph.Graph[T]
	float  ir.Type // T
	kinds  [graph.Kinds]kind[T]
	forms  map[string]form[T]
	values []value // of the nodes so far
	inLoop []bool  // the nodes in the body of a recurrence, which their Recur writes
	stored []storedParameter
	names  nodeNames

	functions map[string]*ir.Function // the forms that have been used
	taken     map[string]int          // how often each name has been asked for
	constants map[string]string       // from contents to names
	along     map[graph.Axis]string   // for each axis, a tensor of the shape [batch, that axis, …]
	lengths   map[graph.Axis]string

	operators, entries int // as the loader counts them, with the functions inlined
	err                error
}

func newWriter[T dot.Float](g *graph.Graph[T]) *writer[T] {
	float := ir.FloatType[T]()
	return &writer[T]{
		Model: ir.Model{Producer: ir.OwnProducer, Opsets: map[string]int64{"": opset}},
		notes: metadata{header: header{format, float == ir.Float64}, Parameters: map[string]parameterNote{}},
		g:     g, float: float, kinds: kinds[T](), forms: allForms[T](),
		values: make([]value, len(g.Nodes)), inLoop: g.InLoop(), stored: make([]storedParameter, len(g.Parameters)),
		functions: map[string]*ir.Function{}, taken: map[string]int{}, constants: map[string]string{},
		names: nodeNames{uses: map[string]int{}}, along: map[graph.Axis]string{}, lengths: map[graph.Axis]string{},
	}
}

func (w *writer[T]) writeGraph() {
	w.noteAxes()
	w.nameLayers()
	outputs := w.writeInputs()
	w.writeNarrowTables()
	for i := range w.g.Nodes {
		if w.g.Nodes[i].Kind != graph.Input && !w.inLoop[i] {
			w.writeNode(i)
		}
	}
	w.noteOrder()
	w.writeOutputs(outputs)
}

func (w *writer[T]) writeNode(i int) {
	n := &w.g.Nodes[i]
	defer func(around string) { w.names.current = around }(w.names.current)
	w.names.current = n.Name
	in := make([]value, len(n.Operands))
	for j, operand := range n.Operands {
		// ONNX Runtime cannot fold operators on constant text.
		if in[j] = w.values[operand]; n.Type == graph.Text && n.Domain.IsRow() {
			in[j] = w.batched(in[j])
		}
	}
	v := w.kinds[n.Kind].write(w, n, in)
	v.elements = n.Type
	w.define(i, v)
}

func (w *writer[T]) define(node int, v value) {
	if w.values[node] = v; v.rank == 2 && w.along[v.domain.Inner] == "" {
		w.along[v.domain.Inner] = v.name
	}
}

// elementTypes lists the type in a file for each [graph.Type].
func elementTypes(float ir.Type) []ir.Type {
	return []ir.Type{graph.Float: float, graph.Int: ir.Int64, graph.Bool: ir.Bool, graph.Text: ir.String}
}

// unique returns the preferred name if it is free and valid, and else a name like it.
func (w *writer[T]) unique(preferred string) string {
	preferred = validName(preferred)
	name := preferred
	for w.taken[name] > 0 {
		w.taken[preferred]++
		name = fmt.Sprintf("%s_%d", preferred, w.taken[preferred])
	}
	w.taken[name] = 1
	return name
}

// call adds a form, and returns the name of its result.
func (w *writer[T]) call(name string, inputs ...string) string { return w.callWith(name, inputs) }

// callWith is call for a form that takes attributes.
func (w *writer[T]) callWith(name string, inputs []string, attributes ...ir.Attribute) string {
	f, result := w.function(name), w.unique(name)
	n := ir.Node{Name: w.names.next(), Domain: ownDomain, Op: name, Inputs: inputs, Outputs: []string{result}, Attributes: attributes}
	if only := &f.Nodes[0]; isPlain(f) {
		n.Domain, n.Op = only.Domain, only.Op
		n.Attributes = slices.DeleteFunc(slices.Concat(only.Attributes, attributes), func(a ir.Attribute) bool { return a.Reference != "" })
	} else {
		w.count(f.Nodes...)
	}
	w.count(n)
	w.Nodes = append(w.Nodes, n)
	return result
}

func (w *writer[T]) count(nodes ...ir.Node) {
	for _, n := range nodes {
		w.operators++
		w.entries += entriesEach*(1+len(n.Attributes)) + len(n.Inputs)
	}
}

// function returns the body of a form, and puts it in the file unless it is plain.
func (w *writer[T]) function(name string) *ir.Function {
	if w.functions[name] == nil {
		f := compile(w.forms[name].definition, w.float)
		maps.Copy(w.Opsets, f.Opsets)
		if w.functions[name] = f; !isPlain(f) {
			w.Opsets[ownDomain], w.Functions = 1, append(w.Functions, *f)
		}
	}
	return w.functions[name]
}

func (w *writer[T]) initializer(preferred string, t *ir.Tensor) string {
	t.Name = w.unique(preferred)
	w.Initializers = append(w.Initializers, *t)
	return t.Name
}

// constant stores equal numeric tensors once.
func (w *writer[T]) constant(t *ir.Tensor) string {
	key := fmt.Sprint(t.Type, t.Dims) + string(t.Data)
	if w.constants[key] == "" {
		w.constants[key] = w.initializer("constant", t)
	}
	return w.constants[key]
}

func (w *writer[T]) list(values ...int) string {
	return w.constant(ir.IntTensor(ir.Int64, int64s(len(values)), values...))
}

func (w *writer[T]) number(v float64) string { return w.constant(ir.FloatTensor(w.float, nil, v)) }
