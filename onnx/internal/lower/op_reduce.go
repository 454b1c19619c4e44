package lower

import (
	"math"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A reducer computes one number from the given axes of x, which it leaves of size 1.
type reducer func(l *lowerer, x *tensor, axes []int) *tensor

func reduction(f reducer) operator {
	return operator{inputs: arity{1, 2}, traits: takesPadded, lower: func(c *call) *tensor {
		c.onlyFirstIsSpecial()
		x := c.in[0]
		axes := x.shape.axes(c.fixedIntegers(c.optional(1)))
		if emptyMeansNone := c.flag("noop_with_empty_axes", false); len(axes) == 0 && !emptyMeansNone {
			axes = x.shape.axesFrom(0)
		}
		slices.Sort(axes)
		c.checkNotBatch(x, axes...)
		return f(c.lowerer, x, axes).reshaped(x.shape.reduced(axes, c.flag("keepdims", true)))
	}}
}

// reducerSteps are the operators that the reductions repeat.
var reducerSteps = map[graph.Reduction]graph.Operator{graph.Sum: graph.Add, graph.Mean: graph.Add, graph.Largest: graph.Max, graph.ProductOf: graph.Mul}

// reduce applies one of the graph's reductions to sorted axes.
func (l *lowerer) reduce(r graph.Reduction, x *tensor, axes []int) *tensor {
	out := x.shape.reduced(axes, true)
	switch long := x.longAxes(axes); {
	case x.present != nil:
		return l.reducePresent(r, x, axes)
	case x.isEmpty():
		return l.filled(neutral(r, x), out)
	case len(long) == 0:
		return x
	case long[len(long)-1]-long[0] >= len(long):
		x = l.transpose(x, x.shape.lastOrder(long...))
		x = x.reshaped(x.shape.merged(x.rank()-len(long), x.rank()))
	default:
		x = x.reshaped(x.shape.merged(long[0], long[len(long)-1]+1))
	}
	group := x.length(1)
	if x.isConstant() && x.isWhole() && x.width == group && r != graph.Mean && group <= ir.MaxRank {
		total := l.part(x, 1, 0, 1) // This is shape arithmetic, which may have unknowns.
		for i := 1; i < group; i++ {
			total = l.arithmetic(reducerSteps[r], total, l.part(x, 1, i, 1))
		}
		return total.reshaped(out)
	}
	as, span := graph.Float, anyInteger
	if x.isWhole() {
		as, span = reducedIntegers(r, x, group)
	}
	row := l.row(x, as)
	y := l.computed(x.elem, x.replaced(1, one), l.Reduce(r, row, group, int(x.view().dims[2].n))).bounded(span)
	l.notNegative[y.value] = l.notNegative[row]
	if x.isWhole() {
		y = l.wrapped(y)
	}
	return y.reshaped(out)
}

// reducedIntegers returns the type in which integers are reduced exactly, and the values that the result can take.
func reducedIntegers(r graph.Reduction, x *tensor, group int) (graph.Type, interval) {
	if x.mayExceedInt64() && (r == graph.Mean || r == graph.Largest) {
		panic(exceedsInt64)
	}
	span := x.span().repeated(reducerSteps[r], group)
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
		return intConstant(nil, integer{n: rangeOf(x.elem).lo}).typed(x.elem)
	}
	return scalarLike(x, math.Inf(-1))
}

func plainly(r graph.Reduction) reducer {
	return func(l *lowerer, x *tensor, axes []int) *tensor { return l.reduce(r, x, axes) }
}

// reversed returns x with its order of size reversed, or restored. Negation would overflow the lowest integer.
func (l *lowerer) reversed(x *tensor) *tensor {
	if !x.isWhole() {
		return l.negate(x)
	}
	limits := rangeOf(x.elem)
	if x.mayExceedInt64() {
		panic(exceedsInt64)
	}
	return l.arithmetic(graph.Sub, intConstant(nil, integer{n: limits.lo + limits.hi}).typed(x.elem), x)
}

func smallest(l *lowerer, x *tensor, axes []int) *tensor {
	return l.reversed(l.reduce(graph.Largest, l.reversed(l.plain(x, 0)), axes))
}

func sumSquares(l *lowerer, x *tensor, axes []int) *tensor {
	return l.reduce(graph.Sum, l.square(l.plain(x, 0)), axes)
}

func l1Norm(l *lowerer, x *tensor, axes []int) *tensor {
	return l.reduce(graph.Sum, l.abs(l.plain(x, 0)), axes)
}

func l2Norm(l *lowerer, x *tensor, axes []int) *tensor {
	return l.activate(sumSquares(l, x, axes), graph.Named("sqrt"))
}

func logSum(l *lowerer, x *tensor, axes []int) *tensor {
	return l.activate(l.reduce(graph.Sum, x, axes), graph.Named("log"))
}

// logSumExp shifts by the largest element so that no exponential overflows,
// unless that is infinite and the shift itself would give NaN.
func logSumExp(l *lowerer, x *tensor, axes []int) *tensor {
	shift := l.each(l.reduce(graph.Largest, l.plain(x, 0), axes), func(top graph.Value) graph.Value {
		return l.Select(l.by(graph.Equal, l.apply(graph.Named("abs"), top), math.Inf(1)), l.literal(0), top)
	})
	return l.arithmetic(graph.Add, logSum(l, l.activate(l.arithmetic(graph.Sub, x, shift), graph.Named("exp")), axes), shift)
}

// globalPool reduces the axes after the channels.
func globalPool(r graph.Reduction) operator {
	return function(func(c *call) *tensor { return c.reduce(r, c.in[0], c.in[0].shape.axesFrom(2)) })
}
