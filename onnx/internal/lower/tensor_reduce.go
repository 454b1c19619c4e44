package lower

import (
	"math"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// repeatedOperators are the operators that the reductions repeat.
var repeatedOperators = map[graph.Reduction]graph.Operator{graph.Sum: graph.Add, graph.Mean: graph.Add, graph.Largest: graph.Max, graph.ProductOf: graph.Mul}

// reduce applies one of the graph's reductions to sorted axes.
func (l *lowerer) reduce(r graph.Reduction, x *tensor, axes []int) *tensor {
	out := x.Shape.Reduced(axes, true)
	switch long := x.LongAxes(axes); {
	case x.present != nil:
		return l.reducePresent(r, x, axes)
	case x.IsEmpty():
		return l.filled(neutral(r, x), out)
	case x.isOpen(axes...):
		return l.reduceSteps(r, x, axes)
	case len(long) == 0:
		return x
	case long[len(long)-1]-long[0] >= len(long):
		x = l.transpose(x, x.Shape.LastOrder(long...))
		x = x.reshaped(x.Shape.Merged(x.Rank()-len(long), x.Rank()))
	default:
		x = x.reshaped(x.Shape.Merged(long[0], long[len(long)-1]+1))
	}
	group := x.Length(1)
	if x.isConstant() && x.isWhole() && x.Width == group && r != graph.Mean && group <= ir.MaxRank {
		total := l.part(x, 1, 0, 1) // This is shape arithmetic, which may have unknowns.
		for i := 1; i < group; i++ {
			total = l.arithmetic(repeatedOperators[r], total, l.part(x, 1, i, 1))
		}
		return total.reshaped(out)
	}
	as, span := reducedType(r, x, group)
	row := l.row(x, as)
	y := l.computed(x.elem, x.Replaced(1, sym.One), l.Reduce(r, row, group, int(x.View().Dims[2].N))).bounded(span)
	return l.wrapped(y).reshaped(out)
}

// reducedType returns the type in which to reduce x, which is exact for integers, and the values that the result can take.
func reducedType(r graph.Reduction, x *tensor, group int) (graph.Type, interval) {
	if !x.isWhole() {
		return graph.Float, anyInteger
	}
	if x.mayExceedInt64() && (r == graph.Mean || r == graph.Largest) {
		panic(exceedsInt64)
	}
	span := x.span().repeated(repeatedOperators[r], group)
	if r == graph.Mean || r != graph.Largest && !span.within(small) {
		return graph.Int, span
	}
	return commonType(x), span
}

// neutral returns what a reduction makes of no elements.
func neutral(r graph.Reduction, x *tensor) *tensor {
	switch {
	case r == graph.ProductOf:
		return scalarLike(x, 1)
	case r != graph.Largest:
		return scalarLike(x, 0)
	case x.isWhole():
		return intConstant(nil, sym.Int{N: rangeOf(x.elem).lo}).typed(x.elem)
	}
	return scalarLike(x, math.Inf(-1))
}

// inGroups applies f to the runs of floats that the given axes of x span.
func (l *lowerer) inGroups(x *tensor, axes []int, f func(x graph.Value, group int) graph.Value) *tensor {
	checkFloats(x)
	l.checkNotBatch(x, axes...)
	if x.IsEmpty() {
		return x
	}
	x = l.transpose(x, x.Shape.LastOrder(axes...))
	group := x.reshaped(x.Shape.Merged(x.Rank() - len(axes))).Length(1)
	return l.moveBack(l.with(x, f(l.row(x, graph.Float), group)), axes...)
}
