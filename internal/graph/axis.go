package graph

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/dot"
)

// An Axis is a sequence of steps within a row, such as the tokens of a text. It
// counts [Graph.Axes] from 1. The zero value is no axis, and behaves as one of a single step.
type Axis uint16

// MaxSteps is the most steps in a row. A float32 holds every position up to it.
const MaxSteps = 1 << 24

// A Domain says what a node has a row of Width elements for:
//
//	Domain{}      each row of the batch
//	Domain{0, a}  each step of axis a
//	Domain{a, b}  each pair of a step of a and a step of b, which may be the same axis
//
// Work along an axis, such as a sum or a softmax, is always along Inner.
type Domain struct{ Outer, Inner Axis }

// Steps returns the domain of the steps of an axis.
func Steps(a Axis) Domain { return Domain{Inner: a} }

// IsRow reports whether there is one row of elements for each row of the batch.
func (d Domain) IsRow() bool { return d.Inner == 0 }

// IsPairs reports whether there is one for each pair of steps.
func (d Domain) IsPairs() bool { return d.Outer != 0 }

// An AxisInfo says where the length of an axis comes from. Unless it is Given, that is
//
//	(the sum of the lengths of From + Plus) / Stride
//
// rounded down, and cut to Cap if that is not 0. Without From, the length is fixed.
type AxisInfo struct {
	Name              string
	Given             bool   // by the caller, for each row
	From              []Axis // earlier axes
	Plus, Stride, Cap int

	Least, Most int // a row that is shorter or longer fails the call
}

// Length returns the length of an axis that is not Given, from the sum of those
// of From. It is negative if they are too short to have it.
func (a *AxisInfo) Length(sum int) int {
	if sum+a.Plus < 0 {
		return -1
	}
	return min((sum+a.Plus)/a.Stride, cmp.Or(a.Cap, MaxSteps+1))
}

// Axis returns what is known about an axis.
func (g *Graph[T]) Axis(a Axis) *AxisInfo { return &g.Axes[a-1] }

// AxisNamed returns the axis with a name, or 0.
func (g *Graph[T]) AxisNamed(name string) Axis {
	return Axis(1 + slices.IndexFunc(g.Axes, func(a AxisInfo) bool { return a.Name == name }))
}

// FixedLength returns the length of an axis, if it is the same in all calls.
func (g *Graph[T]) FixedLength(a Axis) (steps int, isFixed bool) {
	if a == 0 {
		return 1, true
	}
	if g.GivenAxis(a) != 0 {
		return 0, false
	}
	return fromEarlierAxes(g, a, func(_ Axis, info *AxisInfo, from []int) int {
		sum := 0
		for _, steps := range from {
			sum += steps
		}
		if info.Given {
			return 0 // a does not depend on it
		}
		return info.Length(sum)
	}), true
}

// fromEarlierAxes works out a fact of each axis up to a from those of its From, and
// returns that of a. A recursion would take exponential time on a chain of x joined to x.
func fromEarlierAxes[T dot.Float, Fact int | Axis](g *Graph[T], a Axis, fact func(Axis, *AxisInfo, []Fact) Fact) Fact {
	if len(g.Axis(a).From) == 0 {
		return fact(a, g.Axis(a), nil)
	}
	facts, from := make([]Fact, a+1), []Fact(nil)
	for each := Axis(1); each <= a; each++ {
		from = from[:0]
		for _, earlier := range g.Axis(each).From {
			from = append(from, facts[earlier])
		}
		facts[each] = fact(each, g.Axis(each), from)
	}
	return facts[a]
}

// TakesKnownSteps reports whether n is a TakeSteps at constant positions that every row has.
func (g *Graph[T]) TakesKnownSteps(n *Node) bool {
	if n.Kind != TakeSteps {
		return false
	}
	steps, isFixed := g.FixedLength(g.Nodes[n.Operands[0]].Domain.Inner)
	at := &g.Nodes[n.Operands[1]]
	return isFixed && at.Kind == Constant && at.Type == Int &&
		!slices.ContainsFunc(g.Parameters[at.Parameter].Ints, func(i int64) bool { return i < -int64(steps) || i >= int64(steps) })
}

// GivenAxis returns the first of the Given axes that a's length depends on, or 0.
func (g *Graph[T]) GivenAxis(a Axis) Axis {
	if a == 0 {
		return 0
	}
	return fromEarlierAxes(g, a, func(each Axis, info *AxisInfo, from []Axis) Axis {
		if info.Given {
			return each
		}
		return cmp.Or(from...)
	})
}

// NeededAxes returns, in order, the axes whose lengths it takes to compute the outputs.
func (g *Graph[T]) NeededAxes() (axes []Axis) {
	needed := make([]bool, len(g.Axes)+1)
	for i, uses := range g.Uses() {
		if d := g.Nodes[i].Domain; uses > 0 {
			needed[d.Outer], needed[d.Inner] = true, true
		}
	}
	for a := Axis(len(g.Axes)); a > 0; a-- {
		// An axis that no node has is still needed if each call must check its length: a loader
		// that assumed, say, at most 512 tokens may have left nothing else that depends on them.
		info := g.Axis(a)
		if isLimited := info.Least == info.Most || info.Given && (info.Least > 0 || info.Most < MaxSteps); needed[a] || isLimited {
			axes = append(axes, a)
			for _, from := range g.Axis(a).From {
				needed[from] = true
			}
		}
	}
	slices.Reverse(axes)
	return axes
}

// describe spells a length out, as in "(samples-2)/2", which names an axis that has no other name.
func (g *Graph[T]) describe(a AxisInfo) string {
	var terms []string
	for _, from := range a.From {
		terms = append(terms, g.Axis(from).Name)
	}
	text := strings.Join(terms, "+")
	if a.Plus != 0 {
		text = strings.TrimPrefix(fmt.Sprintf("%s%+d", text, a.Plus), "+")
	}
	if a.Stride > 1 {
		text = fmt.Sprintf("(%s)/%d", text, a.Stride)
	}
	if a.Cap > 0 {
		text = fmt.Sprintf("min(%s,%d)", text, a.Cap)
	}
	if len(text) > 80 { // Names are made of names, and could double at each join.
		return fmt.Sprint("axis ", len(g.Axes)+1)
	}
	return text
}
