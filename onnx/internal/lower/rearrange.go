package lower

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/forward"
)

// A walk is one axis of a rearranged tensor: how many positions it has, and how
// far into the source each of them lies.
type walk struct {
	count  int
	offset func(i int) int
}

func stride(count, step int) walk { return walk{count, func(i int) int { return i * step }} }

// rearrange returns a tensor of shape out whose elements are picked from x,
// constant or not. The axes before first stay as they are, and the walks, from
// outermost to innermost, take the place of the others.
func (l *lowerer) rearrange(x *tensor, first int, out shape, walks ...walk) (*tensor, error) {
	// After an error in the graph, x has no value to pick from.
	if err := cmp.Or(l.Err(), out.check()); err != nil {
		return nil, err
	}
	block, err := x.block(first)
	if err != nil {
		return nil, err
	}
	if x.isConstant() {
		if err := l.budget.spend(out.count(), numberBytes+x.elementBytes()); err != nil {
			return nil, err
		}
		blocks := stride(x.shape[:first].count(), block)
		return x.pick(out, positions(out.count(), append([]walk{blocks}, walks...))), nil
	}
	width, err := l.rowWidth(out)
	if err != nil {
		return nil, err
	}
	if err := l.budget.spend(width, 2*numberBytes); err != nil {
		return nil, err
	}
	columns := positions(width, append([]walk{stride(x.width/block, block)}, walks...))
	return &tensor{elem: x.elem, shape: out, width: width, value: l.pickColumns(x, columns)}, nil
}

// positions lists the source of each of count elements.
func positions(count int, walks []walk) []int {
	list := make([]int, count)
	run := 1
	for _, w := range slices.Backward(walks) {
		for i := range list {
			list[i] += w.offset(i / run % w.count)
		}
		run *= w.count
	}
	return list
}

func (t *tensor) elementBytes() int {
	if t.elem.IsFloat() {
		return t.elem.Size()
	}
	return integerBytes
}

// pick returns a constant of shape out with the elements of t at the given positions.
func (t *tensor) pick(out shape, positions []int) *tensor {
	picked := &tensor{elem: t.elem, shape: out, name: t.name}
	switch {
	case t.elem.IsFloat():
		size := t.elem.Size()
		picked.data = make([]byte, 0, len(positions)*size)
		for _, p := range positions {
			picked.data = append(picked.data, t.data[p*size:][:size]...)
		}
	case t.texts != nil:
		picked.texts = elementsAt(t.texts, positions)
	default:
		picked.ints = elementsAt(t.ints, positions)
	}
	return picked
}

func elementsAt[E any](elements []E, positions []int) []E {
	picked := make([]E, len(positions))
	for i, p := range positions {
		picked[i] = elements[p]
	}
	return picked
}

// pickColumns copies elements only if the columns are not a range of x's value,
// each repeated equally often.
func (l *lowerer) pickColumns(x *tensor, columns []int) forward.Value {
	stretch := x.width / x.value.Width()
	for i := range columns {
		columns[i] /= stretch
	}
	from, to := columns[0], columns[len(columns)-1]+1
	if to <= from || len(columns)%(to-from) != 0 {
		return l.Gather(x.value, columns)
	}
	repeats := len(columns) / (to - from)
	for i, column := range columns {
		if column != from+i/repeats {
			return l.Gather(x.value, columns)
		}
	}
	return l.columns(x.value, from, to)
}

// full returns the value of a computed tensor with every element spelled out.
func (l *lowerer) full(x *tensor) forward.Value {
	narrow := x.value.Width()
	if narrow == x.width || l.Err() != nil {
		return x.value
	}
	return l.Gather(x.value, positions(x.width, []walk{stride(narrow, 1), stride(x.width/narrow, 0)}))
}

// columns and join add no step when there is nothing to cut or to join, which keeps a plain stack plain.
func (l *lowerer) columns(v forward.Value, from, to int) forward.Value {
	if to-from == v.Width() {
		return v
	}
	part := l.Slice(v, from, to)
	l.partOf[part] = v
	return part
}

func (l *lowerer) join(parts []forward.Value) forward.Value {
	if len(parts) == 1 {
		return parts[0]
	}
	return l.Concat(parts...)
}

// take returns x with the positions of one axis that along names, in the place of which out has dims.
func (l *lowerer) take(x *tensor, axis int, along walk, dims ...integer) (*tensor, error) {
	inner := x.shape[axis+1:].count()
	outer := walk{along.count, func(i int) int { return along.offset(i) * inner }}
	return l.rearrange(x, axis, x.shape.replaced(axis, dims...), outer, stride(inner, 1))
}

// transpose returns x with its axes in the given order.
func (l *lowerer) transpose(x *tensor, order []int) (*tensor, error) {
	out := shape(elementsAt(x.shape, order))
	moved := slices.DeleteFunc(slices.Clone(order), func(axis int) bool { return x.shape[axis] == one })
	if slices.IsSorted(moved) {
		return x.reshaped(out), nil
	}
	first := 0
	for order[first] == first {
		first++
	}
	var walks []walk
	for _, axis := range order[first:] {
		walks = append(walks, stride(int(x.shape[axis].n), x.shape[axis+1:].count()))
	}
	return l.rearrange(x, first, out, walks...)
}

// swapLastAxes only notes the transposition of two kinds of matrix: weights,
// which a dense layer takes either way round, and a batch, whose rows stay
// apart if it is transposed back.
func (l *lowerer) swapLastAxes(t *tensor) (*tensor, error) {
	if t.rank() < 2 {
		return t, nil
	}
	if t.rank() > 2 || !t.transposed && t.data == nil {
		order := t.shape.axesFrom(0)
		slices.Reverse(order[t.rank()-2:])
		swapped, err := l.transpose(t, order)
		if t.rank() > 2 || !errors.Is(err, ErrMixesRows) {
			return swapped, err
		}
	}
	swapped := t.reshaped(shape{t.shape[1], t.shape[0]})
	swapped.transposed = !t.transposed
	return swapped, nil
}

// inOrder carries out a transposition that was only noted.
func (l *lowerer) inOrder(t *tensor) (*tensor, error) {
	if !t.transposed {
		return t, nil
	}
	if !t.isConstant() {
		return nil, fmt.Errorf("after a Transpose of the batch, %w", ErrMixesRows)
	}
	rows, columns := int(t.shape[0].n), int(t.shape[1].n)
	return l.rearrange(t, 0, t.shape, stride(rows, 1), stride(columns, rows))
}
