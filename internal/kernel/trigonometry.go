package kernel

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
)

// A sineKernel is sine for each element, but copies those that are too large
// for it to reduce. left is 0 if there were none.
type sineKernel[T dot.Float] func(dst, src *T, n int, quarterTurns T) (left T)

// finishSine makes a function of a sineKernel. No result is beyond ±1, so
// any such element is one that the kernel has left for Go to compute.
func finishSine[T dot.Float](kernel sineKernel[T], quarterTurns int) func(dst, src *T, n int, a, b T) {
	return func(dst, src *T, n int, _, _ T) {
		if kernel(dst, src, n, T(quarterTurns)) == 0 {
			return
		}
		out := unsafe.Slice(dst, n)
		for i, x := range out {
			if x < -1 || x > 1 {
				out[i] = T(sine(float64(x), quarterTurns))
			}
		}
	}
}

// sine returns sin(x + quarterTurns × π/2), for 0 or 1 quarter turns. Unlike
// math.Sin it is accurate next to its zeros, and the same on every architecture.
func sine(x float64, quarterTurns int) float64 {
	r, turns := math.Abs(x), quarterTurns
	switch {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return math.NaN()
	case r > math.Pi/4:
		r, turns = inQuarterTurns(r)
		turns += quarterTurns
	}
	if quarterTurns == 0 && math.Signbit(x) {
		turns += 2
	}
	square := r * r
	y := math.FMA(square*r, horner(sinSeries, square), r)
	if turns&1 != 0 {
		y = math.FMA(square, horner(cosSeries, square), 1)
	}
	if turns&2 != 0 {
		return -y
	}
	return y
}

// Taylor's series after their first terms.
var (
	sinSeries = []float64{-1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880, -1.0 / 39916800, 1.0 / 6227020800, -1.0 / 1307674368000, 1.0 / 355687428096000}
	cosSeries = []float64{-1.0 / 2, 1.0 / 24, -1.0 / 720, 1.0 / 40320, -1.0 / 3628800, 1.0 / 479001600, -1.0 / 87178291200, 1.0 / 20922789888000}
)

// twoOverPi is 2/π in base 2⁶⁴, from its whole part on.
var twoOverPi = [...]uint64{
	0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
	0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
	0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
	0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
}

// inQuarterTurns writes x, which is at least 1/2, as r + turns × π/2 modulo 2π,
// with |r| up to π/4. It multiplies by only those 192 bits of 2/π that matter:
// the earlier ones give whole turns. This is Payne and Hanek's method.
func inQuarterTurns(x float64) (r float64, turns int) {
	mantissa, exponent := math.Float64bits(x)&(1<<52-1)|1<<52, int(math.Float64bits(x)>>52)-1075
	first, shift := (exponent+62)/64, (exponent+62)%64
	var product [3]uint64 // with 2 bits before the point
	var carry uint64
	for i := 2; i >= 0; i-- {
		high, low := bits.Mul64(mantissa, twoOverPi[first+i]<<shift|twoOverPi[first+i+1]>>(64-shift))
		product[i], carry = bits.Add64(low, carry, 0)
		carry += high
	}
	high, low, sign := product[0]<<2|product[1]>>62, product[1]<<2|product[2]>>62, 1.0
	turns = int(product[0] >> 62)
	if high>>63 == 1 { // the next quarter turn is nearer
		high, low, sign, turns = ^high, ^low, -1, turns+1
	}
	zeros := bits.LeadingZeros64(high)
	digits := high<<zeros | low>>(64-zeros)
	head, tail := float64(digits>>11<<11), float64(digits&(1<<11-1))
	const halfPi = 0x1.921fb54442d18p+0
	r = math.FMA(head, halfPi, math.FMA(head, math.Pi/2-halfPi, tail*halfPi))
	return sign * math.Ldexp(r, -64-zeros), turns
}
