package lower

import (
	"math"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
)

// A reducer computes one number from the given axes of x, which it leaves of size 1.
type reducer func(l *lowerer, x *tensor, axes []int) *tensor

func reduction(f reducer) operator {
	return operator{inputs: arity{1, 2}, traits: takesPadded, lower: func(c *call) *tensor {
		c.onlyFirstIsSpecial()
		x := c.in[0]
		axes := x.Shape.Axes(c.fixedIntegers(c.optional(1)))
		if emptyMeansNone := c.flag("noop_with_empty_axes", false); len(axes) == 0 && !emptyMeansNone {
			axes = x.Shape.AxesFrom(0)
		}
		slices.Sort(axes)
		c.checkNotBatch(x, axes...)
		return f(c.lowerer, x, axes).reshaped(x.Shape.Reduced(axes, c.flag("keepdims", true)))
	}}
}

func plainly(r graph.Reduction) reducer {
	return func(l *lowerer, x *tensor, axes []int) *tensor { return l.reduce(r, x, axes) }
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
	return function(func(c *call) *tensor { return c.reduce(r, c.in[0], c.in[0].Shape.AxesFrom(2)) })
}
