// Package graph is the one description of a network: typed nodes, named fields
// and the parameters that the nodes read. Loaders and package forward build a
// graph; fusion, planning, saving and training read it.
package graph

import (
	"iter"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/kernel"
)

// A Graph computes its outputs from its inputs, for each row by itself. The
// slices inside its nodes and parameters are shared freely, and never written.
//
// Many nodes see a row as runs, which are groups of neighbouring elements: a row of 6 has 2 runs of 3.
type Graph[T dot.Float] struct {
	Nodes           []Node // each after its operands
	Parameters      []Parameter[T]
	Inputs, Outputs []Port
	Axes            []AxisInfo
	Texts           []string // what the elements of a Text parameter are indices of
	Classifier      Classifier

	// Fused marks a graph that was read back from a saved network. To fuse its
	// formulas a second time might find more, and change its bits.
	Fused bool
}

// A Port joins a field to the node that holds it. Their types may differ: a
// Bool field is always a Float node, and an Int field may be one.
type Port struct {
	Field
	Node int
	// Shared marks an input that its file declares once for all rows. It changes no result, and tells a benchmark how callers give it.
	Shared bool
}

// A Classifier says how to read a label from one output. The zero value is none.
type Classifier struct {
	Classes    []string // one for each element of the output
	Output     int      // the index of that output
	Multilabel bool     // each class is decided by itself: yes above Threshold
	Threshold  float64
	LabelName  string // what the model's file calls the label, if anything
}

// A Parameter is a matrix of stored values. Several nodes may read one.
type Parameter[T dot.Float] struct {
	Name          string // as the model's file has it, if it has one
	Role          Role
	Type          Type
	Rows, Columns int

	// At most one of these holds the elements. A network keeps its floats and
	// integer weights packed, and puts them back here only when asked.
	Floats  []T
	Ints    []int64                // of the types Int and Text
	Integer *kernel.IntegerWeights // the matrix of a quantised layer
	Narrow  *kernel.Table          // floats in fewer bits, for a float32 network; only layers and lookups read these

	// ColumnMajor tells that Floats or Narrow holds the transpose. Only [Graph.Compact]
	// sets it, and only on a matrix that no other nodes than layers read.
	ColumnMajor bool
}

// A Role says what may change a parameter: nothing, SetWeights, or training too.
type Role uint8

// The roles.
const (
	Literal Role = iota // part of a formula, such as the 1 of 1 - x
	Fixed               // a weight that training leaves alone, such as a scaler's mean
	Trained
)

// Size returns the number of elements.
func (p *Parameter[T]) Size() int { return p.Rows * p.Columns }

// Numbers returns the floats of p, or those that its integer weights or narrow elements stand for.
func (p *Parameter[T]) Numbers() []T {
	if p.Narrow != nil {
		floats := make([]float32, p.Size())
		p.Narrow.Widen(floats)
		return any(floats).([]T)
	}
	if p.Integer == nil {
		return p.Floats
	}
	floats := make([]T, p.Size())
	for i, x := range p.Integer.Floats() {
		floats[i] = T(x)
	}
	return floats
}

// Widen turns narrow elements into Floats.
func (p *Parameter[T]) Widen() {
	if p.Narrow != nil {
		p.Floats, p.Narrow = p.Numbers(), nil
	}
}

// Clone returns a graph in which nodes, parameters and ports can be replaced without changing g.
func (g *Graph[T]) Clone() *Graph[T] {
	return &Graph[T]{
		Nodes: slices.Clone(g.Nodes), Parameters: slices.Clone(g.Parameters),
		Inputs: slices.Clone(g.Inputs), Outputs: slices.Clone(g.Outputs),
		Axes: slices.Clone(g.Axes), Texts: slices.Clip(g.Texts), Classifier: g.Classifier,
	}
}

// Ports yields the inputs and then the outputs.
func (g *Graph[T]) Ports() iter.Seq[*Port] {
	return func(yield func(*Port) bool) {
		for _, ports := range [][]Port{g.Inputs, g.Outputs} {
			for i := range ports {
				if !yield(&ports[i]) {
					return
				}
			}
		}
	}
}

// Uses returns how often each node is read on the way to the outputs, which
// themselves count as uses. A node with no uses is never computed.
func (g *Graph[T]) Uses() []int {
	uses := make([]int, len(g.Nodes))
	for _, out := range g.Outputs {
		uses[out.Node]++
	}
	for i := len(g.Nodes) - 1; i >= 0; i-- {
		if uses[i] > 0 {
			for _, operand := range g.Nodes[i].Operands {
				uses[operand]++
			}
		}
	}
	return uses
}

// Row returns the elements of node i if it is a constant of floats, and else nil.
func (g *Graph[T]) Row(i int) []T {
	if n := &g.Nodes[i]; n.Kind == Constant {
		return g.Parameters[n.Parameter].Floats
	}
	return nil
}

// Transpose fills dst with the transpose of src, which has the given number of rows.
func Transpose[T dot.Float](dst, src []T, rows int) {
	columns := len(src) / rows
	for i, x := range src {
		dst[i%columns*rows+i/columns] = x
	}
}
