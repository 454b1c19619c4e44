package lower

import (
	"cmp"
	"math"
	"slices"

	"github.com/fastforward/fastforward/forward"
)

// maxMultiplied is the largest exponent that is worked out by multiplication.
const maxMultiplied = 64

func pow(c *call) (*tensor, error) {
	base, exponent := c.in[0], c.in[1]
	if err := cmp.Or(checkFloats(base), base.checkFinite(), exponent.checkFinite()); err != nil {
		return nil, err
	}
	power := func(v ...forward.Value) forward.Value { return c.anyPower(v[0], v[1]) }
	if exponent.isConstant() {
		values, err := c.numbers(exponent)
		if err != nil {
			return nil, err
		}
		if values = slices.Compact(values); len(values) == 1 {
			power = func(v ...forward.Value) forward.Value { return c.fixedPower(v[0], values[0]) }
		}
	}
	return c.elementwise(power, base, exponent)
}

func (l *lowerer) fixedPower(x forward.Value, e float64) forward.Value {
	switch {
	case e == 0:
		return l.oneUnlessNaN(x)
	case e == 0.5:
		return l.Apply(forward.Sqrt, x)
	case e == -0.5:
		return l.inverse(l.Apply(forward.Sqrt, x))
	case e != math.Trunc(e):
		return l.Apply(forward.Exp, l.by(forward.Mul, l.Apply(forward.Log, x), e))
	case math.Abs(e) > maxMultiplied:
		return l.anyPower(x, l.constant(e))
	case e < 0:
		return l.fixedPower(l.inverse(x), -e)
	case e == 1:
		return x
	case int(e)%2 == 1:
		return l.Combine(forward.Mul, x, l.fixedPower(x, e-1))
	default:
		return l.square(l.fixedPower(x, e/2))
	}
}

func (l *lowerer) square(x forward.Value) forward.Value { return l.Combine(forward.Mul, x, x) }

func (l *lowerer) oneUnlessNaN(x forward.Value) forward.Value { return l.Combine(forward.Equal, x, x) }

// anyPower is exp(e·log x), mended for the cases that have no logarithm: a
// negative base under a whole exponent, and 0⁰.
func (l *lowerer) anyPower(x, e forward.Value) forward.Value {
	whole, even := l.isWhole(e), l.isWhole(l.by(forward.Mul, e, 0.5))
	logarithm := l.Apply(forward.Log, l.Select(whole, l.Apply(forward.Abs, x), x))
	size := l.Apply(forward.Exp, l.Combine(forward.Mul, e, logarithm))
	negative := l.Combine(forward.Greater, l.isNegative(x), even)
	signed := l.Select(negative, l.Apply(forward.Neg, size), size)
	return l.Select(l.by(forward.Equal, e, 0), l.oneUnlessNaN(x), signed)
}

// isWhole rounds by adding the power of two from which on every number is whole.
func (l *lowerer) isWhole(x forward.Value) forward.Value {
	limit := float64(1 << 52)
	if l.holds(limit + 1) { // only when float32 is the precision
		limit = 1 << 23
	}
	size := l.by(forward.Min, l.Apply(forward.Abs, x), limit)
	return l.Combine(forward.Equal, size, l.by(forward.Sub, l.by(forward.Add, size, limit), limit))
}
