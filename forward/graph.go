package forward

import (
	"fmt"
	"math"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
)

// A Graph describes a network that is more than a stack of layers. Each method
// adds a computation on rows, or on their steps, and returns its result. A run is
// a group of neighbouring elements: a row of 6 has 2 runs of 3.
//
// The first mistake sticks: later calls do nothing, and [Graph.Err] and
// [Graph.Build] report it. A Graph is not safe for concurrent use.
type Graph[T dot.Float] opaqueGraph[T]

// builder treats a nil graph as the zero one, which reports that it was not made by NewGraph.
func (g *Graph[T]) builder() *graph.Builder[T] {
	if g == nil {
		g = new(Graph[T])
	}
	return (*graph.Builder[T])(g)
}

// A Value is a row that a [Graph] computes for each row of input, for each step of
// an open axis, or for each pair of steps. A method that is given both a value for
// each row and one for each step repeats the first for all the steps.
type Value opaqueValue

// Width returns the number of elements in the row.
func (v Value) Width() int { return v.inner().Width() }

// Type returns Float, Int or Text.
func (v Value) Type() Type { return Type(v.inner().Type()) }

func (v Value) inner() graph.Value { return graph.Value(v) }

// NewGraph starts a graph whose input rows have the given width.
func NewGraph[T dot.Float](inputs int) *Graph[T] {
	return NewGraphOf[T](Field{Name: "input", Width: inputs})
}

// NewGraphOf starts a graph with named inputs, which [Graph.Field] returns. Give
// each a Name, a Width and, unless it is Float, a Type. An input with an Axis has any
// number of steps of that Width. Those with the same Axis have the same number of steps in each row.
func NewGraphOf[T dot.Float](inputs ...Field) *Graph[T] {
	b := graph.NewBuilder[T]()
	for _, f := range inputs {
		switch {
		case f.InnerAxis != "":
			b.Fail(fmt.Errorf("input %q has two open axes, which only an output can", f.Name))
		case f.Axis != "":
			b.InputSteps(f.Name, graph.Type(f.Type), f.Width, b.GivenAxis(f.Axis), max(f.Runs, 1))
		default:
			b.Input(f.Name, graph.Type(f.Type), f.Width)
		}
	}
	return (*Graph[T])(b)
}

// Err returns the first mistake made in describing the graph, if any.
func (g *Graph[T]) Err() error { return g.builder().Err() }

// Input returns the row that is given to a graph with one input.
func (g *Graph[T]) Input() Value {
	b := g.builder()
	if len(b.Inputs()) != 1 {
		return Value(b.Fail(fmt.Errorf("the graph has %d inputs: ask for one by name", len(b.Inputs()))))
	}
	return g.Field(b.Inputs()[0].Name)
}

// Field returns the input with the given name.
func (g *Graph[T]) Field(name string) Value { return Value(g.builder().InputNamed(name)) }

// Constant returns a copy of row as a value. It may hold infinities, but no NaN.
// It is among the [Network.Weights], unless it completes a formula such as GELU,
// but training leaves it alone.
func (g *Graph[T]) Constant(row ...T) Value { return g.constant(graph.Fixed, row) }

// Parameter is [Graph.Constant] for numbers that training changes, such as the scale of LayerNorm.
func (g *Graph[T]) Parameter(row ...T) Value { return g.constant(graph.Trained, row) }

func (g *Graph[T]) constant(role graph.Role, row []T) Value {
	b := g.builder()
	if i := slices.IndexFunc(row, func(x T) bool { return math.IsNaN(float64(x)) }); i >= 0 {
		return Value(b.Fail(fmt.Errorf("element %d of a constant is NaN", i)))
	}
	return Value(b.Constant(b.Floats(role, slices.Clone(row)...)))
}

// Integers returns a copy of row as a value of type Int.
func (g *Graph[T]) Integers(row ...int64) Value {
	b := g.builder()
	return Value(b.Constant(b.Ints(len(row), slices.Clone(row)...)))
}

// Dense passes x through a layer. The layer's slices are never written, and
// must not change until [Graph.Build] has copied them.
func (g *Graph[T]) Dense(x Value, l Layer[T]) Value { return g.dense(x, l, 1, false) }

