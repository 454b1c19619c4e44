package npy

import (
	"fmt"
	"math"

	"github.com/fastforward/fastforward/internal/modelfile"
)

// Elements are a stretch of an array, in row-major order, not yet converted.
type Elements struct {
	dtype dtype
	raw   []byte // little-endian
}

// Len returns the number of elements.
func (e Elements) Len() int { return len(e.raw) / e.dtype.size }

// From leaves out the first n elements.
func (e Elements) From(n int) Elements { return Elements{e.dtype, e.raw[n*e.dtype.size:]} }

// Floats fills values with the first elements, rounded to T. With an error,
// it returns the index of the element at fault.
func Floats[T float32 | float64](values []T, e Elements) (int, error) {
	d := e.dtype
	for i := range values {
		switch bits := d.bits(e.raw[i*d.size:]); {
		case d.precision != 0:
			x := modelfile.FromBits(d.precision, bits)
			if values[i] = T(x); math.IsInf(float64(values[i]), 0) && !math.IsInf(x, 0) {
				return i, fmt.Errorf("%g is too large for %T", x, values[i])
			}
		case d.signed:
			values[i] = T(int64(bits))
		default:
			values[i] = T(bits)
		}
	}
	return 0, nil
}

// Ints is [Floats] for values that must be exact.
func Ints(values []int64, e Elements) (int, error) {
	d := e.dtype
	// Up to here, no other whole number rounds to the same float.
	largest := [...]float64{modelfile.Float16: 1<<11 - 1, modelfile.Float32: 1<<24 - 1, modelfile.Float64: 1<<53 - 1}[d.precision]
	for i := range values {
		bits := d.bits(e.raw[i*d.size:])
		if d.precision == 0 {
			if values[i] = int64(bits); values[i] < 0 && !d.signed {
				return i, fmt.Errorf("%d is too large for int64", bits)
			}
			continue
		}
		switch x := modelfile.FromBits(d.precision, bits); {
		case x != math.Trunc(x):
			return i, fmt.Errorf("%g is not a whole number", x)
		case math.Abs(x) > largest:
			return i, fmt.Errorf("%.0f may have been rounded, since the array is %v: save integers as int64, or in a CSV file", x, d.precision)
		default:
			values[i] = int64(x)
		}
	}
	return 0, nil
}
