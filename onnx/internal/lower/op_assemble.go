package lower

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

func transpose(c *call) *tensor {
	x := c.in[0]
	order := x.shape.axesFrom(0)
	slices.Reverse(order)
	if list := c.intList("perm"); list != nil {
		order = x.shape.axes(list)
	}
	switch {
	case len(order) != x.rank():
		panic(invalid("perm has %d axes for shape %v", len(order), x.shape))
	case slices.IsSorted(order):
		return x
	case x.rank() == 2 && x.isConstant() && !x.hasRows() && x.width > 1 && len(x.longAxes(order)) == 2:
		return x.flipped()
	}
	return c.transpose(x, order)
}

func expand(c *call) *tensor {
	x := c.in[0]
	return c.expand(x, broadcastShapes(x.shape, c.asShape(c.in[1])))
}

func (l *lowerer) expand(x *tensor, out shape) *tensor {
	if !x.isConstant() && !x.hasRows() && l.beginsWithBatch(out) && x.shape.padded(len(out))[0] == one {
		return l.broadcast(x, l.spread(out)) // An input that the rows of a fixed batch share.
	}
	return l.broadcast(x, l.place(out, x))
}

func tile(c *call) *tensor {
	x, repeats := c.in[0], c.asShape(c.in[1])
	if len(repeats) != x.rank() {
		panic(invalid("it has %d repeats for shape %v", len(repeats), x.shape))
	}
	// From the last axis to the first, so that a constant meets the batch last.
	for axis, count := range slices.Backward(repeats) {
		if count != one {
			stacked := x.shape.replaced(axis, count, x.shape[axis]).checked()
			x = c.expand(x.unsqueezed(axis), stacked)
			x = x.reshaped(slices.Concat(stacked[:axis], shape{stacked[axis : axis+2].size()}, stacked[axis+2:]))
		}
	}
	return x
}

func concat(c *call) *tensor {
	first := c.in[0]
	axis := first.shape.axis(c.requiredInt("axis"))
	c.onlyFirstIsSpecial()
	switch {
	case len(c.in) == 1:
		return first
	case first.progression != nil && len(c.in) == 2:
		return c.extended(first, c.in[1])
	case first.present != nil && axis == 0 && len(c.in) == 2:
		return c.appendPresent(first, c.in[1])
	}
	first = c.plain(first, 0)
	if first.hasRowNumbers() && axis == first.rank()-1 && first.shape[axis] == one && !allConstant(c.in...) {
		return c.numberedTuples(first, c.in[1:])
	}
	c.in[0] = first
	return c.concat(axis, c.in...)
}

// concat joins tensors along an axis.
func (l *lowerer) concat(axis int, parts ...*tensor) *tensor {
	first := parts[0]
	checkAlike(parts...)
	var length integer
	for _, t := range parts {
		if t.rank() != first.rank() || !slices.Equal(t.shape.replaced(axis), first.shape.replaced(axis)) {
			panic(invalid("shapes %v and %v do not join along axis %d", first.shape, t.shape, axis))
		}
		length = length.add(1, t.shape[axis])
	}
	joined := first.shape.replaced(axis, length).checked()
	parts = slices.DeleteFunc(slices.Clone(parts), (*tensor).isEmpty)
	switch len(parts) {
	case 0:
		return empty(first.elem, joined)
	case 1:
		return parts[0]
	}
	var out placement
	if t := withRows(parts); t != nil && t.view().crossesRows(axis) {
		out = stackedBatches(parts, axis, joined)
	} else {
		parts = l.alongside(axis, parts...)
		out = parts[0].replaced(axis, length)
	}
	l.budget.spend(out.width, numberBytes)
	all, blocks := l.endToEnd(parts, out), out.view().dims[:axis].count()
	if blocks == 1 {
		return all
	}
	return l.elements(all, out, interleaved(parts, blocks))
}

