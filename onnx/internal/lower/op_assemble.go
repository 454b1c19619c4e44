package lower

import (
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

func transpose(c *call) *tensor {
	x := c.in[0]
	order := x.Shape.AxesFrom(0)
	slices.Reverse(order)
	if list := c.intList("perm"); list != nil {
		order = x.Shape.Axes(list)
	}
	switch {
	case len(order) != x.Rank():
		panic(fail.Invalid("perm has %d axes for shape %v", len(order), x.Shape))
	case slices.IsSorted(order):
		return x
	case x.Rank() == 2 && x.isConstant() && !x.HasRows() && x.Width > 1 && len(x.LongAxes(order)) == 2:
		return x.flipped()
	}
	return c.transpose(x, order)
}

func expand(c *call) *tensor {
	x := c.in[0]
	return c.expand(x, sym.Broadcast(x.Shape, c.asShape(c.in[1])))
}

func tile(c *call) *tensor {
	x, repeats := c.in[0], c.asShape(c.in[1])
	if len(repeats) != x.Rank() {
		panic(fail.Invalid("it has %d repeats for shape %v", len(repeats), x.Shape))
	}
	// From the last axis to the first, so that a constant meets the batch last.
	for axis, count := range slices.Backward(repeats) {
		if count != sym.One {
			stacked := x.Shape.Replaced(axis, count, x.Shape[axis]).Checked()
			x = c.expand(x.unsqueezed(axis), stacked)
			x = x.reshaped(slices.Concat(stacked[:axis], sym.Shape{stacked[axis : axis+2].Size()}, stacked[axis+2:]))
		}
	}
	return x
}

func concat(c *call) *tensor {
	first := c.in[0]
	axis := first.Shape.Axis(c.requiredInt("axis"))
	c.onlyFirstIsSpecial()
	switch {
	case len(c.in) == 1:
		return first
	case first.arange != nil && len(c.in) == 2:
		return c.extended(first, c.in[1])
	}
	first = c.plain(first, 0)
	if first.hasRowNumbers() && axis == first.Rank()-1 && first.Shape[axis] == sym.One && !allConstant(c.in...) {
		return c.numberedTuples(first, c.in[1:])
	}
	c.in[0] = first
	return c.concat(axis, c.in...)
}

// padSources say which element of an axis of some length stands at position i, which lies outside it.
var padSources = map[string]func(i, length int) int{
	"constant": nil,
	"edge":     func(i, length int) int { return min(max(i, 0), length-1) },
	"wrap":     func(i, length int) int { return (i%length + length) % length },
	"reflect": func(i, length int) int {
		period := max(2*(length-1), 1)
		i = (i%period + period) % period
		return min(i, period-i)
	},
}

func pad(c *call) *tensor {
	x, pads := c.in[0], c.fixedIntegers(c.in[1])
	source := choice(c.attributes, "mode", "constant", padSources)
	axes := x.Shape.AxesFrom(0)
	if list := c.optional(3); list != nil {
		axes = x.Shape.Axes(c.fixedIntegers(list))
	}
	if len(pads) != 2*len(axes) || slices.ContainsFunc(pads, func(n int64) bool { return n < -ir.MaxElements/4 || n > ir.MaxElements/4 }) {
		panic(fail.Invalid("its pads do not suit %d axes", len(axes)))
	}
	for i, axis := range axes {
		before, after := int(pads[i]), int(pads[len(axes)+i])
		if before == 0 && after == 0 {
			continue
		}
		if x.isOpen(axis) && source != nil {
			x = c.padSteps(x, axis, before, after, c.text("mode", ""))
			continue
		}
		if x.isOpen(axis) {
			x = c.shifted(x, axis, before, after, c.scalar(c.padValue(x)))
			continue
		}
		kept := x.Length(axis) + min(before, 0) + min(after, 0)
		if kept < 0 || kept == 0 && source != nil {
			panic(fail.Invalid("its pads leave nothing of axis %d", axis))
		}
		x = c.part(x, axis, max(-before, 0), kept)
		before, after = max(before, 0), max(after, 0)
		if count := before + kept + after; source != nil {
			x = c.take(x, axis, walk{count, func(i int) int { return source(i-before, kept) }}, sym.Fixed(count))
		} else {
			x = c.concat(axis, c.padding(x, axis, before), x, c.padding(x, axis, after))
		}
	}
	return x
}

// padValue returns the node's constant value for x.
func (c *call) padValue(x *tensor) *tensor {
	fill := c.optional(2)
	switch {
	case fill != nil && fill.Width == 1 && !fill.HasRows():
	case fill != nil && !fill.IsEmpty():
		panic(fail.Invalid("its value is not one element"))
	case x.elem == ir.String:
		fill = textVector("")
	default:
		fill = scalarLike(x, 0)
	}
	checkAlike(x, fill)
	return fill
}

// padding returns count positions of one axis of x, full of the node's constant value.
func (c *call) padding(x *tensor, axis, count int) *tensor {
	fill := c.padValue(x)
	if x.IsEmpty() {
		return c.filled(fill.reshaped(nil).typed(x.elem), x.Shape.Replaced(axis, sym.Fixed(count)).Checked())
	}
	return c.broadcast(fill.reshaped(nil).typed(x.elem), x.Replaced(axis, sym.Fixed(count)))
}
