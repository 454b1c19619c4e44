package export

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// noteAxes lists the axes in the metadata. That only says which lengths the inputs
// may have: every other length is computed by the file's operators.
func (w *writer[T]) noteAxes() {
	for i, a := range w.g.Axes {
		note := axisNote{text(a.Name), a.From, a.Plus, a.Stride, a.Cap, a.Least, a.Most}
		if steps, isFixed := w.g.FixedLength(graph.Axis(i + 1)); isFixed {
			note = axisNote{Name: note.Name, Plus: max(steps, 1), Stride: 1, Most: graph.MaxSteps}
		}
		w.notes.Axes = append(w.notes.Axes, note)
	}
}

func (r *reader[T]) readAxes() {
	r.axes = []graph.Axis{0}
	for _, note := range r.notes.Axes {
		var a graph.Axis
		if note.Stride == 0 {
			a = r.GivenAxis(string(note.Name))
		} else {
			formula := graph.AxisInfo{Plus: note.Plus, Stride: note.Stride, Cap: note.Cap}
			for _, from := range note.From {
				formula.From = append(formula.From, r.axis(from))
			}
			a = r.axisOf(formula)
		}
		if !slices.Contains(r.axes, a) { // Axes that WithLength has made equal are one.
			r.NameAxis(a, string(note.Name))
		}
		r.Limit(a, note.Least, note.Most)
		require(r.Err() == nil)
		r.axes = append(r.axes, a)
	}
}

// axis returns the axis that the metadata means by a number.
func (r *reader[T]) axis(noted graph.Axis) graph.Axis {
	require(int(noted) < len(r.axes))
	return r.axes[noted]
}

func (r *reader[T]) axisOf(formula graph.AxisInfo) graph.Axis {
	require(formula.Plus >= -graph.MaxSteps && formula.Plus <= graph.MaxSteps)
	a := r.DerivedAxis(formula)
	require(r.Err() == nil)
	return a
}

// lengthForms compute the length of an axis, as a list of one integer.
func lengthForms[T dot.Float]() []form[T] {
	sum := func(c *call[T], i int) graph.AxisInfo {
		formula := c.formula(i)
		if formula.Stride != 1 || formula.Cap != 0 {
			return graph.AxisInfo{From: []graph.Axis{c.axisOf(formula)}, Stride: 1}
		}
		c.spend(int64(len(formula.From)))
		return formula
	}
	return []form[T]{
		{"length(x) = Shape(x, start=1, end=2)", func(c *call[T]) tensor {
			x := c.operand(0, computed)
			require(x.rank == 2)
			return tensor{stage: length, length: graph.AxisInfo{From: []graph.Axis{x.domain.Inner}, Stride: 1}}
		}},
		{"AddLengths(a, b) = Add(a, b)", func(c *call[T]) tensor {
			a, b := sum(c, 0), sum(c, 1)
			require(max(a.Plus, -a.Plus, b.Plus, -b.Plus) <= graph.MaxSteps)
			return tensor{stage: length, length: graph.AxisInfo{From: slices.Concat(a.From, b.From), Plus: a.Plus + b.Plus, Stride: 1}}
		}},
		{"DivideLength(a, stride) = Div(a, stride)", func(c *call[T]) tensor {
			a := sum(c, 0)
			a.Stride = c.integer(1)
			return tensor{stage: length, length: a}
		}},
		{"CapLength(a, most) = Min(a, most)", func(c *call[T]) tensor {
			a := c.formula(0)
			require(a.Cap == 0 && c.integer(1) > 0)
			a.Cap = c.integer(1)
			return tensor{stage: length, length: a}
		}},
	}
}

// formula returns an operand that is a length, or a stored number.
func (c *call[T]) formula(i int) graph.AxisInfo {
	if t := c.operand(i, length, stored); t.stage == length {
		return t.length
	}
	return graph.AxisInfo{Plus: c.integer(i), Stride: 1}
}

// lengthOf returns the axis whose length an operand is.
func (c *call[T]) lengthOf(i int) graph.Axis { return c.axisOf(c.formula(i)) }

// length returns the length of an axis. It is read from a tensor that has the axis, if there is one yet.
func (w *writer[T]) length(a graph.Axis) string {
	steps, isFixed := w.g.FixedLength(a)
	switch info := w.g.Axis(a); {
	case w.lengths[a] != "":
	case isFixed:
		w.lengths[a] = w.list(steps)
	case w.along[a] != "":
		w.lengths[a] = w.call("length", w.along[a])
	case info.Given:
		w.err = cmp.Or(w.err, fmt.Errorf("no input has the axis %q", info.Name))
	default:
		w.lengths[a] = w.derivedLength(info)
	}
	return w.lengths[a]
}

func (w *writer[T]) derivedLength(info *graph.AxisInfo) string {
	total := w.length(info.From[0])
	for _, from := range info.From[1:] {
		total = w.call("AddLengths", total, w.length(from))
	}
	if info.Plus != 0 {
		total = w.call("AddLengths", total, w.list(info.Plus))
	}
	if info.Stride > 1 {
		total = w.call("DivideLength", total, w.list(info.Stride))
	}
	if info.Cap > 0 {
		total = w.call("CapLength", total, w.list(info.Cap))
	}
	return total
}
