package lower

import (
	"cmp"
	"math"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// place returns the placement of a result of shape out that the operands are broadcast to.
func (l *lowerer) place(out sym.Shape, operands ...*tensor) sym.Placement {
	l.checkPairs(out)
	switch t := withRows(operands); {
	case out.Size() == sym.Zero:
		return sym.Whole(out)
	case out.Size().HasAxes():
		var like []sym.Placement // of computed operands first, as in withRows
		for _, o := range slices.Backward(operands) {
			if o.isConstant() {
				like = append(like, o.Placement)
			} else {
				like = slices.Insert(like, 0, o.Placement)
			}
		}
		return sym.WithSteps(out, like...)
	case t != nil:
		return t.BroadcastTo(out)
	case !out.Size().IsFixed():
		return sym.Spread(l.batch, out)
	}
	return sym.Whole(out)
}

// withRows returns one of the tensors that has rows, if any has. A computed one comes first:
// zeros of shape [2N] do not show whether they are to meet [N,2] or [2,N], flattened.
func withRows(tensors []*tensor) (found *tensor) {
	for _, t := range tensors {
		if t.HasRows() && (found == nil || found.isConstant() && !t.isConstant()) {
			found = t
		}
	}
	return found
}

// filled returns a tensor of shape out that has one value everywhere.
func (l *lowerer) filled(value *tensor, out sym.Shape) *tensor {
	return l.broadcast(value, l.place(out))
}

// broadcast repeats x to fill out, to whose shape its own can be broadcast.
func (l *lowerer) broadcast(x *tensor, out sym.Placement) *tensor {
	if out.IsEmpty() {
		return empty(x.elem, out.Shape)
	}
	x = l.forOneRow(x.reshaped(x.Shape.Padded(out.Rank())), out)
	if x.Width == out.Width || x.Width == 1 && !x.isConstant() {
		return x.placed(out)
	}
	from, to := x.View(), out.View()
	walks := make([]walk, out.Rank())
	for axis, d := range to.Dims {
		if walks[axis] = along(from, axis); from.Dims[axis] != d {
			walks[axis] = stride(int(d.N), 0)
		}
	}
	return l.rearrange(x, out, walks...)
}

// forOneRow returns what one row of out needs of x, which has the same rank.
func (l *lowerer) forOneRow(x *tensor, out sym.Placement) *tensor {
	switch {
	case out.HasSteps():
		return l.meetSteps(x, out)
	case x.HasRows():
		if own := x.BroadcastTo(out.Shape); own.Width == out.Width && own.Outer == out.Outer {
			return x
		}
	case x.Width == 1 || !out.HasRows():
		return x
	case x.Shape[out.View().First:out.View().Last+1].Size() == sym.One:
		return x
	case x.isConstant() && len(l.batch) == 1:
		return l.sameForEachRow(l.broadcast(x, sym.Whole(out.Shape)), out)
	default:
		panic(sym.MixesRows)
	}
	if !x.isConstant() || !x.repeatsEvery(1, x.Width) || x.hasRowNumbers() {
		panic(sym.MixesRows)
	}
	return l.elements(x, sym.Whole(sym.Ones(out.Rank())), []int{0})
}

// sameForEachRow cuts one row from a constant that an exporter has spelled out for a fixed batch: [1,2] of [[1,2],[1,2]].
func (l *lowerer) sameForEachRow(x *tensor, out sym.Placement) *tensor {
	inner, allRows := out.Width/out.Outer, x.Width/out.Outer
	if !x.repeatsEvery(inner, allRows) {
		panic(sym.MixesRows)
	}
	return l.rearrange(x, out, stride(out.Outer, allRows), stride(inner, 1))
}

// repeatsEvery reports whether each block of a constant consists of equal periods.
func (t *tensor) repeatsEvery(period, block int) bool {
	same := func(i, j int) bool {
		switch {
		case t.isWhole():
			return t.stored.integer(i) == t.stored.integer(j)
		case t.elem == ir.String:
			return t.stored.texts[i] == t.stored.texts[j]
		}
		return math.Float64bits(t.number(i)) == math.Float64bits(t.number(j))
	}
	for i := range t.Width {
		if i%block >= period && !same(i, i-period) {
			return false
		}
	}
	return true
}

// alongside gives the same rows to tensors whose shapes differ only along one axis.
func (l *lowerer) alongside(axis int, tensors ...*tensor) []*tensor {
	model := withRows(tensors)
	if model == nil {
		return tensors
	}
	placed := make([]*tensor, len(tensors))
	for i, t := range tensors {
		if !t.Shape[axis].IsFixed() {
			panic(sym.MixesRows)
		}
		placed[i] = l.broadcast(t, model.Replaced(axis, t.Shape[axis]))
	}
	return placed
}

func commonShape(operands ...*tensor) (out sym.Shape) {
	for _, t := range operands {
		out = sym.Broadcast(out, t.Shape)
	}
	return out
}

// stretched returns x broadcast to out, as a value of the given type. The value may be narrower:
// for [N,3,1] against [N,3,4] it has 3 elements, each of which the graph repeats 4 times.
func (l *lowerer) stretched(x *tensor, as graph.Type, out sym.Placement) graph.Value {
	x = l.forOneRow(x.reshaped(x.Shape.Padded(out.Rank())), out)
	// A weight is repeated by the graph, so that it stays one parameter.
	if x.Width == 1 || x.roleOr(graph.Fixed) != graph.Literal || !x.isConstant() {
		x = l.materialize(x, as)
	}
	return l.materialize(l.broadcast(x, out), as).value
}

// An operand is a tensor with the type in which an operation wants its value.
type operand struct {
	*tensor
	wanted graph.Type
}

// elementwise broadcasts the operands against each other and applies f to their values.
func (l *lowerer) elementwise(elem ir.Type, f func(v ...graph.Value) graph.Value, operands ...operand) *tensor {
	tensors := make([]*tensor, len(operands))
	for i, o := range operands {
		tensors[i] = o.tensor
	}
	out := l.place(commonShape(tensors...), tensors...)
	if out.IsEmpty() {
		return empty(elem, out.Shape)
	}
	values := make([]graph.Value, len(operands))
	narrow := 0
	for i, o := range operands {
		values[i] = l.stretched(o.tensor, o.wanted, out)
		// The graph stretches one width to another only if it divides it.
		if width := values[i].Width(); width > 1 && width < out.Width {
			if narrow = cmp.Or(narrow, width); width != narrow {
				values[i] = l.row(l.computed(o.elem, out, values[i]), o.wanted)
			}
		}
	}
	return l.computed(elem, out, f(values...))
}

// combined is elementwise for one operator of the graph, on values of the given type.
func (l *lowerer) combined(elem ir.Type, op graph.Operator, a, b *tensor, as graph.Type) *tensor {
	return l.elementwise(elem, func(v ...graph.Value) graph.Value { return l.Combine(op, v[0], v[1]) }, operand{a, as}, operand{b, as})
}

// eachInteger is elementwise for constants of integers.
func (l *lowerer) eachInteger(elem ir.Type, f func(v ...sym.Int) sym.Int, operands ...*tensor) *tensor {
	out := l.place(commonShape(operands...), operands...)
	l.budget.spend(out.Width, integerBytes)
	sources := make([]*constant, len(operands))
	for i, t := range operands {
		sources[i] = l.broadcast(t, out).stored
	}
	values, arguments := make([]sym.Int, out.Width), make([]sym.Int, len(operands))
	for i := range values {
		for j, source := range sources {
			arguments[j] = source.integer(i)
		}
		switch values[i] = f(arguments...); {
		case values[i].IsFixed():
			values[i].N = elem.Wrap(values[i].N)
		case elem.Size() < 4:
			panic(sym.UsesBatchSize)
		}
	}
	return intConstant(nil, values...).typed(elem).placed(out)
}

func (l *lowerer) expand(x *tensor, out sym.Shape) *tensor {
	if !x.isConstant() && !x.HasRows() && l.beginsWithBatch(out) && x.Shape.Padded(len(out))[0] == sym.One {
		return l.broadcast(x, sym.Spread(l.batch, out)) // An input that the rows of a fixed batch share.
	}
	return l.broadcast(x, l.place(out, x))
}
