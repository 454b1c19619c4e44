package kernel

import "github.com/fastforward/fastforward/dot"

// A stripSumsKernel sums the products of each row of a with each of the first
// lanes columns of a strip. Both are padded with zeros to a depth of whole lines.
type stripSumsKernel[T dot.Float] func(dst, a, strip *T, rows, lines, dstStride, lanes int)

// gridColumns returns n if the pairs join each of some consecutive runs of a
// with each of n consecutive runs of b, as a matrix product does, and otherwise 0.
// For runs of 4, the starts [0 0 0 4 4 4] and [0 4 8 0 4 8] give 3.
func gridColumns(aStarts, bStarts []int, length int) (n int) {
	for n < len(aStarts) && aStarts[n] == aStarts[0] {
		n++
	}
	for i := range aStarts {
		if aStarts[i] != aStarts[0]+i/n*length || bStarts[i] != bStarts[0]+i%n*length || len(aStarts)%n != 0 {
			return 0
		}
	}
	return n
}

// runGrid transposes the runs of b, so that no sum has to be folded across lanes.
func (p *ProductSums[T]) runGrid(dst, a, b []T, w *Workspace[T]) {
	s, n, depth := p.set, p.columns, Padded[T](p.length)
	rowsPerCall, stripSize := maxElements/depth, 2*s.lanes*depth
	memory := w.rowsFor(stripSize + min(len(dst)/n, rowsPerCall)*depth)
	a, b = a[p.pairs[0].a/sizeOf[T]():], b[p.pairs[0].b/sizeOf[T]():]
	for r := 0; r*n < len(dst); r += rowsPerCall {
		rows, x := min(len(dst)/n-r, rowsPerCall), a[r*p.length:]
		if depth != p.length {
			clear(memory)
			s.copyRows(memory[stripSize:], x, rows, p.length, depth, p.length)
			x = memory[stripSize:]
		}
		for column := 0; column < n; column += s.lanes {
			lanes := min(n-column, s.lanes)
			preempt()
			s.transposeStrip(&memory[0], &b[column*p.length], lanes, p.length, p.length)
			s.stripSums(&dst[r*n+column], &x[0], &memory[0], rows, depth/Padded[T](1), n, lanes)
		}
	}
}
