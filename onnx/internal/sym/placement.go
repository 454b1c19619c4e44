package sym

import "slices"

// A Placement says which elements of a tensor belong to which row of the batch.
//
// In row-major order the elements form [Outer][rows][Width/Outer]. The shape need not
// show where rows meet, so a Reshape changes nothing else. For N rows:
//
//	Shape     Width  Outer
//	[N,3,4]   12     1      an input
//	[3N,4]    12     1      that, reshaped
//	[3,N,4]   12     3      the input, transposed
//	[3N,4]    12     3      that, reshaped
//
// A tensor may also have no rows: weights, an input that all rows share, or
// anything in a file that fixes the batch at 1. Its width is then its size.
type Placement struct {
	Shape Shape
	Width int // the elements that belong to one row
	Outer int // the separate pieces in which they lie
	// Steps are the open axes, if there are any. The width is then that of a step, or of a pair of steps.
	Steps [2]Cut
}

// Whole places a tensor that has no rows.
func Whole(s Shape) Placement { return Placement{Shape: s, Width: s.Count(), Outer: 1} }

// Rank returns the number of axes.
func (p Placement) Rank() int { return len(p.Shape) }

// IsEmpty reports whether there are no elements.
func (p Placement) IsEmpty() bool { return p.Width == 0 }

// HasRows reports whether each row has only a part of the elements.
func (p Placement) HasRows() bool { return p.Shape.Size() != Fixed(p.Width) }

// A View is one row's part of a tensor, as an array of the same rank: [3,1,4] of [3,N,4].
type View struct {
	Dims Shape
	// The rows lie along the axes from First to Last, which no operator may work on.
	// They are 0 and 1 for [N,5,4] if each step is a row, and both -1 if there are no rows.
	First, Last int
	// Outer is the part of the placement's that lies within axis First: 3 once [3,N,4] is reshaped to [3N,4].
	Outer int

	ofPairs bool // the axes between First and Last are ordinary ones
}

// View fails if a row's part is no array, as when 2 rows of 3 elements are reshaped to [3,2].
func (p Placement) View() View {
	switch {
	case p.HasSteps():
		return p.viewOfStep()
	case !p.HasRows():
		return View{Dims: p.Shape, First: -1, Last: -1, Outer: 1}
	}
	v := View{Dims: slices.Clone(p.Shape), Last: p.Rank() - 1, Outer: p.Outer}
	divides := func(axis, n int) bool { return p.Shape[axis].IsFixed() && n%int(p.Shape[axis].N) == 0 }
	for ; divides(v.First, v.Outer); v.First++ {
		v.Outer /= int(p.Shape[v.First].N)
	}
	inner := p.Width / p.Outer
	for ; divides(v.Last, inner); v.Last-- {
		inner /= int(p.Shape[v.Last].N)
	}
	if p.Shape[v.First].N%int64(v.Outer) != 0 || p.Shape[v.Last].N%int64(inner) != 0 {
		panic(MixesRows)
	}
	for axis := v.First; axis <= v.Last; axis++ {
		v.Dims[axis] = One
	}
	v.Dims[v.First].N *= int64(v.Outer)
	v.Dims[v.Last].N *= int64(inner)
	return v
}

// CrossesRows reports whether a step along an axis can lead to another row.
func (v View) CrossesRows(axis int) bool {
	return axis == v.First || axis == v.Last || v.First < axis && axis < v.Last && !v.ofPairs
}

// Length returns the size of an axis that lies within a row.
func (p Placement) Length(axis int) int {
	if !p.Shape[axis].IsFixed() || p.View().CrossesRows(axis) {
		panic(MixesRows)
	}
	return int(p.Shape[axis].N)
}

// Replaced returns p with fixed dims in the place of an axis that lies within a
// row. If p is empty, the result must be too.
func (p Placement) Replaced(axis int, dims ...Int) Placement {
	out := p.Shape.Replaced(axis, dims...).Checked()
	if out.Size() == Zero {
		return Whole(out)
	}
	old, count := p.Length(axis), Shape(dims).Count()
	if p.HasSteps() || Shape(dims).Size().HasAxes() {
		return p.Resized(axis, dims...)
	}
	if axis < p.View().First {
		p.Outer = p.Outer / old * count
	}
	return Placement{Shape: out, Width: p.Width / old * count, Outer: p.Outer}
}

// BroadcastTo returns p, which has rows, after broadcasting to shape out.
func (p Placement) BroadcastTo(out Shape) Placement {
	p.Shape = p.Shape.Padded(len(out))
	for axis, d := range out {
		if d != p.Shape[axis] {
			p = p.Replaced(axis, d)
		}
	}
	return p
}

// Permuted returns p with its axes in the given order.
func (p Placement) Permuted(order []int) Placement {
	if p.HasSteps() {
		return p.permutedSteps(order)
	}
	out := Placement{Shape: p.Shape.Pick(order), Width: p.Width, Outer: 1}
	if !p.HasRows() {
		return out
	}
	v := p.View()
	long := p.LongAxes(order)
	before := slices.Index(long, v.First)
	ofRows := slices.DeleteFunc(slices.Sorted(slices.Values(long)), func(axis int) bool { return !v.CrossesRows(axis) })
	if !slices.Equal(ofRows, long[before:min(before+len(ofRows), len(long))]) {
		panic(MixesRows)
	}
	out.Outer = p.Shape.Pick(long[:before]).Count() * v.Outer
	return out
}

// LongAxes leaves out the axes of size 1, whose order does not matter.
func (p Placement) LongAxes(order []int) []int {
	return slices.DeleteFunc(slices.Clone(order), func(axis int) bool { return p.Shape[axis] == One })
}

// Spread places a tensor that is the same in all rows, but whose shape has the batch in it,
// such as zeros of shape [2,N,8]. The batch is the axes that count rows.
func Spread(batch, s Shape) Placement {
	width, ok := s.Size().Over(batch.Size())
	if !ok || !width.IsFixed() {
		panic(MixesRows)
	}
	p := Placement{Shape: s, Width: int(width.N), Outer: 1}
	if s.Size().IsFixed() {
		return p
	}
	beforeDynamic := func(s Shape) Int {
		return s[:slices.IndexFunc(s, func(d Int) bool { return !d.IsFixed() })].Size()
	}
	if outer, ok := beforeDynamic(s).Over(beforeDynamic(batch)); ok && width.N%outer.N == 0 {
		p.Outer = int(outer.N)
	}
	return p
}
