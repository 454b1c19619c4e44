package sym

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// An AxisTable holds the open axes of a graph that is being built. A graph.Builder is one.
type AxisTable interface {
	Axis(a graph.Axis) graph.AxisInfo
	DerivedAxis(a graph.AxisInfo) graph.Axis
	FixedLength(a graph.Axis) (steps int, isFixed bool)
	Limit(a graph.Axis, least, most int)
	Err() error
}

// Lengths does the arithmetic on lengths that an [Int] cannot do alone. An Int can hold
// 2L+1, but not L/2, min(L, 512) or L+M. Each of those becomes the length of a new axis in the table.
type Lengths struct{ Table AxisTable }

func (l Lengths) check() {
	if err := l.Table.Err(); err != nil {
		panic(fail.Unsupported("%v", err))
	}
}

// mostParts is the largest multiple of a length that can be the length of an axis.
const mostParts = 8

// partsOf returns L, L, L for 3L.
func partsOf(n Int) []graph.Axis { return slices.Repeat(n.Axes[:1], int(n.N)) }

// derived returns the length of an axis that follows from others.
func (l Lengths) derived(a graph.AxisInfo) Int {
	axis := l.Table.DerivedAxis(a)
	l.check()
	return Length(axis)
}

// Divided returns n / stride, rounded down, as the length of an axis, which has at most so many steps unless most is 0.
// n must be a multiple of one length, plus a number.
func (l Lengths) Divided(n Int, stride int64, most int) Int {
	if n.Axes[1] != 0 || n.N < 1 || n.N > mostParts || max(n.Plus, -n.Plus, stride) > graph.MaxSteps {
		panic(fail.Unsupported("an axis cannot have %v steps", n))
	}
	return l.derived(graph.AxisInfo{From: partsOf(n), Plus: int(n.Plus), Stride: int(stride), Cap: most})
}

// AsSizes gives each size such as L+2 an axis of its own, and spells one of a fixed axis as a number.
func (l Lengths) AsSizes(list []Int) Shape {
	for i, n := range list {
		if n.HasAxes() && n.Plus != 0 {
			list[i] = l.Resolve(l.Divided(n, 1, 0))
		}
	}
	return list
}

// Resolve returns n with the lengths of fixed axes as numbers.
func (l Lengths) Resolve(n Int) Int {
	if !n.HasAxes() {
		return n
	}
	product := Int{N: n.N}
	for _, axis := range n.Axes.List() {
		if steps, isFixed := l.Table.FixedLength(axis); isFixed {
			product = product.Times(Fixed(steps))
		} else {
			product = product.Times(Length(axis))
		}
	}
	return product.Add(1, Int{N: n.Plus})
}

// expanded returns L+3 for M+1, if M is the axis that has L+2 steps.
func (l Lengths) expanded(n Int) Int {
	if !n.HasAxes() || n.Axes[1] != 0 {
		return n
	}
	if a := l.Table.Axis(n.Axes[0]); len(a.From) == 1 && a.Stride == 1 && a.Cap == 0 {
		return Int{N: n.N, Plus: n.Plus + n.N*int64(a.Plus), Axes: Axes{a.From[0]}}
	}
	return n
}

// Combine is the function [Combine], but makes an axis for a result that needs one.
func (l Lengths) Combine(op graph.Operator, elem ir.Type, a, b Int) (result Int) {
	if !a.HasAxes() && !b.HasAxes() {
		return Combine(op, elem, a, b)
	}
	if a.HasAxes() && b.HasAxes() && a.Axes != b.Axes && op != graph.Mul && op != graph.Div {
		a, b = l.expanded(a), l.expanded(b)
	}
	err := fail.Catch(func() { result = Combine(op, elem, a, b) })
	if a.IsFixed() && (op == graph.Min || op == graph.Max) {
		a, b = b, a
	}
	switch isLength := func(n Int) bool { return n.N >= 1 && n.N <= mostParts && n.HasAxes() && n.Axes[1] == 0 }; {
	case err == nil:
	case op == graph.Add && isLength(a) && isLength(b):
		result = l.derived(graph.AxisInfo{From: slices.Concat(partsOf(a), partsOf(b)), Stride: 1}).Add(1, Int{N: a.Plus + b.Plus})
	case op == graph.Div && isLength(a) && b.IsFixed() && b.N > 0:
		result = l.Divided(a, b.N, 0)
	case op == graph.Min && a.Axis() != 0 && b.IsFixed() && b.N >= graph.MaxSteps, op == graph.Max && a.Axis() != 0 && b == Zero:
		result = a
	case op == graph.Min && isLength(a) && b.IsFixed() && b.N > 0 && b.N < graph.MaxSteps:
		result = l.Divided(a, 1, int(b.N))
	default:
		fail.Check(err)
	}
	return result
}

// SliceBound resolves a bound of a slice along an axis of some size. A negative one counts
// from the end, and one that is known to lie beyond either end becomes first or last.
func (l Lengths) SliceBound(n, size, first, last Int) Int {
	longest := int64(graph.MaxSteps)
	if size.IsFixed() {
		longest = size.N
	}
	switch {
	case n.IsFixed() && n.N >= longest:
		return last
	case n.IsFixed() && n.N < -longest:
		return first
	case n.N < 0 && n.Plus <= 0:
		return l.Combine(graph.Add, ir.Int64, n, size)
	}
	if own, all := l.expanded(n), l.expanded(size); own.HasAxes() && own.Axes == all.Axes && own.N >= all.N && own.Plus >= all.Plus {
		return last
	}
	return n
}

// RequireNotNegative makes a row fail if its length makes n negative, as L-2 or 512-L can be.
func (l Lengths) RequireNotNegative(n Int) {
	switch {
	case !n.HasAxes() || n.Axes[1] != 0:
	case n.N < 0:
		l.Table.Limit(n.Axes[0], 0, int(min(n.Plus/-n.N, graph.MaxSteps)))
	case n.Plus < 0:
		l.Table.Limit(n.Axes[0], int(min((n.N-1-n.Plus)/n.N, graph.MaxSteps)), graph.MaxSteps)
	}
	l.check()
}

// IsBounded reports whether an axis has a fixed length, or is cut to one.
func (l Lengths) IsBounded(a graph.Axis) bool {
	_, isFixed := l.Table.FixedLength(a)
	return a != 0 && (isFixed || l.Table.Axis(a).Cap > 0)
}

// FullLength returns the most steps of a bounded axis, and makes every row need them all.
func (l Lengths) FullLength(a graph.Axis) int {
	steps, isFixed := l.Table.FixedLength(a)
	if !isFixed {
		steps = l.Table.Axis(a).Cap
		l.Table.Limit(a, steps, steps)
	}
	return steps
}
