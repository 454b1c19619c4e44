package graph

import (
	"errors"
	"fmt"
	"math"
)

// InputSteps adds an input with width elements for each step of an axis. See [Field] for runs.
func (b *Builder[T]) InputSteps(name string, t Type, width int, axis Axis, runs int) Value {
	v := b.Input(name, t, width)
	if !b.acceptsGroups(v, runs) || axis == 0 {
		return v
	}
	b.graph.Nodes[v.node].Domain = Steps(axis)
	b.graph.setAxes(&b.graph.Inputs[len(b.graph.Inputs)-1], runs)
	return b.Value(v.node)
}

// Positions returns the position of each step of an axis, from 0, as a Float or an Int.
func (b *Builder[T]) Positions(axis Axis, t Type) Value {
	if axis == 0 || t != Float && t != Int {
		return b.Fail(errors.New("positions need an axis, and are floats or integers"))
	}
	return b.addAlong(Node{Kind: Positions, Type: t, Width: 1, Domain: Steps(axis)})
}

// Length returns the number of steps that each row has along an axis, as a Float or an Int.
func (b *Builder[T]) Length(axis Axis, t Type) Value {
	if b.Err() != nil {
		return Value{}
	}
	return b.Convert(b.ReduceSteps(Sum, b.Spread(b.Constant(b.Ints(1, 1)), Steps(axis))), t)
}

// ReduceSteps reduces each element of x along its inner axis, in the order of
// summation of Reduce. Of no steps, the Sum and the Mean are 0, the product is 1,
// and the Largest is the lowest number of its type, which for floats is -Inf.
func (b *Builder[T]) ReduceSteps(r Reduction, x Value) Value {
	if int(r) >= len(Reductions) {
		return b.Fail(fmt.Errorf("%d is not a reduction", r))
	}
	b.acceptsAs(x, Float, Int)
	b.acceptsSteps(x, true)
	return b.addAlong(Node{Kind: ReduceSteps, Type: x.elements, Width: x.width, Domain: Steps(x.domain.Outer), Reduction: r}, x)
}

// RunningSum returns, for each step, the sum of x up to and including it, added from first to last.
func (b *Builder[T]) RunningSum(x Value) Value {
	b.acceptsAs(x, Float, Int)
	b.acceptsSteps(x, false)
	return b.addAlong(Node{Kind: RunningSum, Type: x.elements, Width: x.width, Domain: x.domain}, x)
}

// TakeSteps returns the steps of x at the positions in at, side by side. The
// positions are for each row, or for each step of any axis, and the result has
// their domain. They are read as Lookup reads ids.
func (b *Builder[T]) TakeSteps(x, at Value) Value {
	b.acceptsSteps(x, false)
	if !b.acceptsAs(at, Int, Float) {
		return Value{}
	}
	if n := *b.Node(at); n.Kind == Spread {
		return b.spread(b.TakeSteps(x, b.Value(n.Operands[0])), at.domain, n.AsOuter)
	}
	if at.domain.IsPairs() {
		b.Fail(errors.New("steps cannot be chosen for each pair of steps"))
	}
	return b.addAlong(Node{Kind: TakeSteps, Type: x.elements, Width: times(at.width, x.width), Domain: at.domain}, x, at)
}

// JoinSteps returns the steps of the parts one after the other. A value for each row is one step.
func (b *Builder[T]) JoinSteps(parts ...Value) Value {
	if len(parts) == 0 {
		return b.Fail(errors.New("there are no steps to join"))
	}
	joined := AxisInfo{Stride: 1}
	for _, part := range parts {
		if b.acceptsAs(part, parts[0].elements) && (part.width != parts[0].width || part.domain.IsPairs()) {
			b.Fail(fmt.Errorf("%d elements for %s cannot follow steps of %d", part.width, b.describeDomain(part.domain), parts[0].width))
		}
		joined.From = append(joined.From, part.domain.Inner)
	}
	return b.addAlong(Node{Kind: JoinSteps, Type: parts[0].elements, Width: parts[0].width, Domain: Steps(b.DerivedAxis(joined))}, parts...)
}

