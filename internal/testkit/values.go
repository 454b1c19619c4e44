package testkit

import (
	"math"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
)

// Is32 reports whether T is float32.
func Is32[T dot.Float]() bool { return unsafe.Sizeof(T(0)) == 4 }

// Limits returns the gap between 1 and the next number, the smallest normal
// number, and the largest number.
func Limits[T dot.Float]() (epsilon, smallest, largest float64) {
	if Is32[T]() {
		return 0x1p-23, 0x1p-126, math.MaxFloat32
	}
	return 0x1p-52, 0x1p-1022, math.MaxFloat64
}

// Values returns n numbers between -1 and 1 that use all their digits. They are
// made from integers, so they are the same on every architecture.
func Values[T dot.Float](seed, n int) []T {
	source := rand.NewPCG(uint64(seed), 1)
	values := make([]T, n)
	for i := range values {
		values[i] = T(float64(int64(source.Uint64())>>10) / (1 << 53))
	}
	return values
}

// Sparse is [Values] with about half of them replaced by +0 or -0.
func Sparse[T dot.Float](seed, n int) []T {
	values := Values[T](seed, n)
	for i, coin := range Values[T](-seed-1, n) {
		if coin < 0 {
			values[i] *= 0
		}
	}
	return values
}

// NaNs returns n NaNs.
func NaNs[T dot.Float](n int) []T { return slices.Repeat([]T{T(math.NaN())}, n) }

// Extremes returns NaN and, with both signs, zero, infinity and the ends of the finite ranges.
func Extremes[T dot.Float]() []T {
	epsilon, smallest, largest := Limits[T]()
	values := NaNs[T](1)
	for _, x := range []float64{0, smallest * epsilon, smallest, 1, largest, math.Inf(1)} {
		values = append(values, T(x), -T(x))
	}
	return values
}
