package export

import (
	"slices"
	"strings"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// Positions may be floats. Where the result is too, a position that is NaN must give
// NaN. The forms that end in _or_nan read position 0 instead, and subtract gaps, which is NaN there and else 0.
const floatPositions = "at = Cast(Where(IsNaN(positions), 0, positions), to=INT64); gaps = Sub(positions, positions); "

// indexed returns the form that reads positions for a result of a type, and its operand for them.
func (w *writer[T]) indexed(name string, at value, result graph.Type) (formName, positions string) {
	switch {
	case at.elements == graph.Int:
		return name, at.name
	case result == graph.Float:
		return name + "_or_nan", at.name
	}
	return name, w.call("AsInt64", at.name)
}

// positions reads what indexed has written. The form must be one with _or_nan just if both the positions and the result are floats.
func (c *call[T]) positions(i int, guarded bool, result graph.Type) tensor {
	at := c.operand(i, computed)
	require(len(at.dims) > 0 && !at.uncast && guarded == (result == graph.Float && at.value.Type() == graph.Float))
	require(guarded && at.elem == c.float || !guarded && at.elem == ir.Int64)
	return at
}

// withGuard returns a form on the integers at, and its twin for floats, in which the result y is corrected.
func withGuard[T dot.Float](header, y, corrected string, read func(c *call[T], guarded bool) tensor) []form[T] {
	twin := strings.Replace(strings.Replace(header, "(", "_or_nan(", 1), " at", " positions", 1)
	return []form[T]{
		{header + " = " + y, func(c *call[T]) tensor { return read(c, false) }},
		{twin + " = " + floatPositions + "y = " + y + "; " + corrected, func(c *call[T]) tensor { return read(c, true) }},
	}
}

func lookupKind[T dot.Float]() kind[T] {
	read := func(c *call[T], table tensor, guarded bool) tensor {
		i := c.matrix(table)
		ids := c.positions(1, guarded, c.Parameters()[i].Type)
		return c.result(ids.frame, c.Lookup(i, ids.value), append(slices.Clone(ids.dims), table.last())...)
	}
	ofMatrix := func(c *call[T], guarded bool) tensor { return read(c, c.operand(0, stored), guarded) }
	return kind[T]{
		func(w *writer[T], n *graph.Node, in []value) value {
			p, ids := &w.g.Parameters[n.Parameter], w.flat(in[0])
			name, at := w.indexed("lookup", ids, n.Type)
			if n.Type == graph.Text && p.Columns > 1 {
				return ids.reshapedAs(w.call("lookup_texts", w.parameter(n.Parameter, p.Size()), at, w.list(p.Columns)), ids.width(), p.Columns)
			}
			return ids.reshapedAs(w.call(name, w.parameter(n.Parameter, p.Rows, p.Columns), at), ids.width(), p.Columns)
		},
		append(withGuard("lookup(table, at)", "Gather(table, at)", "Sub(y, Unsqueeze(gaps, [-1]))", ofMatrix), form[T]{
			// Of each row of strings, ONNX Runtime gathers only the first. So this table has one axis.
			"lookup_texts(table, at, columns) = Gather(table, Add(Mul(Unsqueeze(at, [-1]), columns), Range(#0, Squeeze(columns), #1)))",
			func(c *call[T]) tensor {
				table, columns := c.operand(0, stored), c.integer(2)
				require(len(table.dims) == 1 && columns > 0 && table.last()%columns == 0)
				table.dims = []int{table.last() / columns, columns}
				return read(c, table, false)
			},
		}),
	}
}

// inRuns gives the operands of a Pick or a Scatter an axis for the runs of the first, if it has several.
func (w *writer[T]) inRuns(in []value, group int) []value {
	runs := in[0].width() / group
	for i, v := range w.alike(in) {
		in[i] = w.cut(v, v.width()/runs)
	}
	return in
}

func pickKind[T dot.Float]() kind[T] {
	return kind[T]{
		func(w *writer[T], n *graph.Node, in []value) value {
			in = w.inRuns(in, n.Group)
			name, at := w.indexed("pick", in[1], n.Type)
			return in[1].sameShapeAs(w.call(name, in[0].name, at))
		},
		withGuard("pick(x, at)", "GatherElements(x, at, axis=-1)", "Sub(y, gaps)", func(c *call[T], guarded bool) tensor {
			x := c.in(0)
			at := c.positions(1, guarded, x.value.Type())
			require(x.matches(at))
			return c.result(x.frame, c.Pick(x.value, at.value, x.last()), at.dims...)
		}),
	}
}

func scatterKind[T dot.Float]() kind[T] {
	k := kind[T]{write: func(w *writer[T], n *graph.Node, in []value) value {
		in = w.inRuns(in, n.Group)
		name, at := w.indexed(either(n.Accumulate, "scatter_"+graph.Operators[n.Operator].Name, "scatter"), in[1], n.Type)
		return in[0].sameShapeAs(w.call(name, in[0].name, at, in[2].name))
	}}
	add := func(name, reduction string, build func(c *call[T], x, at, updates graph.Value, group int) graph.Value) {
		scatter := "ScatterElements(x, at, updates, axis=-1" + reduction + ")"
		k.forms = append(k.forms, withGuard(name+"(x, at, updates)", scatter, "Sub(y, ReduceSum(gaps, "+lastAxis+"))", func(c *call[T], guarded bool) tensor {
			x, updates := c.in(0), c.in(2)
			at := c.positions(1, guarded, x.value.Type())
			require(x.matches(at) && x.matches(updates))
			return c.result(x.frame, build(c, x.value, at.value, updates.value, x.last()), x.dims...)
		})...)
	}
	add("scatter", "", (*call[T]).Scatter)
	for _, op := range []graph.Operator{graph.Add, graph.Mul, graph.Min, graph.Max} {
		name := graph.Operators[op].Name
		add("scatter_"+name, ", reduction="+name, func(c *call[T], x, at, updates graph.Value, group int) graph.Value {
			return c.ScatterWith(op, x, at, updates, group)
		})
	}
	return k
}
