package kernel

import "github.com/fastforward/fastforward/dot"

// A stripKernel multiplies rows of a by a strip of one or two vectors' width in
// b. It reads the last vector of b whole, and writes lastLanes of it. If resume
// is 1, the chains go on from what dst holds.
type stripKernel[T dot.Float] func(dst, a, b *T, rows, depth, dstStride, aStride, bStride, lastLanes, resume int)

// A chainsKernel sets dst[i] to the product of row i of a and row i of b.
type chainsKernel[T dot.Float] func(dst, a, b *T, count, depth, aStride, bStride, resume int)

// A transposeKernel turns up to a vector's worth of rows into one vector of a
// strip of two. It fills the lanes beyond them, and rounds depth up to whole vectors.
type transposeKernel[T dot.Float] func(dst, src *T, rows, depth, srcStride int)

const (
	// maxStripDepth keeps a strip in the level-1 cache.
	maxStripDepth = 128
	// maxProductSteps bounds the rows times the depth of one call.
	maxProductSteps = 16384
	// maxChains is the most outputs of one row for which transposing does not pay.
	maxChains = 8
)

// A matMulShape is m×k times k×n, or times the transpose of n×k.
type matMulShape struct {
	m, k, n    int
	transposed bool
}

// MatMul sets each m×n matrix of dst to the product of an m×k matrix of a and
// a k×n matrix of b, or the transpose of an n×k one. Each output is one chain in the order of k.
func (s *Set[T]) MatMul(dst, a, b []T, m, k, n int, transposed bool, w *Workspace[T]) {
	if m == 1 && n == 1 {
		s.runChains(dst, a[:len(dst)*k], b[:len(dst)*k], k, k)
		return
	}
	p := matMulShape{m, k, n, transposed}
	if n == 1 { // one column lies in memory as one row does, and a row has lanes to fill
		p, a, b = matMulShape{1, k, m, true}, b, a
	}
	for ; len(dst) > 0; dst, a, b = dst[m*n:], a[p.m*k:], b[k*p.n:] {
		out, x, z := dst[:m*n], a[:p.m*k], b[:k*p.n]
		switch {
		case s.path == dot.Generic:
			multiplyGeneric(out, x, z, p)
		case p.transposed && p.m == 1 && p.n <= maxChains:
			s.runChains(out, z, x, k, 0)
		default:
			s.runStrips(out, x, b, p, w) // a strip may reach into the next matrix
		}
	}
}

// runChains multiplies the rows of a by those of b, which start bStride apart.
func (s *Set[T]) runChains(dst, a, b []T, k, bStride int) {
	const count, depth = 64, maxProductSteps / 64
	for i := 0; i < len(dst); i += count {
		for from := 0; from < k; from += depth {
			preempt()
			s.chains(&dst[i], &a[i*k+from], &b[i*bStride+from], min(len(dst)-i, count), min(k-from, depth), k, bStride, min(from, 1))
		}
	}
}

func (s *Set[T]) runStrips(dst, a, b []T, p matMulShape, w *Workspace[T]) {
	const rows = maxProductSteps / maxStripDepth
	for column := 0; column < p.n; column += 2 * s.lanes {
		width, second := min(p.n-column, 2*s.lanes), 0
		if width > s.lanes {
			second = 1
		}
		for from := 0; from < p.k; from += maxStripDepth {
			depth := min(p.k-from, maxStripDepth)
			strip, stride := s.strip(b, p, column, width, from, depth, w)
			for r := 0; r < p.m; r += rows {
				preempt()
				s.strips[second](&dst[r*p.n+column], &a[r*p.k+from], strip, min(p.m-r, rows), depth, p.n, p.k, stride, width-second*s.lanes, min(from, 1))
			}
		}
	}
}

// strip returns some columns and rows of the right factor in whole vectors:
// where they are, or else rearranged in the workspace.
func (s *Set[T]) strip(b []T, p matMulShape, column, width, from, depth int, w *Workspace[T]) (first *T, stride int) {
	whole := (width + s.lanes - 1) &^ (s.lanes - 1)
	if !p.transposed && (from+depth-1)*p.n+column+whole <= len(b) {
		return &b[from*p.n+column], p.n
	}
	stride = 2 * s.lanes
	memory := w.rowsFor(stride * Padded[T](depth))
	if p.transposed {
		for i := 0; i < width; i += s.lanes {
			s.transposeStrip(&memory[i], &b[(column+i)*p.k+from], min(width-i, s.lanes), depth, p.k)
		}
		return &memory[0], stride
	}
	clear(memory[:depth*stride]) // what is left there may be subnormal, and so slow
	s.copyRows(memory, b[from*p.n+column:], depth, width, stride, p.n)
	return &memory[0], stride
}
