package lower

import (
	"slices"

	"github.com/fastforward/fastforward/forward"
)

// broadcast repeats x to fill shape out, which broadcastShapes has given.
func (l *lowerer) broadcast(x *tensor, out shape) (*tensor, error) {
	if x.isConstant() && !out.size().isFixed() {
		return l.inEveryRow(x, out)
	}
	x = x.reshaped(x.shape.padded(len(out)))
	first := 0
	for first < len(out) && x.shape[first] == out[first] {
		first++
	}
	if first == len(out) {
		return x, nil
	}
	if !out[first:].size().isFixed() {
		return nil, ErrMixesRows
	}
	var walks []walk
	for axis := first; axis < len(out); axis++ {
		step := x.shape[axis+1:].count()
		if x.shape[axis] == one {
			step = 0
		}
		walks = append(walks, stride(int(out[axis].n), step))
	}
	return l.rearrange(x, first, out, walks...)
}

// inEveryRow broadcasts a constant to a computed tensor of shape out, in which all rows must be alike.
func (l *lowerer) inEveryRow(c *tensor, out shape) (*tensor, error) {
	width, err := l.rowWidth(out)
	if err != nil {
		return nil, err
	}
	own := c.shape.padded(len(out))
	for len(own) > 0 && own[0] == one {
		own = own[1:]
	}
	span := out[len(out)-len(own):]
	if !span.size().isFixed() {
		return nil, ErrMixesRows
	}
	if c, err = l.broadcast(c.reshaped(own), span); err != nil {
		return nil, err
	}
	row, err := l.numbers(c)
	if err != nil {
		return nil, err
	}
	switch {
	case len(row) == 1:
	case width%len(row) == 0:
		if err := l.budget.spend(width, numberBytes); err != nil {
			return nil, err
		}
		row = slices.Repeat(row, width/len(row))
	case l.leading == 1 && len(row)%width == 0 && slices.Equal(row[width:], row[:len(row)-width]):
		row = row[:width] // An exporter has spelled the constant out for a fixed batch.
	default:
		return nil, ErrMixesRows
	}
	return &tensor{elem: c.elem, shape: out, width: width, value: l.constant(row...)}, l.Err()
}

// computed returns t broadcast to shape out as a computed tensor, whether or not it is constant.
func (l *lowerer) computed(t *tensor, out shape) (*tensor, error) {
	if t.isConstant() {
		return l.inEveryRow(t, out)
	}
	return l.broadcast(t, out)
}

func commonShape(operands []*tensor) (out shape, err error) {
	for _, t := range operands {
		if out, err = broadcastShapes(out, t.shape); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// elementwise broadcasts the operands against each other and applies f to
// their values. The result has the element type of the first.
func (l *lowerer) elementwise(f func(v ...forward.Value) forward.Value, operands ...*tensor) (*tensor, error) {
	out, err := commonShape(operands)
	if err != nil {
		return nil, err
	}
	var t *tensor
	values := make([]forward.Value, len(operands))
	narrow := 0
	for i, operand := range operands {
		if t, err = l.computed(operand, out); err != nil {
			return nil, err
		}
		values[i] = t.value
		// The graph stretches one width to another only if it divides it.
		if width := t.value.Width(); width > 1 && width < t.width {
			if narrow == 0 {
				narrow = width
			} else if width != narrow {
				values[i] = l.full(t)
			}
		}
	}
	if err := l.budget.spend(t.width, numberBytes); err != nil {
		return nil, err
	}
	return t.with(f(values...)).typed(operands[0].elem), l.Err()
}
