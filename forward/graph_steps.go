package forward

import (
	"cmp"
	"errors"

	"github.com/fastforward/fastforward/internal/graph"
)

// Positions returns the position of each of x's steps in its row, from 0, as an Int.
func (g *Graph[T]) Positions(x Value) Value {
	return Value(g.builder().Positions(g.axisOf(x), graph.Int))
}

// Length returns the number of x's steps in each row, as an Int.
func (g *Graph[T]) Length(x Value) Value {
	return Value(g.builder().Length(g.axisOf(x), graph.Int))
}

// ReduceSteps reduces each element of x over the steps of a row, or over the
// second steps of its pairs. Of no steps, the Sum and the Mean are 0, the Product
// is 1, and the Largest is the lowest number of its type, which for floats is -Inf.
func (g *Graph[T]) ReduceSteps(r Reduction, x Value) Value {
	return Value(g.builder().ReduceSteps(graph.Reduction(r), x.inner()))
}

// RunningSum returns, for each step, the sum of x up to and including that step.
func (g *Graph[T]) RunningSum(x Value) Value { return Value(g.builder().RunningSum(x.inner())) }

// Step returns one step of x for each row: 0 is the first and -1 the last. A row that lacks
// it is a [*RowError]. What only leads to that step is computed for it alone.
func (g *Graph[T]) Step(x Value, position int) Value {
	return g.TakeSteps(x, g.Integers(int64(position)))
}

// TakeSteps is [Graph.Step] for computed positions, which may be for each row or for each
// step of any axis. The steps that they name lie side by side in the result.
func (g *Graph[T]) TakeSteps(x, positions Value) Value {
	return Value(g.builder().TakeSteps(x.inner(), positions.inner()))
}

// JoinSteps returns the steps of parts of one width, one after the other, along
// a new axis. A value for each row, such as a learned first token, is one step.
func (g *Graph[T]) JoinSteps(parts ...Value) Value {
	return Value(g.builder().JoinSteps(innerValues(parts)...))
}

// A Window is the shape of a convolution or a pooling along an axis. Window i holds the steps
//
//	i×Stride - Before + k×Dilation    for 0 ≤ k < Size
type Window struct {
	Size             int
	Stride, Dilation int     // 0 means 1
	Before, After    int     // steps of padding, or steps to leave out if negative
	Fill             float64 // every element of the padding
}

// Windows returns the steps in each window over x, side by side. [Graph.Dense] on the
// result is a convolution, and [Graph.Pool] a pooling. A row that is too short for one window is a [*RowError].
func (g *Graph[T]) Windows(x Value, w Window) Value {
	w.Stride, w.Dilation = cmp.Or(w.Stride, 1), cmp.Or(w.Dilation, 1)
	return Value(g.builder().Window(x.inner(), graph.Sliding(w)))
}

// Recur returns the state after each step of x, as in a recurrent layer. It calls next once, to
// describe how a state follows from the one before, which for the first step is initial. That may use
// any value for each row or each step, but only at the step at hand. What does not depend
// on the state is computed for many steps at once. In reverse, the last step comes first.
func (g *Graph[T]) Recur(x, initial Value, reverse bool, next func(previous Value) Value) Value {
	b := g.builder()
	state := b.State(initial.inner(), g.axisOf(x))
	if next == nil {
		return Value(b.Fail(errors.New("a recurrence has no function for its next state")))
	}
	return Value(b.Recur(state, next(Value(state)).inner(), reverse))
}

// axisOf returns the axis of x's steps, or none if x is not one of g's values.
func (g *Graph[T]) axisOf(x Value) graph.Axis {
	if !g.builder().Accepts(x.inner()) {
		return 0
	}
	return x.inner().Domain().Inner
}

func innerValues(values []Value) []graph.Value {
	inner := make([]graph.Value, len(values))
	for i, v := range values {
		inner[i] = v.inner()
	}
	return inner
}
