package lower

import (
	"cmp"
	"math"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// place returns the placement of a result of shape out that the operands are broadcast to.
func (l *lowerer) place(out shape, operands ...*tensor) placement {
	switch t := withRows(operands); {
	case out.size() == zero:
		return whole(out)
	case t != nil:
		return t.broadcastTo(out)
	case !out.size().isFixed():
		return l.spread(out)
	}
	return whole(out)
}

// withRows returns one of the tensors that has rows, if any has. A computed one
// comes first, since where the rows of a constant lie can be a guess.
func withRows(tensors []*tensor) (found *tensor) {
	for _, t := range tensors {
		if t.hasRows() && (found == nil || found.isConstant() && !t.isConstant()) {
			found = t
		}
	}
	return found
}

// filled returns a tensor of shape out that has one value everywhere.
func (l *lowerer) filled(value *tensor, out shape) *tensor { return l.broadcast(value, l.place(out)) }

// broadcast repeats x to fill out, to whose shape its own can be broadcast.
func (l *lowerer) broadcast(x *tensor, out placement) *tensor {
	if out.isEmpty() {
		return empty(x.elem, out.shape)
	}
	x = l.forOneRow(x.reshaped(x.shape.padded(out.rank())), out)
	if x.width == out.width || x.width == 1 && !x.isConstant() {
		return x.placed(out)
	}
	from, to := x.view(), out.view()
	walks := make([]walk, out.rank())
	for axis, d := range to.dims {
		if walks[axis] = from.along(axis); from.dims[axis] != d {
			walks[axis] = stride(int(d.n), 0)
		}
	}
	return l.rearrange(x, out, walks...)
}

// forOneRow returns what one row of out needs of x, which has the same rank.
func (l *lowerer) forOneRow(x *tensor, out placement) *tensor {
	switch {
	case x.hasRows():
		if own := x.broadcastTo(out.shape); own.width == out.width && own.runs == out.runs {
			return x
		}
	case x.width == 1 || !out.hasRows():
		return x
	case x.shape[out.view().first:out.view().last+1].size() == one:
		return x
	case x.isConstant() && len(l.batch) == 1:
		return l.sameForEachRow(l.broadcast(x, whole(out.shape)), out)
	default:
		panic(mixesRows)
	}
	if !x.isConstant() || !x.repeatsEvery(1, x.width) || x.hasRowNumbers() {
		panic(mixesRows)
	}
	return l.elements(x, whole(shape{}.padded(out.rank())), []int{0})
}

// sameForEachRow cuts one row from a constant that an exporter has spelled out for a fixed batch.
func (l *lowerer) sameForEachRow(x *tensor, out placement) *tensor {
	run, allRows := out.width/out.runs, x.width/out.runs
	if !x.repeatsEvery(run, allRows) {
		panic(mixesRows)
	}
	return l.rearrange(x, out, stride(out.runs, allRows), stride(run, 1))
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
	for i := range t.width {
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
		if !t.shape[axis].isFixed() {
			panic(mixesRows)
		}
		placed[i] = l.broadcast(t, model.replaced(axis, t.shape[axis]))
	}
	return placed
}

func commonShape(operands ...*tensor) (out shape) {
	for _, t := range operands {
		out = broadcastShapes(out, t.shape)
	}
	return out
}

// stretched returns a value of the given type that the graph can stretch to x broadcast to out.
func (l *lowerer) stretched(x *tensor, as graph.Type, out placement) graph.Value {
	x = l.forOneRow(x.reshaped(x.shape.padded(out.rank())), out)
	// A weight is repeated by the graph, so that it stays one parameter.
	if x.width == 1 || x.roleOr(graph.Fixed) != graph.Literal || !x.isConstant() {
		x = l.held(x, as)
	}
	return l.held(l.broadcast(x, out), as).value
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
	if out.isEmpty() {
		return empty(elem, out.shape)
	}
	values := make([]graph.Value, len(operands))
	narrow := 0
	for i, o := range operands {
		values[i] = l.stretched(o.tensor, o.wanted, out)
		// The graph stretches one width to another only if it divides it.
		if width := values[i].Width(); width > 1 && width < out.width {
			if narrow = cmp.Or(narrow, width); width != narrow {
				values[i] = l.row(l.computed(o.elem, out, values[i]), o.wanted)
			}
		}
	}
	return l.computed(elem, out, f(values...))
}

// eachInteger is elementwise for constants of integers.
func (l *lowerer) eachInteger(elem ir.Type, f func(v ...integer) integer, operands ...*tensor) *tensor {
	out := l.place(commonShape(operands...), operands...)
	l.budget.spend(out.width, integerBytes)
	sources := make([]*constant, len(operands))
	for i, t := range operands {
		sources[i] = l.broadcast(t, out).stored
	}
	values, arguments := make([]integer, out.width), make([]integer, len(operands))
	for i := range values {
		for j, source := range sources {
			arguments[j] = source.integer(i)
		}
		switch values[i] = f(arguments...); {
		case values[i].isFixed():
			values[i].n = elem.Wrap(values[i].n)
		case elem.Size() < 4:
			panic(usesBatchSize)
		}
	}
	return intConstant(nil, values...).typed(elem).placed(out)
}
