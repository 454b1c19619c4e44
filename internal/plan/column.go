package plan

import (
	"unsafe"

	"github.com/fastforward/fastforward/internal/graph"
)

// A Column is where a caller keeps the rows of one field.
type Column struct {
	// Type is that of the elements: T, int64, bool or string. It is Text exactly where the field is.
	Type graph.Type
	// First points at the field's part of row 0. It is nil for an input that nothing reads.
	First unsafe.Pointer
	// Stride is the number of elements from one row to the next, or 0 if one row serves for all.
	Stride int
}

// A window is the part of a column that belongs to a block of rows.
type window struct {
	*Column
	firstRow, rows, width int
}

// elements returns all from the start of the window's first row to the end of its last.
func elements[E element | bool | string](v window) []E {
	var e E
	first := unsafe.Add(v.First, uintptr(v.firstRow*v.Stride)*unsafe.Sizeof(e))
	return unsafe.Slice((*E)(first), (v.rows-1)*v.Stride+v.width)
}

// suits reports whether steps on elements of a kind can use the window where it is.
func (v window) suits(kind graph.Type) bool {
	return v.Type == kind && kind != graph.Text && (v.rows == 1 || v.Stride == v.width)
}

// bind points a field's place at the caller's memory if that suits, and else at the worker's own.
func (w *Worker[T]) bind(at int, v window, kind graph.Type) {
	switch {
	case !v.suits(kind):
		for len(w.stages) <= at {
			w.stages = append(w.stages, nil)
		}
		size := v.rows * w.plan.places[at].words
		w.stages[at] = grown(w.stages[at], size)
		w.places[at] = w.stages[at][:size]
	case kind == graph.Float:
		w.places[at] = elements[T](v)
	default:
		w.places[at] = as[T](elements[int64](v))
	}
}

// readInputs gives all the fields their places, and converts the inputs that need it.
func (w *Worker[T]) readInputs(firstRow, rows int) bool {
	c, g := w.call, w.call.Program.Graph
	for i := range c.Out {
		n := &g.Nodes[g.Outputs[i].Node]
		w.bind(len(c.In)+i, window{&c.Out[i], firstRow, rows, n.Width}, n.Type)
	}
	for i := range c.In {
		n := &g.Nodes[g.Inputs[i].Node]
		v := window{&c.In[i], firstRow, rows, n.Width}
		if v.First == nil {
			continue
		}
		if v.Stride == 0 {
			v.rows = 1
		}
		if w.bind(i, v, n.Type); !v.suits(n.Type) && !w.read(i, v, n.Type) {
			return false
		}
	}
	return true
}

// writeOutputs converts the outputs that were not computed in the caller's memory.
func (w *Worker[T]) writeOutputs(firstRow, rows int) bool {
	c, g := w.call, w.call.Program.Graph
	for i := range c.Out {
		n := &g.Nodes[g.Outputs[i].Node]
		if v := (window{&c.Out[i], firstRow, rows, n.Width}); !v.suits(n.Type) && !w.write(i, v, n.Type) {
			return false
		}
	}
	return true
}
