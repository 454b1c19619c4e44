package kernel

import "github.com/fastforward/fastforward/dot"

// Skipping an input that is zero leaves a chain as it was, but for the sign of
// a zero, which the bias hides. So none of this affects a result.
const (
	// minSparseDepth is the shortest row in which looking for zeros can pay.
	minSparseDepth = 96
	// minSparseWords is that for integers, where a word stands for several inputs.
	minSparseWords = 64
	// minSparseRows is the fewest rows that fully repay bringing a piece of the
	// weights into the level-1 cache, and sparseRows is how many are listed at once.
	minSparseRows, sparseRows = 16, 132
)

// maxDensity is the percentage of inputs that are not zero up to which a batch
// is faster row by row. That loads a vector of weights for each multiply-add,
// where a tile loads one for six. NEON's figure is a cautious guess, not a timing.
var maxDensity = [...]int{dot.AVX2: 55, dot.AVX512: 42, dot.NEON: 30}

const (
	// maxDensityOfFewRows is that percentage for fewer than minSparseRows.
	maxDensityOfFewRows = 25
	// maxTotalDensity bounds the sum of their percentages where they are run as
	// single rows. All together, they then read fewer weights than one tile does.
	maxTotalDensity = 80
	// A layer too narrow for the widest tile waits on its chains. It gains only from
	// many rows that are nearly all zeros, as one-hot encodings are.
	minNarrowRows, maxDensityOfNarrow = 256, 3
)

// A nonzerosKernel lists, for each row of x, how many of its first depth
// elements are not zero and then their offsets, both in bytes, as integers of
// the size of T. It may write a vector beyond that, and returns their total.
type nonzerosKernel[T dot.Float] func(list, x *T, depth, rows, xStride int) (count int)

// A sparseKernel is a tileKernel of height 1 that reads only the listed inputs.
type sparseKernel[T dot.Float] func(dst, x, w, bias, list *T, depth, rows, dstStride, xStride, panelStride, lastLanes int, flags tileFlags)

// worthListing reports whether to look for zeros in a row. Only an integer layer has flags.
func (d *Dense[T]) worthListing(depth int) bool {
	return (depth >= minSparseDepth || depth >= minSparseWords && d.flags != 0) && d.set.nonzeros != nil
}

// A method is a way to run several rows.
type method uint8

const (
	inTiles        method = iota
	inSparsePieces        // see [Dense.runSparse]
	rowByRow
)

// methodFor judges a batch by the starts of its rows, or of four of them if it has many.
func (d *Dense[T]) methodFor(x []T, rows int, w *Workspace[T]) method {
	isNarrow := d.out < maxTileVectors*d.set.lanes
	if !d.worthListing(d.in) || isNarrow && (rows < minNarrowRows || d.out < 2*d.set.lanes) {
		return inTiles
	}
	depth := min(d.in, maxDepth)
	density := func(samples int) int {
		return 100 * d.set.nonzeros(w.listFor(depth, samples), &x[0], depth, samples, rows/samples*d.xStride) / (samples * depth)
	}
	if rows >= minSparseRows {
		if all := density(4); all <= maxDensityOfNarrow || !isNarrow && all <= maxDensity[d.set.path] {
			return inSparsePieces
		}
	} else if first := density(1); first <= maxDensityOfFewRows || first*rows <= maxTotalDensity { // most calls end here
		switch all := density(rows); {
		case all*rows <= maxTotalDensity:
			return rowByRow
		case all <= maxDensityOfFewRows:
			return inSparsePieces
		}
	}
	return inTiles
}

// runSparse takes the rows one at a time, over pieces of the weights that fill two thirds of the level-1 cache.
func (d *Dense[T]) runSparse(dst, x []T, rows, from, to int, w *Workspace[T]) {
	s := d.set
	longest := Padded[T](max(level1Bytes*2/3/(maxTileVectors*vectorBytes[s.path]), 1))
	list := w.listFor(longest, min(rows, sparseRows))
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
