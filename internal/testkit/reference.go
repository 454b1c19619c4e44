package testkit

import (
	"math"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
)

// FMA returns x*y + z, rounded once.
func FMA[T dot.Float](x, y, z T) T {
	if !Is32[T]() {
		return T(math.FMA(float64(x), float64(y), float64(z)))
	}
	// The product is exact in float64. Rounding the sum to an odd last bit
	// whenever it is inexact keeps the second rounding from going astray.
	product := float64(float64(x) * float64(y))
	sum := product + float64(z)
	fromZ := sum - product
	lost := (product - (sum - fromZ)) + (float64(z) - fromZ)
	if math.Abs(lost) > 0 && math.Float64bits(sum)&1 == 0 {
		sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return T(sum)
}

// Fold adds the upper half of the sums to the lower half until one is left.
func Fold[T dot.Float](sums []T) T {
	for half := len(sums) / 2; half > 0; half /= 2 {
		for i := range half {
			sums[i] += sums[i+half]
		}
	}
	return sums[0]
}

// Product states the order in which the SIMD paths sum a dot product.
func Product[T dot.Float](a, b []T) (total T) {
	const block = 32768
	for from := 0; from < len(a); from += block {
		total += partialSums(a[from:min(from+block, len(a))], b[from:], lanesIn[T](256))
	}
	return total
}

func lanesIn[T dot.Float](bytes int) int { return bytes / int(unsafe.Sizeof(T(0))) }

func partialSums[T dot.Float](a, b []T, lanes int) T {
	sums := make([]T, lanes)
	for i := range a {
		sums[i%lanes] = FMA(a[i], b[i], sums[i%lanes])
	}
	return Fold(sums)
}

// Neuron states how the SIMD paths compute one of the outputs of a dense layer.
func Neuron[T dot.Float](weights, x []T, bias T, outputs int) T {
	in, lanes := len(x), 1
	if in > 16 && outputs < 16 && outputs*(in+128) <= 20*in {
		if in >= 512 && outputs <= 2 || in > 8192 {
			return Product(weights, x) + (bias + 0)
		}
		lanes = lanesIn[T](64)
	}
	return partialSums(weights, x, lanes) + (bias + 0)
}

// SumBound bounds the difference between two ways of computing Σ a[i]*b[i] + c.
// In any order, fused or not, no term is rounded more than n = len(a)+1 times,
// so each result is within γ = nu/(1-nu) times the sum of the magnitudes of the
// exact one, where u is half of epsilon. Underflow is not covered.
func SumBound[T dot.Float](a, b []T, c T) float64 {
	magnitude := math.Abs(float64(c))
	for i := range a {
		magnitude += math.Abs(float64(a[i]) * float64(b[i]))
	}
	epsilon, _, _ := Limits[T]()
	nu := float64(len(a)+1) * epsilon / 2
	return 2 * nu / (1 - nu) * magnitude
}
