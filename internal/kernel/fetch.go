package kernel

import (
	"unsafe"

	"github.com/fastforward/fastforward/dot"
)

// A Fetch is a row on its way out of a table.
type Fetch[T dot.Float] struct {
	To, From *T
	Length   int // from 1 to MaxFetchLength
}

// A fetchKernel prefetches the sources of one list, and then copies those of another.
type fetchKernel[T dot.Float] func(later, now *Fetch[T], laterCount, nowCount int)

// fetchBatch is about as many cache misses as a core can have under way.
const fetchBatch = 32

// MaxFetchLength keeps the call for a batch short.
const MaxFetchLength = maxElements / fetchBatch

// A Fetcher copies rows from all over large tables, which mostly miss the
// cache. It asks for each a batch before it reads it, so the waits overlap.
type Fetcher[T dot.Float] struct {
	Set *Set[T]
	// The lists take turns: one is being filled while the other's rows arrive.
	lists         [2][fetchBatch]Fetch[T]
	turn, waiting int
}

// Send takes the list that it last returned, filled up to at most its capacity,
// and returns an empty one. The first call takes nil.
func (f *Fetcher[T]) Send(list []Fetch[T]) []Fetch[T] {
	if len(list)+f.waiting > 0 {
		lists := noescape(&f.lists)
		preempt()
		f.Set.fetch(&lists[f.turn][0], &lists[1-f.turn][0], len(list), f.waiting)
		f.turn, f.waiting = 1-f.turn, len(list)
	}
	return f.lists[f.turn][:0]
}

// Finish sends the last list, and completes all the copies.
func (f *Fetcher[T]) Finish(list []Fetch[T]) { f.Send(f.Send(list)) }

func fetchGeneric[T dot.Float](_, now *Fetch[T], _, count int) {
	for _, f := range unsafe.Slice(now, count) {
		copy(unsafe.Slice(f.To, f.Length), unsafe.Slice(f.From, f.Length))
	}
}
