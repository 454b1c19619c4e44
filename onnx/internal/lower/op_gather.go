package lower

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
)

func gather(c *call) *tensor {
	x, axis := c.in[0], c.axis(0)
	indices := c.plain(c.in[1], takesPadded|takesNumbered)
	checkIntegers(indices)
	if x.present != nil || indices.present != nil && axis != 0 {
		panic(varyingLength)
	}
	if indices.numbering != nil {
		return c.gatherNumbered(c.plain(x, 0), axis, indices)
	}
	if indices.hasRowNumbers() {
		return c.gatherOwn(x, axis, indices)
	}
	if x.transposed && indices.rank() == 1 && indices.present == nil {
		return c.transpose(c.gather(x.flipped(), 1-axis, indices), []int{1, 0})
	}
	return c.gather(c.plain(x, 0), axis, indices).keeping(indices.present)
}

// gatherOwn is Gather in a loop over the rows, with indices that depend on the row's number.
func (l *lowerer) gatherOwn(x *tensor, axis int, indices *tensor) *tensor {
	list := l.integers(indices)
	if len(list) == 1 && indices.present == nil {
		if element := l.elementFor(x, list[0]); element != nil {
			return element.reshaped(indices.shape)
		}
	}
	x = l.plain(x, 0)
	for i, position := range list {
		if list[i] = fixed(inOwnRow(x, axis, position)); position.plus == position.n {
			panic(mixesRows)
		}
	}
	return l.gather(x.ownRow(), axis, intConstant(indices.shape, list...)).keeping(indices.present)
}

// gather returns the positions of one axis of x that the indices name.
func (l *lowerer) gather(x *tensor, axis int, indices *tensor) *tensor {
	out := x.shape.replaced(axis, indices.shape...).checked()
	size := x.length(axis)
	switch {
	case out.size() == zero:
		return empty(x.elem, out)
	case indices.isConstant() && !indices.hasRows():
		list := l.resolved(indices, size)
		return l.take(x, axis, walk{len(list), func(i int) int { return list[i] }}, indices.shape...)
	case x.isConstant() && !x.hasRows():
		// A table's rows are its first axis.
		x = x.reshaped(x.shape.merged(axis, axis+1))
		table := l.transpose(x, []int{1, 0, 2})
		found := l.lookup(table, indices.reshaped(shape{indices.shape.size()}))
		return l.transpose(found, []int{1, 0, 2}).reshaped(out)
	}
	x = x.reshaped(x.shape.merged(axis, axis+1))
	indices = indices.reshaped(shape{one, indices.shape.size(), one})
	spread := l.place(x.shape.replaced(1, indices.shape[1]), indices)
	if x.hasRows() {
		if indices.hasRows() {
			panic(mixesRows)
		}
		spread = x.replaced(1, indices.shape[1])
	}
	return l.pick(x, 1, l.broadcast(indices, spread)).reshaped(out)
}

// resolved returns constant indices into an axis of some size, counted from its start.
func (l *lowerer) resolved(indices *tensor, size int) []int {
	l.budget.spend(indices.width, numberBytes)
	list := make([]int, indices.width)
	for i := range list {
		index := indices.fixedInteger(i)
		if index < -int64(size) || index >= int64(size) {
			panic(invalid("index %d is outside an axis of %d elements", index, size))
		}
		list[i] = int((index + int64(size)) % int64(size))
	}
	return list
}

// lookup puts, for each id, a position of a constant's first axis.
func (l *lowerer) lookup(table, ids *tensor) *tensor {
	if table.isEmpty() {
		panic(invalid("it looks up ids in an empty table"))
	}
	role := table.tableRole()
	parameter := l.parameter(table, commonType(table), role, int(table.shape[0].n))
	out := ids.placement
	out.shape = append(slices.Clone(out.shape), one)
	out = out.replaced(ids.rank(), table.shape[1:]...)
	found := l.Lookup(parameter, l.row(ids, commonType(ids)))
	if role == graph.Trained {
		l.learned[found] = true
	}
	return l.computed(table.elem, out, found).bounded(table.spanIfWhole())
}

// tableRole takes initializers for embeddings. A table with an infinity is one of
// bounds or masks, and NaN is deliberate unless training could have put it there.
func (t *tensor) tableRole() graph.Role {
	switch {
	case !t.elem.IsFloat():
		return graph.Literal
	case t.stored.origin == initializer && t.survey().hasNaN:
		panic(invalid("%s holds NaN", t.describe()))
	case !t.isFinite():
		return graph.Literal
	case t.stored.origin == initializer:
		return graph.Trained
	}
	return graph.Fixed
}

// linedUp prepares x and positions along one of its axes for Pick or Scatter:
// that axis comes last, and the others have the same rows.
func (l *lowerer) linedUp(x *tensor, axis int, at *tensor) (data, positions *tensor) {
	x, at = l.moveLast(x, axis), l.moveLast(at, axis)
	last := x.rank() - 1
	if x.length(last); !x.hasRows() && at.view().first == last {
		return x, at // Each row has its own positions in the same data.
	}
	both := l.alongside(last, x, at)
	return both[0], both[1]
}

// pick is GatherElements, for tensors whose other axes agree.
func (l *lowerer) pick(x *tensor, axis int, at *tensor) *tensor {
	if at.isEmpty() {
		return empty(x.elem, at.shape)
	}
	x, at = l.linedUp(x, axis, at)
	group := x.length(x.rank() - 1)
	if !at.isConstant() {
		picked := l.Pick(l.row(x, commonType(x)), l.row(at, commonType(at)), group)
		return l.moveBack(l.computed(x.elem, at.placement, picked).bounded(x.spanIfWhole()), axis)
	}
	columns, each := l.resolved(at, group), at.width/(x.width/group)
	for i := range columns {
		columns[i] += i / each * group
	}
	return l.moveBack(l.elements(x, at.placement, columns), axis)
}

func gatherElements(c *call) *tensor {
	x, at, axis := c.in[0], c.in[1], c.axis(0)
	checkPositions(x, at, axis)
	for other, d := range at.shape {
		if other != axis && d != x.shape[other] {
			x = c.part(x, other, 0, at.length(other))
		}
	}
	return c.pick(x, axis, at)
}

// checkPositions checks the indices of GatherElements and ScatterElements.
func checkPositions(x, at *tensor, axis int) {
	checkIntegers(at)
	fits := at.rank() == x.rank() && (!x.isEmpty() || at.isEmpty())
	for other := 0; fits && other < x.rank(); other++ {
		fits = other == axis || at.shape[other] == x.shape[other] || at.length(other) < x.length(other)
	}
	if !fits {
		panic(invalid("indices of shape %v do not fit data of shape %v", at.shape, x.shape))
	}
}
