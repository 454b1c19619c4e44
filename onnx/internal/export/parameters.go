package export

import (
	"cmp"
	"fmt"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A storedParameter says where in the file a parameter lies.
type storedParameter struct {
	value          // with the dims of its first use
	inLayer string // its name if it has none of its own, and a layer reads it
	integer *storedIntegers
}

func constantKind[T dot.Float]() kind[T] {
	return kind[T]{
		func(w *writer[T], n *graph.Node, _ []value) value {
			return value{name: w.call("identity", w.parameter(n.Parameter, n.Width)), dims: []int{n.Width}}
		},
		[]form[T]{{"identity(x) = Identity(x)", func(c *call[T]) tensor {
			x := c.operand(0, computed, runsFirst, label, stored)
			if x.stage != stored {
				return x
			}
			return c.result(frame{}, c.Constant(c.row(x)), x.dims...)
		}}},
	}
}

// parameterForms give the floats that a narrow table stands for.
func parameterForms[T dot.Float]() []form[T] {
	widened := func(c *call[T], ofIntegers bool) tensor {
		t := c.operand(0, stored)
		f, isNarrow := t.elem.TableFormat()
		require(c.float == ir.Float32 && isNarrow && f.IsInteger() == ofIntegers && len(t.dims) == 2)
		t.elem = c.float
		return t
	}
	return []form[T]{
		{"Widen(table) = Cast(table, to=T)", func(c *call[T]) tensor { return widened(c, false) }},
		{"widen_integers(table, scales, zeros) = Mul(Sub(Cast(table, to=T), Unsqueeze(zeros, [1])), Unsqueeze(scales, [1]))", func(c *call[T]) tensor {
			t := widened(c, true)
			t.scales, t.zeroPoints = c.constant(1, c.float, 1), c.constant(2, c.float, 1)
			grids := int(t.scales.Elements())
			require(t.zeroPoints.Elements() == int64(grids) && (grids == 1 || grids == t.dims[0]))
			return t
		}},
	}
}

// nameLayers names each parameter of a layer after the first layer that reads it.
func (w *writer[T]) nameLayers() {
	layer := 0
	for i := range w.g.Nodes {
		if n := &w.g.Nodes[i]; n.Kind == graph.Dense {
			for j, p := range n.Parameters() {
				s := &w.stored[*p]
				s.inLayer = cmp.Or(s.inLayer, fmt.Sprintf("layer%d.%s", layer, [...]string{"weight", "bias"}[j]))
			}
			layer++
		}
	}
}

func (w *writer[T]) preferredName(i int) string {
	return cmp.Or(w.g.Parameters[i].Name, w.stored[i].inLayer, "parameter")
}

// note records in the metadata that a tensor holds a parameter, and returns its name.
func (w *writer[T]) note(i int, name string) string {
	p := &w.g.Parameters[i]
	w.notes.Parameters[name] = parameterNote{text(p.Name), roleNames[p.Role], p.Rows}
	return name
}

// parameter returns a parameter with the given axes. However many nodes read it, it is stored once.
func (w *writer[T]) parameter(i int, dims ...int) string {
	s := &w.stored[i]
	if s.name == "" {
		s.value = s.reshapedAs(w.note(i, w.initializer(w.preferredName(i), w.tensor(i, dims...))), dims...)
	}
	return w.view(s.value, dims...).name
}

// writeNarrowTables comes before any recurrence, whose body the rest of the file cannot see.
func (w *writer[T]) writeNarrowTables() {
	for i, p := range w.g.Parameters {
		if p.Narrow != nil {
			w.stored[i].value = value{name: w.narrowTable(i), dims: []int{p.Rows, p.Columns}}
		}
	}
}

func (w *writer[T]) narrowTable(i int) string {
	p, preferred := &w.g.Parameters[i], w.preferredName(i)
	table := w.note(i, w.initializer(preferred, &ir.Tensor{Type: ir.NarrowTypes[p.Narrow.Format], Dims: int64s(p.Rows, p.Columns), Data: p.Narrow.Data}))
	if !p.Narrow.Format.IsInteger() {
		return w.call("Widen", table)
	}
	var scales, zeros []float32
	for _, g := range p.Narrow.Grids {
		scales, zeros = append(scales, g.Scale), append(zeros, g.Zero)
	}
	return w.call("widen_integers", table, w.floats(preferred+".scales", scales), w.floats(preferred+".zero_points", zeros))
}

func (w *writer[T]) floats(preferred string, list []float32) string {
	return w.initializer(preferred, ir.FloatTensor(w.float, int64s(len(list)), list...))
}

func (w *writer[T]) tensor(i int, dims ...int) *ir.Tensor {
	p := &w.g.Parameters[i]
	switch p.Type {
	case graph.Text:
		t := &ir.Tensor{Type: ir.String, Dims: int64s(dims...)}
		for _, index := range p.Ints {
			t.Strings = append(t.Strings, w.g.Texts[index])
		}
		return t
	case graph.Int:
		return ir.IntTensor(ir.Int64, int64s(dims...), p.Ints...)
	}
	return ir.FloatTensor(w.float, int64s(dims...), p.Numbers()...)
}

// noteOf returns what the metadata says about a tensor. Without that it would silently cease to be a weight.
func (r *reader[T]) noteOf(t *ir.Tensor) parameterNote {
	note, found := r.notes.Parameters[t.Name]
	require(found)
	return note
}

// addOnce adds the parameter that some tensors hold, unless an earlier node has read the same.
func (r *reader[T]) addOnce(l initializers, add func() int) int {
	if _, known := r.parameters[l]; !known {
		r.spend(l.values.Elements() / elementBytes) // Other scales make another parameter of the same bytes.
		r.parameters[l] = add()
		require(r.Err() == nil)
	}
	return r.parameters[l]
}

func (r *reader[T]) parameterOf(t tensor) int {
	return r.addOnce(t.initializers, func() int {
		if t.elem == t.values.Type {
			return r.parameter(t.values, r.noteOf(t.values))
		}
		p := emptyParameter[T](t.values, r.noteOf(t.values))
		format, _ := t.values.Type.TableFormat()
		p.Narrow = &kernel.Table{Format: format, Columns: p.Columns, Data: t.values.Data}
		if t.scales != nil {
			require(t.scales.Elements() == 1 || t.scales.Elements() == int64(p.Rows))
			zeros := floats[float32](t.zeroPoints)
			for i, scale := range floats[float32](t.scales) {
				p.Narrow.Grids = append(p.Narrow.Grids, kernel.Grid{Scale: scale, Zero: zeros[i]})
			}
		}
		if ir.FloatType[T]() != ir.Float32 {
			values := make([]float32, p.Size())
			p.Narrow.Widen(values)
			p.Narrow, p.Floats = nil, floats[T](ir.FloatTensor(ir.Float32, int64s(len(values)), values...))
		}
		return r.Parameter(p)
	})
}

// row returns the parameter of a stored tensor that is read along one axis.
func (r *reader[T]) row(t tensor) int {
	require(len(t.dims) == 1 && t.elem == t.values.Type)
	return r.parameterOf(t)
}

// matrix returns the parameter of a stored tensor that is read with its own rows and columns.
func (r *reader[T]) matrix(t tensor) int {
	require(len(t.dims) == 2 && t.dims[0] == r.noteOf(t.values).Rows)
	return r.parameterOf(t)
}
