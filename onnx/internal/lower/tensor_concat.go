package lower

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// concat joins tensors along an axis.
func (l *lowerer) concat(axis int, parts ...*tensor) *tensor {
	first := parts[0]
	checkAlike(parts...)
	var length sym.Int
	for _, t := range parts {
		if t.Rank() != first.Rank() || !slices.Equal(t.Shape.Replaced(axis), first.Shape.Replaced(axis)) {
			panic(fail.Invalid("shapes %v and %v do not join along axis %d", first.Shape, t.Shape, axis))
		}
	}
	if slices.ContainsFunc(parts, func(t *tensor) bool { return t.isOpen(axis) }) {
		return l.joinSteps(axis, parts)
	}
	for _, t := range parts {
		length = length.Add(1, t.Shape[axis])
	}
	joined := first.Shape.Replaced(axis, length).Checked()
	parts = slices.DeleteFunc(slices.Clone(parts), (*tensor).IsEmpty)
	switch len(parts) {
	case 0:
		return empty(first.elem, joined)
	case 1:
		return parts[0]
	}
	var out sym.Placement
	if t := withRows(parts); t != nil && t.View().CrossesRows(axis) {
		out = stackedBatches(parts, axis, joined)
	} else {
		parts = l.alongside(axis, parts...)
		out = parts[0].Replaced(axis, length)
	}
	l.budget.spend(out.Width, numberBytes)
	all, blocks := l.endToEnd(parts, out), out.View().Dims[:axis].Count()
	if blocks == 1 {
		return all
	}
	return l.elements(all, out, interleaved(parts, blocks))
}

// stackedBatches places tensors that are joined along their rows: each becomes an outer piece of the result.
func stackedBatches(parts []*tensor, axis int, joined sym.Shape) sym.Placement {
	out := sym.Placement{Shape: joined}
	for _, t := range parts {
		if v := t.View(); v.First != axis || v.Last != axis || t.Width/t.Outer != parts[0].Width/parts[0].Outer {
			panic(sym.MixesRows)
		}
		out.Width, out.Outer = out.Width+t.Width, out.Outer+t.Outer
	}
	return out
}

// endToEnd returns a tensor placed as out whose row holds the rows of the parts, one after the other.
func (l *lowerer) endToEnd(parts []*tensor, out sym.Placement) *tensor {
	elem := parts[0].elem
	if !allConstant(parts...) {
		as, values := commonType(parts...), make([]graph.Value, len(parts))
		for i, t := range parts {
			values[i] = l.row(t, as)
		}
		return l.computed(elem, out, l.Concat(values...)).bounded(spanOf(parts...))
	}
	all := &constant{format: elem}
	if elem.IsFloat() && slices.ContainsFunc(parts, func(t *tensor) bool { return t.summary().hasUnknowns }) {
		all.format = ir.Int64
	}
	l.budget.spend(out.Width, all.elementBytes())
	for _, t := range parts {
		all.origin, all.texts = max(all.origin, t.stored.origin), append(all.texts, t.stored.texts...)
		for i := range t.Width {
			switch {
			case elem == ir.String:
			case all.format.IsFloat():
				all.data = elem.AppendFloat(all.data, t.number(i))
			case !t.stored.format.IsFloat():
				all.ints = append(all.ints, t.stored.integer(i))
			case t.number(i) == float64(int32(t.number(i))):
				all.ints = append(all.ints, sym.Fixed(int(t.number(i))))
			default:
				panic(sym.UsesBatchSize)
			}
		}
	}
	return &tensor{elem: elem, Placement: out, stored: all}
}

// interleaved lists the elements of parts that lie end to end: the first block of each, then the second, and so on.
func interleaved(parts []*tensor, blocks int) (order []int) {
	for block := range blocks {
		start := 0
		for _, t := range parts {
			size := t.Width / blocks
			for i := range size {
				order = append(order, start+block*size+i)
			}
			start += t.Width
		}
	}
	return order
}
