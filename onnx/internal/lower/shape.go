package lower

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// An integer is a dimension, or an element of an integer constant. It is n
// times the sizes of some of the input's dynamic axes, which lets shape
// arithmetic be folded without knowing the batch size.
type integer struct {
	n       int64
	dynamic uint8 // bit i stands for axis i of the input
}

var one = fixed(1)

func fixed(n int) integer { return integer{n: int64(n)} }

func (a integer) isFixed() bool { return a.dynamic == 0 }

// over returns a/b, if that is a whole number whatever the dynamic sizes are.
func (a integer) over(b integer) (quotient integer, ok bool) {
	if b.n == 0 || a.n%b.n != 0 || b.dynamic&^a.dynamic != 0 {
		return integer{}, false
	}
	return integer{a.n / b.n, a.dynamic &^ b.dynamic}, true
}

func (a integer) String() string {
	switch {
	case a.isFixed():
		return strconv.FormatInt(a.n, 10)
	case a.n == 1:
		return "N"
	default:
		return fmt.Sprintf("%dN", a.n)
	}
}

// A shape has passed check, unless it is a part or a permutation of one that has.
type shape []integer

func fixedShape(dims []int64) shape {
	s := make(shape, len(dims))
	for i, d := range dims {
		s[i].n = d
	}
	return s
}

func (s shape) check() error {
	dims := make([]int64, len(s))
	var seen uint8
	for i, d := range s {
		if seen&d.dynamic != 0 {
			return ErrMixesRows
		}
		dims[i], seen = d.n, seen|d.dynamic
	}
	return ir.CheckDims(dims)
}

func (s shape) size() integer {
	product := one
	for _, d := range s {
		product = integer{product.n * d.n, product.dynamic | d.dynamic}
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

// axis resolves an axis that counts from the end when it is negative.
func (s shape) axis(a int64) (int, error) {
	rank := int64(len(s))
	if a < -rank || a >= rank {
		return 0, fmt.Errorf("shape %v has no axis %d", s, a)
	}
	return int((a + rank) % rank), nil
}

func (s shape) axes(list []int64) ([]int, error) {
	var axes []int
	for _, a := range list {
		axis, err := s.axis(a)
		if err != nil {
			return nil, err
		}
		if slices.Contains(axes, axis) {
			return nil, errors.New("an axis is given twice")
		}
		axes = append(axes, axis)
	}
	return axes, nil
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
func broadcastShapes(a, b shape) (shape, error) {
	out := a.padded(len(b))
	for i, d := range b.padded(len(a)) {
		switch {
		case d == one || d == out[i]:
		case out[i] == one:
			out[i] = d
		default:
			return nil, fmt.Errorf("shapes %v and %v do not broadcast", a, b)
		}
	}
	return out, out.check()
}
