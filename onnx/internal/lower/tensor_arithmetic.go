package lower

import (
	"cmp"
	"math"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// each applies f to floats, element by element.
func (l *lowerer) each(x *tensor, f func(x graph.Value) graph.Value) *tensor {
	checkFloats(x)
	if x.IsEmpty() {
		return x
	}
	return l.with(x, f(l.materialize(x, graph.Float).value))
}

func (l *lowerer) activate(x *tensor, f graph.Activation) *tensor {
	return l.each(x, func(x graph.Value) graph.Value { return l.apply(f, x) })
}

// arithmetic returns a op b for two tensors of floats or two of integers.
func (l *lowerer) arithmetic(op graph.Operator, a, b *tensor) *tensor {
	checkAlike(a, b)
	if a.isWhole() {
		return l.integerArithmetic(op, a, b)
	}
	if op == graph.Add {
		if y := cmp.Or(l.withBias(a, b), l.withBias(b, a)); y != nil {
			return y
		}
	}
	if op != graph.Min && op != graph.Max {
		l.checkUndamaged(a, b)
	}
	if y := l.savedWeights(op, a, b); y != nil {
		return y
	}
	if op == graph.Add || op == graph.Mul {
		a, b = l.trainedAfterLayer(op, a, b), l.trainedAfterLayer(op, b, a)
	}
	return l.combined(a.elem, op, a, b, graph.Float)
}

// savedWeights shifts or scales each row of a matrix, as a saved file does to its integer weights, and is nil
// for anything else. Folded as a model of its own, a byte of such a file would take more than its budget.
func (l *lowerer) savedWeights(op graph.Operator, matrix, column *tensor) *tensor {
	isPlain := func(t *tensor) bool {
		return t.isConstant() && t.Rank() == 2 && !t.HasRows() && !t.HasSteps() && !t.IsEmpty()
	}
	if l.model.Producer != ir.OwnProducer || op != graph.Sub && op != graph.Mul || !isPlain(matrix) || !isPlain(column) ||
		column.Shape[0] != matrix.Shape[0] && column.Shape[0] != sym.One || column.Shape[1] != sym.One {
		return nil
	}
	values, byRow := l.numbers(matrix), l.numbers(column)
	for i, columns := 0, len(values)/len(byRow); i < len(values); i++ {
		if op == graph.Sub {
			values[i] -= byRow[i/columns]
		} else {
			values[i] *= byRow[i/columns]
		}
	}
	y := constantOf(matrix.elem, matrix.Placement, values)
	y.stored.origin = originOfFloats(matrix, column)
	return y
}

// trainedAfterLayer marks a constant that is added to x, or multiplies it, as trained if x
// comes from a layer. Before the first layer it scales the features, and stays fixed.
func (l *lowerer) trainedAfterLayer(op graph.Operator, t, x *tensor) *tensor {
	if t.isConstant() && !x.isConstant() && l.followsLayer(x.value) {
		if op == graph.Mul && t.isPlaceholder(1) || op == graph.Add && t.isPlaceholder(0) {
			return t.as(t.roleOr(graph.Fixed))
		}
		return t.as(t.roleOr(graph.Trained))
	}
	return t
}

// followsLayer reports whether a layer or a table of embeddings leads to v.
func (l *lowerer) followsLayer(v graph.Value) bool {
	return l.afterLayer.get(v, func() bool {
		n := l.Node(v)
		return n.Kind == graph.Dense || n.Kind == graph.Lookup && l.role(n.Parameter) == graph.Trained ||
			slices.ContainsFunc(n.Operands, func(i int) bool { return l.followsLayer(l.Value(i)) })
	})
}

// adjust returns x op parameter, where the parameter may be absent and must not enlarge x.
func (l *lowerer) adjust(x *tensor, op graph.Operator, parameter *tensor) *tensor {
	if parameter == nil {
		return x
	}
	sym.CheckFits(parameter.Shape, x.Shape)
	return l.arithmetic(op, x, parameter)
}

func (l *lowerer) integerArithmetic(op graph.Operator, a, b *tensor) *tensor {
	if allConstant(a, b) {
		return l.eachInteger(a.elem, func(v ...sym.Int) sym.Int { return l.lengths.Combine(op, a.elem, v[0], v[1]) }, a, b)
	}
	// Exporters spell "zeros like x" as x × 0, after a cast that must not fail on NaN.
	if op == graph.Mul && (a.isZero() || b.isZero()) {
		return l.broadcast(scalarLike(a, 0), l.place(commonShape(a, b), a, b))
	}
	orders, divides := op == graph.Min || op == graph.Max, op == graph.Div || op == graph.Mod || op == graph.Remainder
	if a.mayExceedInt64() || b.mayExceedInt64() {
		if divides {
			panic(exceedsInt64)
		}
		if orders {
			return l.signFlipped(l.integerArithmetic(op, l.signFlipped(a), l.signFlipped(b))).typed(ir.Uint64)
		}
	}
	span, as := a.span().combined(op, b.span()), commonType(a, b)
	// A product of floats could be -0, which no integer converts to.
	givesNegativeZero := op == graph.Mul && spanOf(a, b).lo < 0
	if !orders && (divides || givesNegativeZero || !spanOf(a, b).union(span).within(small)) {
		as = graph.Int
	}
	y := l.combined(a.elem, op, a, b, as)
	return l.wrapped(y.bounded(span))
}

// signFlipped gives a uint64 the order of an int64, or gives it back.
func (l *lowerer) signFlipped(t *tensor) *tensor {
	return l.integerArithmetic(graph.Add, t.typed(ir.Int64), intConstant(nil, sym.Int{N: math.MinInt64}))
}

// wrapped brings computed integers into the range of their type, as a cast in C does. Any other tensor stays as it is.
func (l *lowerer) wrapped(t *tensor) *tensor {
	limits := rangeOf(t.elem)
	if t.isConstant() || t.elem.Bits() == 64 || t.bounds.within(limits) {
		return t
	}
	v := l.materialize(t, graph.Int).value
	if limits.lo == 0 {
		return l.with(t, l.byInteger(graph.Mod, v, limits.hi+1))
	}
	v = l.byInteger(graph.Mod, l.byInteger(graph.Sub, v, limits.lo), limits.hi-limits.lo+1)
	return l.with(t, l.byInteger(graph.Add, v, limits.lo))
}

func (l *lowerer) negate(x *tensor) *tensor {
	if x.isWhole() {
		return l.arithmetic(graph.Sub, scalarLike(x, 0), x)
	}
	return l.activate(x, graph.Named("neg"))
}

func (l *lowerer) abs(x *tensor) *tensor {
	switch {
	case !x.isWhole():
		return l.activate(x, graph.Named("abs"))
	case rangeOf(x.elem).lo == 0:
		return x
	}
	return l.arithmetic(graph.Max, x, l.negate(x))
}

func (l *lowerer) square(x *tensor) *tensor {
	if !x.isWhole() && !x.IsEmpty() {
		x = l.materialize(x, graph.Float)
	}
	return l.arithmetic(graph.Mul, x, x)
}

func (l *lowerer) scaled(t *tensor, factor float32) *tensor {
	checkFloats(t)
	if factor == 1 {
		return t
	}
	if !t.isConstant() {
		return l.each(t, func(x graph.Value) graph.Value { return l.by(graph.Mul, x, float64(factor)) })
	}
	values := l.numbers(t)
	for i := range values {
		values[i] *= float64(factor)
	}
	return t.withNumbers(values)
}
