package kernel

import (
	"math"
	"slices"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
)

// genericSet gives the plain Go twins the signatures of the assembly. It has
// no tiles: see [Dense.runGeneric].
func genericSet[T dot.Float]() *Set[T] {
	s := &Set[T]{path: dot.Generic}
	s.affine, s.affineReLU = affineGeneric[T](false), affineGeneric[T](true)
	for f, twin := range functionTwins {
		s.functions[f] = func(dst, src *T, n int, a, b T) {
			out := unsafe.Slice(dst, n)
			for i, x := range unsafe.Slice(src, n) {
				out[i] = T(twin(float64(x), float64(a), float64(b)))
			}
		}
	}
	for f, rough := range roughFunctions {
		s.functions[rough] = s.functions[f]
	}
	for op, twin := range operatorTwins {
		s.operators[op] = func(dst, a, b, c *T, width, rows, aStride, bStride, cStride int) {
			for r := range rows {
				out := row(dst, r*width, width)
				a, b, c := row(a, r*aStride, width), row(b, r*bStride, width), row(c, r*cStride, width)
				for i := range out {
					out[i] = T(twin(float64(a[i]), float64(b[i]), float64(c[i])))
				}
			}
		}
	}
	for f, twin := range map[RowFunction]func(out, x []T, a T){
		Softmax: softmaxGeneric[T], LogSoftmax: logSoftmaxGeneric[T], Standardize: standardizeGeneric[T],
	} {
		s.rowFunctions[f] = func(dst, src *T, width, rows int, a T) {
			for r := range rows {
				twin(row(dst, r*width, width), row(src, r*width, width), a)
			}
		}
	}
	for f, twin := range map[RowFunction]func(x []T, a T) T{
		Sum:     func(x []T, a T) T { return T(sum(x) / float64(a)) },
		Largest: func(x []T, _ T) T { return slices.Max(x) + 0 },
	} {
		s.rowFunctions[f] = func(dst, src *T, width, rows int, a T) {
			for r := range rows {
				unsafe.Slice(dst, rows)[r] = twin(row(src, r*width, width), a)
			}
		}
	}
	return s
}

func init() {
	for p := range assembly {
		assembly[p].float32.complete()
		assembly[p].float64.complete()
	}
}

// complete gives a SIMD path the kernels that are written in Go.
func (k *rowKernels[T]) complete() {
	generic := genericSet[T]()
	copy(k.functions[Floor:], generic.functions[Floor:])
	copy(k.operators[Pow:], generic.operators[Pow:])
}

func affineGeneric[T dot.Float](relu bool) func(dst, src, shift, scale, offset *T, width, rows int) {
	return func(dst, src, shift, scale, offset *T, width, rows int) {
		a, b, c := row(shift, 0, width), row(scale, 0, width), row(offset, 0, width)
		for r := range rows {
			out := row(dst, r*width, width)
			for i, x := range row(src, r*width, width) {
				if out[i] = T((x+a[i])*b[i]) + c[i]; relu {
					out[i] = max(out[i], 0)
				}
			}
		}
	}
}

func row[T dot.Float](first *T, offset, width int) []T {
	return unsafe.Slice(first, offset+width)[offset:]
}

func sum[T dot.Float](x []T) (total float64) {
	for _, v := range x {
		total += float64(v)
	}
	return total
}

func softmaxGeneric[T dot.Float](out, x []T, _ T) {
	largest := slices.Max(x)
	for i, v := range x {
		out[i] = T(math.Exp(float64(v - largest)))
	}
	total := T(sum(out))
	for i := range out {
		out[i] /= total
	}
}

func logSoftmaxGeneric[T dot.Float](out, x []T, _ T) {
	largest, total := slices.Max(x), 0.0
	for _, v := range x {
		total += math.Exp(float64(v - largest))
	}
	logTotal := T(math.Log(total))
	for i, v := range x {
		out[i] = v - largest - logTotal
	}
}

func standardizeGeneric[T dot.Float](out, x []T, epsilon T) {
	n := float64(len(x))
	mean, correction, squares := sum(x)/n, 0.0, 0.0
	for _, v := range x {
		correction += float64(v) - mean
	}
	centred := func(v T) float64 { return float64(v) - mean - correction/n }
	for _, v := range x {
		squares += centred(v) * centred(v)
	}
	deviation := math.Sqrt(squares/n + float64(epsilon))
	for i, v := range x {
		out[i] = T(centred(v) / deviation)
	}
}

// peakGeneric multiplies and adds in chains that do not wait for each other.
func peakGeneric[T dot.Float](rounds int) (multiplyAdds int) {
	one := T(min(rounds, 1)) // not a constant, or the compiler would drop the work
	p0, p1, p2, p3, p4, p5, p6 := one, 2*one, 3*one, 4*one, 5*one, 6*one, 7*one
	s0, s1, s2, s3, s4, s5 := p0, p1, p2, p3, p4, p5
	for range rounds {
		p0, p1, p2, p3, p4, p5, p6 = p0*one, p1*one, p2*one, p3*one, p4*one, p5*one, p6*one
		s0, s1, s2, s3, s4, s5 = s0+one, s1+one, s2+one, s3+one, s4+one, s5+one
	}
	keep(p0 + p1 + p2 + p3 + p4 + p5 + p6 + s0 + s1 + s2 + s3 + s4 + s5)
	return rounds * 13 / 2
}

//go:noinline
func keep[T dot.Float](T) {}
