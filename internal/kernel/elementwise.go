package kernel

import "cmp"

// A Function is applied to each element by itself. Some take the parameters a and b.
type Function uint8

// The functions. Each is defined by its plain Go twin in generic_functions.go.
const (
	Identity Function = iota // needs no kernel, and has none
	Step
	StrictStep
	ReLU
	LeakyReLU
	Clip
	HardSigmoid
	HardSwish
	Softsign
	Abs
	Neg
	Sqrt
	Exp
	Log
	Erf
	Sigmoid
	Tanh
	ELU
	SELU
	GELU
	GELUTanh
	SiLU
	Softplus
	Mish
	Floor
	Ceil
	Round // ties go to the even number
	Trunc
	Sin
	Cos
	Atan
	ToFloat16 // like the next two, rounds to that format; the result is still a T
	ToBFloat16
	ToFloat32
	RoughTanh // like the rest, see [Function.Rough]
	RoughSigmoid
	RoughGELU
	RoughGELUTanh
	RoughSiLU
	functionCount
)

var roughFunctions = map[Function]Function{
	Tanh: RoughTanh, Sigmoid: RoughSigmoid, GELU: RoughGELU, GELUTanh: RoughGELUTanh, SiLU: RoughSiLU,
}

// Rough returns a cheaper function whose error of about 10⁻⁵ is below that of a
// quantised layer, or f if there is none. It differs from f only in float32 on a SIMD path.
func (f Function) Rough() Function { return cmp.Or(roughFunctions[f], f) }

// An Operator combines the elements at one position in two or three operands.
type Operator uint8

// The operators. Those up to Equal give NaN when either operand is NaN.
const (
	Add Operator = iota
	Sub
	Mul
	Div
	Min
	Max
	Greater // 1 or 0, like the next two
	GreaterOrEqual
	Equal
	Select    // b where a is not zero, else c; NaN where a is
	Pow       // with the special cases of IEEE 754
	Remainder // with the sign of a, as C's fmod
	IsGreater // 1 or 0, like the next two; 0 when either operand is NaN
	IsGreaterOrEqual
	IsEqual
	operatorCount
)

// Apply sets dst[i] to f(src[i]). The slices are the same or do not overlap.
func (s *Set[T]) Apply(f Function, dst, src []T, a, b T) {
	for len(dst) > maxElements {
		s.functions[f](&dst[0], &src[:maxElements][0], maxElements, a, b)
		preempt()
		dst, src = dst[maxElements:], src[maxElements:]
	}
	if len(dst) > 0 {
		s.functions[f](&dst[0], &src[:len(dst)][0], len(dst), a, b)
	}
}
