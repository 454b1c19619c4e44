package kernels

import (
	"math"

	"github.com/fastforward/fastforward/asm/vector"
)

// A double is a number with twice the digits of an element: the sum of high and a far smaller low.
type double struct{ high, low vec }

// exactSum returns x + y, where x is 0 or the larger in magnitude.
func (m maths) exactSum(x, y vec) double {
	high := m.Add(x, y)
	return double{high, m.Add(m.Sub(x, high), y)}
}

// doubleSum returns x + y, where x is 0 or the larger in magnitude.
func (m maths) doubleSum(x, y double) double {
	sum := m.exactSum(x.high, y.high)
	return double{sum.high, m.Add(sum.low, m.Add(x.low, y.low))}
}

func (m maths) doubleTimes(x double, y vec) double {
	high := m.Mul(x.high, y)
	return double{high, m.MulAdd(x.low, y, m.MulAdd(x.high, y, m.neg(high)))}
}

func (m maths) doubleProduct(x, y double) double {
	p := m.doubleTimes(x, y.high)
	return double{p.high, m.MulAdd(x.high, y.low, p.low)}
}

// doubleLog returns log(x) for a positive finite x, with about 11 more correct
// bits than an element holds. The series is that of log1p: w + w³/12 + w⁵/80 + …
func (m maths) doubleLog(x vec) double {
	k, mantissa := m.splitLog(m.normalized(x))
	f := m.Sub(mantissa, m.Const(1))
	divisor := m.exactSum(m.Const(1), m.Mul(f, m.Const(0.5)))
	inverse := m.Div(m.Const(1), divisor.high)
	w := double{high: m.Mul(f, inverse)}
	minusW := m.neg(w.high)
	w.low = m.Mul(m.MulAdd(minusW, divisor.low, m.MulAdd(minusW, divisor.high, f)), inverse)

	const twelfth32, twelfth64 = 0x1.555556p-4, 0x1.5555555555555p-4
	square := m.doubleProduct(w, w)
	tail := m.MulAdd(m.horner(atanhFarTail, square.high), square.high, m.Const(m.ByType(1.0/12-twelfth32, 1.0/12-twelfth64)))
	series := m.doubleSum(w, m.doubleProduct(m.doubleProduct(square, w), m.exactSum(m.Const(1.0/12), tail)))

	high, low := m.ln2()
	sum := m.doubleSum(double{m.Mul(k, m.Const(high)), m.Mul(k, m.Const(low))}, series)
	return m.exactSum(sum.high, sum.low)
}

// doubleExp returns exp(z), subnormal results included. Before its last
// rounding it is within half a unit, so a result that an element can hold is exact.
func (m maths) doubleExp(z double) vec {
	bound, rounder := m.ByType(110, 760), m.Const(m.rounder())
	z.low = m.Where(m.Is(m.abs(z.high), vector.Less, m.Const(bound)), z.low, m.Const(0))
	z.high = m.atMost(m.atLeast(z.high, -bound), bound)
	n := m.Sub(m.MulAdd(z.high, m.Const(math.Log2E), rounder), rounder)
	high, low := m.ln2()
	r := m.exactSum(m.MulAdd(n, m.Const(-high), z.high), m.MulAdd(n, m.Const(-low), z.low))
	head := m.exactSum(m.Const(1), r.high)
	y := m.Add(head.high, m.MulAdd(m.Mul(r.high, r.high), m.horner(expm1Tail, r.high), m.MulAdd(r.low, head.high, head.low)))

	// 2^n itself may be out of range, so it is applied in two halves.
	half := m.MulAdd(n, m.Const(0.5), rounder)
	rest := m.Add(m.Sub(n, m.Sub(half, rounder)), rounder)
	return m.Mul(m.Mul(y, m.Shift(half, m.mantissaBits())), m.Shift(rest, m.mantissaBits()))
}

// pow returns x to the power of y, with the special cases of IEEE 754.
func (m maths) pow(x, y vec) vec {
	// Every exponent from here on is even, and gives 0, 1 or ∞.
	const huge = 0x1p70
	y = m.atMost(m.atLeast(y, -huge), huge)
	a := m.abs(x)
	z := m.doubleTimes(m.doubleLog(a), y)
	finite := m.Is(a, vector.Less, m.infinity())
	z.high = m.Where(finite, z.high, m.Mul(y, a))
	z.high = m.Where(m.Is(a, vector.Equal, m.Const(0)), m.Mul(y, m.Const(math.Inf(-1))), z.high)
	p := m.doubleExp(z)

	parity := m.abs(m.MulAdd(m.Whole(m.Mul(y, m.Const(0.5)), vector.ToZero), m.Const(-2), y))
	p = m.Op(vector.Or, p, m.Where(m.Is(parity, vector.Equal, m.Const(1)), m.Op(vector.And, x, m.signBit()), m.Const(0)))
	p = m.Where(m.Is(m.Whole(y, vector.ToZero), vector.Equal, y), p, m.Where(finite, m.bySign(x, m.nan(), p), p))
	p = m.Where(m.Is(x, vector.Equal, m.Const(1)), x, p)
	return m.Where(m.Is(y, vector.Equal, m.Const(0)), m.Const(1), p)
}
