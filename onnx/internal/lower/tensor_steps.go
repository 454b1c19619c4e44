package lower

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// The value of a tensor with open axes has the elements of one step, or of one pair of steps,
// in the order of the other axes. So [1,L,3,8] and [1,3,8,L] have the same value, and what
// does not work along an open axis need not know of it. A value that is the same at
// all steps may be one for each row, until [lowerer.eachStep] spreads it.

// eachStep is [lowerer.row] with a value for each of t's steps.
func (l *lowerer) eachStep(t *tensor, as graph.Type) graph.Value {
	t.Sites() // A Reshape may have cut across the steps, which only an output can ignore.
	return l.Spread(l.row(t, as), t.Domain())
}

// meetSteps is [lowerer.forOneRow] for a result with open axes.
func (l *lowerer) meetSteps(x *tensor, out sym.Placement) *tensor {
	if !x.HasSteps() {
		return x
	}
	own, all := x.Sites(), out.Sites()
	for _, site := range own {
		if !slices.Contains(all, site) {
			panic(sym.MixesRows)
		}
	}
	if x.isConstant() || len(own) == len(all) || x.value.Domain().IsRow() {
		return x
	}
	spread := *x
	if own[0] == all[0] {
		spread.value = l.SpreadOuter(x.value, out.Domain())
	} else {
		spread.value = l.Spread(x.value, out.Domain())
	}
	return &spread
}

// stepsAlong returns x with one of its axes as its only open one. An axis of a
// fixed size becomes a fixed axis of the graph, until something needs it in a row again.
func (l *lowerer) stepsAlong(x *tensor, axis int) *tensor {
	if x.HasSteps() && x.Shape[axis].IsFixed() {
		x = l.flattened(x)
	}
	switch d := x.Shape[axis]; {
	case d.Axis() != 0 && !x.Domain().IsPairs():
		return x
	case x.HasRows(): // or other steps
		panic(fail.With(onlyForOneBatch{sym.ErrMixesRows}))
	}
	checkNotEmpty(x)
	fixed := l.FixedAxis(x.Length(axis))
	v := l.asSteps(l.row(x, commonType(x)), fixed, x.Shape[:axis].Count())
	return l.moved(x, x.Resized(axis, sym.Length(fixed)), v)
}

// alongAxis returns a tensor like x in which one axis has the steps of v, or is of size 1 if v is one for each row.
func (l *lowerer) alongAxis(x *tensor, axis int, v graph.Value) *tensor {
	l.checkBuilder()
	size := sym.One
	if !v.Domain().IsRow() {
		size = sym.Length(v.Domain().Inner)
	}
	y := l.moved(x, x.Resized(axis, size), v)
	if l.lengths.Resolve(size) == sym.One {
		return l.flattened(y) // An axis of size 1 broadcasts, so it must be a number.
	}
	return y
}

// flattened returns t with its axis as an ordinary one if that is bounded, as for x[:, :5] before a Flatten.
func (l *lowerer) flattened(t *tensor) *tensor {
	if t.Domain().IsPairs() {
		return l.flattenedPairs(t)
	}
	if !t.HasSteps() || !l.lengths.IsBounded(t.Steps[0].Axis) {
		return t
	}
	cut := t.Steps[0]
	steps, out := l.lengths.FullLength(cut.Axis), slices.Clone(t.Shape)
	for i, d := range out {
		if d.HasAxes() {
			out[i] = sym.Int{N: d.N * int64(steps)}
		}
	}
	v := l.Spread(l.row(t, commonType(t)), t.Domain())
	if fixed := l.FixedAxis(steps); fixed != cut.Axis {
		v = l.TakeSteps(v, l.Positions(fixed, graph.Int))
	}
	return l.moved(t, sym.Whole(out.Checked()), l.AsRow(v, cut.Outer))
}

// flattenedPairs is [lowerer.flattened] for two fixed axes with no other between them.
func (l *lowerer) flattenedPairs(t *tensor) *tensor {
	out := make(sym.Shape, t.Rank())
	for i, d := range t.Shape {
		out[i] = l.lengths.Resolve(d)
	}
	if !out.Size().IsFixed() || t.Steps[0].Outer != t.Steps[1].Outer {
		return t
	}
	return l.moved(t, sym.Whole(out.Checked()), l.AsRow(l.eachStep(t, commonType(t)), t.Steps[0].Outer))
}

// takeSteps is [lowerer.gather] along an open axis.
func (l *lowerer) takeSteps(x *tensor, axis int, indices *tensor) *tensor {
	x = l.stepsAlong(x, axis)
	if l.arePositions(indices, x.Shape[axis]) {
		return x.reshaped(x.Shape.Replaced(axis, indices.Shape...))
	}
	as := commonType(indices)
	if indices.isConstant() {
		as = graph.Int
	}
	taken := l.TakeSteps(l.eachStep(x, commonType(x)), l.row(indices, as))
	rank, others := indices.Rank(), x.Shape.Replaced(axis)
	y := l.moved(x, indices.unsqueezed(rank).Replaced(rank, others...), taken)
	all := y.Shape.AxesFrom(0)
	return l.transpose(y, slices.Concat(all[rank:rank+axis], all[:rank], all[rank+axis:]))
}

// arePositions reports whether t is 0, 1, … along an open axis of some length.
func (l *lowerer) arePositions(t *tensor, length sym.Int) bool {
	return !t.isConstant() && t.Shape.Size() == length && l.Node(t.value).Kind == graph.Positions
}

