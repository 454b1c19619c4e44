package plan

import (
	"unsafe"

	"github.com/fastforward/fastforward/internal/graph"
)

// A Column is where a caller keeps the rows of one field.
type Column struct {
	// Type is that of the elements: T, int64, bool or string. It is Text exactly where the field is.
	Type graph.Type
	// First points at the field's part of row 0. It is nil for an input that nothing reads, and may be for one of no steps.
	First unsafe.Pointer
	// Stride is the number of elements from one row to the next or, if the field
	// has an axis, from one step to the next. It is 0 if one row serves for all.
	Stride int
}

// A window is the part of a column that belongs to a block of rows. With
// more than four words, the compiler would not keep it in registers.
type window struct {
	*Column
	firstRow, rows, width int
}

// stride is the distance between the window's rows. The steps of a shared column lie side by side.
func (v window) stride() int { return max(v.Stride, v.width) }

// windowOn returns the block's window on the column of a node. Its rows are those of the node's domain.
func (w *Worker[T]) windowOn(c *Column, n *graph.Node) window {
	switch d := n.Domain; {
	case d.IsRow() && c.Stride == 0:
		return window{c, 0, 1, n.Width}
	case d.IsRow():
		return window{c, w.firstRow, w.rows, n.Width}
	case c.Stride == 0:
		return window{c, 0, w.length(d.Inner, 0), n.Width}
	default:
		return window{c, int(w.call.RowsOf(d, 0, w.firstRow)), int(w.call.RowsOf(d, w.firstRow, w.firstRow+w.rows)), n.Width}
	}
}

// elements returns all from the start of the window's first row to the end of its last.
func elements[E element | bool | string](v window) []E {
	var e E
	first := unsafe.Add(v.First, uintptr(v.firstRow*v.stride())*unsafe.Sizeof(e))
	return unsafe.Slice((*E)(first), (v.rows-1)*v.stride()+v.width)
}

// suits reports whether steps on elements of a kind can use the window where it is.
func (v window) suits(kind graph.Type) bool {
	return v.Type == kind && kind != graph.Text && (v.rows == 1 || v.stride() == v.width)
}

// bind points a field's place at the caller's memory if that suits, and else at the worker's own.
func (w *Worker[T]) bind(at int, v window, kind graph.Type) {
	switch {
	case v.rows == 0:
		w.places[at] = nil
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
func (w *Worker[T]) readInputs() bool {
	c, g := w.call, w.call.Program.Graph
	for i := range c.Out {
		n := &g.Nodes[g.Outputs[i].Node]
		w.bind(len(c.In)+i, w.windowOn(&c.Out[i], n), n.Type)
	}
	for i := range c.In {
		n := &g.Nodes[g.Inputs[i].Node]
		if c.In[i].First == nil {
			w.places[i] = nil
			continue
		}
		// The usual case is spelled out: going through a window would cost more than looking up a row.
		if in := &c.In[i]; in.Type == n.Type && n.Type != graph.Text && in.Stride == n.Width && n.Domain.IsRow() {
			words := w.plan.places[i].words
			w.places[i] = unsafe.Slice((*T)(in.First), (w.firstRow+w.rows)*words)[w.firstRow*words:]
			continue
		}
		v := w.windowOn(&c.In[i], n)
		if w.bind(i, v, n.Type); v.rows > 0 && !v.suits(n.Type) && !w.read(i, v, n.Type) {
			w.locate(n.Domain)
			return false
		}
	}
	return true
}

// writeOutputs converts the outputs that were not computed in the caller's memory.
func (w *Worker[T]) writeOutputs() bool {
	c, g := w.call, w.call.Program.Graph
	for i := range c.Out {
		n := &g.Nodes[g.Outputs[i].Node]
		if v := w.windowOn(&c.Out[i], n); v.rows > 0 && !v.suits(n.Type) && !w.write(i, v, n.Type) {
			w.locate(n.Domain)
			return false
		}
	}
	return true
}
