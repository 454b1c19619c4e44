package lower

import (
	"slices"
	"strings"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A shape has passed checked, unless it is a part or a permutation of one that has.
type shape []integer

func fixedShape(dims []int64) shape {
	s := make(shape, len(dims))
	for i, d := range dims {
		s[i].n = d
	}
	return s
}

func (s shape) checked() shape {
	dims := make([]int64, len(s))
	seen := uint16(rowNumber)
	for i, d := range s {
		if seen&d.unknowns != 0 || d.plus != 0 {
			panic(mixesRows)
		}
		dims[i], seen = d.n, seen|d.unknowns
	}
	if err := ir.CheckDims(dims); err != nil {
		if slices.Min(dims) >= 0 {
			panic(unsupported("%v", err))
		}
		check(err)
	}
	return s
}

func (s shape) size() integer {
	product := one
	for _, d := range s {
		product = linear(product.n*d.n, product.unknowns|d.unknowns, 0)
	}
	return product
}

// count is the size of a shape that has no dynamic axis.
func (s shape) count() int { return int(s.size().n) }

// padded returns s with axes of size 1 put in front, up to the given rank.
func (s shape) padded(rank int) shape {
	return append(slices.Repeat(shape{one}, max(rank-len(s), 0)), s...)
}

// replaced returns s with dims in the place of one axis.
func (s shape) replaced(axis int, dims ...integer) shape {
	return slices.Concat(s[:axis], dims, s[axis+1:])
}

// merged returns s as fewer axes, each after the first of which begins at one of the cuts.
func (s shape) merged(cuts ...int) shape {
	var out shape
	from := 0
	for _, cut := range cuts {
		out, from = append(out, s[from:cut].size()), cut
	}
	return append(out, s[from:].size())
}

// reduced returns s without the given axes, or with them of size 1.
func (s shape) reduced(axes []int, keep bool) (out shape) {
	for axis, d := range s {
		if !slices.Contains(axes, axis) {
			out = append(out, d)
		} else if keep {
			out = append(out, one)
		}
	}
	return out
}

// axis resolves an axis that counts from the end when it is negative.
func (s shape) axis(a int64) int {
	rank := int64(len(s))
	if a < -rank || a >= rank {
		panic(invalid("shape %v has no axis %d", s, a))
	}
	return int((a + rank) % rank)
}

func (s shape) axes(list []int64) []int {
	var axes []int
	for _, a := range list {
		if slices.Contains(axes, s.axis(a)) {
			panic(invalid("an axis is given twice"))
		}
		axes = append(axes, s.axis(a))
	}
	return axes
}

// axesFrom lists first and the axes after it.
func (s shape) axesFrom(first int) []int {
	var axes []int
	for axis := first; axis < len(s); axis++ {
		axes = append(axes, axis)
	}
	return axes
}

func (s shape) String() string {
	dims := make([]string, len(s))
	for i, d := range s {
		dims[i] = d.String()
	}
	return "[" + strings.Join(dims, ",") + "]"
}

// broadcastShapes applies NumPy's rule.
func broadcastShapes(a, b shape) shape {
	out := a.padded(len(b))
	for i, d := range b.padded(len(a)) {
		switch {
		case d == one || d == out[i]:
		case out[i] == one:
			out[i] = d
		case !d.isFixed() || !out[i].isFixed():
			panic(invalid("shapes %v and %v do not broadcast for every batch: %w", a, b, errMixesRows))
		default:
			panic(invalid("shapes %v and %v do not broadcast", a, b))
		}
	}
	return out.checked()
}

// checkFits is ONNX's unidirectional broadcasting.
func checkFits(parameter, data shape) {
	if !slices.Equal(broadcastShapes(data, parameter), data) {
		panic(invalid("a parameter of shape %v does not fit data of shape %v", parameter, data))
	}
}
