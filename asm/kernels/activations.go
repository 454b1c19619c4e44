package kernels

import (
	"math"

	"github.com/fastforward/fastforward/asm/vector"
)

// sigmoid never subtracts, so tiny probabilities keep all their digits.
func (m maths) sigmoid(x vec) vec {
	e := m.expSmall(m.negAbs(x))
	return m.Div(m.bySign(x, e, m.Const(1)), m.Add(e, m.Const(1)))
}

// tanh is (e - 1) / (e + 1) for e = exp(2|x|), with e - 1 free of cancellation.
// One part of ln 2 is enough: by the time its error grows, e is divided out.
func (m maths) tanh(x vec) vec {
	// Beyond the bound, ±1 is the nearest element.
	a := m.atMost(m.abs(x), m.ByType(10, 20))
	rounded := m.MulAdd(a, m.Const(2*math.Log2E), m.Const(m.rounder()))
	q := m.expm1Reduced(m.MulAdd(m.Sub(rounded, m.Const(m.rounder())), m.Const(-math.Ln2), m.Add(a, a)))
	scale := m.Shift(rounded, m.mantissaBits())
	below, above := m.MulAdd(scale, q, m.Sub(scale, m.Const(1))), m.MulAdd(scale, q, m.Add(scale, m.Const(1)))
	return m.withSign(m.Div(below, above), x)
}

// erfc returns erfc(a) for a between 0 and 10 (28 in float64), given exp(-a²).
func (m maths) erfc(a, gaussian vec) vec {
	t := m.Div(m.Const(1), m.Add(a, m.Const(2)))
	u := m.Mul(m.Sub(a, m.Const(2)), t)
	return m.Mul(m.Mul(m.horner(erfcScaled, u), t), gaussian)
}

func (m maths) erf(x vec) vec {
	a := m.atMost(m.abs(x), 8)
	square := m.Mul(a, a)
	near := m.Mul(a, m.horner(erfNearZero, square))
	far := m.Sub(m.Const(1), m.erfc(a, m.expSmall(m.negAbs(square))))
	return m.withSign(m.Where(m.Is(a, vector.Less, m.Const(1)), near, far), x)
}

// gelu is max(x, 0) - |x| erfc(|x|/√2) / 2, which does not cancel for a negative x.
func (m maths) gelu(x vec) vec {
	// At the bound the Gaussian is 0. Staying there keeps ∞ × 0 out.
	a := m.atMost(m.abs(x), math.Sqrt(-2*m.expFloor()))
	minusHalf := m.Mul(a, m.Const(-0.5))
	return m.MulAdd(minusHalf, m.erfc(m.Mul(a, m.Const(math.Sqrt2/2)), m.expOfProduct(minusHalf, a)), m.relu(x))
}

// gated returns x × gate for a gate that closes as x falls, so -∞ gives the limit -0.
func (m maths) gated(x, gate vec) vec { return m.Mul(m.atLeast(x, -m.largest()), gate) }

// mish uses tanh(log(1 + e)) = n / (n + 2), where n = e (e + 2).
func (m maths) mish(x vec) vec {
	e := m.expSmall(m.atMost(x, 20)) // the gate is 1 from here on
	n := m.Mul(e, m.Add(e, m.Const(2)))
	return m.gated(x, m.Div(n, m.Add(n, m.Const(2))))
}
