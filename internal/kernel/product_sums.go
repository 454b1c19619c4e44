package kernel

import (
	"unsafe"

	"github.com/fastforward/fastforward/dot"
)

// A productSumsKernel computes a count of pairs that is a multiple of atOnce,
// which must be pairsAtOnce.
type productSumsKernel[T dot.Float] func(dst, a, b *T, pairs *runPair, count, length, atOnce int)

// A runPair is where two runs start in their rows, in bytes.
type runPair struct{ a, b int }

const pairsAtOnce = 4

// MaxRunLength is the longest run that [Set.NewProductSums] takes.
const MaxRunLength = maxElements / pairsAtOnce

// ProductSums gives the bits of gathering runs from two values, multiplying them
// and taking the Sum of each, without storing the runs or the products. That is
// how many recommenders spell the dot products of pairs of embeddings.
type ProductSums[T dot.Float] struct {
	set            *Set[T]
	columns        int // see gridColumns
	pairs          []runPair
	length         int
	aWidth, bWidth int
}

// NewProductSums prepares for at least four pairs of runs of one length. Pair i
// starts at column aStarts[i] of one row and bStarts[i] of the other.
func (s *Set[T]) NewProductSums(aStarts, bStarts []int, length, aWidth, bWidth int) *ProductSums[T] {
	p := &ProductSums[T]{set: s, pairs: make([]runPair, len(aStarts)), length: length, aWidth: aWidth, bWidth: bWidth}
	if n := gridColumns(aStarts, bStarts, length); s.path != dot.Generic && 2*n >= s.lanes && len(aStarts) >= pairsAtOnce*n && length <= maxStripDepth {
		p.columns = n
	}
	for i, a := range aStarts {
		b := bStarts[i]
		if min(a, b) < 0 || a+length > aWidth || b+length > bWidth {
			panic("kernel: a run is outside its row")
		}
		p.pairs[i] = runPair{a * sizeOf[T](), b * sizeOf[T]()}
	}
	return p
}

// Run sets the rows of dst. Each of a and b has as many rows, or one that serves for all.
func (p *ProductSums[T]) Run(dst, a, b []T, w *Workspace[T]) {
	for n := len(p.pairs); len(dst) > 0; dst = dst[n:] {
		x, z := a[:p.aWidth], b[:p.bWidth]
		if p.columns > 0 {
			p.runGrid(dst[:n], x, z, w)
		} else {
			p.runPairs(dst[:n], x, z)
		}
		if len(a) > len(x) {
			a = a[len(x):]
		}
		if len(b) > len(z) {
			b = b[len(z):]
		}
	}
}

func (p *ProductSums[T]) runPairs(dst, a, b []T) {
	most := maxElements / Padded[T](p.length)
	for i := 0; i < len(dst); {
		i = min(i, len(dst)-pairsAtOnce) // the last few are computed with some before them
		count := min(len(dst)-i, most) &^ (pairsAtOnce - 1)
		preempt()
		p.set.productSums(&dst[i], &a[0], &b[0], &p.pairs[i], count, p.length, pairsAtOnce)
		i += count
	}
}

func productSumsGeneric[T dot.Float](dst, a, b *T, pairs *runPair, count, length, _ int) {
	for i, pair := range unsafe.Slice(pairs, count) {
		z, total := row(b, pair.b/sizeOf[T](), length), 0.0
		for j, x := range row(a, pair.a/sizeOf[T](), length) {
			total += float64(T(x * z[j]))
		}
		unsafe.Slice(dst, count)[i] = T(total)
	}
}
