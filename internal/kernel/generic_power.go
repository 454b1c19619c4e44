package kernel

import "math"

// A double is a number with twice the digits of a float64: the sum of high and a far smaller low.
type double struct{ high, low float64 }

// plus returns x + y, where x is 0 or the larger in magnitude.
func (x double) plus(y double) double {
	sum := x.high + y.high
	low := x.high - sum + y.high + x.low + y.low
	high := sum + low
	return double{high, sum - high + low}
}

func (x double) times(y double) double {
	high := float64(x.high * y.high)
	return double{high, math.FMA(x.high, y.high, -high) + x.high*y.low + x.low*y.high}
}

var (
	doubleLn2   = double{0x1.62e42fefa39efp-1, math.Ln2 - 0x1.62e42fefa39efp-1}
	doubleThird = double{0x1.5555555555555p-2, 1.0/3 - 0x1.5555555555555p-2}

	atanhSeries = []float64{1.0 / 5, 1.0 / 7, 1.0 / 9, 1.0 / 11, 1.0 / 13, 1.0 / 15, 1.0 / 17, 1.0 / 19, 1.0 / 21, 1.0 / 23, 1.0 / 25}
	expSeries   = []float64{
		1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040, 1.0 / 40320, 1.0 / 362880,
		1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800, 1.0 / 87178291200,
	}
)

// pow takes only the special cases from math.Pow, whose error grows with the exponent.
func pow(x, y float64) float64 {
	if a := math.Abs(x); !(a > 0 && a <= math.MaxFloat64 && math.Abs(y) <= math.MaxFloat64) {
		return math.Pow(x, y)
	}
	sign := 1.0
	if x < 0 {
		if y != math.Trunc(y) {
			return math.NaN()
		}
		sign -= 2 * math.Abs(remainder(y, 2))
	}
	return sign * doubleExp(doubleLog(math.Abs(x)).times(double{high: y}))
}

// doubleLog writes x as 2^k × m, and log(m) as 2 atanh(s) with s = (m - 1) / (m + 1).
func doubleLog(x float64) double {
	m, k := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, k = 2*m, k-1
	}
	divisor := double{high: 2}.plus(double{high: m - 1})
	s := double{high: (m - 1) / divisor.high}
	s.low = (math.FMA(-s.high, divisor.high, m-1) - s.high*divisor.low) / divisor.high
	square := s.times(s)
	atanh := s.plus(s.times(square).times(doubleThird.plus(double{high: square.high * horner(atanhSeries, square.high)})))
	return doubleLn2.times(double{high: float64(k)}).plus(double{2 * atanh.high, 2 * atanh.low})
}

func doubleExp(z double) float64 {
	if math.Abs(z.high) > 760 {
		return math.Exp(z.high) // 0 or ∞
	}
	n := math.RoundToEven(z.high / math.Ln2)
	whole := doubleLn2.times(double{high: n})
	r := double{high: z.high - whole.high}.plus(double{high: z.low - whole.low})
	y := double{high: 1}.plus(double{r.high, r.low*(1+r.high) + r.high*r.high*horner(expSeries, r.high)})
	return math.Ldexp(y.high, int(n))
}

// remainder is math.Mod with a short cut. Its result is exact, and so the same everywhere.
func remainder(x, y float64) float64 {
	a, b := math.Abs(x), math.Abs(y)
	quotient := math.Trunc(a / b)
	if !(quotient < 1<<52 && b <= math.MaxFloat64) {
		return math.Mod(x, y)
	}
	r := math.FMA(-quotient, b, a)
	if r < 0 { // the division rounded up to a whole number
		r += b
	}
	return math.Copysign(r, x)
}
