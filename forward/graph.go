package forward

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/kernel"
)

// A Graph describes a network that is more than a stack of layers. Each method
// adds a computation on rows of a fixed width and returns its result.
//
// The first mistake sticks: later calls do nothing, and [Graph.Err] and
// [Graph.Build] report it. A Graph is not safe for concurrent use.
type Graph[T dot.Float] struct {
	id     *byte // tells this graph's values from those of others
	nodes  []node[T]
	layers int
	err    error
}

// A Value is a row that a [Graph] computes for each row of input.
type Value struct {
	graph       *byte
	node, width int
}

// Width returns the number of elements in the row.
func (v Value) Width() int { return v.width }

// maxWidth keeps the sizes of scratch memory far from overflow.
const maxWidth = 1 << 26

// NewGraph starts a graph whose input rows have the given width.
func NewGraph[T dot.Float](inputs int) *Graph[T] {
	g := &Graph[T]{id: new(byte)}
	g.add(node[T]{kind: inputNode, width: inputs})
	return g
}

// Err returns the first mistake made in describing the graph, if any.
func (g *Graph[T]) Err() error { return g.err }

// Input returns the row that is given to the network.
func (g *Graph[T]) Input() Value {
	if g.err != nil {
		return Value{}
	}
	return Value{g.id, 0, g.nodes[0].width}
}

// Constant returns a copy of row as a value. It may hold infinities, but no NaN.
func (g *Graph[T]) Constant(row ...T) Value {
	if i := slices.IndexFunc(row, func(x T) bool { return math.IsNaN(float64(x)) }); i >= 0 {
		return g.fail(fmt.Errorf("element %d of a constant is NaN", i))
	}
	return g.add(node[T]{kind: constantNode, width: len(row), row: slices.Clone(row)})
}

// Dense passes x through a layer. The layer's slices are never written, and
// must not change until [Graph.Build] has copied them.
func (g *Graph[T]) Dense(x Value, l Layer[T]) Value { return g.dense(x, l, false) }

// DenseTransposed is [Graph.Dense] for a layer whose Weights are In×Out.
func (g *Graph[T]) DenseTransposed(x Value, l Layer[T]) Value { return g.dense(x, l, true) }

func (g *Graph[T]) dense(x Value, l Layer[T], transposed bool) Value {
	if !g.accepts(x) {
		return Value{}
	}
	if err := l.check(x.width); err != nil {
		return g.fail(fmt.Errorf("layer %d: %w", g.layers, err))
	}
	g.layers++
	matrix := matrix[T]{In: l.In, Out: l.Out, Weights: l.Weights, Transposed: transposed, Bias: l.Bias}
	return g.Apply(l.Activation, g.add(node[T]{kind: denseNode, width: l.Out, matrix: matrix}, x))
}

// Apply applies an activation to x.
func (g *Graph[T]) Apply(f Activation, x Value) Value { return g.ApplyGroups(f, x, x.width) }

// ApplyGroups applies an activation to each run of group elements in x. That
// differs from [Graph.Apply] only for [Softmax] and [LogSoftmax].
func (g *Graph[T]) ApplyGroups(f Activation, x Value, group int) Value {
	if !g.acceptsGroups(x, group) {
		return Value{}
	}
	if err := f.check(); err != nil {
		return g.fail(err)
	}
	if f == Identity {
		return x
	}
	if _, onRows := f.rowFunction(); !onRows {
		group = x.width
	}
	return g.add(node[T]{kind: applyNode, width: x.width, activation: f, group: group}, x)
}

// Standardize returns (x - mean) / √(variance + epsilon), with the mean and the
// variance taken over each run of group elements. It is LayerNorm without the
// scale and the bias.
func (g *Graph[T]) Standardize(x Value, group int, epsilon T) Value {
	if !g.acceptsGroups(x, group) {
		return Value{}
	}
	if epsilon < 0 || !isFinite(epsilon) {
		return g.fail(fmt.Errorf("epsilon is %v, but must be finite and not negative", epsilon))
	}
	return g.add(node[T]{kind: standardizeNode, width: x.width, group: group, epsilon: epsilon}, x)
}

// Build returns a network that computes out. The graph can be used further.
func (g *Graph[T]) Build(out Value, opts ...Option) (*Network[T], error) {
	if !g.accepts(out) {
		return nil, g.err
	}
	s, err := newSettings(opts)
	if err != nil {
		return nil, err
	}
	p := g.plan(out, s.path)
	if p.scratchWidth > maxScratchWidth {
		return nil, fmt.Errorf("one row needs more than the %d elements of scratch that this system can address", maxScratchWidth)
	}
	return newNetwork(p, s), nil
}

func (g *Graph[T]) plan(out Value, path dot.Path) *plan[T] {
	nodes := slices.Clone(g.nodes)
	fuse(nodes, out.node)
	return newPlan(nodes, out.node, kernel.For[T](path))
}

func (g *Graph[T]) add(n node[T], operands ...Value) Value {
	if !g.accepts(operands...) {
		return Value{}
	}
	if n.width < 1 || n.width > maxWidth {
		return g.fail(fmt.Errorf("a row has %d elements, but must have between 1 and %d", n.width, maxWidth))
	}
	for _, v := range operands {
		n.operands = append(n.operands, v.node)
	}
	g.nodes = append(g.nodes, n)
	return Value{g.id, len(g.nodes) - 1, n.width}
}

// accepts reports whether the graph is still sound and the values are its own.
func (g *Graph[T]) accepts(values ...Value) bool {
	for _, v := range values {
		if v.graph == nil || v.graph != g.id {
			g.fail(errors.New("a value does not belong to this graph"))
		}
	}
	return g.err == nil
}

func (g *Graph[T]) acceptsGroups(x Value, group int) bool {
	if g.accepts(x) && (group < 1 || x.width%group != 0) {
		g.fail(fmt.Errorf("a row of %d elements cannot be cut into groups of %d", x.width, group))
	}
	return g.err == nil
}

func (g *Graph[T]) fail(err error) Value {
	if g.err == nil {
		g.err = err
	}
	return Value{}
}
