package kernels

import (
	"math"

	"github.com/fastforward/fastforward/asm/vector"
)

type vec = vector.Vec

// maths adds elementary functions to a builder. Each gives NaN for NaN.
type maths struct{ *vector.Builder }

// A polynomial has coefficients for each element type, with the constant term first.
type polynomial struct{ float32, float64 []float64 }

func (m maths) coefficients(p polynomial) []float64 {
	if m.Size == 4 {
		return p.float32
	}
	return p.float64
}

// horner evaluates p with the fewest operations and registers.
func (m maths) horner(p polynomial, x vec) vec {
	c := m.coefficients(p)
	y := m.Const(c[len(c)-1])
	for i := len(c) - 2; i >= 0; i-- {
		y = m.MulAdd(y, x, m.Const(c[i]))
	}
	return y
}

// hornerInPairs has half the latency of horner, for one more operation.
func (m maths) hornerInPairs(p polynomial, x, square vec) vec {
	c := m.coefficients(p)
	pair := func(i int) vec {
		if i+1 == len(c) {
			return m.Const(c[i])
		}
		return m.MulAdd(m.Const(c[i+1]), x, m.Const(c[i]))
	}
	top := (len(c) - 1) &^ 1
	y := pair(top)
	for i := top - 2; i >= 0; i -= 2 {
		y = m.MulAdd(y, square, pair(i))
	}
	return y
}

func (m maths) mantissaBits() int       { return int(m.ByType(23, 52)) }
func (m maths) exponentBias() float64   { return m.ByType(127, 1023) }
func (m maths) largest() float64        { return m.ByType(math.MaxFloat32, math.MaxFloat64) }
func (m maths) smallestNormal() float64 { return m.ByType(0x1p-126, 0x1p-1022) }
func (m maths) signBit() vec            { return m.Bits(1 << (8*m.Size - 1)) }

func (m maths) abs(x vec) vec    { return m.Op(vector.And, x, m.Bits(1<<(8*m.Size-1)-1)) }
func (m maths) negAbs(x vec) vec { return m.Op(vector.Or, x, m.signBit()) }

func (m maths) neg(x vec) vec { return m.Op(vector.Xor, x, m.signBit()) }
func (m maths) infinity() vec { return m.Const(math.Inf(1)) }
func (m maths) nan() vec      { return m.Bits(m.BitsOf(math.Inf(1)) | 1<<(m.mantissaBits()-1)) }

// withSign returns a magnitude with the sign of x.
func (m maths) withSign(magnitude, x vec) vec {
	return m.Eval(func(dst vector.Reg) { m.CopySign(dst, m.Reg(magnitude), m.Reg(x)) })
}

func (m maths) atLeast(x vec, bound float64) vec { return m.Op(vector.AtLeast, x, m.Const(bound)) }
func (m maths) atMost(x vec, bound float64) vec  { return m.Op(vector.AtMost, x, m.Const(bound)) }

// plusZero turns -0 into +0, where the back ends may disagree about the sign.
func (m maths) plusZero(x vec) vec { return m.Add(x, m.Const(0)) }

func (m maths) isNaN(x vec) vector.Mask { return m.Is(x, vector.NotEqual, x) }

func (m maths) bySign(x, ifNegative, otherwise vec) vec {
	return m.Where(m.Is(x, vector.Less, m.Const(0)), ifNegative, otherwise)
}

func (m maths) relu(x vec) vec {
	return m.Where(m.Is(x, vector.LessOrEqual, m.Const(0)), m.Const(0), x)
}

// ln2 returns ln 2 in two parts. The first has so few digits that its product with any exponent is exact.
func (m maths) ln2() (high, low float64) {
	const high32, high64 = 0x1.62e4p-1, 0x1.62e42feep-1
	return m.ByType(high32, high64), m.ByType(math.Ln2-high32, math.Ln2-high64)
}

// expFloor is where the 2^n of splitExp becomes 0. No exp below it is a normal number.
func (m maths) expFloor() float64 { return -m.exponentBias() * math.Ln2 }

// rounder, added to a small number, rounds it to an integer n and leaves the
// exponent field of 2^n in the low bits.
func (m maths) rounder() float64 { return math.Ldexp(1.5, m.mantissaBits()) + m.exponentBias() }

// splitExp returns scale = 2^n and q such that exp(x) = scale × (1 + q), with q
// accurate even when it is tiny. x must lie between expFloor and -expFloor.
func (m maths) splitExp(x, rounder vec) (scale, q vec) {
	rounded := m.MulAdd(x, m.Const(math.Log2E), rounder)
	n := m.Sub(rounded, rounder)
	high, low := m.ln2()
	r := m.MulAdd(n, m.Const(-low), m.MulAdd(n, m.Const(-high), x))
	return m.Shift(rounded, m.mantissaBits()), m.expm1Reduced(r)
}

// expm1Reduced returns exp(r) - 1 for |r| up to ln(2)/2.
func (m maths) expm1Reduced(r vec) vec {
	square := m.Mul(r, r)
	return m.MulAdd(m.hornerInPairs(expm1Tail, r, square), square, r)
}

// expSmall returns exp(x) for x up to -expFloor.
func (m maths) expSmall(x vec) vec {
	scale, q := m.splitExp(m.atLeast(x, m.expFloor()), m.Const(m.rounder()))
	return m.MulAdd(scale, q, scale)
}

// expOfProduct is expSmall(x×y) without the rounding of the product, which exp
// would magnify. The product must not be below expFloor.
func (m maths) expOfProduct(x, y vec) vec {
	rounded := m.MulAdd(m.Mul(x, y), m.Const(math.Log2E), m.Const(m.rounder()))
	n := m.Sub(rounded, m.Const(m.rounder()))
	high, low := m.ln2()
	q := m.expm1Reduced(m.MulAdd(n, m.Const(-low), m.MulAdd(x, y, m.Mul(n, m.Const(-high)))))
	scale := m.Shift(rounded, m.mantissaBits())
	return m.MulAdd(scale, q, scale)
}

