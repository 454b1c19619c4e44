package lower

import (
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

func identity(c *call) *tensor { return c.in[0] }

func dropout(c *call) *tensor {
	c.int("seed", 0) // Like the ratio, it acts only in training.
	if mode := c.optional(2); mode != nil && c.scalar(mode) != 0 {
		panic(fail.Unsupported("in training mode its result is random: call model.eval() before exporting"))
	}
	return c.in[0]
}

func flatten(c *call) *tensor {
	x := c.in[0]
	if c.int("axis", 1) == int64(x.Rank()) {
		return x.reshaped(x.Shape.Merged(x.Rank()))
	}
	return x.reshaped(x.Shape.Merged(c.axis(1)))
}

func reshape(c *call) *tensor {
	x, asked := c.in[0], c.lengths.AsSizes(c.integers(c.in[1]))
	zeroIsZero := c.flag("allowzero", false)
	out := slices.Clone(asked)
	for axis, d := range out {
		if d == sym.Zero && !zeroIsZero && axis < x.Rank() {
			out[axis] = x.Shape[axis]
		}
	}
	if kept := c.keepingFixedSteps(x, out); kept != nil {
		return kept
	}
	return x.reshapedTo(out, asked)
}

// keepingFixedSteps returns x reshaped with its fixed axis still as steps, if one of the new sizes can be that axis.
func (l *lowerer) keepingFixedSteps(x *tensor, out sym.Shape) (y *tensor) {
	steps := sym.Length(x.Steps[0].Axis)
	if x.Domain().IsPairs() && l.fixedSteps > 0 {
		return x.reshapedTo(l.withFixedAxis(out), out)
	}
	for axis, d := range out {
		if y == nil && x.HasSteps() && d.IsFixed() && d == l.lengths.Resolve(steps) {
			_ = fail.Catch(func() {
				candidate := x.reshapedTo(out.Replaced(axis, steps), out)
				candidate.Sites()
				y = candidate
			})
		}
	}
	return y
}

// reshapedTo infers a size of -1. The shape that the node asks for is for errors.
func (x *tensor) reshapedTo(out, asked sym.Shape) *tensor {
	inferred := slices.Index(out, sym.Fixed(-1))
	if inferred >= 0 {
		out[inferred] = sym.One
	}
	if rest, ok := x.Shape.Size().Over(out.Checked().Size()); ok && inferred >= 0 {
		out[inferred] = rest
	}
	switch {
	case out.Size() == x.Shape.Size():
		return x.reshaped(out)
	case x.HasSteps() || out.Size().HasAxes():
		panic(fail.Unsupported("shape %v cannot become %v at every length", x.Shape, asked))
	case inferred < 0 && !x.Shape.Size().IsFixed() && out.Size().IsFixed():
		panic(fail.With(onlyForOneBatch{ir.Unsupported("shape %v can become %v only for one size of batch", x.Shape, asked)}))
	}
	panic(fail.Invalid("shape %v cannot become %v", x.Shape, asked))
}

func squeeze(c *call) *tensor {
	x := c.in[0]
	axes := x.Shape.Axes(c.fixedIntegers(c.optional(1)))
	if len(axes) == 0 {
		return x.reshaped(x.Shape.Pick(x.LongAxes(x.Shape.AxesFrom(0))))
	}
	for _, axis := range axes {
		switch d := x.Shape[axis]; {
		case d.HasAxes():
			panic(sym.MixesRows)
		case !d.IsFixed():
			panic(fail.With(onlyForOneBatch{ir.Unsupported("axis %d of shape %v is of size 1 only for one size of batch", axis, x.Shape)}))
		case d != sym.One:
			panic(fail.Invalid("axis %d of shape %v is not of size 1", axis, x.Shape))
		}
	}
	return x.reshaped(x.Shape.Reduced(axes, false))
}

func unsqueeze(c *call) *tensor {
	x, list := c.in[0], c.fixedIntegers(c.in[1])
	if x.Rank()+len(list) > ir.MaxRank {
		panic(fail.Unsupported("its result has more than %d axes", ir.MaxRank))
	}
	for _, axis := range slices.Sorted(slices.Values(x.Shape.Padded(x.Rank() + len(list)).Axes(list))) {
		x = x.unsqueezed(axis)
	}
	return x
}
