package kernel

import (
	"cmp"
	"math/bits"

	"github.com/klauspost/cpuid/v2"

	"github.com/fastforward/fastforward/dot"
)

const (
	maxTileRows    = 6
	maxTileVectors = 8
)

// A tileKernel computes count tiles. Tiles of several rows lie one below the other, and
// the widest tiles of one row lie side by side. For the other tiles of one row, count is 1.
//
// A tile reads depth elements from each row of x and depth lines from each panel of w, and
// writes only lastLanes elements of the last vector of each row. Strides are in elements.
//
// It may also prefetch later weights. It starts ahead bytes after w, in as many
// panels as it reads, and moves on by aheadStep bytes for each line that it reads.
type tileKernel[T dot.Float] func(dst, x, w, bias *T, depth, count, dstStride, xStride, panelStride, lastLanes, ahead, aheadStep int, flags tileFlags)

// tileFlags let a long chain be computed in pieces, with dst holding the sums between them.
type tileFlags = int

const (
	resume        tileFlags = 1 << iota // start from the sums in dst, not from zero
	addBias                             // this is the last piece
	rectify                             // apply ReLU after the bias
	hasZeroPoints                       // of an integer tile: multiply the terms in the trailers
	firstProduct                        // shifted by a [product], the one that an integer tile uses

	// zeroPointTerm times the number of those terms is part of an integer tile's flags.
	zeroPointTerm = 1 << 10
)

// Tuning. None of these affects a result.
const (
	// maxDepth is the longest piece of a chain. With it, the panels under a
	// tile and a block of rows fit a level-2 cache together.
	maxDepth = 1024
	// maxCallWork bounds the vector multiply-adds of one call.
	maxCallWork = 1 << 18
)

// The sizes of the data caches, which cpuid may not know.
var (
	level1Bytes = min(cmp.Or(max(cpuid.CPU.Cache.L1D, 0), 32<<10), 64<<10)
	level2Bytes = cmp.Or(max(cpuid.CPU.Cache.L2, 0), 1<<20)
)

// ColumnGrain divides every output at which [Dense.Run] may start.
const ColumnGrain = 128

// Run computes the outputs from ≤ o < to for each of the rows of x. A layer of
// fewer than ColumnGrain outputs must be run whole.
func (d *Dense[T]) Run(dst, x []T, rows, from, to int, w *Workspace[T]) {
	_, _ = dst[rows*d.out-1], x[(rows-1)*d.xStride+d.in-1]
	switch {
	case d.format == inPaddedRows:
		d.runNarrow(dst, x, rows)
	case d.format == inRows:
		d.runProducts(dst, x, rows)
	case d.set.path == dot.Generic:
		d.runGeneric(dst, x, rows, from, to)
	case rows == 1:
		d.runRow(dst, x, from, to, w)
	default:
		d.runRows(dst, x, rows, from, to, w)
	}
}

func (d *Dense[T]) runRows(dst, x []T, rows, from, to int, w *Workspace[T]) {
	switch d.methodFor(x, rows, w) {
	case inTiles:
		d.runBatch(dst, x, rows, from, to)
	case inSparsePieces:
		d.runSparse(dst, x, rows, from, to, w)
	case rowByRow:
		for r := range rows {
			d.runRow(dst[r*d.out:], x[r*d.xStride:], from, to, w)
		}
	}
}

// piece returns the length and flags of the piece of a chain that starts at an input.
func (d *Dense[T]) piece(start, longest int) (depth int, flags tileFlags) {
	if flags = d.flags; start > 0 {
		flags |= resume
	}
	switch rest := d.in - start; {
	case rest > 2*longest:
		return longest, flags
	case rest > longest: // two equal pieces, not a long one and a scrap
		return Padded[T](rest / 2), flags
	case d.rawSums:
		return rest, flags
	case d.relu:
		return rest, flags | addBias | rectify
	default:
		return rest, flags | addBias
	}
}

// runRow computes one row, and skips its zeros if more than an eighth of its inputs are.
func (d *Dense[T]) runRow(dst, x []T, from, to int, w *Workspace[T]) {
	s := d.set
	for start := 0; start < d.in; {
		depth, flags := d.piece(start, maxDepth)
		count := depth
		if d.worthListing(depth) {
			count = s.nonzeros(w.listFor(depth, 1), &x[start], depth, 1, 0)
		}
		for o := from; o < to; {
			vectors, lastLanes := s.widestTile(1, to-o)
			weights := &d.weights[d.index(o, start)]
			tiles := 1
			if count < depth-depth/8 {
				s.sparseTiles[vectors](&dst[o], &x[start], weights, &d.bias[o], &w.list[0], depth, 1, 0, 0, d.stride*d.panel, lastLanes, flags)
			} else {
				// Shallow tiles share a call, up to the work of one tile of maxDepth. The shifts stand for divisions.
				if to-o >= 2*maxTileVectors*s.lanes {
					tiles = min((to-o)>>bits.TrailingZeros(uint(maxTileVectors*s.lanes)), maxDepth>>bits.Len(uint(depth-1)))
				}
				s.tiles[1][vectors](&dst[o], &x[start], weights, &d.bias[o], depth, tiles, 0, 0, d.stride*d.panel, lastLanes, 0, 0, flags)
			}
			o += tiles * vectors * s.lanes
			if tiles*depth >= minSparseDepth || o < to { // a small layer is one short call, and is spared the cost
				preempt()
			}
		}
		start += depth
	}
}

// widestTile returns the width of the widest tile of a height that the outputs
// fill, if only in part, and the number of outputs in its last vector.
func (s *Set[T]) widestTile(height, outputs int) (vectors, lastLanes int) {
	vectors = min((outputs+s.lanes-1)>>bits.TrailingZeros(uint(s.lanes)), maxTileVectors)
	for s.tiles[height][vectors] == nil {
		vectors--
	}
	return vectors, min(outputs-(vectors-1)*s.lanes, s.lanes)
}
