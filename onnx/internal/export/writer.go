package export

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A writer adds operators to a model. Its methods return the names of their results.
type writer[T dot.Float] struct {
	ir.Model
	g      *graph.Graph[T]
	float  ir.Type // T
	values []value // of the nodes so far
	stored []storedParameter

	inputNames  map[int]int // from a node to its index in Inputs
	outputNames []string
	labelName   string
	taken       map[string]int    // how often each name has been asked for
	constants   map[string]string // from contents to names
	producers   map[string]string // from the first result of each node to its operator
	err         error
}

// A value is the tensor that holds a node.
type value struct {
	name     string
	width    int
	elements graph.Type
	batched  bool // else it has one row, which serves all
	neverNaN bool
}

func anyBatched(values []value) bool {
	return slices.ContainsFunc(values, func(v value) bool { return v.batched })
}

func newWriter[T dot.Float](g *graph.Graph[T]) *writer[T] {
	return &writer[T]{
		Model: ir.Model{Opsets: map[string]int64{"": opset}},
		g:     g, float: ir.FloatType[T](), stored: make([]storedParameter, len(g.Parameters)),
		inputNames: map[int]int{}, taken: map[string]int{}, constants: map[string]string{}, producers: map[string]string{},
	}
}

func (w *writer[T]) elementType(t graph.Type) ir.Type {
	return [...]ir.Type{graph.Float: w.float, graph.Int: ir.Int64, graph.Bool: ir.Bool, graph.Text: ir.String}[t]
}

func (w *writer[T]) fail(err error) string {
	w.err = cmp.Or(w.err, err)
	return ""
}

// unique returns the wish if it is free and valid, and else a name like it.
func (w *writer[T]) unique(wish string) string {
	wish = cmp.Or(strings.ToValidUTF8(wish, "_"), "unnamed")
	name := wish
	for w.taken[name] > 0 {
		w.taken[wish]++
		name = fmt.Sprintf("%s_%d", wish, w.taken[wish])
	}
	w.taken[name] = 1
	return name
}

func (w *writer[T]) node(op string, inputs []string, attributes ...ir.Attribute) string {
	name := w.unique(op)
	w.producers[name] = op
	w.Nodes = append(w.Nodes, ir.Node{Name: name, Op: op, Inputs: inputs, Outputs: []string{name}, Attributes: attributes})
	return name
}

func (w *writer[T]) op(op string, inputs ...string) string { return w.node(op, inputs) }

func (w *writer[T]) mlNode(op string, inputs []string, attributes ...ir.Attribute) string {
	name := w.node(op, inputs, attributes...)
	w.Opsets[mlDomain], w.Nodes[len(w.Nodes)-1].Domain = mlOpset, mlDomain
	return name
}

func (w *writer[T]) initializer(wish string, t *ir.Tensor) string {
	t.Name = w.unique(wish)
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

func int64s(values ...int) []int64 {
	wide := make([]int64, len(values))
	for i, v := range values {
		wide[i] = int64(v)
	}
	return wide
}

func (w *writer[T]) list(values ...int) string {
	return w.constant(ir.IntTensor(ir.Int64, int64s(len(values)), int64s(values...)...))
}

func (w *writer[T]) number(v float64) string { return w.constant(ir.FloatTensor(w.float, nil, v)) }

func (w *writer[T]) cast(x string, to ir.Type) string {
	return w.node("Cast", []string{x}, ir.Int("to", int64(to)))
}

// reshape gives x the axes dims, after a first one that takes what is left.
func (w *writer[T]) reshape(x string, dims ...int) string {
	return w.op("Reshape", x, w.list(append([]int{-1}, dims...)...))
}

// regroup cuts rows of one width into rows of another.
func (w *writer[T]) regroup(x string, from, to int) string {
	if from == to {
		return x
	}
	return w.reshape(x, to)
}

// batched returns v with a row for each row of the batch.
func (w *writer[T]) batched(v value) value {
	if !v.batched {
		rows := w.node("Shape", []string{w.Inputs[0].Name}, ir.Int("end", 1))
		v.name, v.batched = w.op("Expand", v.name, w.node("Concat", []string{rows, w.list(v.width)}, ir.Int("axis", 0))), true
	}
	return v
}

// alike gives the values the same number of rows, for an operator that does not broadcast.
func (w *writer[T]) alike(values []value) []value {
	if anyBatched(values) {
		for i, v := range values {
			values[i] = w.batched(v)
		}
	}
	return values
}

// stretched repeats each element of v so that it broadcasts to the width.
func (w *writer[T]) stretched(v value, width int) string {
	if v.width == 1 || v.width == width {
		return v.name
	}
	return w.reshape(w.op("Expand", w.reshape(v.name, v.width, 1), w.list(1, v.width, width/v.width)), width)
}
