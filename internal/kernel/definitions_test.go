package kernel

import (
	"math"

	"github.com/fastforward/fastforward/internal/exact"
)

type number = exact.Number

// An accuracyCase is a function, its definition, and the error that docs/numerics.md allows it.
type accuracyCase struct {
	name       string
	f          Function
	a, b       float64
	ulps       float64
	limits     [2]float64 // the values at -Inf and +Inf
	bounded    bool       // by its limits
	periodic   bool       // between -1 and 1, and without limits
	definition func(x number) number
}

var (
	inf       = math.Inf(1)
	zero, one = exact.Of(0), exact.Of(1)
	two       = exact.Of(2)
)

func ratio(a, b float64) number { return exact.Of(a).Div(exact.Of(b)) }

func ifNegative(x, negative, otherwise number) number {
	if x.Float64() < 0 {
		return negative
	}
	return otherwise
}

func exactAbs(x number) number { return ifNegative(x, x.Neg(), x) }

func exactClip(x, lo, hi number) number {
	return ifNegative(x.Sub(lo), lo, ifNegative(hi.Sub(x), hi, x))
}

func exactSigmoid(x number) number { return one.Div(one.Add(x.Neg().Exp())) }

func exactSoftplus(x number) number {
	return ifNegative(x, zero, x).Add(exactAbs(x).Neg().Exp().Log1p())
}

var accuracyCases = []accuracyCase{
	{name: "step", f: Step, limits: [2]float64{0, 1}, definition: func(x number) number { return ifNegative(x, zero, one) }},
	{name: "strict_step", f: StrictStep, limits: [2]float64{0, 1}, definition: func(x number) number { return ifNegative(x.Neg(), one, zero) }},
	{name: "relu", f: ReLU, limits: [2]float64{0, inf}, definition: func(x number) number { return ifNegative(x, zero, x) }},
	{name: "abs", f: Abs, limits: [2]float64{inf, inf}, definition: exactAbs},
	{name: "neg", f: Neg, limits: [2]float64{inf, -inf}, definition: number.Neg},
	{
		name: "clip", f: Clip, a: -1.5, b: 6, limits: [2]float64{-1.5, 6},
		definition: func(x number) number { return exactClip(x, exact.Of(-1.5), exact.Of(6)) },
	},
	{
		name: "leaky_relu", f: LeakyReLU, a: 0.1875, ulps: 0.5, limits: [2]float64{-inf, inf},
		definition: func(x number) number { return ifNegative(x, x.Mul(exact.Of(0.1875)), x) },
	},
	{
		name: "hard_sigmoid", f: HardSigmoid, a: 0.1875, b: 0.5, ulps: 1, limits: [2]float64{0, 1}, bounded: true,
		definition: func(x number) number { return exactClip(x.Mul(exact.Of(0.1875)).Add(exact.Of(0.5)), zero, one) },
	},
	{
		name: "hard_swish", f: HardSwish, ulps: 3, limits: [2]float64{0, inf},
		definition: func(x number) number { return x.Mul(exactClip(x.Add(exact.Of(3)).Div(exact.Of(6)), zero, one)) },
	},
	{
		name: "softsign", f: Softsign, ulps: 2, limits: [2]float64{-1, 1}, bounded: true,
		definition: func(x number) number { return x.Div(one.Add(exactAbs(x))) },
	},
	{name: "sqrt", f: Sqrt, ulps: 0.5, limits: [2]float64{math.NaN(), inf}, definition: number.Sqrt},
	{name: "exp", f: Exp, ulps: 4, limits: [2]float64{0, inf}, bounded: true, definition: number.Exp},
	{name: "log", f: Log, ulps: 4, limits: [2]float64{math.NaN(), inf}, definition: number.Log},
	{name: "erf", f: Erf, ulps: 4, limits: [2]float64{-1, 1}, bounded: true, definition: number.Erf},
	{name: "sin", f: Sin, ulps: 2, periodic: true, definition: number.Sin},
	{name: "cos", f: Cos, ulps: 2, periodic: true, definition: number.Cos},
	{name: "atan", f: Atan, ulps: 3, limits: [2]float64{-math.Pi / 2, math.Pi / 2}, definition: number.Atan},
	{name: "sigmoid", f: Sigmoid, ulps: 4, limits: [2]float64{0, 1}, bounded: true, definition: exactSigmoid},
	{name: "tanh", f: Tanh, ulps: 4, limits: [2]float64{-1, 1}, bounded: true, definition: number.Tanh},
	{
		name: "elu", f: ELU, a: 0.75, ulps: 4, limits: [2]float64{-0.75, inf}, bounded: true,
		definition: func(x number) number { return ifNegative(x, x.Expm1().Mul(exact.Of(0.75)), x) },
	},
	{
		name: "selu", f: SELU, ulps: 4, limits: [2]float64{-1.7580993408473768599, inf},
		definition: func(x number) number {
			alpha := one.Add(ratio(673263242354377, 1e15)).Add(exact.Of(0.2848170429916717e-15))
			scale := one.Add(ratio(50700987355480, 1e15)).Add(exact.Of(0.4934193349852946e-15))
			return scale.Mul(ifNegative(x, alpha.Mul(x.Expm1()), x))
		},
	},
	{
		name: "gelu", f: GELU, ulps: 12, limits: [2]float64{0, inf},
		definition: func(x number) number { return x.Mul(x.Neg().Div(two.Sqrt()).Erfc()).Div(two) },
	},
	{
		name: "gelu_tanh", f: GELUTanh, ulps: 8, limits: [2]float64{0, inf},
		definition: func(x number) number {
			u := two.Div(exact.Pi).Sqrt().Mul(x.Add(ratio(44715, 1e6).Mul(x).Mul(x).Mul(x)))
			return x.Mul(exactSigmoid(two.Mul(u)))
		},
	},
	{name: "silu", f: SiLU, ulps: 6, limits: [2]float64{0, inf}, definition: func(x number) number { return x.Mul(exactSigmoid(x)) }},
	{name: "softplus", f: Softplus, ulps: 6, limits: [2]float64{0, inf}, bounded: true, definition: exactSoftplus},
	{
		name: "mish", f: Mish, ulps: 8, limits: [2]float64{0, inf},
		definition: func(x number) number { return x.Mul(exactSoftplus(x).Tanh()) },
	},
}

// exactValue returns the function at any x as the sum of two float64.
func (c accuracyCase) exactValue(x float64) (high, low float64) {
	switch onlyPositive := math.IsNaN(c.limits[0]); {
	case math.IsNaN(x), onlyPositive && x < 0, c.periodic && math.IsInf(x, 0):
		return math.NaN(), 0
	case c.f == Log && x == 0:
		return -inf, 0
	case math.IsInf(x, -1):
		return c.limits[0], 0
	case math.IsInf(x, 1):
		return c.limits[1], 0
	}
	return inTwoParts(c.definition(exact.Of(x)))
}

func inTwoParts(y number) (high, low float64) {
	if high = y.Float64(); !math.IsInf(high, 0) {
		low = y.Sub(exact.Of(high)).Float64()
	}
	return high, low
}
