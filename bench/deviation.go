package bench

import "math"

// Distance is |a − b|, with a NaN infinitely far from everything but another NaN.
func Distance(a, b float64) float64 {
	switch {
	case a == b, math.IsNaN(a) && math.IsNaN(b):
		return 0
	case math.IsNaN(a), math.IsNaN(b):
		return math.Inf(1)
	}
	return math.Abs(a - b)
}

// A Deviation sums up how far results lie from their reference.
type Deviation struct {
	largest            float64
	errors, references float64 // sums of squares
}

// Add counts one result.
func (d *Deviation) Add(got, want float64) {
	distance := Distance(got, want)
	d.largest = max(d.largest, distance)
	d.errors += distance * distance
	if square := want * want; square <= math.MaxFloat64 { // neither NaN nor infinite
		d.references += square
	}
}

// Largest returns the largest [Distance].
func (d Deviation) Largest() float64 { return d.largest }

// Relative returns the root mean square of the errors, divided by that of the reference.
func (d Deviation) Relative() float64 {
	if d.errors == 0 {
		return 0
	}
	return math.Sqrt(d.errors / d.references)
}