// DenseTransposed is [Graph.Dense] for a layer whose Weights are In×Out.
func (g *Graph[T]) DenseTransposed(x Value, l Layer[T]) Value { return g.dense(x, l, 1, true) }

// DenseGroups passes each run of In elements in x through one layer, and puts the results side by side.
func (g *Graph[T]) DenseGroups(x Value, l Layer[T]) Value {
	return g.dense(x, l, max(x.Width()/max(l.In, 1), 1), false)
}

func (g *Graph[T]) dense(x Value, l Layer[T], groups int, transposed bool) Value {
	b := g.builder()
	if !b.Accepts(x.inner()) {
		return Value{}
	}
	if err := l.check(x.Width() / groups); err != nil {
		return Value(b.Fail(fmt.Errorf("layer %d: %w", b.Layers(), err)))
	}
	return g.ApplyGroups(l.Activation, Value(b.Dense(x.inner(), g.store(l, transposed))), l.Out)
}

// store adds the weights of a layer that has been checked.
func (g *Graph[T]) store(l Layer[T], transposed bool) graph.Layer {
	b := g.builder()
	matrix := graph.Parameter[T]{Role: graph.Trained, Rows: l.Out, Columns: l.In, Floats: l.Weights}
	if transposed {
		matrix.Rows, matrix.Columns = l.In, l.Out
	}
	layer := graph.Layer{Matrix: b.Parameter(matrix), Transposed: transposed, Bias: graph.None}
	if l.Bias != nil {
		layer.Bias = b.Floats(graph.Trained, l.Bias...)
	}
	return layer
}

// Apply applies an activation to x.
func (g *Graph[T]) Apply(f Activation, x Value) Value { return g.ApplyGroups(f, x, x.Width()) }

// ApplyGroups applies an activation to each run of group elements in x. That
// differs from [Graph.Apply] only for [Softmax] and [LogSoftmax].
func (g *Graph[T]) ApplyGroups(f Activation, x Value, group int) Value {
	return Value(g.builder().Apply(graph.Activation(f), x.inner(), group))
}

// Standardize returns (x - mean) / √(variance + epsilon), with the mean and the
// variance taken over each run of group elements. It is LayerNorm without the
// scale and the bias.
func (g *Graph[T]) Standardize(x Value, group int, epsilon T) Value {
	return Value(g.builder().Standardize(x.inner(), group, epsilon))
}

// Build returns a network that computes out. The graph can be used further.
func (g *Graph[T]) Build(out Value, opts ...Option) (*Network[T], error) {
	return g.BuildOutputs([]Output{{Name: "output", Value: out}}, opts...)
}

// An Output is a value that a network returns under a name.
type Output struct {
	Name  string
	Value Value
	// Classes, if there is one for each element, makes the network a classifier with these scores.
	Classes []string
}

// BuildOutputs is [Graph.Build] for named outputs. [Network.Run] puts them side by side, in this order.
func (g *Graph[T]) BuildOutputs(outputs []Output, opts ...Option) (*Network[T], error) {
	b := g.builder()
	var inner []graph.Output
	var classifier graph.Classifier
	taken := map[string]bool{}
	for i, out := range outputs {
		switch {
		case !b.Accepts(out.Value.inner()):
			return nil, b.Err()
		case taken[out.Name]:
			return nil, fmt.Errorf("two outputs are named %q", out.Name)
		case out.Classes != nil && (classifier.Classes != nil || out.Value.Type() != Float):
			return nil, fmt.Errorf("output %q has classes, which only one output of floats may have", out.Name)
		case out.Classes != nil:
			classifier = graph.Classifier{Classes: slices.Clone(out.Classes), Output: i}
		}
		taken[out.Name] = true
		inner = append(inner, graph.Output{Name: out.Name, Value: out.Value.inner(), Type: out.Value.inner().Type()})
	}
	finished, err := b.Finish(inner, classifier)
	if err != nil {
		return nil, err
	}
	s, err := network.NewSettings(opts)
	if err != nil {
		return nil, err
	}
	n, err := network.New(finished, s)
	return (*Network[T])(n), err
}
