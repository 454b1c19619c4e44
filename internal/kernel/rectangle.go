package kernel

import "github.com/fastforward/fastforward/dot"

// These move a rectangle of elements bit for bit. Strides count elements, and dst does not overlap src.

// CopyRows sets dst[r][c] = src[r][c]. The rows of src may overlap each other, as the windows of a convolution do.
func (s *Set[T]) CopyRows(dst, src []T, rows, columns, dstStride, srcStride int) {
	inPieces[T](rows*columns, columns, func(r, rows, c, n int) {
		s.copyRows(dst[r*dstStride+c:], src[r*srcStride+c:], rows, n, dstStride, srcStride)
	})
}

// copyRows is CopyRows for what is small enough for one call.
func (s *Set[T]) copyRows(dst, src []T, rows, columns, dstStride, srcStride int) {
	span := Span{Length: columns}
	s.copySpans(rectangle(dst, rows, columns, dstStride), rectangle(src, rows, columns, srcStride), noescape(&span), 1, rows, dstStride, srcStride)
}

// Transpose sets dst[c][r] = src[r][c].
func (s *Set[T]) Transpose(dst, src []T, rows, columns, dstStride, srcStride int) {
	const side = 64 // of a block whose lines stay in the level-1 cache until they are used up
	for r := 0; r < rows; r += side {
		for c := 0; c < columns; c += side {
			preempt()
			height, width := min(rows-r, side), min(columns-c, side)
			s.transpose(rectangle(dst[c*dstStride+r:], width, height, dstStride), rectangle(src[r*srcStride+c:], height, width, srcStride),
				height, width, dstStride, srcStride)
		}
	}
}

// rectangle returns the first element of x, and panics unless x also has the last.
func rectangle[T dot.Float](x []T, rows, columns, stride int) *T {
	_ = x[(rows-1)*stride+columns-1]
	return &x[0]
}

func transposeGeneric[T dot.Float](dst, src *T, rows, columns, dstStride, srcStride int) {
	out := row(dst, 0, (columns-1)*dstStride+rows)
	for r := range rows {
		for c, x := range row(src, r*srcStride, columns) {
			out[c*dstStride+r] = x
		}
	}
}
