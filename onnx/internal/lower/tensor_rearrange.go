package lower

import (
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// A walk is one axis of a rearranged row: how many positions it has, and how far into the
// source each of them lies. A [2,3] is transposed by stride(3, 1) and stride(2, 3).
type walk struct {
	count  int
	offset func(i int) int
}

func stride(count, step int) walk { return walk{count, func(i int) int { return i * step }} }

// along walks one axis of a row as it is.
func along(v sym.View, axis int) walk { return stride(int(v.Dims[axis].N), v.Dims[axis+1:].Count()) }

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
func (l *lowerer) rearrange(x *tensor, out sym.Placement, walks ...walk) *tensor {
	if out.IsEmpty() {
		return empty(x.elem, out.Shape)
	}
	l.budget.spend(out.Width, numberBytes)
	return l.elements(x, out, positions(out.Width, walks...))
}

// elements returns a tensor placed as out with the elements at some columns of x, constant or not.
func (l *lowerer) elements(x *tensor, out sym.Placement, columns []int) *tensor {
	if !x.isConstant() {
		return l.computed(x.elem, out, l.pickColumns(x, columns)).bounded(x.bounds)
	}
	picked := x.placed(out)
	picked.transposed = false
	if out.Width != x.Width || !isRepeatedRange(columns, 0, x.Width) {
		l.budget.spend(out.Width, x.stored.elementBytes())
		picked.stored = x.stored.pick(columns)
	}
	return picked
}

// pickColumns copies elements only if the columns are not a range of x's value,
// each repeated equally often.
func (l *lowerer) pickColumns(x *tensor, columns []int) graph.Value {
	stretch := x.Width / x.value.Width()
	for i := range columns {
		columns[i] /= stretch
	}
	v := x.value
	if x.HasSteps() {
		v = l.beforeGather(v, columns)
	}
	from, to := columns[0], columns[len(columns)-1]+1
	if !isRepeatedRange(columns, from, to) {
		return l.gatherColumns(v, columns)
	}
	return l.Slice(v, from, to)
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
func (l *lowerer) take(x *tensor, axis int, chosen walk, dims ...sym.Int) *tensor {
	out := x.Replaced(axis, dims...)
	if out.IsEmpty() {
		return empty(x.elem, out.Shape)
	}
	row := x.View().Dims
	inner := row[axis+1:].Count()
	scaled := walk{chosen.count, func(i int) int { return chosen.offset(i) * inner }}
	return l.rearrange(x, out, stride(row[:axis].Count(), row[axis:].Count()), scaled, stride(inner, 1))
}

// part returns count positions of one axis, from start on.
func (l *lowerer) part(x *tensor, axis, start, count int) *tensor {
	if start == 0 && x.Shape[axis] == sym.Fixed(count) {
		return x
	}
	return l.take(x, axis, walk{count, func(i int) int { return start + i }}, sym.Fixed(count))
}

// transpose returns x with its axes in the given order.
func (l *lowerer) transpose(x *tensor, order []int) *tensor {
	if x.IsEmpty() || slices.IsSorted(x.LongAxes(order)) {
		return x.reshaped(x.Shape.Pick(order))
	}
	if x.HasSteps() && !x.isConstant() && x.Swaps(order) {
		x = l.with(x, l.Swap(x.value)).bounded(x.bounds)
	}
	v := x.View()
	var walks []walk
	for _, axis := range order {
		walks = append(walks, along(v, axis))
	}
	return l.rearrange(x, x.Permuted(order), walks...)
}

// moveFirst moves one axis of x to the front.
func (l *lowerer) moveFirst(x *tensor, axis int) *tensor {
	return l.transpose(x, slices.Insert(slices.Delete(x.Shape.AxesFrom(0), axis, axis+1), 0, axis))
}

// moveLast moves one axis of x to the end.
func (l *lowerer) moveLast(x *tensor, axis int) *tensor {
	return l.transpose(x, x.Shape.LastOrder(axis))
}

// moveBack undoes the move of some axes to the end.
func (l *lowerer) moveBack(x *tensor, axes ...int) *tensor {
	back := make([]int, x.Rank())
	for position, axis := range x.Shape.LastOrder(axes...) {
		back[axis] = position
	}
	return l.transpose(x, back)
}

// flipped transposes a constant matrix without touching it, since a layer takes one either way round.
func (t *tensor) flipped() *tensor {
	u := t.reshaped(sym.Shape{t.Shape[1], t.Shape[0]})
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
func (t *tensor) ownRow() *tensor { return t.placed(sym.Whole(t.View().Dims)) }

func (l *lowerer) split(x *tensor, axis int, lengths []int64) (parts []*tensor) {
	l.budget.spend(len(lengths), partBytes)
	size, start := x.Length(axis), 0
	for _, length := range lengths {
		if length < 0 || length > int64(size-start) {
			break
		}
		parts, start = append(parts, l.part(x, axis, start, int(length))), start+int(length)
	}
	if start != size || len(parts) != len(lengths) {
		panic(fail.Invalid("parts of %.60v do not divide %d elements", fmt.Sprint(lengths), size))
	}
	return parts
}
