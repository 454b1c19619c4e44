package export

import (
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

func positionsKind[T dot.Float]() kind[T] {
	const positions = "Expand(Unsqueeze(%s, [1]), Concat(Shape(like, end=1), [1 1], axis=0))"
	const counted = "Range(#0, Squeeze(steps), #1)"
	read := func(t graph.Type) func(c *call[T]) tensor {
		return func(c *call[T]) tensor {
			require(c.operand(0, computed, runsFirst).rank > 0)
			return c.wholeResult(c.Positions(c.lengthOf(1), t), 1)
		}
	}
	return kind[T]{
		func(w *writer[T], n *graph.Node, _ []value) value { return w.positions(n.Domain.Inner, n.Type) },
		[]form[T]{
			{"positions(like, steps) = " + fmt.Sprintf(positions, counted), read(graph.Int)},
			{"float_positions(like, steps) = " + fmt.Sprintf(positions, "Cast("+counted+", to=T)"), read(graph.Float)},
		},
	}
}

func (w *writer[T]) positions(a graph.Axis, t graph.Type) value {
	return valueOver(graph.Steps(a), w.call(either(t == graph.Int, "positions", "float_positions"), w.Inputs[0].Name, w.length(a)), 1)
}

func spreadKind[T dot.Float]() kind[T] {
	from := func(c *call[T], rank int) tensor {
		x := c.whole(0, 1)
		require(x.rank == rank)
		return x
	}
	return kind[T]{
		func(w *writer[T], n *graph.Node, in []value) value {
			x, d := w.flat(w.batched(in[0])), n.Domain
			if x.rank == 1 {
				x.name = w.call("spread_to_steps", x.name, w.length(d.Inner))
			}
			if n.AsOuter {
				x.name = w.call("spread_as_outer", x.name, w.length(d.Inner))
			} else if d.IsPairs() {
				x.name = w.call("spread_as_inner", x.name, w.length(d.Outer))
			}
			return valueOver(d, x.name, n.Width)
		},
		[]form[T]{
			{"spread_to_steps(x, steps) = Expand(Unsqueeze(x, [1]), Concat(steps, [1], axis=0))", func(c *call[T]) tensor {
				x := from(c, 1)
				return c.wholeResult(c.Spread(x.value, graph.Steps(c.lengthOf(1))), x.dims...)
			}},
			{"spread_as_outer(x, inner) = Expand(Unsqueeze(x, [2]), Concat(inner, [1], axis=0))", func(c *call[T]) tensor {
				x := from(c, 2)
				return c.wholeResult(c.SpreadOuter(x.value, graph.Domain{Outer: x.domain.Inner, Inner: c.lengthOf(1)}), x.dims...)
			}},
			{"spread_as_inner(x, outer) = Expand(Unsqueeze(x, [1]), Concat(outer, [1 1], axis=0))", func(c *call[T]) tensor {
				x := from(c, 2)
				return c.wholeResult(c.Spread(x.value, graph.Domain{Outer: c.lengthOf(1), Inner: x.domain.Inner}), x.dims...)
			}},
		},
	}
}

func reduceStepsKind[T dot.Float]() kind[T] {
	read := reductionReader(func(c *call[T], r graph.Reduction) tensor {
		x := c.whole(0, 1)
		return c.wholeResult(c.ReduceSteps(r, x.value), x.dims...)
	})
	const along = "Sub(" + lastAxis + ", [1]), keepdims=0" // the last axis but one
	const sum, largest = "ReduceSum(x, " + along + ")", "ReduceMax(x, " + along + ")"
	const count = "Max(Shape(x, start=-2, end=-1), #1)"
	return kind[T]{
		func(w *writer[T], n *graph.Node, in []value) value {
			return valueOver(n.Domain, w.call(reductionName(n.Reduction, n.Type)+"_of_steps", w.flat(in[0]).name), n.Width)
		},
		[]form[T]{
			{"sum_of_steps(x) = " + sum, read(graph.Sum, graph.Float, graph.Int)},
			{"product_of_steps(x) = ReduceProd(x, " + along + ")", read(graph.ProductOf, graph.Float, graph.Int)},
			{"mean_of_steps(x) = Div(" + sum + ", Cast(" + count + ", to=T))", read(graph.Mean, graph.Float)},
			{"integer_mean_of_steps(x) = Div(" + sum + ", " + count + ")", read(graph.Mean, graph.Int)},
			{"largest_of_steps(x) = Sub(" + largest + ", ReduceSum(Where(IsNaN(x), x, 0), " + along + "))", read(graph.Largest, graph.Float)},
			{"integer_largest_of_steps(x) = " + largest, read(graph.Largest, graph.Int)},
		},
	}
}

// alongSteps is a kind that one form computes from one operand, whose shape it keeps.
func alongSteps[T dot.Float](name, body string, build func(b *graph.Builder[T], x graph.Value) graph.Value) kind[T] {
	return kind[T]{
		func(w *writer[T], n *graph.Node, in []value) value {
			return valueOver(n.Domain, w.call(name, w.flat(in[0]).name), n.Width)
		},
		[]form[T]{{name + "(x) = " + body, func(c *call[T]) tensor {
			x := c.whole(0, 1)
			return c.wholeResult(build(c.Builder, x.value), x.dims...)
		}}},
	}
}

func runningSumKind[T dot.Float]() kind[T] {
	return alongSteps("running_sum", "CumSum(x, #1)", (*graph.Builder[T]).RunningSum)
}

func takeStepsKind[T dot.Float]() kind[T] {
	const taken = "GatherND(x, Unsqueeze(at, [-1]), batch_dims=1)"
	return kind[T]{
		func(w *writer[T], n *graph.Node, in []value) value {
			x, positions := w.flat(in[0]), w.flat(w.batched(in[1]))
			name, at := w.indexed("take_steps", positions, n.Type)
			return valueOver(n.Domain, w.call(name, x.name, at), positions.width(), x.width())
		},
		withGuard("take_steps(x, at)", taken, "Sub(y, Unsqueeze(gaps, [-1]))", func(c *call[T], guarded bool) tensor {
			x := c.whole(0, 1)
			at := c.positions(1, guarded, x.value.Type())
			require(at.isWhole())
			return c.wholeResult(c.TakeSteps(x.value, at.value), append(slices.Clone(at.dims), x.last())...)
		}),
	}
}

// steps returns an operand that has an axis of steps after the batch, though perhaps of one step alone.
func (c *call[T]) steps(i, axes int) tensor {
	x := c.ofOwnType(i, computed, oneStep)
	require(x.isWhole() && len(x.dims) == axes && (x.stage == oneStep) == (x.rank == 1) && x.rank < 3)
	return x
}

func joinStepsKind[T dot.Float]() kind[T] {
	return kind[T]{
		func(w *writer[T], n *graph.Node, in []value) value {
			parts := make([]string, len(in))
			for i, v := range in {
				parts[i] = w.asSteps(v, n.Width)
			}
			return valueOver(n.Domain, w.call("join_steps", parts...), n.Width)
		},
		[]form[T]{{"join_steps(parts) = Concat(parts, axis=1)", func(c *call[T]) tensor {
			parts := make([]graph.Value, len(c.node.Inputs))
			for i := range parts {
				parts[i] = c.steps(i, 1).value
			}
			joined := c.JoinSteps(parts...)
			return c.wholeResult(joined, joined.Width())
		}}},
	}
}

// windowKind adds one step of padding, which every position outside the row then takes.
// Pad alone would fail on a row that has fewer steps than are to be left out.
func windowKind[T dot.Float]() kind[T] {
	const definition = `window(x, offsets, stride, plus, fill) = steps = Shape(x, start=1, end=2);
		starts = Mul(Range(#0, Squeeze(Div(Add(steps, plus), stride)), #1), stride); at = Add(Unsqueeze(starts, [1]), offsets);
		Gather(Pad(x, [0 0 0 0 1 0], fill), Where(And(GreaterOrEqual(at, #0), Less(at, steps)), at, #-1), axis=1)`
	return kind[T]{
		func(w *writer[T], n *graph.Node, in []value) value {
			x, s, offsets := w.flat(in[0]), n.Sliding, upTo(n.Sliding.Size)
			for k := range offsets {
				offsets[k] = k*s.Dilation - s.Before
			}
			fill := ir.FloatTensor(w.float, nil, s.Fill)
			if n.Type == graph.Int {
				fill = ir.IntTensor(ir.Int64, nil, int64(s.Fill))
			}
			plus := s.After - offsets[s.Size-1] - 1 + s.Stride
			return valueOver(n.Domain, w.call("window", x.name, w.list(offsets...), w.list(s.Stride), w.list(plus), w.constant(fill)), s.Size, x.width())
		},
		[]form[T]{{definition, func(c *call[T]) tensor {
			x, offsets, fill := c.whole(0, 1), c.list(1), c.constant(4, c.in(0).elem, 0)
			s := graph.Sliding{Size: len(offsets), Stride: c.integer(2), Dilation: 1, Before: -offsets[0]}
			if s.Size > 1 {
				s.Dilation = offsets[1] - offsets[0]
			}
			for k := 1; k < s.Size; k++ {
				require(offsets[k] == offsets[k-1]+s.Dilation)
			}
			if s.After = c.integer(3) + offsets[s.Size-1] + 1 - s.Stride; fill.Type == ir.Int64 {
				s.Fill = float64(fill.Type.Int(fill.Data, 0))
				require(int64(s.Fill) == fill.Type.Int(fill.Data, 0))
			} else {
				s.Fill = c.number(4)
			}
			return c.wholeResult(c.Window(x.value, s), s.Size, x.last())
		}}},
	}
}

func regroupKind[T dot.Float]() kind[T] {
	return kind[T]{
		func(w *writer[T], n *graph.Node, in []value) value {
			if x := in[0]; n.Domain.IsRow() {
				if n.Group > 1 {
					x = w.moveRuns("RunsFirst", w.view(x, n.Group, x.width()/n.Group))
				}
				return valueOver(n.Domain, w.call("AsRow", x.name, w.list(0, n.Width)), n.Width)
			}
			x, steps, rest := w.batched(in[0]), in[0].width()/n.Width, n.Width/n.Group
			if n.Group == 1 {
				return valueOver(n.Domain, w.call("AsSteps", x.name, w.list(0, steps, rest)), rest)
			}
			return w.moveRuns("StepsFirst", valueOver(n.Domain, w.call("AsSteps", x.name, w.list(0, n.Group, steps, rest)), n.Group, rest))
		},
		[]form[T]{
			{"AsRow(x, shape) = Reshape(x, shape)", func(c *call[T]) tensor {
				x, runs := c.ofOwnType(0, computed, runsFirst), 1
				if x.stage == runsFirst {
					runs = x.dims[0]
				}
				row := c.AsRow(x.value, runs)
				require(x.isWhole() && slices.Equal(c.list(1), []int{0, row.Width()}))
				return c.wholeResult(row, row.Width())
			}},
			{"AsSteps(x, shape) = Reshape(x, shape)", func(c *call[T]) tensor {
				x, shape := c.in(0), c.list(1)
				require(x.isWhole() && (len(shape) == 3 || len(shape) == 4) && shape[0] == 0 && hasProduct(shape[1:], x.value.Width()))
				runs, steps, rest := shape[1:len(shape)-2], shape[len(shape)-2], shape[len(shape)-1]
				y := c.wholeResult(c.AsSteps(x.value, c.FixedAxis(steps), product(runs)), append(slices.Clone(runs), rest)...)
				if len(runs) > 0 {
					y.stage = runsFirst
				}
				return y
			}},
		},
	}
}
