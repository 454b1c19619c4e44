package batch

import (
	"math"
	"slices"
	"strconv"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// Values are the elements of one field, row after row, in the slice that suits
// its type. Booleans are the integers 1 and 0.
type Values[T dot.Float] struct {
	forward.Field
	// Whole marks floats that stand for integers or booleans, and so can also be NaN.
	Whole bool

	Floats []T
	Ints   []int64
	Texts  []string

	// With an open axis, these are the steps of each row along Axis and InnerAxis, the latter 1 if there is none.
	Lengths, InnerLengths []int
	ends                  []int // of each row's elements
}

// Start returns the index of a row's first element, or for the row after the last, the number of elements.
func (v *Values[T]) Start(row int) int {
	if v.Axis == "" || row == 0 {
		return row * v.Width
	}
	return v.ends[row-1]
}

// Locate returns the row of an element, and its index within that.
func (v *Values[T]) Locate(i int) (row, column int) {
	if row = i / v.Width; v.Axis != "" {
		row, _ = slices.BinarySearch(v.ends, i+1)
	}
	return row, i - v.Start(row)
}

// AddLength notes the steps of one more row of a field with an open axis.
func (v *Values[T]) AddLength(steps, innerSteps int) {
	v.ends = append(v.ends, v.Start(len(v.ends))+steps*innerSteps*v.Width)
	v.Lengths, v.InnerLengths = append(v.Lengths, steps), append(v.InnerLengths, innerSteps)
}

// Resize keeps the first rows. Any that it adds have arbitrary contents, and with an open axis must have their lengths.
func (v *Values[T]) Resize(rows int) {
	if v.Axis != "" {
		v.Lengths, v.InnerLengths, v.ends = v.Lengths[:rows], v.InnerLengths[:rows], v.ends[:rows]
	}
	switch n := v.Start(rows); v.Type {
	case forward.Float:
		v.Floats = resized(v.Floats, n)
	case forward.Text:
		v.Texts = resized(v.Texts, n)
	default:
		v.Ints = resized(v.Ints, n)
	}
}

// BitsOf returns the size of T.
func BitsOf[T dot.Float]() int { return 8 * int(unsafe.Sizeof(T(0))) }

func resized[E any](s []E, n int) []E { return slices.Grow(s, max(0, n-len(s)))[:n] }

// AppendNumber appends element i. A float has the fewest digits that read back to the same bits.
func (v *Values[T]) AppendNumber(text []byte, i int) []byte {
	switch {
	case v.Type != forward.Float:
		return strconv.AppendInt(text, v.Ints[i], 10)
	case v.Whole && math.Abs(float64(v.Floats[i])) < math.MaxInt64:
		return strconv.AppendInt(text, int64(v.Floats[i]), 10)
	}
	return strconv.AppendFloat(text, float64(v.Floats[i]), 'g', -1, BitsOf[T]())
}
