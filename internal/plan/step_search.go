package plan

import (
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/kernel"
)

// A search finds the best k outputs of a wide layer. It computes them a piece at
// a time, so that the scores never leave the cache and are never all stored.
type search[T dot.Float] struct {
	*product
	kernels *kernel.Set[T]
	k       int
	ending  *ending[T]
}

// searchScores is how many scores of a block of rows are computed at a time.
const searchScores = 64 << 10

func (p *planner[T]) search(node int, dst value) {
	n := &p.Graph.Nodes[node]
	s := &search[T]{product: p.product(node), kernels: p.kernels, k: n.K, ending: p.ending(node)}
	to, from := dst.at, p.allRows(n.Operands[0]).at
	if !p.inOnce {
		p.plan.sharedFLOPs = max(p.plan.sharedFLOPs, s.flops())
	}
	p.add(func(w *Worker[T], rows int) {
		if w.group == nil || !w.group.shareSearch(s, w.places[to], w.places[from], rows) {
			s.run(w, w.places[to], w.places[from], rows, 0, s.out)
		}
	})
}

// run finds the best among the outputs from ≤ o < to, which are at least k, and counts positions from there.
func (s *search[T]) run(w *Worker[T], best, x []T, rows, from, to int) {
	piece := roundUp(max(min(searchScores/rows, 4096), s.k), kernel.ColumnGrain)
	w.scores = grown(w.scores, rows*piece)
	for first := from; first < to; first += piece {
		width := min(piece, to-first)
		scores := w.scores[:rows*width]
		if s.integer {
			part := w.weights.integers[s.index].Part(first, first+width)
			part.Run(as[float32](scores), as[float32](x), w.integerBias(s.product)[first:], s.relu, rows, 0, width, w.integerWorkspace())
		} else {
			part := w.layers[s.index].Part(first, first+width)
			part.Run(scores, x, rows, 0, width, &w.workspace)
		}
		s.ending.apply(scores)
		for r := range rows {
			s.kernels.KeepBest(best[r*2*s.k:][:2*s.k], scores[r*width:][:width], first-from)
		}
	}
	for r := range rows {
		s.kernels.SortBest(best[r*2*s.k:][:2*s.k])
	}
}

// merge gives a row the best of all its parts, where found(i) is the result of
// the part that starts at output i×size. The parts are in order, so the first
// of equal scores still comes first.
func (s *search[T]) merge(w *Worker[T], best []T, parts, size int, found func(part int) []T) {
	w.scores = grown(w.scores, parts*s.k)
	for i := range parts {
		kernel.CopyLong(w.scores[i*s.k:][:s.k], found(i))
	}
	s.kernels.TopK(best, w.scores[:parts*s.k], parts*s.k, s.k)
	for i, at := range best[s.k:] {
		if !isNaN(at) {
			part := int(at) / s.k
			best[s.k+i] = T(part*size) + found(part)[s.k+int(at)%s.k]
		}
	}
}
