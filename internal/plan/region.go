package plan

import (
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// A region is scratch for values that have another number of rows than the block:
// the steps of one axis, or whatever the steps of a [nest] compute at a time.
type region struct {
	scratch
	places []int

	axis         graph.Axis
	once, nested bool
}

// A regionMemory is a worker's memory for a region.
type regionMemory[T dot.Float] struct {
	words []T
	rows  int // that the places are cut for, or -1
}

// regionOf returns the index of the region for the steps of an axis.
func (p *planner[T]) regionOf(axis graph.Axis, once bool) int {
	for i, r := range p.plan.regions {
		if r.axis == axis && r.once == once && !r.nested {
			return i
		}
	}
	p.plan.regions = append(p.plan.regions, &region{axis: axis, once: once})
	return len(p.plan.regions) - 1
}

// cut points the places of a region at memory for some rows. Each starts on a cache line.
func (w *Worker[T]) cut(index, rows int) {
	r, memory := w.plan.regions[index], &w.regions[index]
	if memory.rows == rows {
		return
	}
	padded := kernel.Padded[T](rows)
	if need := r.size * padded; len(memory.words) < need {
		memory.words = kernel.Aligned[T](need + need/4)
	}
	memory.rows = rows
	for _, i := range r.places {
		at := &w.plan.places[i]
		w.places[i] = memory.words[at.offset*padded:][:at.words*rows]
	}
}

// cutAxes cuts the regions of all axes for the block at hand.
func (w *Worker[T]) cutAxes() {
	for i, r := range w.plan.regions {
		switch {
		case r.nested:
		case r.once:
			w.cut(i, w.start(r.axis, 1))
		default:
			w.cut(i, w.start(r.axis, w.rows))
		}
	}
}

// start returns how many steps of an axis the block has before one of its rows.
func (w *Worker[T]) start(axis graph.Axis, row int) int {
	if axis == 0 {
		return row
	}
	starts := w.call.Starts[axis][w.firstRow:]
	return starts[row] - starts[0]
}

// length returns how many steps of an axis one of the block's rows has.
func (w *Worker[T]) length(axis graph.Axis, row int) int {
	return w.start(axis, row+1) - w.start(axis, row)
}

// ofRow returns the words of v that belong to one of the block's rows. For a value of
// pairs that can only be the row at hand, and they are those of the strip at hand.
func (w *Worker[T]) ofRow(v value, row int) []T {
	if v.once || v.shared || v.nested {
		return w.places[v.at]
	}
	words := w.plan.places[v.at].words
	return w.places[v.at][w.start(v.axis, row)*words : w.start(v.axis, row+1)*words]
}

// locate turns the row of a fault, which counts the block's rows of a domain, into a row of the block and a step.
func (w *Worker[T]) locate(d graph.Domain) {
	f := &w.fault
	for f.Row, f.Step = 0, f.Row; ; f.Row++ {
		steps := w.length(d.Outer, f.Row) * w.length(d.Inner, f.Row)
		if f.Step < steps {
			return
		}
		f.Step -= steps
	}
}

// forSteps returns a step that gives s the block's steps of an axis as its rows.
func forSteps[T dot.Float](axis graph.Axis, s step[T]) step[T] {
	return func(w *Worker[T], rows int) {
		if steps := w.start(axis, rows); steps > 0 {
			if s(w, steps); w.fault.Problem != 0 {
				w.locate(graph.Steps(axis))
			}
		}
	}
}

// rowsOf returns some rows of the place of v.
func (w *Worker[T]) rowsOf(v value, first, rows int) []T {
	words := wordsOf[T](v)
	return w.places[v.at][first*words:][:rows*words]
}
