package lower

import (
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/forward"
)

func transpose(c *call) (*tensor, error) {
	x := c.in[0]
	order := x.shape.axesFrom(0)
	slices.Reverse(order)
	if list := c.intList("perm"); list != nil {
		var err error
		if order, err = x.shape.axes(list); err != nil {
			return nil, err
		}
	}
	if len(order) != x.rank() {
		return nil, fmt.Errorf("perm has %d axes for shape %v", len(order), x.shape)
	}
	switch {
	case slices.IsSorted(order):
		return x, nil
	case x.rank() == 2:
		return c.swapLastAxes(x)
	default:
		return c.transpose(x, order)
	}
}

func expand(c *call) (*tensor, error) {
	asked, err := c.in[1].asShape()
	if err != nil {
		return nil, err
	}
	out, err := broadcastShapes(c.in[0].shape, asked)
	if err != nil {
		return nil, err
	}
	return c.broadcast(c.in[0], out)
}

func tile(c *call) (*tensor, error) {
	x := c.in[0]
	repeats, err := c.in[1].asShape()
	if err != nil {
		return nil, err
	}
	if len(repeats) != x.rank() {
		return nil, fmt.Errorf("it has %d repeats for shape %v", len(repeats), x.shape)
	}
	// From the last axis to the first, so that a constant meets a dynamic batch last.
	for axis, count := range slices.Backward(repeats) {
		if count == one {
			continue
		}
		d := x.shape[axis]
		stacked := x.shape.replaced(axis, count, d)
		if err := stacked.check(); err != nil {
			return nil, err
		}
		if x, err = c.broadcast(x.reshaped(x.shape.replaced(axis, one, d)), stacked); err != nil {
			return nil, err
		}
		x = x.reshaped(slices.Concat(stacked[:axis], shape{stacked[axis : axis+2].size()}, stacked[axis+2:]))
	}
	return x, nil
}

func concat(c *call) (*tensor, error) {
	first := c.in[0]
	axis, err := first.shape.axis(c.requiredInt("axis"))
	if err != nil {
		return nil, err
	}
	var length int64
	for _, t := range c.in {
		if t.rank() != first.rank() || !slices.Equal(t.shape.replaced(axis), first.shape.replaced(axis)) {
			return nil, fmt.Errorf("shapes %v and %v do not join along axis %d", first.shape, t.shape, axis)
		}
		if t.elem != first.elem {
			return nil, fmt.Errorf("it joins %v and %v", first.elem, t.elem)
		}
		if !t.shape[axis:].size().isFixed() {
			return nil, ErrMixesRows
		}
		length += t.shape[axis].n
	}
	out := first.shape.replaced(axis, integer{n: length})
	if err := out.check(); err != nil {
		return nil, err
	}
	parts := slices.DeleteFunc(slices.Clone(c.in), func(t *tensor) bool { return t.shape[axis].n == 0 })
	switch {
	case out.size().n == 0:
		return first.reshaped(out), nil
	case c.allConstant():
		return c.concatConstants(parts, axis, out)
	default:
		return c.concatRows(parts, axis, out)
	}
}

// interleaved lists where each of count elements of a concatenation lies when the parts are laid end to end.
func interleaved(parts []*tensor, axis int, out shape, count int) []int {
	blocks := count / out[axis:].count()
	order := make([]int, 0, count)
	for block := range blocks {
		start := 0
		for _, t := range parts {
			size := t.shape[axis:].count()
			for i := range size {
				order = append(order, start+block*size+i)
			}
			start += blocks * size
		}
	}
	return order
}

func (l *lowerer) concatConstants(parts []*tensor, axis int, out shape) (*tensor, error) {
	all := &tensor{elem: parts[0].elem}
	if err := l.budget.spend(out.count(), numberBytes+2*all.elementBytes()); err != nil {
		return nil, err
	}
	for _, t := range parts {
		all.data, all.ints, all.texts = append(all.data, t.data...), append(all.ints, t.ints...), append(all.texts, t.texts...)
	}
	return all.pick(out, interleaved(parts, axis, out, out.count())), nil
}

func (l *lowerer) concatRows(parts []*tensor, axis int, out shape) (*tensor, error) {
	width, err := l.rowWidth(out)
	if err != nil {
		return nil, err
	}
	if err := l.budget.spend(width, 3*numberBytes); err != nil {
		return nil, err
	}
	values := make([]forward.Value, len(parts))
	for i, t := range parts {
		if t, err = l.computed(t, t.shape); err != nil {
			return nil, err
		}
		if _, err := t.block(axis); err != nil {
			return nil, err
		}
		values[i] = l.full(t)
	}
	all := &tensor{elem: parts[0].elem, shape: out, width: width, value: l.join(values)}
	if err := l.Err(); err != nil {
		return nil, err
	}
	return all.with(l.pickColumns(all, interleaved(parts, axis, out, width))), nil
}
