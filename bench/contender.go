package bench

import (
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
)

// A contender is an entry that may also give integers and text.
type contender[T dot.Float] struct {
	Entry[T]
	integers []int64
	texts    []string
}

// newContender returns a contender with room for outputs of some sizes, and no loop yet.
func newContender[T dot.Float](outputs []forward.Field, sizes []int) contender[T] {
	total := map[forward.Type]int{}
	for i, f := range outputs {
		total[f.Type] += sizes[i]
	}
	return contender[T]{
		Entry:    Entry[T]{Out: Aligned[T](total[forward.Float])},
		integers: make([]int64, total[forward.Int]+total[forward.Bool]),
		texts:    make([]string, total[forward.Text]),
	}
}

// data cuts the contender's room into outputs for RunFields.
func (c *contender[T]) data(outputs []forward.Field, sizes []int) (data []forward.Data) {
	floats, integers, texts := c.Out, c.integers, c.texts
	for i, f := range outputs {
		switch n := sizes[i]; f.Type {
		case forward.Float:
			data, floats = append(data, forward.Floats(f.Name, floats[:n])), floats[n:]
		case forward.Text:
			data, texts = append(data, forward.Strings(f.Name, texts[:n])), texts[n:]
		default:
			data, integers = append(data, forward.Ints(f.Name, integers[:n])), integers[n:]
		}
	}
	return data
}

func structure[T dot.Float](net *forward.Network[T]) *graph.Graph[T] {
	return (*network.Network[T])(net).Structure()
}

// takesAnyFloats reports whether Run suits the network, with any numbers as input.
func takesAnyFloats[T dot.Float](g *graph.Graph[T]) bool {
	return !slices.ContainsFunc(slices.Concat(g.Inputs, g.Outputs), func(p graph.Port) bool { return p.Type != graph.Float || p.Axis != "" }) &&
		!slices.ContainsFunc(g.Nodes, func(n graph.Node) bool {
			return n.Type != graph.Float || n.Kind == graph.Lookup || n.Kind == graph.Encode
		})
}

func typedContender[T dot.Float](net *forward.Network[T], batches [][]forward.Data, sizes []int) contender[T] {
	outputs := net.Signature().Outputs
	c, next := newContender[T](outputs, sizes), 0
	out := c.data(outputs, sizes)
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
