package kernel

import "github.com/fastforward/fastforward/dot"

// Skipping an input that is zero leaves a chain as it was, but for the sign of
// a zero, which the bias hides. So none of this affects a result.
const (
	// minSparseDepth is the shortest row in which looking for zeros can pay.
	minSparseDepth = 96
	// minSparseWords is that for integers, where a word stands for several inputs.
	minSparseWords = 64
	// minSparseRows is the fewest rows that repay bringing a piece of the
	// weights into the level-1 cache, and sparseRows is how many are listed at once.
	minSparseRows, sparseRows = 16, 132
)

// maxDensity is the percentage of inputs that are not zero up to which a batch
// is faster row by row. That loads a vector of weights for each multiply-add,
// where a tile loads one for six. NEON's figure is a cautious guess, not a timing.
var maxDensity = [...]int{dot.AVX2: 55, dot.AVX512: 42, dot.NEON: 30}

// A nonzerosKernel lists, for each row of x, how many of its first depth
// elements are not zero and then their offsets, both in bytes, as integers of
// the size of T. It may write a vector beyond that, and returns their total.
type nonzerosKernel[T dot.Float] func(list, x *T, depth, rows, xStride int) (count int)

// A sparseKernel is a tileKernel of height 1 that reads only the listed inputs.
type sparseKernel[T dot.Float] func(dst, x, w, bias, list *T, depth, rows, dstStride, xStride, panelStride, lastLanes int, flags tileFlags)

func (d *Dense[T]) worthListing(depth int) bool {
	return depth >= minSparseDepth || depth >= minSparseWords && d.flags != 0
}

// looksSparse judges a batch by the starts of four of its rows.
func (d *Dense[T]) looksSparse(x []T, rows int, w *Workspace[T]) bool {
	s := d.set
	if rows < minSparseRows || !d.worthListing(d.in) || d.out < maxTileVectors*s.lanes {
		return false
	}
	depth := min(d.in, maxDepth)
	return 100*s.nonzeros(w.listFor(depth, 4), &x[0], depth, 4, rows/4*d.xStride) <= maxDensity[s.path]*4*depth
}

// runSparse takes the rows one at a time, over pieces of the weights that fill two thirds of the level-1 cache.
func (d *Dense[T]) runSparse(dst, x []T, rows, from, to int, w *Workspace[T]) {
	s := d.set
	longest := Padded[T](max(level1Bytes*2/3/(maxTileVectors*vectorBytes[s.path]), 1))
	list := w.listFor(longest, sparseRows)
	for r := 0; r < rows; r += sparseRows {
		height := min(rows-r, sparseRows)
		for start := 0; start < d.in; {
			depth, flags := d.piece(start, longest)
			s.nonzeros(list, &x[r*d.xStride+start], depth, height, d.xStride)
			for o := from; o < to; {
				vectors, lastLanes := s.widestTile(1, to-o)
				preempt()
				s.sparseTiles[vectors](&dst[r*d.out+o], &x[r*d.xStride+start], &d.weights[d.index(o, start)], &d.bias[o], list,
					depth, height, d.out, d.xStride, d.stride*d.panel, lastLanes, flags)
				o += vectors * s.lanes
			}
			start += depth
		}
	}
}
