package lower

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// keepingNaN are the comparisons for integers that are held as floats. A NaN
// among those stands for a row without a result, which the file cannot test for.
var keepingNaN = map[graph.Operator]graph.Operator{
	graph.IsEqual: graph.Equal, graph.IsGreater: graph.Greater, graph.IsGreaterOrEqual: graph.GreaterOrEqual,
}

// compare returns a op b, for IsEqual, IsGreater or IsGreaterOrEqual.
func (l *lowerer) compare(op graph.Operator, a, b *tensor) *tensor {
	checkAlike(a, b)
	switch {
	case a.elem == ir.String && op == graph.IsEqual:
		return l.equalTexts(a, b)
	case a.isWhole() && allConstant(a, b):
		return l.eachInteger(ir.Bool, func(v ...sym.Int) sym.Int { return l.lengths.Combine(op, a.elem, v[0], v[1]) }, a, b)
	case op != graph.IsEqual && (a.mayExceedInt64() || b.mayExceedInt64()):
		a, b = l.signFlipped(a), l.signFlipped(b)
	}
	as := graph.Float
	if a.isWhole() {
		a, b = l.narrowedFor(a, b), l.narrowedFor(b, a)
		if as = commonType(a, b); as == graph.Float {
			op = keepingNaN[op]
		}
	}
	return l.combined(ir.Bool, op, a, b, as)
}

// narrowedFor returns x as floats that compare with some small constants as it does, where each of its
// elements meets many of those, as in a one-hot encoding of bytes. Floats are compared in vectors.
func (l *lowerer) narrowedFor(x, constants *tensor) *tensor {
	const fewestEach, fewestInAll = 8, 1 << 14
	if x.isConstant() || commonType(x) != graph.Int || !constants.isConstant() || !constants.span().within(interval{small.lo + 1, small.hi - 1}) {
		return x
	}
	if all := commonShape(x, constants).Count(); all < fewestInAll || all < fewestEach*x.Shape.Count() || x.mayExceedInt64() {
		return x
	}
	limited := l.byInteger(graph.Min, l.byInteger(graph.Max, x.value, small.lo), small.hi)
	return l.with(x, l.Convert(limited, graph.Float)).bounded(small)
}

// equalTexts compares positions among the texts of a constant.
func (l *lowerer) equalTexts(a, b *tensor) *tensor {
	if !b.isConstant() {
		a, b = b, a
	}
	if !b.isConstant() {
		panic(fail.Unsupported("text can be compared only with constants"))
	}
	if a.IsEmpty() || b.IsEmpty() {
		return empty(ir.Bool, commonShape(a, b))
	}
	l.budget.spend(b.Width, nameBytes)
	first, positions := map[string]int{}, make([]sym.Int, b.Width)
	for i, text := range slices.Backward(b.stored.texts) {
		first[text] = i
	}
	for i, text := range b.stored.texts {
		positions[i] = sym.Fixed(first[text])
	}
	return l.compare(graph.IsEqual, l.encode(b, a, false), intConstant(nil, positions...).placed(b.Placement))
}

func (l *lowerer) not(x *tensor) *tensor { return l.compare(graph.IsEqual, x, scalarLike(x, 0)) }

// negated returns x if a condition is x == 0, as [lowerer.not] spells it.
func (l *lowerer) negated(condition *tensor) (x graph.Value, ok bool) {
	if condition.isConstant() {
		return x, false
	}
	n := l.Node(condition.value)
	if n.Kind != graph.Combine || n.Operator != graph.Equal {
		return x, false
	}
	k, isNumber := l.number(l.Value(n.Operands[1]))
	return l.Value(n.Operands[0]), isNumber && k == 0
}

func (l *lowerer) isNaN(x *tensor) *tensor { return l.not(l.compare(graph.IsEqual, x, x)) }

// where returns a where the condition holds, and b elsewhere.
func (l *lowerer) where(condition, a, b *tensor) *tensor {
	checkBooleans(condition)
	checkAlike(a, b)
	if a.isWhole() && allConstant(condition, a, b) {
		return l.eachInteger(a.elem, func(v ...sym.Int) sym.Int { return v[2-v[0].N] }, condition, a, b)
	}
	if opposite, negated := l.negated(condition); negated {
		condition, a, b = l.with(condition, opposite), b, a
	}
	as := commonType(a, b)
	return l.elementwise(a.elem, func(v ...graph.Value) graph.Value { return l.Select(v[0], v[1], v[2]) },
		operand{condition, graph.Float}, operand{a, as}, operand{b, as}).bounded(spanOf(a, b))
}
