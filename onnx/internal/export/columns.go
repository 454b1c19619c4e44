package export

import (
	"fmt"
	"math"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// columnsOf returns the columns that a Gather takes from its operands, as they lie side by side.
func columnsOf(n *graph.Node, in []value) []int {
	columns, offset := make([]int, n.Width), 0
	for i, spans := range n.Spans {
		for _, s := range spans {
			for j := range s.Length {
				columns[s.To+j] = offset + s.From + j
			}
		}
		offset += in[i].width()
	}
	return columns
}

func (w *writer[T]) gather(n *graph.Node, in []value) value {
	x, columns := w.alike(in)[0], columnsOf(n, in)
	if len(in) > 1 {
		width := 0
		for _, part := range in {
			width += part.width()
		}
		x = x.reshapedAs(w.call("concat", namesOf(in)...), width)
	}
	for i, column := range columns {
		if column != columns[0]+i {
			return x.reshapedAs(w.call("gather", x.name, w.list(columns...)), n.Width)
		}
	}
	if n.Width == x.width() {
		return x
	}
	return x.reshapedAs(w.call("slice", x.name, w.list(columns[0]), w.list(columns[0]+n.Width), w.list(-1)), n.Width)
}

func gatherKind[T dot.Float]() kind[T] {
	return kind[T]{(*writer[T]).gather, []form[T]{
		{"concat(parts) = Concat(parts, axis=-1)", func(c *call[T]) tensor {
			first, parts := c.shaped(0, 1), make([]graph.Value, len(c.node.Inputs))
			for i := range parts {
				require(c.in(i).matches(first))
				parts[i] = c.in(i).value
			}
			joined := c.Concat(parts...)
			return c.result(first.frame, joined, joined.Width())
		}},
		{"gather(x, columns) = Gather(x, columns, axis=-1)", func(c *call[T]) tensor {
			x, columns := c.shaped(0, 1), c.list(1)
			return c.result(x.frame, c.Gather(x.value, columns), len(columns))
		}},
		{"slice(x, from, to, axis) = Slice(x, from, to, axis)", func(c *call[T]) tensor {
			x, from, to := c.shaped(0, 1), c.integer(1), c.integer(2)
			require(c.integer(3) == -1)
			return c.result(x.frame, c.Slice(x.value, from, to), to-from)
		}},
	}}
}

// alongLast adds a form that has an ArgMax, whose axis is an attribute. See lastAxis.
func (w *writer[T]) alongLast(name string, in ...value) string {
	return w.callWith(name, namesOf(in), ir.Int("axis", int64(in[0].lastAxis())))
}

func (c *call[T]) isAlongLast(x tensor) {
	require(c.attribute("axis", ir.KindInt).Ints[0] == int64(x.rank+len(x.dims)-1))
}

// topKKind spells the best one as ArgMax, which every runtime has, and which takes an empty batch.
func topKKind[T dot.Float]() kind[T] {
	const both = "Sub(Concat(best, Cast(at, to=T), axis=-1), " + nanGuard + ")"
	read := func(c *call[T], k int) tensor {
		x := c.in(0)
		return c.result(x.frame, c.TopK(x.value, x.last(), k), withLast(x.dims, 2*k)...)
	}
	return kind[T]{
		func(w *writer[T], n *graph.Node, in []value) value {
			x := w.cut(in[0], n.Group)
			if n.K == 1 {
				return x.reshapedAs(w.alongLast("best", x), withLast(x.dims, 2)...)
			}
			return x.reshapedAs(w.call("top_k", x.name, w.list(n.K)), withLast(x.dims, 2*n.K)...)
		},
		[]form[T]{
			{"best(x) = at = ArgMax(x, axis=@); best = GatherElements(x, at, axis=-1); " + both, func(c *call[T]) tensor {
				c.isAlongLast(c.in(0))
				return read(c, 1)
			}},
			{"top_k(x, k) = best, at = TopK(x, k); " + both, func(c *call[T]) tensor { return read(c, c.integer(1)) }},
		},
	}
}

func keepWinnerKind[T dot.Float]() kind[T] {
	epsilon, tiny, huge := 0x1p-52, math.SmallestNonzeroFloat64, math.MaxFloat64
	if ir.FloatType[T]() == ir.Float32 {
		epsilon, tiny, huge = 0x1p-23, math.SmallestNonzeroFloat32, math.MaxFloat32
	}
	// At 0 the winner rises, unless it is the first. Five eighths of epsilon
	// round to one step down, wherever the best lies between two powers of two.
	definition := fmt.Sprintf(`keep_winner(scores, x) = at = ArgMax(x, axis=@); found = GatherElements(scores, at, axis=-1);
		best = Where(Equal(found, 0), Min(Cast(at, to=T), %[1]v), found);
		below = Sub(best, Max(Mul(Min(Abs(best), %[2]v), %[3]v), %[1]v));
		earlier = Less(Range(#0, Squeeze(Shape(scores, start=-1)), #1), at);
		Sub(ScatterElements(Min(scores, Where(earlier, below, best)), at, best, axis=-1), %[4]s)`, tiny, huge, epsilon*5/8, nanGuard)
	return kind[T]{
		func(w *writer[T], _ *graph.Node, in []value) value {
			in = w.alike(in)
			return in[0].sameShapeAs(w.alongLast("keep_winner", in...))
		},
		[]form[T]{{definition, func(c *call[T]) tensor {
			scores, raw := c.shaped(0, 1), c.in(1)
			require(scores.matches(raw))
			c.isAlongLast(raw)
			return c.result(scores.frame, c.KeepWinner(scores.value, raw.value), scores.dims...)
		}}},
	}
}
