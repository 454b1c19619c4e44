package lower

import (
	"math"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// named is the operator for an activation without parameters.
func named(name string) operator {
	return function(func(c *call) *tensor { return c.activate(c.in[0], graph.Named(name)) })
}

// formula is the operator for a function of one float.
func formula(f func(c *call, x graph.Value) graph.Value) operator {
	return function(func(c *call) *tensor {
		if x := c.in[0]; x.IsEmpty() {
			c.read = math.MaxUint64 // With no elements to compute, all attributes count as read.
			return x
		}
		return c.each(c.in[0], func(x graph.Value) graph.Value { return f(c, x) })
	})
}

func relu(c *call) *tensor {
	if x := c.in[0]; x.isWhole() {
		return c.arithmetic(graph.Max, x, scalarLike(x, 0))
	}
	return c.activate(c.in[0], graph.ReLU)
}

func leakyRelu(c *call, x graph.Value) graph.Value {
	return c.apply(graph.Named("leaky_relu", c.float("alpha", 0.01)), x)
}

func elu(c *call, x graph.Value) graph.Value {
	return c.apply(graph.Named("elu", c.float("alpha", 1)), x)
}

func hardSigmoid(c *call, x graph.Value) graph.Value {
	return c.apply(graph.Named("hard_sigmoid", c.float("alpha", 0.2), c.float("beta", 0.5)), x)
}

func gelu(c *call, x graph.Value) graph.Value {
	return c.apply(graph.Named(choice(c.attributes, "approximate", "none", map[string]string{"none": "gelu", "tanh": "gelu_tanh"})), x)
}

func selu(c *call, x graph.Value) graph.Value {
	const usualAlpha, usualGamma = 1.67326319217681884765625, 1.05070102214813232421875
	alpha, gamma := c.float("alpha", usualAlpha), c.float("gamma", usualGamma)
	if alpha == usualAlpha && gamma == usualGamma {
		return c.apply(graph.Named("selu"), x)
	}
	return c.by(graph.Mul, c.apply(graph.Named("elu", alpha), x), float64(gamma))
}

func celu(c *call, x graph.Value) graph.Value {
	alpha := float64(c.float("alpha", 1))
	if alpha == 0 {
		panic(fail.Invalid("alpha is 0"))
	}
	if alpha == 1 {
		return c.apply(graph.Named("elu", 1), x)
	}
	decay := c.apply(graph.Named("exp"), c.by(graph.Div, x, alpha))
	return c.Select(c.by(graph.Greater, x, 0), x, c.by(graph.Mul, c.by(graph.Sub, decay, 1), alpha))
}

func swish(usualAlpha float32) func(*call, graph.Value) graph.Value {
	return func(c *call, x graph.Value) graph.Value {
		alpha := c.float("alpha", usualAlpha)
		if alpha == 1 {
			return c.apply(graph.Named("silu"), x)
		}
		return c.Combine(graph.Mul, x, c.apply(graph.Named("sigmoid"), c.by(graph.Mul, x, float64(alpha))))
	}
}

func thresholdedRelu(c *call, x graph.Value) graph.Value {
	return c.Select(c.by(graph.Greater, x, float64(c.float("alpha", 1))), x, c.literal(0))
}

func shrink(c *call, x graph.Value) graph.Value {
	bias, limit := float64(c.float("bias", 0)), float64(c.float("lambd", 0.5))
	above := c.Select(c.by(graph.Greater, x, limit), c.by(graph.Sub, x, bias), c.literal(0))
	return c.Select(c.Combine(graph.Greater, c.literal(-limit), x), c.by(graph.Add, x, bias), above)
}

func reciprocal(c *call, x graph.Value) graph.Value { return c.inverse(x) }

func tan(c *call, x graph.Value) graph.Value {
	return c.Combine(graph.Div, c.apply(graph.Named("sin"), x), c.apply(graph.Named("cos"), x))
}

// cosh squares e^(|x|/2) only after halving it, so that it overflows no sooner than the result.
func cosh(c *call, x graph.Value) graph.Value {
	root := c.apply(graph.Named("exp"), c.by(graph.Mul, c.apply(graph.Named("abs"), x), 0.5))
	half := c.Combine(graph.Mul, c.by(graph.Mul, root, 0.5), root)
	return c.Combine(graph.Add, half, c.Combine(graph.Div, c.literal(0.25), half))
}

// sinh avoids the difference of exponentials, which cancels near zero.
func sinh(c *call, x graph.Value) graph.Value {
	return c.Combine(graph.Mul, c.apply(graph.Named("tanh"), x), cosh(c, x))
}

func pRelu(c *call) *tensor {
	x, slope := c.in[0], c.in[1]
	checkFloats(x, slope)
	c.checkUndamaged(slope)
	sym.CheckFits(slope.Shape, x.Shape)
	return c.elementwise(x.elem, func(v ...graph.Value) graph.Value {
		return c.Select(c.isNegative(v[0]), c.Combine(graph.Mul, v[0], v[1]), v[0])
	}, operand{x, graph.Float}, operand{slope.as(graph.Trained), graph.Float})
}

func clip(c *call) *tensor {
	bounds := [2]float64{math.Inf(-1), math.Inf(1)}
	for i := range bounds {
		switch t := c.optional(1 + i); {
		case t == nil:
		case t.isConstant() && t.Shape.Size() == sym.One && !c.in[0].isWhole():
			bounds[i] = c.scalar(t)
		default:
			return c.clipByDefinition()
		}
	}
	lo, hi := bounds[0], bounds[1]
	if c.in[0].isWhole() || !(lo <= hi) || !c.fitsFloat32(lo) || !c.fitsFloat32(hi) {
		return c.clipByDefinition()
	}
	return c.activate(c.in[0], graph.Named("clip", float32(lo), float32(hi)))
}

// clipByDefinition is Min(max, Max(x, min)), for what the activation cannot take.
func (c *call) clipByDefinition() *tensor {
	x := c.in[0]
	for i, op := range []graph.Operator{graph.Max, graph.Min} {
		if bound := c.optional(1 + i); bound != nil {
			x = c.arithmetic(op, x, bound)
		}
	}
	return x
}
