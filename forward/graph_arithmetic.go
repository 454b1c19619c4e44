package forward

import (
	"fmt"

	"github.com/fastforward/fastforward/internal/graph"
)

// An Operator combines two values element by element: both of floats, or both of
// integers. Every operator gives NaN when either side is NaN, except that 1 to
// any power and anything to the power of 0 are 1.
type Operator uint8

// The operators. The comparisons give the floats 1 or 0. Integers wrap around,
// and dividing one by zero is a [*RowError].
const (
	Add Operator = iota
	Sub
	Mul
	Div // of integers, towards zero
	Min
	Max
	Greater
	GreaterOrEqual
	Equal
	Pow
	Mod // of integers only, with the sign of the divisor
)

// A Reduction turns a run of elements into one, which is NaN when any of them is.
type Reduction uint8

// The reductions.
const (
	Sum Reduction = iota
	Mean
	Largest
	Product
)

// Combine returns a op b for each element. An operand whose width divides the
// other's is stretched by repeating each of its elements: a width of 1 acts as
// a scalar, and the result of [Graph.Reduce] lines up with the groups it came from.
func (g *Graph[T]) Combine(op Operator, a, b Value) Value {
	if op > Mod {
		return Value(g.builder().Fail(fmt.Errorf("%d is not an operator", op)))
	}
	return Value(g.builder().Combine(graph.Operator(op), a.inner(), b.inner()))
}

// Select returns a where the condition is not zero, b where it is zero, and NaN
// where it is NaN. Operands are stretched as in [Graph.Combine].
func (g *Graph[T]) Select(condition, a, b Value) Value {
	return Value(g.builder().Select(condition.inner(), a.inner(), b.inner()))
}

// FillGaps returns x with fill in the place of each NaN. It is the one way in
// which a graph can hide NaN. Operands are stretched as in [Graph.Combine].
func (g *Graph[T]) FillGaps(x, fill Value) Value {
	return g.Select(Value(g.builder().Combine(graph.IsEqual, x.inner(), x.inner())), x, fill)
}

// Reduce returns one element for each run of group elements in x.
func (g *Graph[T]) Reduce(r Reduction, x Value, group int) Value {
	return Value(g.builder().Reduce(graph.Reduction(r), x.inner(), group, 1))
}

// Pool sees x as vectors of a width, such as the result of [Graph.Lookup], and
// reduces each run of count vectors to one, element by element.
// With a count and a width of 2, the Sum of a b c d is a+c, b+d.
func (g *Graph[T]) Pool(r Reduction, x Value, count, width int) Value {
	return Value(g.builder().Reduce(graph.Reduction(r), x.inner(), count, width))
}

// Products sees a and b as vectors of a width, and returns the dot product of
// each vector of a with each of b: first all those with a's first vector.
func (g *Graph[T]) Products(a, b Value, width int) Value {
	if width < 1 || a.Width()%width != 0 || b.Width()%width != 0 {
		return Value(g.builder().Fail(fmt.Errorf("rows of %d and %d elements are not vectors of %d", a.Width(), b.Width(), width)))
	}
	shape := graph.Product{M: a.Width() / width, K: width, N: b.Width() / width, Transposed: true}
	return Value(g.builder().MatMul(a.inner(), b.inner(), shape))
}

// Convert turns integers into the nearest floats, or floats into integers towards
// zero. A float that is NaN or beyond an int64 is then a [*RowError].
func (g *Graph[T]) Convert(x Value, to Type) Value {
	return Value(g.builder().Convert(x.inner(), graph.Type(to)))
}
