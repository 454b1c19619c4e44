package testkit

import (
	"fmt"
	"math"

	"github.com/fastforward/fastforward/dot"
)

// Bits returns the representation of x widened to float64, with all NaNs as one.
func Bits[T dot.Float](x T) uint64 {
	if math.IsNaN(float64(x)) {
		return math.MaxUint64
	}
	return math.Float64bits(float64(x))
}

// SameBits returns an error unless the slices have the same [Bits].
func SameBits[T dot.Float](got, want []T) error {
	return compare(got, want, func(i int) bool { return Bits(got[i]) == Bits(want[i]) })
}

// Within returns an error unless each element is within its bound of the one
// wanted. Nothing is within any bound of NaN, not even NaN.
func Within[T dot.Float](got, want []T, bound func(i int) float64) error {
	return compare(got, want, func(i int) bool { return math.Abs(float64(got[i])-float64(want[i])) <= bound(i) })
}

// Absolute returns the same bound for every element.
func Absolute(bound float64) func(int) float64 { return func(int) float64 { return bound } }

func compare[T dot.Float](got, want []T, agrees func(i int) bool) error {
	if len(got) != len(want) {
		return fmt.Errorf("got %d elements, want %d", len(got), len(want))
	}
	for i := range got {
		if !agrees(i) {
			return fmt.Errorf("element %d of %d is %v, want %v", i, len(got), got[i], want[i])
		}
	}
	return nil
}

// Agree checks a result against a statement of the order of summation: bit for
// bit on a SIMD path, and within the bound on the generic one.
func Agree[T dot.Float](p dot.Path, got, want []T, bound func(i int) float64) error {
	if p == dot.Generic {
		return Within(got, want, bound)
	}
	return SameBits(got, want)
}