// stackedBatches places tensors that are joined along their rows: each becomes a run of the result.
func stackedBatches(parts []*tensor, axis int, joined shape) placement {
	out := placement{shape: joined}
	for _, t := range parts {
		if v := t.view(); v.first != axis || v.last != axis || t.width/t.runs != parts[0].width/parts[0].runs {
			panic(mixesRows)
		}
		out.width, out.runs = out.width+t.width, out.runs+t.runs
	}
	return out
}

// endToEnd returns a tensor placed as out whose row holds the rows of the parts, one after the other.
func (l *lowerer) endToEnd(parts []*tensor, out placement) *tensor {
	elem := parts[0].elem
	if !allConstant(parts...) {
		as, values := commonType(parts...), make([]graph.Value, len(parts))
		for i, t := range parts {
			values[i] = l.row(t, as)
		}
		return l.computed(elem, out, l.Concat(values...)).bounded(spanOf(parts...))
	}
	all := &constant{format: elem}
	if elem.IsFloat() && slices.ContainsFunc(parts, func(t *tensor) bool { return t.survey().hasUnknowns }) {
		all.format = ir.Int64
	}
	l.budget.spend(out.width, all.elementBytes())
	for _, t := range parts {
		all.origin, all.texts = max(all.origin, t.stored.origin), append(all.texts, t.stored.texts...)
		for i := range t.width {
			switch {
			case elem == ir.String:
			case all.format.IsFloat():
				all.data = elem.AppendFloat(all.data, t.number(i))
			case !t.stored.format.IsFloat():
				all.ints = append(all.ints, t.stored.integer(i))
			case t.number(i) == float64(int32(t.number(i))):
				all.ints = append(all.ints, fixed(int(t.number(i))))
			default:
				panic(usesBatchSize)
			}
		}
	}
	return &tensor{elem: elem, placement: out, stored: all}
}

// interleaved lists the elements of parts that lie end to end: the first block of each, then the second, and so on.
func interleaved(parts []*tensor, blocks int) (order []int) {
	for block := range blocks {
		start := 0
		for _, t := range parts {
			size := t.width / blocks
			for i := range size {
				order = append(order, start+block*size+i)
			}
			start += t.width
		}
	}
	return order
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
	axes := x.shape.axesFrom(0)
	if list := c.optional(3); list != nil {
		axes = x.shape.axes(c.fixedIntegers(list))
	}
	if len(pads) != 2*len(axes) || slices.ContainsFunc(pads, func(n int64) bool { return n < -ir.MaxElements/4 || n > ir.MaxElements/4 }) {
		panic(invalid("its pads do not suit %d axes", len(axes)))
	}
	for i, axis := range axes {
		before, after := int(pads[i]), int(pads[len(axes)+i])
		if before == 0 && after == 0 {
			continue
		}
		kept := x.length(axis) + min(before, 0) + min(after, 0)
		if kept < 0 || kept == 0 && source != nil {
			panic(invalid("its pads leave nothing of axis %d", axis))
		}
		x = c.part(x, axis, max(-before, 0), kept)
		before, after = max(before, 0), max(after, 0)
		if count := before + kept + after; source != nil {
			x = c.take(x, axis, walk{count, func(i int) int { return source(i-before, kept) }}, fixed(count))
		} else {
			x = c.concat(axis, c.padding(x, axis, before), x, c.padding(x, axis, after))
		}
	}
	return x
}

// padding returns count positions of one axis of x, full of the node's constant value.
func (c *call) padding(x *tensor, axis, count int) *tensor {
	fill := c.optional(2)
	switch {
	case fill != nil && fill.width == 1 && !fill.hasRows():
	case fill != nil && !fill.isEmpty():
		panic(invalid("its value is not one element"))
	case x.elem == ir.String:
		fill = textConstant(nil, "")
	default:
		fill = scalarLike(x, 0)
	}
	checkAlike(x, fill)
	if x.isEmpty() {
		return c.filled(fill.reshaped(nil).typed(x.elem), x.shape.replaced(axis, fixed(count)).checked())
	}
	return c.broadcast(fill.reshaped(nil).typed(x.elem), x.replaced(axis, fixed(count)))
}
