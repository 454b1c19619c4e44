package kernel

import (
	"unsafe"

	"github.com/fastforward/fastforward/dot"
)

// A Fetch is a row on its way out of a table.
type Fetch[T dot.Float] struct {
	To    *T
	From  unsafe.Pointer
	Grid  *Grid // for a format of integers
	Shape *RowShape
}

// A RowShape is what all the rows of a table have in common. Any other format
// than [Unchanged] needs float32, and a table from [Table.Packed].
type RowShape struct {
	Format Format
	Length int // in elements: up to MaxFetchLength, or MaxTableColumns for a row that is sent at once
	Bytes  int // in the table
}

// A fetchKernel prefetches the sources of one list, and then copies or widens those of another.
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
		if s := f.Shape; s.Format == Unchanged {
			copy(unsafe.Slice(f.To, s.Length), unsafe.Slice((*T)(f.From), s.Length))
		} else {
			s.Format.widen(unsafe.Slice((*float32)(unsafe.Pointer(f.To)), s.Length), unsafe.Slice((*byte)(f.From), s.Bytes), f.Grid)
		}
	}
}
