package lower

import (
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// An eitherBuilder is a graph.Builder of either precision, so that the operators need no type parameter.
type eitherBuilder interface {
	sym.AxisTable
	NameNodes(name string) (restore func())
	Node(v graph.Value) *graph.Node
	Value(node int) graph.Value
	Ints(columns int, values ...int64) int
	Texts(columns int, values ...string) int
	Constant(parameter int) graph.Value

	Apply(f graph.Activation, x graph.Value, group int) graph.Value
	Combine(op graph.Operator, x, z graph.Value) graph.Value
	Select(condition, x, z graph.Value) graph.Value
	Reduce(r graph.Reduction, x graph.Value, group, stride int) graph.Value
	Convert(x graph.Value, to graph.Type) graph.Value
	Dense(x graph.Value, l graph.Layer) graph.Value
	MatMul(x, z graph.Value, p graph.Product) graph.Value

	Concat(parts ...graph.Value) graph.Value
	Slice(x graph.Value, from, to int) graph.Value
	Gather(x graph.Value, columns []int) graph.Value
	Lookup(table int, ids graph.Value) graph.Value
	AssertZero(x graph.Value, cause string) graph.Value
	Encode(categories int, x graph.Value, strict bool) graph.Value
	TopK(x graph.Value, group, k int) graph.Value
	KeepWinner(scores, raw graph.Value) graph.Value
	Pick(x, at graph.Value, group int) graph.Value
	Scatter(x, at, updates graph.Value, group int) graph.Value
	ScatterWith(op graph.Operator, x, at, updates graph.Value, group int) graph.Value

	GivenAxis(name string) graph.Axis
	FixedAxis(steps int) graph.Axis
	NameAxis(a graph.Axis, name string)

	State(initial graph.Value, axis graph.Axis) graph.Value
	Recur(state, next graph.Value, reverse bool) graph.Value
	InputSteps(name string, t graph.Type, width int, axis graph.Axis, runs int) graph.Value
	ShareInput()
	Positions(axis graph.Axis, t graph.Type) graph.Value
	Length(axis graph.Axis, t graph.Type) graph.Value
	Spread(x graph.Value, to graph.Domain) graph.Value
	SpreadOuter(x graph.Value, to graph.Domain) graph.Value
	Swap(x graph.Value) graph.Value
	ReduceSteps(r graph.Reduction, x graph.Value) graph.Value
	RunningSum(x graph.Value) graph.Value
	TakeSteps(x, at graph.Value) graph.Value
	JoinSteps(parts ...graph.Value) graph.Value
	Window(x graph.Value, s graph.Sliding) graph.Value
	AsSteps(x graph.Value, axis graph.Axis, runs int) graph.Value
	AsRow(x graph.Value, runs int) graph.Value
	Scores(q, k graph.Value, size int) graph.Value
	SoftmaxSteps(x graph.Value) graph.Value
	Mix(weights, v graph.Value, size int) graph.Value
	RunCell(c *graph.Cell, s graph.Sweep) (outputs, final graph.Value)

	literal(v float64) graph.Value
	// floats stores a constant of numbers as a parameter with the given number of rows.
	floats(t *tensor, role graph.Role, rows int) int
	standardize(x graph.Value, group int, epsilon float64) graph.Value

	// number returns the value of a constant that is one float.
	number(v graph.Value) (k float64, ok bool)
	role(parameter int) graph.Role
	layerOutputs(layer *graph.Node) int
}

type typedBuilder[T dot.Float] struct{ *graph.Builder[T] }

func newBuilder[T dot.Float]() typedBuilder[T] { return typedBuilder[T]{graph.NewBuilder[T]()} }

func (b typedBuilder[T]) literal(v float64) graph.Value { return b.Literal(T(v)) }

func (b typedBuilder[T]) floats(t *tensor, role graph.Role, rows int) int {
	p := graph.Parameter[T]{Name: t.stored.name, Role: role, Rows: rows, Columns: t.Width / rows}
	if rows > 1 && ir.FloatType[T]() == ir.Float32 {
		p.Narrow = t.stored.narrow(p.Columns)
	}
	if p.Narrow == nil {
		p.Floats = weights[T](t)
	}
	if role != graph.Literal {
		t.checkFinite() // A float64 that only overflows in T is left for the network to refuse.
	}
	return b.Parameter(p)
}

func (b typedBuilder[T]) standardize(x graph.Value, group int, epsilon float64) graph.Value {
	return b.Standardize(x, group, T(epsilon))
}

func (b typedBuilder[T]) number(v graph.Value) (k float64, ok bool) {
	n := b.Node(v)
	if n.Kind != graph.Constant || n.Type != graph.Float || n.Width != 1 {
		return 0, false
	}
	return float64(b.Parameters()[n.Parameter].Floats[0]), true
}

func (b typedBuilder[T]) role(parameter int) graph.Role { return b.Parameters()[parameter].Role }

func (b typedBuilder[T]) layerOutputs(layer *graph.Node) int {
	_, out := (&graph.Graph[T]{Parameters: b.Parameters()}).LayerShape(layer)
	return out
}

// weights returns a constant's data as numbers, in place where it can.
func weights[T dot.Float](t *tensor) []T {
	if inPlace := ir.View[T](t.stored.format, t.stored.floatData()); inPlace != nil {
		return inPlace[:t.Width]
	}
	values := make([]T, t.Width)
	for i := range values {
		values[i] = T(t.number(i))
	}
	return values
}
