package kernel

import (
	"unsafe"

	"github.com/fastforward/fastforward/dot"
)

// genericSet gives the plain Go twins the signatures of the assembly. It has
// no tiles: see [Dense.runGeneric].
func genericSet[T dot.Float]() *Set[T] {
	s := &Set[T]{path: dot.Generic, peak: peakGeneric[T]}
	s.affine, s.affineReLU = affineGeneric[T](false), affineGeneric[T](true)
	s.lstmCell, s.transpose = lstmGeneric[T], transposeGeneric[T]
	for f, twin := range functionTwins {
		s.functions[f] = func(dst, src *T, n int, a, b T) {
			out := unsafe.Slice(dst, n)
			for i, x := range unsafe.Slice(src, n) {
				out[i] = T(twin(float64(x), float64(a), float64(b)))
			}
		}
	}
	s.useExactForRough()
	for op, twin := range operatorTwins {
		s.operators[op] = operatorGeneric[T](twin)
	}
	s.useGenericRows()
	return s
}

func operatorGeneric[T dot.Float](twin func(a, b, c float64) float64) operatorKernel[T] {
	return func(dst, a, b, c *T, width, rows, aStride, bStride, cStride int) {
		for r := range rows {
			out := row(dst, r*width, width)
			a, b, c := row(a, r*aStride, width), row(b, r*bStride, width), row(c, r*cStride, width)
			for i := range out {
				out[i] = T(twin(float64(a[i]), float64(b[i]), float64(c[i])))
			}
		}
	}
}

func affineGeneric[T dot.Float](relu bool) affineKernel[T] {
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

// row returns width elements that start offset elements after first.
func row[T dot.Float](first *T, offset, width int) []T {
	return unsafe.Slice(first, offset+width)[offset:]
}

// peakGeneric keeps several products and sums going that do not wait for each other.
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

// keep uses a result, so that the compiler computes it.
//
//go:noinline
func keep[T dot.Float](T) {}
