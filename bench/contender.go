package bench

import (
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
	"github.com/fastforward/fastforward/internal/sample"
)

// Ids rotate through up to this many rows, so that a table is not read from
// the first cache alone, and fewer where they would exceed this many values.
const typedRows, typedValues = 4096, 1 << 20

// A contender is an entry that may also give integers and text.
type contender[T dot.Float] struct {
	Entry[T]
	integers []int64
	texts    []string
	data     []forward.Data // all its outputs, for RunFields
}

// newResults returns a contender with room for the network's outputs, and no loop yet.
func newResults[T dot.Float](net *forward.Network[T], rows int) contender[T] {
	outputs, widths := net.Signature().Outputs, map[forward.Type]int{}
	for _, f := range outputs {
		widths[f.Type] += f.Width
	}
	c := contender[T]{
		Entry:    Entry[T]{Out: Aligned[T](rows * widths[forward.Float])},
		integers: make([]int64, rows*(widths[forward.Int]+widths[forward.Bool])),
		texts:    make([]string, rows*widths[forward.Text]),
	}
	floats, integers, texts := c.Out, c.integers, c.texts
	for _, f := range outputs {
		switch n := rows * f.Width; f.Type {
		case forward.Float:
			c.data, floats = append(c.data, forward.Floats(f.Name, floats[:n])), floats[n:]
		case forward.Text:
			c.data, texts = append(c.data, forward.Strings(f.Name, texts[:n])), texts[n:]
		default:
			c.data, integers = append(c.data, forward.Ints(f.Name, integers[:n])), integers[n:]
		}
	}
	return c
}

func structure[T dot.Float](net *forward.Network[T]) *graph.Graph[T] {
	return (*network.Network[T])(net).Structure()
}

// takesAnyFloats reports whether Run suits the network, with any numbers as input.
func takesAnyFloats[T dot.Float](g *graph.Graph[T]) bool {
	return !slices.ContainsFunc(slices.Concat(g.Inputs, g.Outputs), func(p graph.Port) bool { return p.Type != graph.Float }) &&
		!slices.ContainsFunc(g.Nodes, func(n graph.Node) bool {
			return n.Type != graph.Float || n.Kind == graph.Lookup || n.Kind == graph.Encode
		})
}

// typedBatches returns batches of valid input for RunFields.
func typedBatches[T dot.Float](net *forward.Network[T], rows int) ([][]forward.Data, error) {
	pool, err := sample.Rows(net, min(typedRows, max(typedValues/net.Inputs(), 1)), inputSeed)
	if err != nil {
		return nil, err
	}
	inputs, batch := net.Signature().Inputs, make([][]sample.Value, rows)
	batches := make([][]forward.Data, max(len(pool)/rows, 1))
	for b := range batches {
		for r := range batch {
			batch[r] = pool[(b*rows+r)%len(pool)]
		}
		batches[b] = sample.Data[T](inputs, batch)
	}
	return batches, nil
}

func typedContender[T dot.Float](net *forward.Network[T], rows int, batches [][]forward.Data) contender[T] {
	c, next := newResults(net, rows), 0
	out := c.data
	c.Loop = func(n int) (err error) {
		for ; n > 0 && err == nil; n-- {
			err = net.RunFields(out, batches[next])
			if next++; next == len(batches) {
				next = 0
			}
		}
		return err
	}
	return c
}

// An inaccuracy is how far a contender's results are from the reference.
type inaccuracy struct {
	Deviation         // of the floats
	changed   float64 // the share of the other elements that differ
}

func (a inaccuracy) String() string {
	if a.changed > 0 {
		return fmt.Sprintf("%s, %s of ids", FormatError(a.Relative()), FormatError(a.changed))
	}
	return FormatError(a.Relative())
}

// inaccuracies calls the contenders in step, and measures each against the first.
func inaccuracies[T dot.Float](contenders []contender[T], calls int) ([]inaccuracy, error) {
	all, want := make([]inaccuracy, len(contenders)), contenders[0]
	for range calls {
		for i, c := range contenders {
			if err := c.Loop(1); err != nil {
				return nil, fmt.Errorf("%s: %w", c.Name, err)
			}
			for j, got := range c.Out {
				all[i].Add(float64(got), float64(want.Out[j]))
			}
			if changed := differing(c.integers, want.integers) + differing(c.texts, want.texts); changed > 0 {
				all[i].changed += float64(changed) / float64(len(c.integers)+len(c.texts)) / float64(calls)
			}
		}
	}
	return all, nil
}

func differing[E comparable](a, b []E) (count int) {
	for i := range a {
		if a[i] != b[i] {
			count++
		}
	}
	return count
}
