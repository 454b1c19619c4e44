package kernel

import "github.com/fastforward/fastforward/dot"

// An operatorKernel combines rows whose starts are the strides apart. Those of dst follow each other.
type operatorKernel[T dot.Float] func(dst, a, b, c *T, width, rows, aStride, bStride, cStride int)

// Combine sets each element of dst, which has rows of the given width, from
// the same element of a, b and c. An operand has as many rows as dst, or one
// row that serves for all. Only Select reads c, but it must be such an operand too.
func (s *Set[T]) Combine(op Operator, dst, a, b, c []T, width int) {
	if len(a) == len(dst) && len(b) == len(dst) && len(c) == len(dst) {
		if width = len(dst); width > 0 && width <= maxElements {
			s.operators[op](&dst[0], &a[0], &b[0], &c[0], width, 1, 0, 0, 0)
			return
		}
	}
	strides := [...]int{stride(a, dst, width), stride(b, dst, width), stride(c, dst, width)}
	if s.worthJoining(len(dst), width) {
		s.combineJoined(op, dst, [...][]T{a, b, c}, strides, width)
		return
	}
	s.combine(op, dst, [...][]T{a, b, c}, strides, width)
}

func (s *Set[T]) combine(op Operator, dst []T, x [3][]T, strides [3]int, width int) {
	inPieces[T](len(dst), width, func(r, rows, i, n int) {
		s.operators[op](&dst[r*width+i], &x[0][r*strides[0]+i], &x[1][r*strides[1]+i], &x[2][r*strides[2]+i],
			n, rows, strides[0], strides[1], strides[2])
	})
}

func (s *Set[T]) combineJoined(op Operator, dst []T, x [3][]T, strides [3]int, width int) {
	var memory [3][maxJoinedWidth]T
	joined := joinedWidth[T](width)
	for i := range x {
		switch {
		case strides[i] != 0:
			strides[i] = joined
		case i == 2 && op != Select:
			x[i] = x[0]
		default:
			x[i] = repeated(memory[i][:joined], x[i])
		}
	}
	s.combine(op, dst, x, strides, joined)
}

// combineWith is Combine with one number for every element of the second operand.
func (s *Set[T]) combineWith(op Operator, dst, a []T, b T) {
	one := onStack([]T{b})
	s.Combine(op, dst, a, one, a, 1)
}

// Narrow rows leave most lanes idle, and each costs a tail. So several are
// joined into one, and an operand of one row is repeated to match.
const maxJoinedWidth, minJoinedRows = 256, 48

func (s *Set[T]) worthJoining(elements, width int) bool {
	return elements >= minJoinedRows*width && width <= maxJoinedWidth/2 && width&(s.lanes-1) != 0
}

// joinedWidth is a multiple of width, and if possible of the vectors too.
func joinedWidth[T dot.Float](width int) int {
	if whole := width * Padded[T](1); whole <= maxJoinedWidth {
		return whole * max(1, 4/width)
	}
	return maxJoinedWidth / width * width
}

// repeated fills memory on the stack with copies of a row, and returns it for a kernel.
func repeated[T dot.Float](memory, row []T) []T {
	for filled := copy(memory, row); filled < len(memory); {
		filled += copy(memory[filled:], memory[:filled])
	}
	return onStack(memory)
}

// stride returns the elements from one row of an operand to the next: 0 if one serves for all.
func stride[T dot.Float](operand, dst []T, width int) int {
	switch len(operand) {
	case len(dst):
		return width
	case width:
		return 0
	}
	panic("kernel: an operand has neither one row nor all")
}
