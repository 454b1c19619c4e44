package lower

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

func identity(c *call) (*tensor, error) { return c.in[0], nil }

func dropout(c *call) (*tensor, error) {
	if c.opset < 12 {
		c.float("ratio", 0) // Like the seed, it acts only in training.
		if len(c.in) > 1 {
			return nil, errors.New("it has one input before opset 12")
		}
		return c.in[0], nil
	}
	c.int("seed", 0)
	if mode := c.optional(2); mode != nil {
		training, err := c.scalar(mode)
		if err != nil {
			return nil, err
		}
		if training != 0 {
			return nil, errors.New("in training mode its result is random: call model.eval() before exporting")
		}
	}
	return c.in[0], nil
}

func flatten(c *call) (*tensor, error) {
	x := c.in[0]
	axis := x.rank()
	if a := c.int("axis", 1); a != int64(axis) {
		var err error
		if axis, err = x.shape.axis(a); err != nil {
			return nil, err
		}
	}
	return x.reshaped(shape{x.shape[:axis].size(), x.shape[axis:].size()}), nil
}

func reshape(c *call) (*tensor, error) {
	x := c.in[0]
	zeroIsZero := c.opset >= 14 && c.flag("allowzero", false)
	asked, err := c.in[1].integers()
	if err != nil {
		return nil, err
	}
	out := shape(slices.Clone(asked))
	for axis, d := range out {
		if d == fixed(0) && !zeroIsZero && axis < x.rank() {
			out[axis] = x.shape[axis]
		}
	}
	inferred := slices.Index(out, fixed(-1))
	if inferred >= 0 {
		out[inferred] = one
	}
	if err := out.check(); err != nil {
		return nil, err
	}
	if rest, ok := x.shape.size().over(out.size()); ok && inferred >= 0 {
		out[inferred] = rest
	}
	if out.size() != x.shape.size() {
		return nil, fmt.Errorf("shape %v cannot become %v", x.shape, shape(asked))
	}
	return x.reshaped(out), nil
}

func squeeze(c *call) (*tensor, error) {
	x := c.in[0]
	list, err := c.movedList("axes", 13)
	if err != nil {
		return nil, err
	}
	if len(list) == 0 {
		return x.reshaped(slices.DeleteFunc(slices.Clone(x.shape), func(d integer) bool { return d == one })), nil
	}
	axes, err := x.shape.axes(list)
	if err != nil {
		return nil, err
	}
	for _, axis := range axes {
		if x.shape[axis] != one {
			return nil, fmt.Errorf("axis %d of shape %v is not of size 1", axis, x.shape)
		}
	}
	return x.reshaped(x.shape.reduced(axes, false)), nil
}

func unsqueeze(c *call) (*tensor, error) {
	x := c.in[0]
	list, err := c.movedList("axes", 13)
	if err != nil {
		return nil, err
	}
	if list == nil {
		return nil, errors.New("it names no axes")
	}
	if x.rank()+len(list) > ir.MaxRank {
		return nil, fmt.Errorf("its result has more than %d axes", ir.MaxRank)
	}
	axes, err := x.shape.padded(x.rank() + len(list)).axes(list)
	if err != nil {
		return nil, err
	}
	out := slices.Clone(x.shape)
	for _, axis := range slices.Sorted(slices.Values(axes)) {
		out = slices.Insert(out, axis, one)
	}
	return x.reshaped(out), nil
}
