package bench

import (
	"fmt"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// An Entry is a competitor whose result can be checked.
type Entry[T dot.Float] struct {
	Competitor
	Out []T // the result of Loop's last call
}

// NetworkEntry runs net on the batches of feed.
func NetworkEntry[T dot.Float](name string, net *forward.Network[T], feed Feed[T]) Entry[T] {
	out := Aligned[T](feed.Rows() * net.Outputs())
	loop := func(n int) (err error) {
		// On the stack, the place in the feed shares no cache line with that of
		// an entry on another goroutine.
		local := feed
		for ; n > 0 && err == nil; n-- {
			err = net.Run(out, local.Next())
		}
		feed = local
		return err
	}
	return Entry[T]{Competitor{Name: name, Loop: loop}, out}
}

// ProductEntry multiplies a and b on the given path.
func ProductEntry[T dot.Float](name string, path dot.Path, a, b []T) Entry[T] {
	out := make([]T, 1)
	loop := func(n int) error {
		for range n {
			out[0] = dot.ProductOn(path, a, b)
		}
		return nil
	}
	return Entry[T]{Competitor{Name: name, Loop: loop}, out}
}

// Competitors returns the competitors of entries, for [Race].
func Competitors[T dot.Float](entries []Entry[T]) []Competitor {
	competitors := make([]Competitor, len(entries))
	for i, e := range entries {
		competitors[i] = e.Competitor
	}
	return competitors
}

// Compare calls the entries in step, the given number of times, and returns
// the largest [Distance] of each from the first.
func Compare[T dot.Float](entries []Entry[T], calls int) ([]float64, error) {
	largest := make([]float64, len(entries))
	for range calls {
		for i, e := range entries {
			if err := e.Loop(1); err != nil {
				return nil, fmt.Errorf("%s: %w", e.Name, err)
			}
			want := entries[0].Out
			if len(e.Out) != len(want) {
				return nil, fmt.Errorf("%s gives %d values, %s gives %d", e.Name, len(e.Out), entries[0].Name, len(want))
			}
			for j, got := range e.Out {
				largest[i] = max(largest[i], Distance(float64(got), float64(want[j])))
			}
		}
	}
	return largest, nil
}
