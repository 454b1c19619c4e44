package kernel

import "github.com/fastforward/fastforward/dot"

// A Factor is a computed k×n matrix that many rows are multiplied by, such as the
// keys of one head of attention. It is packed in the panels of a [Dense], for the
// same tiles. The zero value is ready, and keeps its memory from one matrix to the next.
type Factor[T dot.Float] struct {
	set    *Set[T]
	k, n   int
	panel  int // columns in a panel
	stride int // lines in a panel
	memory []T
}

// Pack copies a k×n matrix, or the transpose of an n×k one, whose rows start
// stride elements apart in b. Subnormal elements become zero, as weights do.
func (f *Factor[T]) Pack(s *Set[T], b []T, k, n, stride int, transposed bool) {
	const block = 256 // lines that stay in the level-1 cache until they are filled
	f.set, f.k, f.n, f.panel, f.stride = s, k, n, Padded[T](1), k|1
	if size := Padded[T](n) * f.stride; size > len(f.memory) {
		f.memory = Aligned[T](size + size/4)
	}
	for column := 0; column < n; column += f.panel {
		for from, width := 0, min(n-column, f.panel); from < k; from += block {
			preempt()
			dst, depth := &f.memory[column*f.stride+from*f.panel], min(k-from, block)
			if transposed {
				s.transposeWeights(dst, &b[column*stride+from:][:(width-1)*stride+depth][0], width, depth, f.panel, stride)
			} else {
				s.moveWeights(dst, &b[from*stride+column:][:(depth-1)*stride+width][0], depth, width, f.panel, stride)
			}
		}
	}
}

// Multiply sets rows of n elements in dst to the products of rows of k elements in a with
// the matrix. Each is one chain in the order of k, and no zero is skipped: 0 × NaN is NaN.
func (f *Factor[T]) Multiply(dst, a []T, rows, dstStride, aStride int) {
	_, _ = dst[(rows-1)*dstStride+f.n-1], a[(rows-1)*aStride+f.k-1]
	if f.set.path == dot.Generic {
		f.multiplyGeneric(dst, a, rows, dstStride, aStride)
		return
	}
	panels := f.memory[:Padded[T](f.n)*f.stride]
	layer := Dense[T]{ // whose bias is never read
		set: f.set, in: f.k, out: dstStride, xStride: aStride, panel: f.panel, line: f.panel, stride: f.stride,
		weights: panels, bias: panels, rawSums: true,
	}
	layer.runBatch(dst, a, rows, 0, f.n)
}

func (f *Factor[T]) multiplyGeneric(dst, a []T, rows, dstStride, aStride int) {
	for column := 0; column < f.n; column += f.panel {
		panel := f.memory[column*f.stride:]
		for r := range rows {
			sums := dst[r*dstStride+column:][:min(f.n-column, f.panel)]
			clear(sums)
			for i, x := range a[r*aStride:][:f.k] {
				for j, z := range panel[i*f.panel:][:len(sums)] {
					sums[j] += T(x * z)
				}
			}
		}
	}
}
