package lower

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// gather returns the positions of one axis of x that the indices name.
func (l *lowerer) gather(x *tensor, axis int, indices *tensor) *tensor {
	out := x.Shape.Replaced(axis, indices.Shape...).Checked()
	if x.isOpen(axis) && out.Size() != sym.Zero {
		return l.takeSteps(x, axis, indices)
	}
	size := x.Length(axis)
	switch {
	case out.Size() == sym.Zero:
		return empty(x.elem, out)
	case indices.isConstant() && !indices.HasRows() && !indices.hasLengths():
		list := l.resolved(indices, size)
		return l.take(x, axis, walk{len(list), func(i int) int { return list[i] }}, indices.Shape...)
	case x.isConstant() && !x.HasRows():
		// A table's rows are its first axis.
		x = x.reshaped(x.Shape.Merged(axis, axis+1))
		table := l.transpose(x, []int{1, 0, 2})
		found := l.lookup(table, indices.reshaped(sym.Shape{indices.Shape.Size()}))
		return l.transpose(found, []int{1, 0, 2}).reshaped(out)
	}
	x = x.reshaped(x.Shape.Merged(axis, axis+1))
	indices = indices.reshaped(sym.Shape{sym.One, indices.Shape.Size(), sym.One})
	spread := l.place(x.Shape.Replaced(1, indices.Shape[1]), indices)
	if x.HasSteps() {
		spread = sym.WithSteps(x.Shape.Replaced(1, indices.Shape[1]), x.Placement, indices.Placement)
		if indices.HasSteps() { // each pair has one position in the elements of its step of x
			x = l.expand(x.unsqueezed(1), slices.Insert(slices.Clone(x.Shape), 1, indices.Shape[1]))
			at := l.broadcast(indices.unsqueezed(2), x.Replaced(2, sym.One))
			return l.pick(x, 2, at).reshaped(out)
		}
	} else if x.HasRows() {
		spread = x.Replaced(1, indices.Shape[1])
	}
	return l.pick(x, 1, l.broadcast(indices, spread)).reshaped(out)
}

// resolved returns constant indices into an axis of some size, counted from its start.
func (l *lowerer) resolved(indices *tensor, size int) []int {
	l.budget.spend(indices.Width, numberBytes)
	list := make([]int, indices.Width)
	for i := range list {
		index := indices.fixedInteger(i)
		if index < -int64(size) || index >= int64(size) {
			panic(faultOf("index %d is outside an axis of %d elements", index, size))
		}
		list[i] = int((index + int64(size)) % int64(size))
	}
	return list
}

// lookup puts, for each id, a position of a constant's first axis.
func (l *lowerer) lookup(table, ids *tensor) *tensor {
	if table.IsEmpty() {
		panic(fail.Invalid("it looks up ids in an empty table"))
	}
	role := l.tableRole(table)
	parameter := l.parameter(table, commonType(table), role, int(table.Shape[0].N))
	out := ids.Placement
	out.Shape = append(slices.Clone(out.Shape), sym.One)
	out = out.Replaced(ids.Rank(), table.Shape[1:]...)
	found := l.Lookup(parameter, l.row(ids, commonType(ids)))
	return l.moved(table, out, found)
}

// tableRole takes initializers for embeddings. A table with an infinity is one of
// bounds or masks, and NaN is deliberate unless training could have put it there.
func (l *lowerer) tableRole(t *tensor) graph.Role {
	switch {
	case !t.elem.IsFloat():
		return graph.Literal
	case l.canBeDamaged(t) && t.summary().hasNaN:
		panic(fail.Invalid("%s holds NaN", t.describe()))
	case !t.isFinite():
		return graph.Literal
	case t.stored.origin == initializer && t.role != graph.Fixed:
		return graph.Trained
	}
	return graph.Fixed
}

// linedUp prepares x and positions along one of its axes for Pick or Scatter:
// that axis comes last, and the others have the same rows.
func (l *lowerer) linedUp(x *tensor, axis int, at *tensor) (data, positions *tensor) {
	x, at = l.moveLast(x, axis), l.moveLast(at, axis)
	last := x.Rank() - 1
	if x.Length(last); !x.HasRows() && at.View().First == last {
		return x, at // Each row has its own positions in the same data.
	}
	both := l.alongside(last, x, at)
	return both[0], both[1]
}

// pick is GatherElements, for tensors whose other axes agree.
func (l *lowerer) pick(x *tensor, axis int, at *tensor) *tensor {
	if at.IsEmpty() {
		return empty(x.elem, at.Shape)
	}
	if x.isOpen(axis) {
		return l.pickSteps(x, axis, at)
	}
	if at.isOpen(axis) { // Each step of the positions picks from all of x.
		x = l.expand(x.unsqueezed(axis), slices.Insert(slices.Clone(x.Shape), axis, at.Shape[axis]))
		return l.pick(x, axis+1, at.unsqueezed(axis+1)).reshaped(at.Shape)
	}
	x, at = l.linedUp(x, axis, at)
	group := x.Length(x.Rank() - 1)
	if !at.isConstant() || at.hasLengths() {
		picked := l.Pick(l.row(x, commonType(x)), l.row(at, commonType(at)), group)
		return l.moveBack(l.moved(x, at.Placement, picked), axis)
	}
	columns, each := l.resolved(at, group), at.Width/(x.Width/group)
	for i := range columns {
		columns[i] += i / each * group
	}
	return l.moveBack(l.elements(x, at.Placement, columns), axis)
}

// encode returns the position of each element of x among constant categories, or -1.
func (l *lowerer) encode(categories, x *tensor, strict bool) *tensor {
	checkAlike(categories, x)
	if x.IsEmpty() {
		return empty(ir.Int64, x.Shape)
	}
	as := commonType(x, categories)
	v := l.materialize(x, as).value
	found := l.Encode(l.parameter(categories, as, graph.Literal, 1), v, strict)
	if x.isWhole() && as == graph.Float && x.span().within(small) {
		// A position that is NaN stands for a row without a result, not for an unknown category.
		found = l.Select(l.Combine(graph.Equal, v, v), found, found)
	}
	return l.computed(ir.Int64, x.Placement, found).bounded(interval{-1, int64(categories.Width - 1)})
}
