package graph

import (
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/kernel"
)

// Concat returns parts of one type side by side.
func (b *Builder[T]) Concat(parts ...Value) Value {
	if len(parts) == 1 && b.Accepts(parts[0]) {
		return parts[0]
	}
	n := Node{Kind: Gather}
	for _, part := range parts {
		b.acceptsAs(part, parts[0].elements)
		n.Type, n.Spans = part.elements, append(n.Spans, []kernel.Span{{To: n.Width, Length: part.width, Repeat: 1}})
		if n.Width += part.width; n.Width > MaxWidth {
			break
		}
	}
	return b.add(n, parts...)
}

// Slice returns the elements of x from index from up to, but without, index to.
func (b *Builder[T]) Slice(x Value, from, to int) Value {
	if from < 0 || from >= to || to > x.width {
		return b.Fail(fmt.Errorf("[%d:%d] is not a part of a row of %d elements", from, to, x.width))
	}
	return b.gather(x, to-from, []kernel.Span{{From: from, Length: to - from, Repeat: 1}})
}

// Gather returns the elements of x at the given indices, which may repeat.
func (b *Builder[T]) Gather(x Value, columns []int) Value {
	var spans []kernel.Span
	for i, column := range columns {
		if column < 0 || column >= x.width {
			return b.Fail(fmt.Errorf("column %d is outside a row of %d elements", column, x.width))
		}
		if i > 0 && column == columns[i-1]+1 {
			spans[len(spans)-1].Length++
		} else {
			spans = append(spans, kernel.Span{From: column, To: i, Length: 1, Repeat: 1})
		}
	}
	return b.gather(x, len(columns), spans)
}

func (b *Builder[T]) gather(x Value, width int, spans []kernel.Span) Value {
	if len(spans) == 1 && width == x.width && b.Accepts(x) {
		return x
	}
	return b.add(Node{Kind: Gather, Type: x.elements, Width: width, Spans: [][]kernel.Span{spans}}, x)
}

// TopK returns, for each run of group floats, its k largest from the largest
// down, and then their positions in the run, as floats. The first of equal
// elements comes first. A run that holds NaN gives 2k NaNs.
func (b *Builder[T]) TopK(x Value, group, k int) Value {
	if !b.acceptsGroups(x, group) || !b.acceptsAs(x, Float) {
		return Value{}
	}
	if k < 1 || k > group || !holdsIndices[T](group) {
		return b.Fail(fmt.Errorf("the best %d of %d elements cannot be found in %T", k, group, T(0)))
	}
	return b.add(Node{Kind: TopK, Width: x.width / group * 2 * k, Group: group, K: k}, x)
}

// holdsIndices reports whether T holds every whole number up to n.
func holdsIndices[T dot.Float](n int) bool { return n <= 1<<24 || T(1<<24+1) != T(1<<24) }

// Pick takes elements from each run of group elements in x, at the positions in
// the matching run of at. Positions are read as Lookup reads ids.
func (b *Builder[T]) Pick(x, at Value, group int) Value {
	if !b.acceptsPositions(x, at, group) {
		return Value{}
	}
	return b.add(Node{Kind: Pick, Type: x.elements, Width: at.width, Group: group}, x, at)
}

// Scatter is the reverse of Pick: it returns x with the updates written, in
// order, at the positions. A position that is NaN makes its whole run NaN.
func (b *Builder[T]) Scatter(x, at, updates Value, group int) Value {
	return b.scatter(Node{Group: group}, x, at, updates)
}

// ScatterWith is Scatter that combines each update with what is there, by Add, Mul, Min or Max.
func (b *Builder[T]) ScatterWith(op Operator, x, at, updates Value, group int) Value {
	if !slices.Contains([]Operator{Add, Mul, Min, Max}, op) {
		return b.Fail(fmt.Errorf("operator %d cannot combine updates", op))
	}
	return b.scatter(Node{Group: group, Operator: op, Accumulate: true}, x, at, updates)
}

func (b *Builder[T]) scatter(n Node, x, at, updates Value) Value {
	if b.acceptsPositions(x, at, n.Group) && b.acceptsAs(x, Float, Int) && b.acceptsAs(updates, x.elements) && updates.width != at.width {
		b.Fail(fmt.Errorf("there are %d updates for %d positions", updates.width, at.width))
	}
	n.Kind, n.Type, n.Width = Scatter, x.elements, x.width
	return b.add(n, x, at, updates)
}

func (b *Builder[T]) acceptsPositions(x, at Value, group int) bool {
	if b.acceptsGroups(x, group) && b.acceptsAs(at, Int, Float) && at.width%(x.width/group) != 0 {
		b.Fail(fmt.Errorf("%d positions cannot be shared between %d groups", at.width, x.width/group))
	}
	return b.Err() == nil
}

// KeepWinner returns scores in which the first of the largest is where it is in
// raw. The scores are a function of raw that keeps their order but for rounding,
// as when two sigmoids have both reached 1. An earlier loser that ties goes to
// the float just below the winner; if the tie is at 0, the winner goes to the one
// just above instead, so that no probability is negative. NaN in raw makes all NaN.
func (b *Builder[T]) KeepWinner(scores, raw Value) Value {
	if b.acceptsAs(scores, Float) && b.acceptsAs(raw, Float) && scores.width != raw.width {
		b.Fail(fmt.Errorf("%d scores cannot be ranked by %d", scores.width, raw.width))
	}
	return b.add(Node{Kind: KeepWinner, Width: scores.width}, scores, raw)
}
