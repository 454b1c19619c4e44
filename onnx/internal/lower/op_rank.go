package lower

import (
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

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
	if size := c.in[0].Length(axis); k < 0 || k > int64(size) {
		panic(fail.Invalid("it cannot find %d of %d elements", k, size))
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
		if x := c.in[0]; x.isOpen(axis) {
			if !largest {
				x = c.reversed(x)
			}
			return c.firstLargest(x, axis, fromEnd).reshaped(x.Shape.Reduced([]int{axis}, c.flag("keepdims", true)))
		}
		x, size := c.ranked(axis, largest), c.in[0].Length(axis)
		if size == 0 {
			panic(fail.Invalid("axis %d is empty", axis))
		}
		if fromEnd {
			x = c.take(x, x.Rank()-1, walk{size, func(i int) int { return size - 1 - i }}, sym.Fixed(size))
		}
		_, y := c.best(x, 1)
		if fromEnd {
			y = c.arithmetic(graph.Sub, intConstant(nil, sym.Fixed(size-1)), y)
		} else if largest && y.Width == 1 && x.elem.IsFloat() && !x.isConstant() && !x.HasSteps() {
			y = y.predicting(prediction{role: bestIndex, scores: x})
		}
		return y.reshaped(c.in[0].Shape.Reduced([]int{axis}, c.flag("keepdims", true)))
	})
}

func hardmax(c *call) *tensor {
	axis := c.axis(-1)
	x := c.ranked(axis, true)
	if x.IsEmpty() {
		return c.in[0]
	}
	_, first := c.best(x, 1)
	return c.moveBack(c.convert(c.compare(graph.IsEqual, first, c.counting(x.Length(x.Rank()-1), 0, 1)), x.elem), axis)
}
