package lower

import "slices"

// A placement says which elements of a tensor belong to which row of the batch.
//
// In row-major order the elements form [runs][rows][width/runs]. Mostly there is
// one run: the first row's elements, then the second's, and so on. There are
// more where another axis stands before the batch, as after a Transpose. The
// shape need not show where rows meet, so a Reshape changes nothing else.
//
// A tensor may also have no rows: weights, an input that all rows share, or
// anything in a file that fixes the batch at 1. Its width is then its size.
type placement struct {
	shape shape
	width int // the elements that belong to one row
	runs  int
}

// whole places a tensor that has no rows.
func whole(s shape) placement { return placement{s, s.count(), 1} }

func (p placement) rank() int { return len(p.shape) }

func (p placement) isEmpty() bool { return p.width == 0 }

func (p placement) hasRows() bool { return p.shape.size() != fixed(p.width) }

// A view is one row's part of a tensor, as an array of the same rank.
type view struct {
	dims shape
	// The rows lie along the axes from first to last, which no operator may
	// work on. Both are -1 if there are no rows.
	first, last int
	// runs counts the runs within axis first, which has them if a Reshape has
	// merged the batch with an axis before it.
	runs int
}

func (p placement) view() view {
	if !p.hasRows() {
		return view{p.shape, -1, -1, 1}
	}
	v := view{dims: slices.Clone(p.shape), last: p.rank() - 1, runs: p.runs}
	divides := func(axis, n int) bool { return p.shape[axis].isFixed() && n%int(p.shape[axis].n) == 0 }
	for ; divides(v.first, v.runs); v.first++ {
		v.runs /= int(p.shape[v.first].n)
	}
	run := p.width / p.runs
	for ; divides(v.last, run); v.last-- {
		run /= int(p.shape[v.last].n)
	}
	if p.shape[v.first].n%int64(v.runs) != 0 || p.shape[v.last].n%int64(run) != 0 {
		panic(mixesRows)
	}
	for axis := v.first; axis <= v.last; axis++ {
		v.dims[axis] = one
	}
	v.dims[v.first].n *= int64(v.runs)
	v.dims[v.last].n *= int64(run)
	return v
}

func (v view) crossesRows(axis int) bool { return v.first <= axis && axis <= v.last }

// length returns the size of an axis that lies within a row.
func (p placement) length(axis int) int {
	if !p.shape[axis].isFixed() || p.view().crossesRows(axis) {
		panic(mixesRows)
	}
	return int(p.shape[axis].n)
}

// replaced returns p with fixed dims in the place of an axis that lies within a
// row. If p is empty, the result must be too.
func (p placement) replaced(axis int, dims ...integer) placement {
	out := p.shape.replaced(axis, dims...).checked()
	if out.size() == zero {
		return whole(out)
	}
	old, count := p.length(axis), shape(dims).count()
	if axis < p.view().first {
		p.runs = p.runs / old * count
	}
	return placement{out, p.width / old * count, p.runs}
}

// broadcastTo returns p, which has rows, after broadcasting to shape out.
func (p placement) broadcastTo(out shape) placement {
	p.shape = p.shape.padded(len(out))
	for axis, d := range out {
		if d == p.shape[axis] {
			continue
		}
		if !d.isFixed() {
			panic(mixesRows)
		}
		p = p.replaced(axis, d)
	}
	return p
}

// permuted returns p with its axes in the given order.
func (p placement) permuted(order []int) placement {
	out := placement{elementsAt(p.shape, order), p.width, 1}
	if !p.hasRows() {
		return out
	}
	v := p.view()
	long := p.longAxes(order)
	before := slices.Index(long, v.first)
	ofRows := slices.DeleteFunc(slices.Sorted(slices.Values(long)), func(axis int) bool { return !v.crossesRows(axis) })
	if !slices.Equal(ofRows, long[before:min(before+len(ofRows), len(long))]) {
		panic(mixesRows)
	}
	out.runs = shape(elementsAt(p.shape, long[:before])).count() * v.runs
	return out
}

// longAxes leaves out the axes of size 1, whose order does not matter.
func (p placement) longAxes(order []int) []int {
	return slices.DeleteFunc(slices.Clone(order), func(axis int) bool { return p.shape[axis] == one })
}
