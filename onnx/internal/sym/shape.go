package sym

import (
	"slices"
	"strings"

	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A Shape lists the sizes of a tensor's axes. Its methods trust that their product cannot
// overflow, so sizes that come from a file go through [Shape.Checked] first.
type Shape []Int

// FixedShape returns a shape without unknowns.
func FixedShape(dims []int64) Shape {
	s := make(Shape, len(dims))
	for i, d := range dims {
		s[i].N = d
	}
	return s
}

// Ones returns a shape of one element.
func Ones(rank int) Shape { return slices.Repeat(Shape{One}, rank) }

// Checked returns s if a tensor can have it: it is within the limits of package ir, and each row
// adds as many elements to it. [2N,3] passes, while [N,N] and [N+1] mix rows.
func (s Shape) Checked() Shape {
	dims := make([]int64, len(s))
	seen := uint16(RowNumber)
	for i, d := range s {
		if seen&d.Unknowns != 0 || d.Plus != 0 {
			panic(MixesRows)
		}
		dims[i], seen = d.N, seen|d.Unknowns
	}
	if err := ir.CheckDims(dims); err != nil {
		if slices.Min(dims) >= 0 {
			panic(fail.Unsupported("%v", err))
		}
		fail.Check(err)
	}
	s.Size() // which refuses three open axes
	return s
}

// Size returns the number of elements.
func (s Shape) Size() Int {
	product := One
	for _, d := range s {
		product = linear(product.N*d.N, product.Unknowns|d.Unknowns, product.Axes.times(d.Axes), 0)
	}
	return product
}

// Count is the size with 1 for each unknown: 12 for [3,4], and for [N,3,4].
func (s Shape) Count() int { return int(s.Size().N) }

// Padded returns s with axes of size 1 put in front, up to the given rank.
func (s Shape) Padded(rank int) Shape {
	return append(Ones(max(rank-len(s), 0)), s...)
}

// Replaced returns s with dims in the place of one axis.
func (s Shape) Replaced(axis int, dims ...Int) Shape {
	return slices.Concat(s[:axis], dims, s[axis+1:])
}

// Merged joins the axes between the cuts: [N,2,3,4] with cuts 1 and 3 becomes [N,6,4].
func (s Shape) Merged(cuts ...int) Shape {
	var out Shape
	from := 0
	for _, cut := range cuts {
		out, from = append(out, s[from:cut].Size()), cut
	}
	return append(out, s[from:].Size())
}

// Reduced returns s without the given axes, or with them of size 1.
func (s Shape) Reduced(axes []int, keep bool) (out Shape) {
	for axis, d := range s {
		if !slices.Contains(axes, axis) {
			out = append(out, d)
		} else if keep {
			out = append(out, One)
		}
	}
	return out
}

// Axis resolves an axis that counts from the end when it is negative.
func (s Shape) Axis(a int64) int {
	rank := int64(len(s))
	if a < -rank || a >= rank {
		panic(fail.Invalid("shape %v has no axis %d", s, a))
	}
	return int((a + rank) % rank)
}

// Axes resolves a list of different axes.
func (s Shape) Axes(list []int64) []int {
	var axes []int
	for _, a := range list {
		if slices.Contains(axes, s.Axis(a)) {
			panic(fail.Invalid("an axis is given twice"))
		}
		axes = append(axes, s.Axis(a))
	}
	return axes
}

// AxesFrom lists first and the axes after it.
func (s Shape) AxesFrom(first int) []int {
	var axes []int
	for axis := first; axis < len(s); axis++ {
		axes = append(axes, axis)
	}
	return axes
}

func (s Shape) String() string {
	dims := make([]string, len(s))
	for i, d := range s {
		dims[i] = d.String()
	}
	return "[" + strings.Join(dims, ",") + "]"
}

// Broadcast returns the shape that a and b have together, by NumPy's rule.
func Broadcast(a, b Shape) Shape {
	out := a.Padded(len(b))
	for i, d := range b.Padded(len(a)) {
		switch {
		case d == One || d == out[i]:
		case out[i] == One:
			out[i] = d
		case !d.IsFixed() || !out[i].IsFixed():
			panic(fail.Invalid("shapes %v and %v do not broadcast for every batch: %w", a, b, ErrMixesRows))
		default:
			panic(fail.Invalid("shapes %v and %v do not broadcast", a, b))
		}
	}
	return out.Checked()
}

// CheckFits is ONNX's unidirectional broadcasting.
func CheckFits(parameter, data Shape) {
	if !slices.Equal(Broadcast(data, parameter), data) {
		panic(fail.Invalid("a parameter of shape %v does not fit data of shape %v", parameter, data))
	}
}

// LastOrder returns the order of s's axes that puts the given ones last.
func (s Shape) LastOrder(axes ...int) []int {
	return append(slices.DeleteFunc(s.AxesFrom(0), func(axis int) bool { return slices.Contains(axes, axis) }), axes...)
}

// Pick returns the sizes of the given axes, in that order.
func (s Shape) Pick(axes []int) Shape {
	picked := make(Shape, len(axes))
	for i, axis := range axes {
		picked[i] = s[axis]
	}
	return picked
}