// pickSteps is [lowerer.pick] along an open axis: each element has its own position.
func (l *lowerer) pickSteps(x *tensor, axis int, at *tensor) *tensor {
	if at.Shape[axis].HasAxes() {
		at = l.stepsAlong(at, axis)
	}
	at = l.moveFirst(at, axis)
	// Each position takes a whole step, and keeps its own element of it. Where a
	// position is repeated for all the elements, as after Expand, one step serves them all.
	positions, copies := l.materialize(at, commonType(at)).value, 1
	if at.Width/positions.Width() != x.Width {
		positions, copies = l.row(at, commonType(at)), x.Width
	}
	l.budget.spend(at.Width*copies, numberBytes)
	columns := make([]int, at.Width)
	for i := range columns {
		columns[i] = (i*copies/x.Width)*x.Width + i%x.Width
	}
	picked := l.Gather(l.TakeSteps(l.eachStep(l.stepsAlong(x, axis), commonType(x)), positions), columns)
	y := l.moved(x, at.Placement, picked)
	return l.transpose(y, slices.Insert(y.Shape.AxesFrom(1), axis, 0))
}

// joinSteps is [lowerer.concat] along an axis that is open in some of the parts.
func (l *lowerer) joinSteps(axis int, parts []*tensor) *tensor {
	parts = slices.DeleteFunc(slices.Clone(parts), (*tensor).IsEmpty)
	if len(parts) == 1 {
		return parts[0]
	}
	as, values := commonType(parts...), make([]graph.Value, len(parts))
	for i, t := range parts {
		if t.Shape[axis] == sym.One && !t.HasSteps() {
			values[i] = l.row(t, as)
		} else {
			values[i] = l.eachStep(l.stepsAlong(t, axis), as)
		}
	}
	return l.alongAxis(parts[0], axis, l.JoinSteps(values...)).bounded(spanOf(parts...))
}

// shifted returns x with steps of a constant before and after its own, or without some where the count is negative.
func (l *lowerer) shifted(x *tensor, axis, before, after int, fill float64) *tensor {
	x = l.stepsAlong(x, axis)
	y := l.alongAxis(x, axis, l.Window(l.eachStep(x, commonType(x)), graph.Sliding{Size: 1, Stride: 1, Dilation: 1, Before: before, After: after, Fill: fill}))
	return y.bounded(x.span().union(interval{int64(fill), int64(fill)}))
}

// backwards returns x with the steps of an open axis from last to first.
func (l *lowerer) backwards(x *tensor, axis int) *tensor {
	return l.takeSteps(x, axis, l.arithmetic(graph.Sub, intConstant(nil, sym.Fixed(-1)), l.positionsUpTo(x.Shape[axis])))
}

// runningSum is CumSum along an open axis.
func (l *lowerer) runningSum(x *tensor, axis int) *tensor {
	x = l.stepsAlong(x, axis)
	as, span := reducedType(graph.Sum, x, graph.MaxSteps)
	return l.wrapped(l.with(x, l.RunningSum(l.eachStep(x, as))).bounded(span))
}

// reduceSteps is [lowerer.reduce] where some of the axes are open.
func (l *lowerer) reduceSteps(r graph.Reduction, x *tensor, axes []int) *tensor {
	out := x.Shape.Reduced(axes, true)
	if r == graph.Mean && x.isWhole() { // a mean of means would be rounded twice
		return l.arithmetic(graph.Div, l.reduceSteps(graph.Sum, x, axes), intConstant(nil, l.lengths.Resolve(x.Shape.Pick(axes).Size())).typed(x.elem))
	}
	step := l.reduce(r, l.moved(x, x.ownRow().Placement, l.eachStep(x, commonType(x))), axes)
	sites := x.Sites()
	for i, site := range slices.Backward(x.Sites()) {
		if !slices.Contains(axes, site.Dim) {
			continue
		}
		as, span := reducedType(r, step, graph.MaxSteps)
		v := l.row(step, as)
		if i < len(sites)-1 {
			v = l.Swap(v)
		}
		step, sites = l.with(step, l.ReduceSteps(r, v)), slices.Delete(sites, i, i+1)
		step = l.wrapped(step.bounded(span.union(interval{}))) // A row may have no steps.
	}
	return step.placed(sym.WithSites(out, sites))
}

// firstLargest returns where the first largest element lies along an open axis, or the last.
func (l *lowerer) firstLargest(x *tensor, axis int, last bool) *tensor {
	positions := l.positionsUpTo(x.Shape[axis]).column(x.Rank() - axis)
	// The comparison keeps NaN, so that a row with one has no position.
	isLargest := l.combined(positions.elem, graph.Equal, x, l.reduce(graph.Largest, x, []int{axis}), commonType(x))
	sign := -1.0 // so that the first position is the largest
	if last {
		sign = 1
	}
	candidates := l.elementwise(positions.elem, func(v ...graph.Value) graph.Value {
		return l.Select(v[0], l.by(graph.Mul, v[1], sign), l.literal(float64(small.lo)))
	}, operand{isLargest, graph.Float}, operand{positions, graph.Float})
	best := l.reduce(graph.Largest, candidates.bounded(small), []int{axis})
	return l.with(best, l.apply(graph.Named("abs"), best.value)).bounded(interval{0, small.hi})
}

// isOpen reports whether any of some axes of t has an open one in it.
func (t *tensor) isOpen(axes ...int) bool {
	return slices.ContainsFunc(axes, func(axis int) bool { return t.Shape[axis].HasAxes() })
}
