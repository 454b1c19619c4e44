package kernel

import "github.com/fastforward/fastforward/dot"

// TopK gives, for each run of group elements in src, its k largest from the
// largest down, and then their positions in the run. The first of equal
// elements comes first, and a zero is +0. A run that holds NaN gives 2k NaNs.
func (s *Set[T]) TopK(dst, src []T, group, k int) {
	if k == 1 && group <= MaxRowWidth {
		s.reduceRows(firstLargest, dst, src, 2, group, len(dst)/2, 0)
		return
	}
	for ; len(dst) > 0; dst, src = dst[2*k:], src[group:] {
		s.KeepBest(dst[:2*k], src[:group], 0)
		s.SortBest(dst[:2*k])
	}
}

// KeepBest is [Set.TopK] for one run that arrives in pieces, in order. best has
// 2k elements, and first is the position of scores[0]. The piece at 0 starts
// afresh, and must have at least k scores. [Set.SortBest] completes the result.
func (s *Set[T]) KeepBest(best, scores []T, first int) {
	h := heapIn(best)
	if k := len(h.values); first == 0 {
		h.start(scores[:k])
		scores, first = scores[k:], k
	}
	for i := 0; i < len(scores) && !h.hasNaN(); {
		// Soon hardly any score is among the best, and the kernel skips nearly all.
		if n := min(len(scores)-i, maxElements); n >= 2*s.lanes {
			preempt()
			i += n - s.skipUpTo(&scores[i], n, h.values[0])
		}
		for end := min(i+Padded[T](1), len(scores)); i < end; i++ {
			if x := scores[i]; x > h.values[0] || isNaN(x) {
				h.replaceWorst(x, T(first+i))
			}
		}
	}
}

// SortBest turns what [Set.KeepBest] has kept into the result of [Set.TopK].
func (s *Set[T]) SortBest(best []T) {
	h := heapIn(best)
	if h.hasNaN() {
		for i := range best {
			best[i] = best[0]
		}
		return
	}
	for last := len(h.values) - 1; last > 0; last-- {
		x, position := h.values[last], h.positions[last]
		h.values[last], h.positions[last] = h.values[0], h.positions[0]
		h.values = h.values[:last]
		h.sink(0, x, position)
	}
}

// A heap holds the best scores so far, with the worst of them first. Once a
// score has been NaN, that is first instead.
type heap[T dot.Float] struct{ values, positions []T }

func heapIn[T dot.Float](best []T) heap[T] { return heap[T]{best[:len(best)/2], best[len(best)/2:]} }

func (h *heap[T]) hasNaN() bool { return isNaN(h.values[0]) }

func (h *heap[T]) start(scores []T) {
	for i := len(scores) - 1; i >= 0; i-- {
		if isNaN(scores[i]) {
			h.values[0] = scores[i]
			return
		}
		h.sink(i, scores[i]+0, T(i))
	}
}

func (h *heap[T]) replaceWorst(x, position T) {
	if isNaN(x) {
		h.values[0] = x
	} else {
		h.sink(0, x+0, position)
	}
}

// sink puts a score at index i, or further down if it is better than those below.
func (h *heap[T]) sink(i int, x, position T) {
	values, positions := h.values, h.positions
	for child := 2*i + 1; child < len(values); i, child = child, 2*child+1 {
		if next := child + 1; next < len(values) && worse(values[next], positions[next], values[child], positions[child]) {
			child = next
		}
		if worse(x, position, values[child], positions[child]) {
			break
		}
		values[i], positions[i] = values[child], positions[child]
	}
	values[i], positions[i] = x, position
}

func worse[T dot.Float](x, xPosition, y, yPosition T) bool {
	return x < y || x == y && xPosition > yPosition
}
