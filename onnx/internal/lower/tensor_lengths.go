package lower

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// The length of an open axis stays a symbol while it is shape arithmetic, and
// becomes a value of the network where the model computes with it.

// hasLengths reports whether t is a constant with an element that depends on the length of an open axis.
func (t *tensor) hasLengths() bool {
	return t.isConstant() && slices.ContainsFunc(t.stored.ints, sym.Int.HasAxes)
}

// lengthValues returns the elements of a constant that has lengths, as integers that each row computes.
func (l *lowerer) lengthValues(t *tensor) graph.Value {
	l.budget.spend(t.Width, partBytes)
	parts := make([]graph.Value, t.Width)
	for i, n := range t.stored.ints {
		parts[i] = l.Constant(l.Ints(1, n.N))
		for _, axis := range n.Axes.List() {
			parts[i] = l.Combine(graph.Mul, l.Length(axis, graph.Int), parts[i])
		}
		if n.Plus != 0 {
			parts[i] = l.byInteger(graph.Add, parts[i], n.Plus)
		}
	}
	return l.Concat(parts...)
}

// spanOfLength returns the values that an element of a constant can take, which is one unless it has lengths.
func spanOfLength(n sym.Int) interval {
	span := interval{n.N, n.N}
	if !n.HasAxes() {
		return span
	}
	for range n.Axes.List() {
		span = span.combined(graph.Mul, interval{0, graph.MaxSteps})
	}
	return span.combined(graph.Add, interval{n.Plus, n.Plus})
}

// positionsUpTo returns the vector 0, 1, … of a size that is fixed, or the length of an axis.
func (l *lowerer) positionsUpTo(size sym.Int) *tensor {
	if size.IsFixed() {
		return l.counting(int(size.N), 0, 1)
	}
	if size.Axis() == 0 {
		size = l.lengths.Divided(size, 1, 0)
	}
	// As floats they are exact, and masks are computed from them in vectors.
	return l.computed(ir.Int64, sym.WithSteps(sym.Shape{size}), l.Positions(size.Axis(), graph.Float)).bounded(interval{0, small.hi})
}

// lengthRange is Range where a bound has lengths. It has at most so many elements, unless that is 0.
func (l *lowerer) lengthRange(start, limit sym.Int, step int64, most int) *tensor {
	distance, each := l.lengths.Combine(graph.Sub, ir.Int64, limit, start), step
	if step < 0 {
		distance, each = sym.Zero.Add(-1, distance), -step
	}
	count := sym.Fixed(int(min(rangeLength(0, max(distance.N, 0), each), ir.MaxElements)))
	if !distance.IsFixed() {
		count = l.lengths.Divided(distance.Add(1, sym.Int{N: each - 1}), each, most)
	}
	values := l.positionsUpTo(count)
	if step != 1 {
		values = l.arithmetic(graph.Mul, values, intConstant(nil, sym.Int{N: step}))
	}
	if start != sym.Zero {
		values = l.arithmetic(graph.Add, values, intConstant(nil, start))
	}
	return values
}

// rangeByLength is Range by a step that has lengths, as for the offsets of bags of [batch,steps].
func (l *lowerer) rangeByLength(start, limit, step sym.Int) *tensor {
	count, exact := limit.Add(-1, start).Over(step)
	if !exact || !count.IsFixed() {
		panic(fail.Unsupported("its step of %v does not divide the distance from %v to %v", step, start, limit))
	}
	steps := l.counting(sym.Shape{count}.Checked().Count(), 0, 1)
	return l.eachInteger(ir.Int64, func(v ...sym.Int) sym.Int { return start.Add(v[0].N, step) }, steps)
}

// uncapped returns the tensors with a size such as min(L, 512) as L, if some have an axis of L itself.
// They can meet only where the two are equal, so a longer row fails.
func (l *lowerer) uncapped(tensors []*tensor) func(*tensor) *tensor {
	return func(t *tensor) *tensor {
		if !t.hasLengths() {
			return t
		}
		return l.eachInteger(t.elem, func(v ...sym.Int) sym.Int {
			if v[0].Axis() == 0 {
				return v[0]
			}
			a := l.Axis(v[0].Axis())
			hasSource := func(other *tensor) bool { return slices.Contains(other.Shape.Size().Axes.List(), a.From[0]) }
			if a.Cap == 0 || len(a.From) != 1 || a.Plus != 0 || a.Stride != 1 || !slices.ContainsFunc(tensors, hasSource) {
				return v[0]
			}
			l.Limit(a.From[0], 0, a.Cap)
			return sym.Length(a.From[0])
		}, t)
	}
}

// withLengthsComputed returns t as a computed tensor if it is a constant with lengths.
func (l *lowerer) withLengthsComputed(t *tensor) *tensor {
	switch {
	case !t.hasLengths():
		return t
	case t.elem.IsFloat():
		return l.materialize(t, graph.Float)
	}
	return l.materialize(t, graph.Int)
}
