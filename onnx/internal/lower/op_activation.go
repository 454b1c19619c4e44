package lower

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/fastforward/fastforward/forward"
)

// each applies f to the node's first input, element by element.
func (c *call) each(f func(x forward.Value) forward.Value) (*tensor, error) {
	x := c.in[0]
	if err := checkFloats(x); err != nil {
		return nil, err
	}
	return x.with(f(x.value)), nil
}

func (c *call) activate(f forward.Activation) (*tensor, error) {
	return c.each(func(x forward.Value) forward.Value { return c.Apply(f, x) })
}

// by returns x op k.
func (l *lowerer) by(op forward.Operator, x forward.Value, k float64) forward.Value {
	return l.Combine(op, x, l.constant(k))
}

func apply(f forward.Activation) lowerFunc {
	return func(c *call) (*tensor, error) { return c.activate(f) }
}

func leakyRelu(c *call) (*tensor, error) {
	return c.activate(forward.LeakyReLU(c.float("alpha", 0.01)))
}

func elu(c *call) (*tensor, error) { return c.activate(forward.ELU(c.float("alpha", 1))) }

func hardSigmoid(c *call) (*tensor, error) {
	return c.activate(forward.HardSigmoid(c.float("alpha", 0.2), c.float("beta", 0.5)))
}

func gelu(c *call) (*tensor, error) {
	switch form := c.text("approximate", "none"); form {
	case "none":
		return c.activate(forward.GELU)
	case "tanh":
		return c.activate(forward.GELUTanh)
	default:
		return nil, fmt.Errorf("approximate=%.80q is unknown", form)
	}
}

func selu(c *call) (*tensor, error) {
	const usualAlpha, usualGamma = 1.67326319217681884765625, 1.05070102214813232421875
	alpha, gamma := c.float("alpha", usualAlpha), c.float("gamma", usualGamma)
	if alpha == usualAlpha && gamma == usualGamma {
		return c.activate(forward.SELU)
	}
	return c.each(func(x forward.Value) forward.Value {
		return c.by(forward.Mul, c.Apply(forward.ELU(alpha), x), float64(gamma))
	})
}

func celu(c *call) (*tensor, error) {
	alpha := c.float("alpha", 1)
	if alpha == 0 {
		return nil, errors.New("alpha is 0")
	}
	if alpha == 1 {
		return c.activate(forward.ELU(1))
	}
	return c.each(func(x forward.Value) forward.Value {
		decay := c.Apply(forward.Exp, c.by(forward.Div, x, float64(alpha)))
		negative := c.by(forward.Mul, c.by(forward.Sub, decay, 1), float64(alpha))
		return c.Select(c.by(forward.Greater, x, 0), x, negative)
	})
}

func swish(c *call) (*tensor, error) {
	alpha := c.float("alpha", 1)
	if alpha == 1 {
		return c.activate(forward.SiLU)
	}
	return c.each(func(x forward.Value) forward.Value {
		return c.Combine(forward.Mul, x, c.Apply(forward.Sigmoid, c.by(forward.Mul, x, float64(alpha))))
	})
}

func thresholdedRelu(c *call) (*tensor, error) {
	return c.each(func(x forward.Value) forward.Value {
		return c.Select(c.by(forward.Greater, x, float64(c.float("alpha", 1))), x, c.constant(0))
	})
}

func reciprocal(c *call) (*tensor, error) { return c.each(c.inverse) }

func (l *lowerer) inverse(x forward.Value) forward.Value {
	return l.Combine(forward.Div, l.constant(1), x)
}

func (l *lowerer) isNegative(x forward.Value) forward.Value {
	return l.Combine(forward.Greater, l.constant(0), x)
}

func sign(c *call) (*tensor, error) {
	return c.each(func(x forward.Value) forward.Value {
		return c.Combine(forward.Sub, c.by(forward.Greater, x, 0), c.isNegative(x))
	})
}

func pRelu(c *call) (*tensor, error) {
	x, slope := c.in[0], c.in[1]
	if err := cmp.Or(checkFloats(x, slope), slope.checkFinite(), checkFits(slope, x)); err != nil {
		return nil, err
	}
	if slope.isConstant() && slope.shape.count() == 1 {
		if k, err := c.scalar(slope); err == nil && c.holds(k) {
			return c.activate(forward.LeakyReLU(float32(k)))
		}
	}
	return c.elementwise(func(v ...forward.Value) forward.Value {
		return c.Select(c.isNegative(v[0]), c.Combine(forward.Mul, v[0], v[1]), v[0])
	}, x, slope)
}

func clip(c *call) (*tensor, error) {
	if c.allIntegers() {
		return c.clipInSteps()
	}
	bounds := [2]float64{math.Inf(-1), math.Inf(1)}
	for i := range bounds {
		t := c.optional(1 + i)
		if t == nil {
			continue
		}
		if !t.isConstant() {
			return c.clipInSteps()
		}
		var err error
		if bounds[i], err = c.scalar(t); err != nil {
			return nil, err
		}
	}
	lo, hi := bounds[0], bounds[1]
	if lo > hi || !c.holds(lo) || !c.holds(hi) {
		return c.clipInSteps()
	}
	return c.activate(forward.Clip(float32(lo), float32(hi)))
}

// clipInSteps is Clip by its definition, Min(max, Max(x, min)), for bounds that forward.Clip cannot take.
func (c *call) clipInSteps() (x *tensor, err error) {
	x = c.in[0]
	for i, op := range []forward.Operator{forward.Max, forward.Min} {
		if bound := c.optional(1 + i); bound != nil {
			if x, err = c.arithmetic(op, x, bound); err != nil {
				return nil, err
			}
		}
	}
	return x, nil
}