// exp computes half the result for a positive x, because 2^n overflows before exp(x) does.
func (m maths) exp(x vec) vec {
	x = m.atMost(m.atLeast(x, m.expFloor()), m.ByType(88.9, 709.9))
	halve := m.Is(x, vector.Greater, m.Const(0))
	scale, q := m.splitExp(x, m.Where(halve, m.Const(m.rounder()-1), m.Const(m.rounder())))
	return m.Mul(m.MulAdd(scale, q, scale), m.Where(halve, m.Const(2), m.Const(1)))
}

// expm1Negative returns exp(x) - 1 where x is negative, and ±0 elsewhere.
func (m maths) expm1Negative(x vec) vec {
	scale, q := m.splitExp(m.atMost(m.atLeast(x, m.expFloor()), 0), m.Const(m.rounder()))
	return m.MulAdd(scale, q, m.Sub(scale, m.Const(1)))
}

// log1p returns log(1 + f) for f between -1/2 and 1, as 2 atanh(f / (2 + f)).
func (m maths) log1p(f vec) vec {
	w := m.Div(f, m.MulAdd(f, m.Const(0.5), m.Const(1)))
	square := m.Mul(w, w)
	return m.MulAdd(m.Mul(square, w), m.horner(atanhTail, square), w)
}

// splitLog writes a positive normal x, times 2^shift, as 2^k × mantissa with the mantissa between √½ and √2.
func (m maths) splitLog(x, shift vec) (k, mantissa vec) {
	bits, rootHalf := m.mantissaBits(), m.BitsOf(math.Sqrt2/2)
	moved := m.Op(vector.AddBits, x, m.Bits(m.BitsOf(1)-rootHalf))
	mantissa = m.Op(vector.AddBits, m.Op(vector.And, moved, m.Bits(1<<bits-1)), m.Bits(rootHalf))
	integers := math.Ldexp(1, bits) // from this size on, the last bit of a float is worth 1
	k = m.Sub(m.Op(vector.Or, m.Shift(moved, -bits), m.Const(integers)), m.Const(integers+m.exponentBias()))
	return m.Add(k, shift), mantissa
}

// normalized writes a positive x as normal × 2^shift.
func (m maths) normalized(x vec) (normal, shift vec) {
	const lift = 64 // makes any subnormal number normal
	subnormal := m.Is(x, vector.Less, m.Const(m.smallestNormal()))
	return m.Where(subnormal, m.Mul(x, m.Const(1<<lift)), x), m.Where(subnormal, m.Const(-lift), m.Const(0))
}

// logNormal returns log(x × 2^shift) for a positive normal x.
func (m maths) logNormal(x, shift vec) vec {
	k, mantissa := m.splitLog(x, shift)
	high, low := m.ln2()
	return m.MulAdd(k, m.Const(high), m.MulAdd(k, m.Const(low), m.log1p(m.Sub(mantissa, m.Const(1)))))
}

func (m maths) log(x vec) vec {
	y := m.logNormal(m.normalized(x))
	y = m.Where(m.Is(x, vector.Less, m.Const(math.Inf(1))), y, x)
	y = m.Where(m.Is(x, vector.Equal, m.Const(0)), m.Const(math.Inf(-1)), y)
	return m.bySign(x, m.nan(), y)
}

// truth returns 1 where x is in the relation to y, NaN where either is NaN, and 0 elsewhere.
func (m maths) truth(x vec, r vector.Relation, y vec) vec {
	return m.keepNaN(x, m.keepNaN(y, m.holds(x, r, y)))
}

// holds returns 1 where x is in the relation to y, and 0 elsewhere.
func (m maths) holds(x vec, r vector.Relation, y vec) vec {
	return m.Where(m.Is(x, r, y), m.Const(1), m.Const(0))
}

// toFormat rounds x to the binary format with the given bits of fraction and largest exponent.
func (m maths) toFormat(x vec, fractionBits, maxExponent int) vec {
	dropped := m.mantissaBits() - fractionBits
	if dropped == 0 {
		return x
	}
	// Adding just under half of the last bit, and that bit itself, sends ties to the even side.
	a := m.abs(x)
	carry := m.Op(vector.AddBits, m.Op(vector.And, m.Shift(a, -dropped), m.Bits(1)), m.Bits(1<<(dropped-1)-1))
	y := m.Shift(m.Shift(m.Op(vector.AddBits, a, carry), -dropped), dropped)
	if float64(maxExponent) < m.exponentBias() {
		// The format's subnormal numbers are as far apart as the numbers just above this one.
		coarse := m.Const(math.Ldexp(1, 1-maxExponent+dropped))
		y = m.Where(m.Is(a, vector.Less, m.Const(math.Ldexp(1, 1-maxExponent))), m.Sub(m.Add(a, coarse), coarse), y)
		y = m.Where(m.Is(y, vector.Less, m.Const(math.Ldexp(2, maxExponent))), y, m.infinity())
	}
	return m.keepNaN(x, m.withSign(y, x))
}

// keepNaN returns x where that is NaN, and otherwise the result.
func (m maths) keepNaN(x, result vec) vec { return m.Where(m.isNaN(x), x, result) }

// extreme is AtLeast or AtMost for two operands that may both be NaN.
func (m maths) extreme(op vector.Op, x, y vec) vec { return m.keepNaN(y, m.Op(op, x, y)) }

// larger is NaN if either operand is.
func (m maths) larger(x, y vec) vec { return m.extreme(vector.AtLeast, x, y) }
