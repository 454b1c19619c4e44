// Package exact evaluates functions far beyond float64 precision, for fitting
// polynomials and for measuring the error of float64 kernels. It is slow.
package exact

import (
	"math"
	"math/big"
)

const precision = 256

// A Number is an immutable real number of 256 bits.
type Number struct{ f *big.Float }

func blank() *big.Float { return new(big.Float).SetPrec(precision) }

// Of returns x, which must be finite.
func Of(x float64) Number { return Number{blank().SetFloat64(x)} }

// Float64 returns the nearest float64.
func (x Number) Float64() float64 {
	f, _ := x.f.Float64()
	return f
}

// Add returns x + y.
func (x Number) Add(y Number) Number { return Number{blank().Add(x.f, y.f)} }

// Sub returns x - y.
func (x Number) Sub(y Number) Number { return Number{blank().Sub(x.f, y.f)} }

// Mul returns x × y.
func (x Number) Mul(y Number) Number { return Number{blank().Mul(x.f, y.f)} }

// Div returns x / y.
func (x Number) Div(y Number) Number { return Number{blank().Quo(x.f, y.f)} }

// Neg returns -x.
func (x Number) Neg() Number { return Number{blank().Neg(x.f)} }

// Sqrt returns √x.
func (x Number) Sqrt() Number { return Number{blank().Sqrt(x.f)} }

func (x Number) scaled(exponent int) Number { return Number{blank().SetMantExp(x.f, exponent)} }

// series sums first, first×ratio(1), first×ratio(1)×ratio(2), … until the terms no longer matter.
func series(first Number, ratio func(k float64) Number) Number {
	sum := first
	for k, term := 1.0, first; term.f.Sign() != 0 && term.f.MantExp(nil) > sum.f.MantExp(nil)-precision; k++ {
		term = term.Mul(ratio(k))
		sum = sum.Add(term)
	}
	return sum
}

var (
	one = Of(1)
	ln2 = one.Div(Of(3)).Atanh().scaled(1)

	// Pi is π, by Euler's series.
	Pi = series(Of(2), func(k float64) Number { return Of(k).Div(Of(2*k + 1)) })
)

// Atanh returns the inverse hyperbolic tangent, for |x| well below 1.
func (x Number) Atanh() Number {
	square := x.Mul(x)
	return series(x, func(k float64) Number { return square.Mul(Of(2*k - 1)).Div(Of(2*k + 1)) })
}

// Expm1 returns exp(x) - 1.
func (x Number) Expm1() Number {
	if math.Abs(x.Float64()) > 1 {
		return x.Exp().Sub(one)
	}
	return series(x, func(k float64) Number { return x.Div(Of(k + 1)) })
}

// Exp returns e to the power of x. Beyond ±2000, where no float64 can tell, x counts as ±2000.
func (x Number) Exp() Number {
	if f := x.Float64(); math.Abs(f) > 2000 {
		x = Of(math.Copysign(2000, f))
	}
	n := math.Round(x.Float64() / math.Ln2)
	return x.Sub(ln2.Mul(Of(n))).Expm1().Add(one).scaled(int(n))
}

// Tanh returns the hyperbolic tangent.
func (x Number) Tanh() Number {
	e := x.scaled(1).Expm1()
	return e.Div(e.Add(Of(2)))
}

// Log1p returns log(1 + x), for x between -1/2 and 1.
func (x Number) Log1p() Number { return x.Div(x.Add(Of(2))).Atanh().scaled(1) }

// Log returns the natural logarithm of a positive x.
func (x Number) Log() Number {
	n := x.f.MantExp(nil) - 1
	return x.scaled(-n).Sub(one).Log1p().Add(ln2.Mul(Of(float64(n))))
}

// Erf returns the error function.
func (x Number) Erf() Number {
	if f := x.Float64(); math.Abs(f) > 8 {
		return Of(math.Copysign(1, f)).Mul(one.Sub(Number{blank().Abs(x.f)}.Erfc()))
	}
	square := x.Mul(x)
	sum := series(x, func(k float64) Number { return square.Div(Of(k + 0.5)) })
	return sum.Mul(square.Neg().Exp()).scaled(1).Div(Pi.Sqrt())
}

// Erfc returns 1 - erf(x).
func (x Number) Erfc() Number {
	if x.Float64() <= 8 {
		return one.Sub(x.Erf())
	}
	fraction := x // Laplace's continued fraction
	for k := 80.0; k > 0; k-- {
		fraction = x.Add(Of(k / 2).Div(fraction))
	}
	return x.Mul(x).Neg().Exp().Div(fraction.Mul(Pi.Sqrt()))
}
