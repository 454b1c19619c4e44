package lower

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
)

// A walk is one axis of a rearranged row: how many positions it has, and how
// far into the source each of them lies.
type walk struct {
	count  int
	offset func(i int) int
}

func stride(count, step int) walk { return walk{count, func(i int) int { return i * step }} }

// along walks one axis of a row as it is.
func (v view) along(axis int) walk { return stride(int(v.dims[axis].n), v.dims[axis+1:].count()) }

// positions lists the source of each of count elements, given walks from outermost to innermost.
func positions(count int, walks ...walk) []int {
	list := make([]int, count)
	run := 1
	for _, w := range slices.Backward(walks) {
		for i := 0; i < count && w.count > 1; i++ {
			list[i] += w.offset(i / run % w.count)
		}
		for i := 0; i < count && w.count == 1; i++ {
			list[i] += w.offset(0)
		}
		run *= w.count
	}
	return list
}

// rearrange returns a tensor placed as out whose elements the walks pick from a row of x.
func (l *lowerer) rearrange(x *tensor, out placement, walks ...walk) *tensor {
	if out.isEmpty() {
		return empty(x.elem, out.shape)
	}
	l.budget.spend(out.width, numberBytes)
	return l.elements(x, out, positions(out.width, walks...))
}

// elements returns a tensor placed as out with the elements at some columns of x, constant or not.
func (l *lowerer) elements(x *tensor, out placement, columns []int) *tensor {
	if !x.isConstant() {
		return l.computed(x.elem, out, l.pickColumns(x, columns)).bounded(x.bounds)
	}
	picked := x.placed(out)
	picked.transposed = false
	if out.width != x.width || !isRepeatedRange(columns, 0, x.width) {
		l.budget.spend(out.width, x.stored.elementBytes())
		picked.stored = x.stored.pick(columns)
	}
	return picked
}

// pickColumns copies elements only if the columns are not a range of x's value,
// each repeated equally often.
func (l *lowerer) pickColumns(x *tensor, columns []int) graph.Value {
	stretch := x.width / x.value.Width()
	for i := range columns {
		columns[i] /= stretch
	}
	from, to := columns[0], columns[len(columns)-1]+1
	if !isRepeatedRange(columns, from, to) {
		return l.Gather(x.value, columns)
	}
	part := l.Slice(x.value, from, to)
	if part != x.value {
		l.partOf[part] = x.value
	}
	return part
}

func isRepeatedRange(columns []int, from, to int) bool {
	if to <= from || len(columns)%(to-from) != 0 {
		return false
	}
	repeats := len(columns) / (to - from)
	for i, column := range columns {
		if column != from+i/repeats {
			return false
		}
	}
	return true
}

// take returns x with the positions of one axis that chosen names, in the place of which the result has dims.
func (l *lowerer) take(x *tensor, axis int, chosen walk, dims ...integer) *tensor {
	out := x.replaced(axis, dims...)
	if out.isEmpty() {
		return empty(x.elem, out.shape)
	}
	row := x.view().dims
	inner := row[axis+1:].count()
	scaled := walk{chosen.count, func(i int) int { return chosen.offset(i) * inner }}
	return l.rearrange(x, out, stride(row[:axis].count(), row[axis:].count()), scaled, stride(inner, 1))
}

// part returns count positions of one axis, from start on.
func (l *lowerer) part(x *tensor, axis, start, count int) *tensor {
	if start == 0 && x.shape[axis] == fixed(count) {
		return x
	}
	return l.take(x, axis, walk{count, func(i int) int { return start + i }}, fixed(count))
}

// transpose returns x with its axes in the given order.
func (l *lowerer) transpose(x *tensor, order []int) *tensor {
	if x.isEmpty() || slices.IsSorted(x.longAxes(order)) {
		return x.reshaped(elementsAt(x.shape, order))
	}
	v := x.view()
	var walks []walk
	for _, axis := range order {
		walks = append(walks, v.along(axis))
	}
	return l.rearrange(x, x.permuted(order), walks...)
}

// lastOrder returns the order of s's axes that puts the given ones last.
func (s shape) lastOrder(axes ...int) []int {
	return append(slices.DeleteFunc(s.axesFrom(0), func(axis int) bool { return slices.Contains(axes, axis) }), axes...)
}

// moveLast moves one axis of x to the end.
func (l *lowerer) moveLast(x *tensor, axis int) *tensor {
	return l.transpose(x, x.shape.lastOrder(axis))
}

// moveBack undoes the move of some axes to the end.
func (l *lowerer) moveBack(x *tensor, axes ...int) *tensor {
	back := make([]int, x.rank())
	for position, axis := range x.shape.lastOrder(axes...) {
		back[axis] = position
	}
	return l.transpose(x, back)
}

// flipped transposes a constant matrix without touching it, since a layer takes one either way round.
func (t *tensor) flipped() *tensor {
	u := t.reshaped(shape{t.shape[1], t.shape[0]})
	u.transposed = !t.transposed
	return u
}

// inOrder carries out a transposition that was only noted.
func (l *lowerer) inOrder(t *tensor) *tensor {
	if !t.transposed {
		return t
	}
	return l.transpose(t.flipped(), []int{1, 0})
}

// ownRow returns one row's part of x as a tensor without rows.
func (t *tensor) ownRow() *tensor { return t.placed(whole(t.view().dims)) }
