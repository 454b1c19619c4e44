package kernel

import "github.com/fastforward/fastforward/dot"

// Reduce sets dst[i] to the Sum, divided by a, or the Largest of row i of src.
func (s *Set[T]) Reduce(f RowFunction, dst, src []T, width int, a T) {
	src = src[:len(dst)*width]
	if width > MaxRowWidth {
		for i := range dst {
			if dst[i] = s.reduceWide(f, src[i*width:][:width]); f == Sum {
				dst[i] /= a
			}
		}
		return
	}
	// sumShortRows reads a whole cache line from each row, so it pays only for rows that nearly fill one.
	if line := Padded[T](1); f == Sum && len(dst) >= s.lanes && width <= line && width > line-2*s.lanes {
		for len(src) >= line {
			rows := min((len(src)-line)/width+1, maxElements/line) &^ (s.lanes - 1)
			if rows == 0 {
				break
			}
			preempt()
			s.sumShortRows(&dst[0], &src[0], width, rows, a)
			dst, src = dst[rows:], src[rows*width:]
		}
	}
	s.reduceRows(f, dst, src, 1, width, len(dst), a)
}

// reduceRows runs a function that has a fixed number of outputs for each row.
func (s *Set[T]) reduceRows(f RowFunction, dst, src []T, outputs, width, rows int, a T) {
	for rows > 0 {
		count := 1
		if rows > 1 {
			count = min(rows, rowsPerCall(width))
			preempt()
		}
		s.rowFunctions[f](&dst[:count*outputs][0], &src[:count*width][0], width, count, width, a)
		dst, src, rows = dst[count*outputs:], src[count*width:], rows-count
	}
}

// reduceWide returns the Sum or the Largest of a row of any width.
func (s *Set[T]) reduceWide(f RowFunction, x []T) (total T) {
	var memory [1]T
	block := onStack(memory[:])
	for from := 0; from < len(x); from += MaxRowWidth {
		preempt()
		s.rowFunctions[f](&block[0], &x[from], min(len(x)-from, MaxRowWidth), 1, 0, 1)
		switch {
		case from == 0:
			total = block[0]
		case f == Sum:
			total += block[0]
		default:
			total = max(total, block[0])
		}
	}
	return total
}

// An acrossKernel reduces each of the columns of group rows that start stride
// elements apart. If resume is 1, it combines that with dst before it divides.
type acrossKernel[T dot.Float] func(dst, src *T, columns, group, stride, resume int, a T)

// ReduceAcross sees src as blocks of group × stride elements, and reduces each
// along its first axis. It gives the bits that [Set.Reduce] gives for the transposed blocks.
func (s *Set[T]) ReduceAcross(f RowFunction, dst, src []T, group, stride int, a T) {
	if stride == 1 {
		s.Reduce(f, dst, src, group, a)
		return
	}
	columns := stride
	if group*stride > MaxRowWidth {
		columns = Padded[T](max(1, MaxRowWidth/group))
	}
	for ; len(dst) > 0; dst, src = dst[stride:], src[group*stride:] {
		out, block := dst[:stride], src[:group*stride]
		for from := 0; from < group; from += MaxRowWidth {
			divisor := T(1)
			if group-from <= MaxRowWidth {
				divisor = a
			}
			for i := 0; i < stride; i += columns {
				preempt()
				s.across[f](&out[i], &block[from*stride+i], min(stride-i, columns), min(group-from, MaxRowWidth), stride, min(from, 1), divisor)
			}
		}
	}
}