// A Sliding is the shape of a [Window]. Window i holds the steps
//
//	i×Stride - Before + k×Dilation    for 0 ≤ k < Size
//
// and there are as many windows as fit between the padding.
type Sliding struct {
	Size, Stride, Dilation int
	Before, After          int     // steps of padding, or steps to leave out if negative
	Fill                   float64 // every element of the padding
}

// Window returns the steps in each window over x, side by side. A row that is
// too short for one window of several steps fails the call.
func (b *Builder[T]) Window(x Value, s Sliding) Value {
	if !b.acceptsAs(x, Float, Int) || !b.acceptsSteps(x, false) {
		return Value{}
	}
	if min(s.Size, s.Stride, s.Dilation) < 1 || max(times(s.Size, s.Dilation), s.Before, -s.Before, s.After, -s.After) > MaxSteps {
		return b.Fail(fmt.Errorf("%+v is not a window", s))
	}
	if x.elements == Int && !(s.Fill >= math.MinInt64 && s.Fill < math.MaxInt64) {
		return b.Fail(fmt.Errorf("integers cannot be padded with %v", s.Fill))
	}
	span := (s.Size-1)*s.Dilation + 1
	axis := b.DerivedAxis(AxisInfo{From: []Axis{x.domain.Inner}, Plus: s.Before + s.After - span + s.Stride, Stride: s.Stride})
	switch {
	case s.Size == 1 && s.Stride == 1 && s.Before == 0 && s.After == 0:
		return x
	case s.Size > 1 && axis != x.domain.Inner:
		b.Limit(axis, 1, MaxSteps)
	}
	return b.addAlong(Node{Kind: Window, Type: x.elements, Width: times(s.Size, x.width), Domain: Steps(axis), Sliding: &s}, x)
}

// AsSteps sees a row as [runs][steps][the rest], and returns the steps, along an axis of that fixed length.
// With 3 steps, the row a b c d e f becomes ab, cd, ef in 1 run, and ad, be, cf in 2.
func (b *Builder[T]) AsSteps(x Value, axis Axis, runs int) Value {
	steps, isFixed := b.graph.FixedLength(axis)
	switch {
	case !b.acceptsGroups(x, runs) || !b.acceptsGroups(x, times(runs, steps)):
		return Value{}
	case !isFixed || axis == 0 || !x.domain.IsRow():
		return b.Fail(errors.New("only a value for each row can be cut into steps, and only into a fixed number"))
	}
	if n := b.Node(x); n.Kind == Regroup && n.Group == runs && b.graph.Nodes[n.Operands[0]].Domain == Steps(axis) {
		return b.Value(n.Operands[0])
	}
	return b.addAlong(Node{Kind: Regroup, Type: x.elements, Width: x.width / steps, Domain: Steps(axis), Group: runs}, x)
}

// AsRow is the reverse of AsSteps. It also takes pairs, which it sees as one long axis.
func (b *Builder[T]) AsRow(x Value, runs int) Value {
	if !b.acceptsGroups(x, runs) || x.domain.IsRow() {
		return x
	}
	steps, isFixed := b.graph.fixedRows(x.domain)
	if !isFixed {
		return b.Fail(fmt.Errorf("a value for %s has no fixed width", b.describeDomain(x.domain)))
	}
	if n := b.Node(x); n.Kind == Regroup && n.Group == runs {
		return b.Value(n.Operands[0])
	}
	return b.addAlong(Node{Kind: Regroup, Type: x.elements, Width: times(x.width, steps), Group: runs}, x)
}

// acceptsSteps is Accepts for a value that must be one for each step or, if that is allowed, each pair.
func (b *Builder[T]) acceptsSteps(x Value, orPairs bool) bool {
	if b.Accepts(x) && (x.domain.IsRow() || x.domain.IsPairs() && !orPairs) {
		b.Fail(fmt.Errorf("a value is for %s, but must be for each step of an axis", b.describeDomain(x.domain)))
	}
	return b.Err() == nil
}

// addAlong adds a node that has its domain set, because it reads other rows than its own.
func (b *Builder[T]) addAlong(n Node, operands ...Value) Value {
	for _, v := range operands {
		if b.Accepts(v) && b.loops[v.node] != nil {
			return b.Fail(errors.New("within a recurrence, only the step at hand can be read"))
		}
	}
	return b.push(n, operands)
}
