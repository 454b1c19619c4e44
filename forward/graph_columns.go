package forward

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
)

// Concat returns parts of one type side by side.
func (g *Graph[T]) Concat(parts ...Value) Value {
	return Value(g.builder().Concat(innerValues(parts)...))
}

// Slice returns the elements of x from index from up to, but without, index to.
func (g *Graph[T]) Slice(x Value, from, to int) Value {
	return Value(g.builder().Slice(x.inner(), from, to))
}

// Gather returns the elements of x at the given indices, which may repeat.
func (g *Graph[T]) Gather(x Value, columns []int) Value {
	return Value(g.builder().Gather(x.inner(), columns))
}

// Lookup returns, for each of the ids, that row of an embedding table whose rows
// have the given width. A negative id counts from the end, and one outside the
// table is a [*RowError]. The ids may also be floats, such as the result of
// [Graph.Encode].
//
// The table must not change until [Graph.Build] has copied it. Each call has its
// own copy: to share a table between fields, look up the [Graph.Concat] of their ids.
func (g *Graph[T]) Lookup(ids Value, table []T, width int) Value {
	b := g.builder()
	if width < 1 {
		return Value(b.Fail(fmt.Errorf("a table cannot have rows of %d elements", width)))
	}
	rows := graph.Parameter[T]{Role: graph.Trained, Rows: len(table) / width, Columns: width, Floats: table}
	return Value(b.Lookup(b.Parameter(rows), ids.inner()))
}

// Encode returns, as floats, the position of each text among the categories.
// One that is not among them is a [*RowError] if strict is set. Otherwise it
// gives -1, which [Graph.Lookup] takes for the last row and [Graph.OneHot] for none.
func (g *Graph[T]) Encode(text Value, categories []string, strict bool) Value {
	b := g.builder()
	if len(categories) == 0 {
		return Value(b.Fail(errors.New("an encoder needs at least one category")))
	}
	return Value(b.Encode(b.Texts(len(categories), categories...), text.inner(), strict))
}

// OneHot returns depth floats for each position: 1 at that position and 0
// elsewhere. A position that is not from 0 to depth-1 gives only zeros.
func (g *Graph[T]) OneHot(positions Value, depth int) Value {
	b := g.builder()
	if depth < 1 || depth > 1<<24 || int64(depth)*int64(positions.Width()) > graph.MaxWidth {
		return Value(b.Fail(fmt.Errorf("%d positions cannot each become %d elements", positions.Width(), depth)))
	}
	if positions.Type() == Int {
		// This changes no result. But integers that are only converted may be given to Run as fractions.
		positions = g.Combine(Max, positions, g.Integers(-1))
	}
	all := make([]T, depth)
	for i := range all {
		all[i] = T(i)
	}
	return g.Combine(Equal, g.Convert(positions, Float), Value(b.Literal(slices.Repeat(all, positions.Width())...)))
}

// TopK returns the k largest elements of x, from the largest down, and their
// positions in x as floats. The first of equal elements comes first, and a row
// with NaN gives only NaN. After a wide layer whose weights are items, this
// searches them: the best are kept as the scores come, and the rest never stored.
func (g *Graph[T]) TopK(x Value, k int) (values, positions Value) {
	both := Value(g.builder().TopK(x.inner(), x.Width(), k))
	return g.Slice(both, 0, k), g.Slice(both, k, 2*k)
}
