package graph

import (
	"errors"
	"fmt"
	"slices"
)

// GivenAxis returns the axis with a name whose lengths the caller gives, which it adds if need be.
func (b *Builder[T]) GivenAxis(name string) Axis {
	if a := b.graph.AxisNamed(name); a != 0 && b.graph.Axis(a).Given {
		return a
	}
	return b.addAxis(AxisInfo{Name: name, Given: true})
}

// FixedAxis returns the axis that has a number of steps in every row.
func (b *Builder[T]) FixedAxis(steps int) Axis {
	return b.DerivedAxis(AxisInfo{Plus: steps, Stride: 1})
}

// DerivedAxis returns the axis whose length follows from the From, Plus, Stride and
// Cap of a. The formula is simplified first, so that equal lengths give one axis:
// two steps of padding and then a window of three lead back to the axis they began with.
func (b *Builder[T]) DerivedAxis(a AxisInfo) Axis {
	if b.Err() != nil {
		return 0
	}
	g, from := &b.graph, a.From
	a = AxisInfo{Plus: a.Plus, Stride: a.Stride, Cap: a.Cap}
	for _, part := range from {
		if steps, isFixed := g.FixedLength(part); isFixed {
			a.Plus += steps
		} else {
			a.From = append(a.From, part)
		}
	}
	slices.Sort(a.From)
	if a.Stride < 1 || a.Cap < 0 || max(a.Plus, -a.Plus, a.Stride, a.Cap, len(from)<<18) > MaxSteps {
		b.Fail(fmt.Errorf("an axis cannot have %s steps", g.describe(a)))
		return 0
	}
	if len(a.From) == 1 {
		inner := g.Axis(a.From[0])
		if fits := times(inner.Stride, max(a.Plus, -a.Plus, a.Stride)) <= MaxSteps/2; fits && !inner.Given && inner.Cap == 0 {
			a.From, a.Plus, a.Stride = inner.From, inner.Plus+a.Plus*inner.Stride, inner.Stride*a.Stride
		}
	}
	switch {
	case a.From == nil && a.Length(0) < 1:
		b.Fail(errors.New("no step is left of an axis of a fixed length"))
		return 0
	case a.From == nil:
		a = AxisInfo{Plus: a.Length(0), Stride: 1}
	case len(a.From) == 1 && a.Plus == 0 && a.Stride == 1 && a.Cap == 0:
		return a.From[0]
	}
	same := func(other AxisInfo) bool {
		return slices.Equal(other.From, a.From) && other.Plus == a.Plus && other.Stride == a.Stride && other.Cap == a.Cap
	}
	if i := slices.IndexFunc(g.Axes, same); i >= 0 {
		return Axis(i + 1)
	}
	for a.Name = g.describe(a); g.AxisNamed(a.Name) != 0; {
		a.Name += "'"
	}
	return b.addAxis(a)
}

// maxAxes bounds the time that searching the axes takes.
const maxAxes = 1024

func (b *Builder[T]) addAxis(a AxisInfo) Axis {
	switch {
	case a.Name == "" || b.graph.AxisNamed(a.Name) != 0:
		b.Fail(fmt.Errorf("%q cannot name a new axis", a.Name))
	case len(b.graph.Axes) == maxAxes:
		b.Fail(fmt.Errorf("there are more than %d axes of different lengths", maxAxes))
	}
	if b.Err() != nil {
		return 0
	}
	a.Most = MaxSteps
	b.graph.Axes = append(b.graph.Axes, a)
	return Axis(len(b.graph.Axes))
}

// Axis returns what is known about an axis.
func (b *Builder[T]) Axis(a Axis) AxisInfo { return *b.graph.Axis(a) }

// FixedLength is [Graph.FixedLength].
func (b *Builder[T]) FixedLength(a Axis) (steps int, isFixed bool) { return b.graph.FixedLength(a) }

// Limit makes a row fail unless it has from least to most steps along an axis.
func (b *Builder[T]) Limit(a Axis, least, most int) {
	if a == 0 || b.Err() != nil {
		return
	}
	info := b.graph.Axis(a)
	info.Least, info.Most = max(info.Least, least), min(info.Most, most)
	if steps, isFixed := b.graph.FixedLength(a); info.Least > info.Most || isFixed && (steps < least || steps > most) {
		b.Fail(fmt.Errorf("axis %q cannot have from %d to %d steps", info.Name, least, most))
	}
}

// NameAxis gives an axis that is not Given another name, unless that is taken.
func (b *Builder[T]) NameAxis(a Axis, name string) {
	if a != 0 && name != "" && !b.graph.Axis(a).Given && b.graph.AxisNamed(name) == 0 {
		b.graph.Axis(a).Name = name
	}
}

func (b *Builder[T]) describeDomain(d Domain) string {
	switch {
	case d.IsRow():
		return "each row"
	case d.IsPairs():
		return fmt.Sprintf("each pair of steps of %q and %q", b.graph.Axis(d.Outer).Name, b.graph.Axis(d.Inner).Name)
	}
	return fmt.Sprintf("each step of %q", b.graph.Axis(d.Inner).Name)
}
