package lower

import (
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

func identity(c *call) *tensor { return c.in[0] }

func dropout(c *call) *tensor {
	c.int("seed", 0) // Like the ratio, it acts only in training.
	if mode := c.optional(2); mode != nil && c.scalar(mode) != 0 {
		panic(unsupported("in training mode its result is random: call model.eval() before exporting"))
	}
	return c.in[0]
}

func flatten(c *call) *tensor {
	x := c.in[0]
	if c.int("axis", 1) == int64(x.rank()) {
		return x.reshaped(x.shape.merged(x.rank()))
	}
	return x.reshaped(x.shape.merged(c.axis(1)))
}

func reshape(c *call) *tensor {
	x, asked := c.in[0], shape(c.integers(c.in[1]))
	zeroIsZero := c.flag("allowzero", false)
	out := slices.Clone(asked)
	for axis, d := range out {
		if d == zero && !zeroIsZero && axis < x.rank() {
			out[axis] = x.shape[axis]
		}
	}
	inferred := slices.Index(out, fixed(-1))
	if inferred >= 0 {
		out[inferred] = one
	}
	if rest, ok := x.shape.size().over(out.checked().size()); ok && inferred >= 0 {
		out[inferred] = rest
	}
	switch {
	case out.size() == x.shape.size():
		return x.reshaped(out)
	case inferred < 0 && !x.shape.size().isFixed() && out.size().isFixed():
		panic(failure{onlyForOneBatch{ir.Unsupported("shape %v can become %v only for one size of batch", x.shape, asked)}})
	}
	panic(invalid("shape %v cannot become %v", x.shape, asked))
}

func squeeze(c *call) *tensor {
	x := c.in[0]
	axes := x.shape.axes(c.fixedIntegers(c.optional(1)))
	if len(axes) == 0 {
		return x.reshaped(elementsAt(x.shape, x.longAxes(x.shape.axesFrom(0))))
	}
	for _, axis := range axes {
		if !x.shape[axis].isFixed() {
			panic(failure{onlyForOneBatch{ir.Unsupported("axis %d of shape %v is of size 1 only for one size of batch", axis, x.shape)}})
		}
		if x.shape[axis] != one {
			panic(invalid("axis %d of shape %v is not of size 1", axis, x.shape))
		}
	}
	return x.reshaped(x.shape.reduced(axes, false))
}

func unsqueeze(c *call) *tensor {
	x, list := c.in[0], c.fixedIntegers(c.in[1])
	if x.rank()+len(list) > ir.MaxRank {
		panic(unsupported("its result has more than %d axes", ir.MaxRank))
	}
	for _, axis := range slices.Sorted(slices.Values(x.shape.padded(x.rank() + len(list)).axes(list))) {
		x = x.unsqueezed(axis)
	}
	return x
}

func (t *tensor) unsqueezed(axis int) *tensor {
	return t.reshaped(slices.Insert(slices.Clone(t.shape), axis, one))
}
