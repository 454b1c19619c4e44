package kernel

import "math"

// functionTwins defines each Function in plain Go. They work in float64 for
// both element types and share no approximation with the assembly, so each
// checks the other.
var functionTwins = [functionCount]func(x, a, b float64) float64{
	Step:        func(x, _, _ float64) float64 { return truth(x >= 0, x, 0) },
	StrictStep:  func(x, _, _ float64) float64 { return truth(x > 0, x, 0) },
	ReLU:        func(x, _, _ float64) float64 { return max(x, 0) },
	LeakyReLU:   func(x, slope, _ float64) float64 { return bySign(x, slope*x, x) },
	Clip:        func(x, lo, hi float64) float64 { return min(max(x, lo), hi) + 0 },
	HardSigmoid: func(x, a, b float64) float64 { return min(max(math.FMA(x, a, b), 0), 1) },
	HardSwish:   func(x, _, _ float64) float64 { return gated(x, min(max(x+3, 0), 6)/6) },
	Softsign:    func(x, _, _ float64) float64 { return finite(x) / (1 + math.Abs(finite(x))) },
	Abs:         func(x, _, _ float64) float64 { return math.Abs(x) },
	Neg:         func(x, _, _ float64) float64 { return -x },
	Sqrt:        func(x, _, _ float64) float64 { return math.Sqrt(x) },
	Exp:         func(x, _, _ float64) float64 { return exp(x) },
	Log:         func(x, _, _ float64) float64 { return log(x) },
	Erf:         func(x, _, _ float64) float64 { return math.Erf(x) },
	Sigmoid:     func(x, _, _ float64) float64 { return sigmoid(x) },
	Tanh:        func(x, _, _ float64) float64 { return math.Tanh(x) },
	ELU:         func(x, alpha, _ float64) float64 { return bySign(x, alpha*math.Expm1(min(x, 0)), x) },
	SELU: func(x, _, _ float64) float64 {
		const alpha, scale = 1.6732632423543772848170429916717, 1.0507009873554804934193349852946
		return bySign(x, alpha*scale*math.Expm1(min(x, 0)), scale*x)
	},
	GELU: func(x, _, _ float64) float64 { return gated(x, normalCDF(x)) },
	GELUTanh: func(x, _, _ float64) float64 {
		return gated(x, sigmoid(2*math.Sqrt2/math.SqrtPi*x*(1+0.044715*x*x)))
	},
	SiLU:       func(x, _, _ float64) float64 { return gated(x, sigmoid(x)) },
	Softplus:   func(x, _, _ float64) float64 { return softplus(x) },
	Mish:       func(x, _, _ float64) float64 { return gated(x, math.Tanh(softplus(x))) },
	Floor:      func(x, _, _ float64) float64 { return math.Floor(x) },
	Ceil:       func(x, _, _ float64) float64 { return math.Ceil(x) },
	Round:      func(x, _, _ float64) float64 { return math.RoundToEven(x) },
	Trunc:      func(x, _, _ float64) float64 { return math.Trunc(x) },
	Sin:        func(x, _, _ float64) float64 { return sine(x, 0) },
	Cos:        func(x, _, _ float64) float64 { return sine(x, 1) },
	Atan:       func(x, _, _ float64) float64 { return math.Atan(x) },
	ToFloat16:  func(x, _, _ float64) float64 { return toFormat(x, 10, 15) },
	ToBFloat16: func(x, _, _ float64) float64 { return toFormat(x, 7, 127) },
	ToFloat32:  func(x, _, _ float64) float64 { return toFormat(x, 23, 127) },
}

// toFormat rounds x to the binary format with the given bits of fraction and largest exponent.
func toFormat(x float64, fractionBits, maxExponent int) float64 {
	last := max(math.Ilogb(x), 1-maxExponent) - fractionBits // the exponent of the last bit kept
	x = math.Ldexp(math.RoundToEven(math.Ldexp(x, -last)), last)
	if math.Ilogb(x) > maxExponent {
		return x * math.Inf(1)
	}
	return x
}

// truth returns the result of comparing a with b as 1 or 0, or NaN if either is NaN.
func truth(holds bool, a, b float64) float64 {
	switch {
	case math.IsNaN(a) || math.IsNaN(b):
		return math.NaN()
	case holds:
		return 1
	}
	return 0
}

func bySign(x, ifNegative, otherwise float64) float64 {
	if x < 0 {
		return ifNegative
	}
	return otherwise
}

func finite(x float64) float64 { return min(max(x, -math.MaxFloat64), math.MaxFloat64) }

// gated returns x*gate for a gate that closes as x falls, so -Inf gives the limit -0.
func gated(x, gate float64) float64 { return max(x, -math.MaxFloat64) * gate }

// exp avoids the range in which math.Exp overflows too early on amd64.
func exp(x float64) float64 {
	if x > 709 {
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

// log avoids the subnormal numbers, which math.Log misreads on amd64.
func log(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p54) - 54*math.Ln2
	}
	return math.Log(x)
}

func sigmoid(x float64) float64 {
	e := math.Exp(-math.Abs(x))
	return bySign(x, e, 1) / (1 + e)
}

// normalCDF makes up for the rounding of x/√2, which erfc magnifies by x² in the lower tail.
func normalCDF(x float64) float64 {
	const high = 0x1.6a09e667f3bcdp-1
	const low = math.Sqrt2/2 - high
	a := min(max(-x, -40), 40)
	z := float64(a * high)
	lost := math.FMA(a, high, -z) + a*low
	p := math.Erfc(z) / 2
	return p - p*2*max(z, 0)*lost
}

func softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }

// operatorTwins defines each Operator in plain Go. But for Pow, rounding their
// float64 results to float32 gives exactly what float32 arithmetic would.
var operatorTwins = [operatorCount]func(a, b, c float64) float64{
	Add:            func(a, b, _ float64) float64 { return a + b },
	Sub:            func(a, b, _ float64) float64 { return a - b },
	Mul:            func(a, b, _ float64) float64 { return a * b },
	Div:            func(a, b, _ float64) float64 { return a / b },
	Min:            func(a, b, _ float64) float64 { return min(a, b) + 0 },
	Max:            func(a, b, _ float64) float64 { return max(a, b) + 0 },
	Greater:        func(a, b, _ float64) float64 { return truth(a > b, a, b) },
	GreaterOrEqual: func(a, b, _ float64) float64 { return truth(a >= b, a, b) },
	Equal:          func(a, b, _ float64) float64 { return truth(a == b, a, b) },
	Select: func(a, b, c float64) float64 {
		switch {
		case math.IsNaN(a):
			return a
		case a != 0:
			return b
		}
		return c
	},
	Pow:              func(a, b, _ float64) float64 { return pow(a, b) },
	Remainder:        func(a, b, _ float64) float64 { return remainder(a, b) },
	IsGreater:        func(a, b, _ float64) float64 { return truth(a > b, 0, 0) },
	IsGreaterOrEqual: func(a, b, _ float64) float64 { return truth(a >= b, 0, 0) },
	IsEqual:          func(a, b, _ float64) float64 { return truth(a == b, 0, 0) },
}
