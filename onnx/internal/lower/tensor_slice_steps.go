package lower

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// sliceSteps is Slice where the axis is open or a bound has lengths. A row that is
// too short or too long for a bound fails, unless the slice is its first or last few steps.
func (l *lowerer) sliceSteps(x *tensor, axis int, start, end sym.Int, step int64) *tensor {
	size := x.Shape[axis]
	if step < -graph.MaxSteps || step > graph.MaxSteps {
		panic(fail.Unsupported("its step of %d is too long for an open axis", step))
	}
	first, last := sym.Zero, size
	if step < 0 {
		first, last = sym.Fixed(-1), size.Add(-1, sym.One)
	}
	from, to := l.lengths.SliceBound(start, size, first, last), l.lengths.SliceBound(end, size, first, last)
	// The lowest bound must not fall below 0, where it would count from the end. Only one that did so may reach -1.
	lowest := from
	if step < 0 {
		if lowest = to; end.N < 0 {
			lowest = to.Add(1, sym.One)
		}
	}
	var positions *tensor
	switch {
	case l.lengths.Resolve(from) == sym.Zero && l.lengths.Resolve(to) == l.lengths.Resolve(size) && step == 1:
		return x
	case size.IsFixed():
		positions = l.lengthRange(from, to, step, 0)
		l.lengths.RequireNotNegative(lowest)
		if step > 0 {
			l.lengths.RequireNotNegative(size.Add(-1, to))
		} else {
			l.lengths.RequireNotNegative(last.Add(-1, from))
		}
		if positions.HasSteps() {
			return l.sliceTable(x, axis, positions.bounded(interval{0, size.N - 1}))
		}
	case from.IsFixed() && to.IsFixed() && step > 0 && to.N-from.N > step: // x[:, :50]
		positions = l.lengthRange(from, size, step, int(rangeLength(from.N, to.N, step)))
	case start.IsFixed() && start.N < -1 && from != first && from.Axes == to.Axes && step == 1 && to.Plus-from.Plus > 1: // x[:, -50:]
		positions = l.lengthRange(sym.Zero, to, 1, int(to.Plus-from.Plus))
		skipped := l.arithmetic(graph.Sub, l.materialize(intConstant(nil, to), graph.Int), intConstant(nil, positions.Shape[0]))
		positions = l.arithmetic(graph.Add, positions, skipped)
	case start.IsFixed() && start.N < 0 && from.Axes == to.Axes && from.N == to.N && from.HasAxes(): // counted from the end, as constants
		positions = l.lengthRange(sym.Int{N: from.Plus}, sym.Int{N: to.Plus}, step, 0)
		if count := int64(positions.Width); count > 1 {
			l.lengths.RequireNotNegative(from.Add(1, sym.Int{N: min(step, 0) * (count - 1)}))
		}
	default:
		l.lengths.RequireNotNegative(lowest)
		positions = l.lengthRange(from, to, step, 0)
	}
	if positions.hasLengths() {
		positions = l.materialize(positions, graph.Int)
	}
	return l.gather(x, axis, positions)
}

// A tableSlice is a constant at some positions along one axis.
type tableSlice struct {
	table, positions *tensor
	axis             int
}

// sliceTable is [lowerer.gather] at a vector of positions that are known to lie within a fixed axis.
// The second slice of mask[:L,:L] looks up one element for each pair, and copies no row of the mask.
func (l *lowerer) sliceTable(x *tensor, axis int, positions *tensor) *tensor {
	first, isSecond := l.tableSlices[x]
	if !isSecond {
		y := l.gather(x, axis, positions)
		if x.isConstant() && !x.HasRows() {
			l.tableSlices.set(y, tableSlice{x, positions, axis})
		}
		return y
	}
	a, b := first, tableSlice{first.table, positions, axis}
	if a.axis > b.axis {
		a, b = b, a
	}
	table := l.transpose(a.table, a.table.Shape.LastOrder(a.axis, b.axis))
	rank := table.Rank()
	at := l.arithmetic(graph.Mul, a.positions, intConstant(nil, table.Shape[rank-1]))
	at = l.arithmetic(graph.Add, at.unsqueezed(1), b.positions)
	table = table.reshaped(append(slices.Clone(table.Shape[:rank-2]), table.Shape[rank-2:].Size()))
	return l.moveBack(l.gather(table, rank-2, at), a.axis, b.axis)
}

// padSteps is Pad along an open axis, in a mode that repeats steps.
func (l *lowerer) padSteps(x *tensor, axis, before, after int, mode string) *tensor {
	x = l.shifted(x, axis, min(before, 0), min(after, 0), 0)
	before, after = max(before, 0), max(after, 0)
	size := l.lengths.Resolve(x.Shape[axis])
	length := func(plus int) *tensor { return intConstant(nil, size.Add(1, sym.Fixed(plus))) }
	all := l.lengths.Divided(x.Shape[axis].Add(1, sym.Fixed(before+after)), 1, 0)
	at := l.arithmetic(graph.Sub, l.positionsUpTo(all), intConstant(nil, sym.Fixed(before)))
	switch mode {
	case "edge":
		at = l.arithmetic(graph.Min, l.arithmetic(graph.Max, at, scalarLike(at, 0)), length(-1))
	case "wrap":
		at = l.arithmetic(graph.Mod, at, length(0))
	default:
		l.Limit(x.Shape[axis].Axis(), max(before, after)+1, graph.MaxSteps)
		at = l.arithmetic(graph.Sub, length(-1), l.abs(l.arithmetic(graph.Sub, length(-1), l.abs(at))))
	}
	return l.takeSteps(x, axis, at)
}
