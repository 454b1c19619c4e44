package kernel

import (
	"cmp"

	"github.com/fastforward/fastforward/dot"
)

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

// rowKernels are the kernels of a [Set] that are not part of a dense layer.
type rowKernels[T dot.Float] struct {
	functions          [functionCount]func(dst, src *T, n int, a, b T)
	operators          [operatorCount]func(dst, a, b, c *T, width, rows, aStride, bStride, cStride int)
	affine, affineReLU func(dst, src, shift, scale, offset *T, width, rows int)
	rowFunctions       [rowFunctionCount]func(dst, src *T, width, rows int, a T)
}

// maxElements bounds the elements of one call: about 100 µs of the slowest
// function on the narrowest vectors.
const maxElements = 8192

// Apply sets dst[i] to f(src[i]). The slices are the same or do not overlap.
func (s *Set[T]) Apply(f Function, dst, src []T, a, b T) {
	for len(dst) > maxElements {
		s.Apply(f, dst[:maxElements], src, a, b)
		dst, src = dst[maxElements:], src[maxElements:]
	}
	if len(dst) > 0 {
		s.functions[f](&dst[0], &src[:len(dst)][0], len(dst), a, b)
	}
}

// Combine sets each element of dst, which has rows of the given width, from
// the same element of a, b and c. An operand has as many rows as dst, or one
// row that serves for all. Only Select reads c, but it must be such an operand too.
func (s *Set[T]) Combine(op Operator, dst, a, b, c []T, width int) {
	if len(a) == len(dst) && len(b) == len(dst) && len(c) == len(dst) {
		width = len(dst)
	}
	aStride, bStride, cStride := stride(a, dst, width), stride(b, dst, width), stride(c, dst, width)
	inPieces[T](len(dst)/width, width, func(r, rows, i, n int) {
		s.operators[op](&dst[r*width+i], &a[r*aStride+i], &b[r*bStride+i], &c[r*cStride+i], n, rows, aStride, bStride, cStride)
	})
}

// Affine sets dst to (src + shift) × scale + offset, rounding after each
// operation, and then applies ReLU if asked. terms holds a row of each of the three.
func (s *Set[T]) Affine(dst, src, terms []T, relu bool) {
	width, kernel := len(terms)/3, s.affine
	if relu {
		kernel = s.affineReLU
	}
	src = src[:len(dst)]
	inPieces[T](len(dst)/width, width, func(r, rows, i, n int) {
		kernel(&dst[r*width+i], &src[r*width+i], &terms[i], &terms[width+i], &terms[2*width+i], n, rows)
	})
}

// inPieces cuts rows of a width into pieces for one call: some whole rows, or n
// elements from column i of one row.
func inPieces[T dot.Float](rows, width int, call func(r, rows, i, n int)) {
	rowsPerCall := max(1, maxElements/Padded[T](width))
	for r := 0; r < rows; r += rowsPerCall {
		for i := 0; i < width; i += maxElements {
			preempt()
			call(r, min(rows-r, rowsPerCall), i, min(width-i, maxElements))
		}
	}
}

func stride[T dot.Float](operand, dst []T, width int) int {
	switch len(operand) {
	case len(dst):
		return width
	case width:
		return 0
	}
	panic("kernel: an operand has neither one row nor all")
}
