package kernel

import (
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/kernel"
)

// An outerKernel computes count tiles of a block, one below the other, from depth
// rows of a and b. It starts from zero, or from the block if resume is 1.
type outerKernel[T dot.Float] func(dst, a, b *T, depth, count, aStride, bStride, resume int)

// maxDepth is the most rows in one call. A strip of that many stays in a level-1
// cache even if they are a power of two apart. It does not affect a result.
const maxDepth = 32

// Rows are the rows of a batch, from some column on.
type Rows[T dot.Float] struct {
	Values []T
	Stride int
}

// Outer sums the outer products of n rows of a and b, as one chain of fused
// multiply-adds in row order. The chain starts from zero unless resume is set.
//
//	for k := range n {
//		dst[i][j] += a[k][i] * b[k][j] // for i < height and j < width
//	}
//
// The width is rounded up to whole cache lines, which b must have.
func (s *Set[T]) Outer(dst Block[T], a, b Rows[T], n, height, width int, resume bool) {
	line, strip := kernel.Padded[T](1), Strip[T]()
	width = kernel.Padded[T](width)
	_, _, _ = dst[(height-1)*strip+width-1], a.Values[(n-1)*a.Stride+height-1], b.Values[(n-1)*b.Stride+width-1]
	for k := 0; k < n; k += maxDepth {
		flag := 0
		if resume || k > 0 {
			flag = 1
		}
		for i := 0; i < height; {
			rows := tileRows
			if height-i < rows || s.outer[rows][1] == nil {
				rows = 1
			}
			count, lines := (height-i)/rows, stripLines
			if width < strip || s.outer[rows][lines] == nil {
				lines = 1
			}
			for j := 0; j < width; j += lines * line {
				s.outer[rows][lines].call(&dst[i*strip+j], &a.Values[k*a.Stride+i], &b.Values[k*b.Stride+j],
					min(n-k, maxDepth), count, a.Stride, b.Stride, flag)
			}
			i += rows * count
		}
	}
}

// call has a stack check, at which the runtime can stop the goroutine. Assembly has none.
//
//go:noinline
func (f outerKernel[T]) call(dst, a, b *T, depth, count, aStride, bStride, resume int) {
	f(dst, a, b, depth, count, aStride, bStride, resume)
}

// outerGeneric is the twin of the tile of one row and one line. It converts each
// product so that the compiler does not fuse it on some architectures only.
func outerGeneric[T dot.Float](dst, a, b *T, depth, count, aStride, bStride, resume int) {
	line := kernel.Padded[T](1)
	factors, lanes := unsafe.Slice(a, (depth-1)*aStride+count), unsafe.Slice(b, (depth-1)*bStride+line)
	for i := range count {
		sums := row(dst, i*Strip[T](), line)
		if resume == 0 {
			clear(sums)
		}
		for j := 0; j < line; j += 4 {
			s0, s1, s2, s3 := sums[j], sums[j+1], sums[j+2], sums[j+3]
			for k := range depth {
				f, x := factors[k*aStride+i], (*[4]T)(lanes[k*bStride+j:])
				s0, s1, s2, s3 = s0+T(f*x[0]), s1+T(f*x[1]), s2+T(f*x[2]), s3+T(f*x[3])
			}
			sums[j], sums[j+1], sums[j+2], sums[j+3] = s0, s1, s2, s3
		}
	}
}

func row[T dot.Float](first *T, offset, width int) []T {
	return unsafe.Slice(first, offset+width)[offset:]
}
