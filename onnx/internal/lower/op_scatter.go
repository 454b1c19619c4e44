package lower

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// A scatterMode says how updates meet the data.
type scatterMode struct {
	accumulates bool
	op          graph.Operator
}

func (c *call) scatterMode() scatterMode {
	return choice(c.attributes, "reduction", "none", map[string]scatterMode{
		"none": {}, "add": {true, graph.Add}, "mul": {true, graph.Mul}, "min": {true, graph.Min}, "max": {true, graph.Max},
	})
}

func scatterElements(c *call) *tensor {
	x, at, updates, axis := c.in[0], c.in[1], c.in[2], c.axis(0)
	checkPositions(x, at, axis)
	if !slices.Equal(at.Shape, updates.Shape) {
		panic(fail.Invalid("updates of shape %v do not match indices of shape %v", updates.Shape, at.Shape))
	}
	return c.scatter(c.scatterMode(), x, axis, at, updates)
}

func scatterND(c *call) *tensor {
	x, updates, mode := c.plain(c.in[0], 0), c.plain(c.in[2], 0), c.scatterMode()
	data, at, selected := c.flatIndices(x, c.in[1], 0)
	if !slices.Equal(selected, updates.Shape) {
		panic(fail.Invalid("updates of shape %v do not fill shape %v", updates.Shape, selected))
	}
	if updates.IsEmpty() {
		return x
	}
	updates = updates.reshaped(at.Shape.Replaced(2, data.Shape[2]))
	at = c.broadcast(at, c.place(updates.Shape, at, updates))
	return c.scatter(mode, data, 1, at, updates).reshaped(x.Shape)
}

// scatter returns x with the updates at some positions of one axis.
func (l *lowerer) scatter(mode scatterMode, x *tensor, axis int, at, updates *tensor) *tensor {
	checkAlike(x, updates)
	if at.IsEmpty() {
		return x
	}
	for other, d := range at.Shape {
		if other != axis && d != x.Shape[other] {
			reached := at.Length(other)
			changed := l.scatter(mode, l.part(x, other, 0, reached), axis, at, updates)
			return l.concat(other, changed, l.part(x, other, reached, x.Length(other)-reached))
		}
	}
	last := x.Rank() - 1
	all := l.alongside(last, l.moveLast(x, axis), l.moveLast(at, axis), l.moveLast(updates, axis))
	x, at, updates = all[0], all[1], all[2]
	group := x.Length(last)
	if at.isConstant() {
		places := l.resolved(at, group) // A wrong index is then an error at load.
		if !mode.accumulates && x.Width == group && !x.HasRows() && allConstant(x, updates) && (x.hasLengths() || updates.hasLengths()) {
			sources := positions(group, stride(group, 1)) // Sizes must stay constants.
			for i, place := range places {
				sources[place] = group + i
			}
			return l.moveBack(l.elements(l.concat(last, x, updates), x.Placement, sources), axis)
		}
	}
	if x.elem == ir.Bool && mode.op == graph.Add {
		mode.op = graph.Max // true + true is true
	}
	as, span := commonType(x, updates), spanOf(x, updates)
	if mode.accumulates && x.isWhole() {
		if x.mayExceedInt64() || updates.mayExceedInt64() {
			panic(exceedsInt64)
		}
		if span = span.repeated(mode.op, at.Length(last)+1); !span.within(small) || mode.op == graph.Mul {
			as = graph.Int
		}
	}
	row, positions, values := l.row(x, as), l.row(at, commonType(at)), l.row(updates, as)
	if mode.accumulates {
		row = l.ScatterWith(mode.op, row, positions, values, group)
	} else {
		row = l.Scatter(row, positions, values, group)
	}
	return l.moveBack(l.wrapped(l.with(x, row).bounded(span)), axis)
}

func oneHot(c *call) *tensor {
	indices, values := c.convert(c.in[0], ir.Int64), c.in[2]
	depth := c.fixedInteger(c.convert(c.in[1], ir.Int64))
	axis := indices.Shape.Padded(indices.Rank() + 1).Axis(c.int("axis", -1))
	if depth < 1 || values.Shape.Size() != sym.Fixed(2) {
		panic(fail.Invalid("it needs a positive depth and two values"))
	}
	out := slices.Insert(slices.Clone(indices.Shape), axis, sym.Int{N: depth}).Checked()
	if indices.span().lo < 0 && !indices.IsEmpty() {
		negative := c.compare(graph.IsGreater, scalarLike(indices, 0), indices)
		indices = c.where(negative, c.arithmetic(graph.Add, indices, intConstant(nil, out[axis])), indices)
		if out[axis].N < small.hi {
			indices = c.materialize(indices, graph.Float) // An index large enough to round is outside the axis anyway.
		}
	}
	positions := c.counting(int(depth), 0, 1).column(len(out) - axis)
	hot := c.compare(graph.IsEqual, indices.unsqueezed(axis), positions)
	values = values.reshaped(sym.Shape{sym.Fixed(2)})
	if values.isConstant() && values.elem != ir.String && values.number(0) == 0 && values.number(1) == 1 {
		return c.convert(hot, values.elem)
	}
	return c.where(hot, c.part(values, 0, 1, 1).reshaped(nil), c.part(values, 0, 0, 1).reshaped(nil))
}
