package lower

import (
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// best returns the k largest elements along the last axis of x, and their positions.
func (l *lowerer) best(x *tensor, k int) (values, indices *tensor) {
	last := x.rank() - 1
	group, out := x.length(last), x.replaced(last, fixed(k))
	if out.isEmpty() {
		return empty(x.elem, out.shape), empty(ir.Int64, out.shape)
	}
	if x.isWhole() && commonType(x) == graph.Int && !x.span().within(small) {
		return l.bestIntegers(x, k)
	}
	both := l.computed(x.elem, x.replaced(last, fixed(2*k)), l.TopK(l.row(x, graph.Float), group, k))
	return l.part(both, last, 0, k).bounded(x.spanIfWhole()), l.part(both, last, k, k).typed(ir.Int64).bounded(interval{0, int64(group - 1)})
}

// bestIntegers is best for integers that floats cannot tell apart. It ranks each by how many it is greater than.
func (l *lowerer) bestIntegers(x *tensor, k int) (values, indices *tensor) {
	last := x.rank() - 1
	if k == 1 {
		values = l.reduce(graph.Largest, x, []int{last})
		_, indices = l.best(l.compare(graph.IsEqual, x, values), 1)
		return values, indices
	}
	beaten := l.compare(graph.IsGreater, x.unsqueezed(last+1), x.unsqueezed(last)).typed(ir.Int64)
	_, indices = l.best(l.reduce(graph.Sum, beaten, []int{last + 1}).reshaped(x.shape), k)
	return l.pick(x, last, indices), indices
}

// ranked returns the node's first input with an axis last, where the elements that it looks for are the largest.
func (c *call) ranked(axis int, largest bool) *tensor {
	c.checkNotBatch(c.in[0], axis)
	x := c.moveLast(c.in[0], axis)
	if largest {
		return x
	}
	return c.reversed(x)
}

func topK(c *call) *tensor {
	axis, k, largest := c.axis(-1), c.fixedInteger(c.in[1]), c.flag("largest", true)
	c.flag("sorted", true) // Sorted results are valid for either value.
	if size := c.in[0].length(axis); k < 0 || k > int64(size) {
		panic(invalid("it cannot find %d of %d elements", k, size))
	}
	values, indices := c.best(c.ranked(axis, largest), int(k))
	if !largest {
		values = c.reversed(values)
	}
	c.moreResults = []*tensor{c.moveBack(indices, axis)}
	return c.moveBack(values, axis)
}

// argExtreme is ArgMax or ArgMin.
func argExtreme(largest bool) operator {
	return function(func(c *call) *tensor {
		axis, fromEnd := c.axis(0), c.flag("select_last_index", false)
		x, size := c.ranked(axis, largest), c.in[0].length(axis)
		if size == 0 {
			panic(invalid("axis %d is empty", axis))
		}
		if fromEnd {
			x = c.take(x, x.rank()-1, walk{size, func(i int) int { return size - 1 - i }}, fixed(size))
		}
		_, y := c.best(x, 1)
		if fromEnd {
			y = c.arithmetic(graph.Sub, intConstant(nil, fixed(size-1)), y)
		} else if largest && y.width == 1 && x.elem.IsFloat() && !x.isConstant() {
			y = y.predicting(prediction{role: bestIndex, scores: x})
		}
		return y.reshaped(c.in[0].shape.reduced([]int{axis}, c.flag("keepdims", true)))
	})
}

func hardmax(c *call) *tensor {
	axis := c.axis(-1)
	x := c.ranked(axis, true)
	if x.isEmpty() {
		return c.in[0]
	}
	_, first := c.best(x, 1)
	return c.moveBack(c.convert(c.compare(graph.IsEqual, first, c.counting(x.length(x.rank()-1), 0, 1)), x.elem), axis)
}
