package lower

import (
	"math"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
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
		return l.eachInteger(ir.Bool, func(v ...integer) integer { return combineIntegers(op, a.elem, v[0], v[1]) }, a, b)
	case op != graph.IsEqual && (a.mayExceedInt64() || b.mayExceedInt64()):
		a, b = l.signFlipped(a), l.signFlipped(b)
	}
	as := graph.Float
	if a.isWhole() {
		if as = commonType(a, b); as == graph.Float {
			op = keepingNaN[op]
		}
	}
	return l.elementwise(ir.Bool, func(v ...graph.Value) graph.Value { return l.Combine(op, v[0], v[1]) }, operand{a, as}, operand{b, as})
}

// equalTexts compares positions among the texts of a constant.
func (l *lowerer) equalTexts(a, b *tensor) *tensor {
	if !b.isConstant() {
		a, b = b, a
	}
	if !b.isConstant() {
		panic(unsupported("text can be compared only with constants"))
	}
	if a.isEmpty() || b.isEmpty() {
		return empty(ir.Bool, commonShape(a, b))
	}
	l.budget.spend(b.width, nameBytes)
	first, positions := map[string]int{}, make([]integer, b.width)
	for i, text := range slices.Backward(b.stored.texts) {
		first[text] = i
	}
	for i, text := range b.stored.texts {
		positions[i] = fixed(first[text])
	}
	return l.compare(graph.IsEqual, l.encode(b, a, false), intConstant(nil, positions...).placed(b.placement))
}

func checkBooleans(tensors ...*tensor) {
	for _, t := range tensors {
		if t.elem != ir.Bool {
			panic(invalid("its condition is not boolean"))
		}
	}
}

func (l *lowerer) not(x *tensor) *tensor {
	y := l.compare(graph.IsEqual, x, scalarLike(x, 0))
	if !y.isConstant() {
		l.negationOf[y.value] = x.value
	}
	return y
}

func (l *lowerer) isNaN(x *tensor) *tensor { return l.not(l.compare(graph.IsEqual, x, x)) }

// where returns a where the condition holds, and b elsewhere.
func (l *lowerer) where(condition, a, b *tensor) *tensor {
	checkBooleans(condition)
	checkAlike(a, b)
	if a.isWhole() && allConstant(condition, a, b) {
		return l.eachInteger(a.elem, func(v ...integer) integer { return v[2-v[0].n] }, condition, a, b)
	}
	if opposite, negated := l.negationOf[condition.value]; negated {
		condition, a, b = l.with(condition, opposite), b, a
	}
	as := commonType(a, b)
	return l.elementwise(a.elem, func(v ...graph.Value) graph.Value { return l.Select(v[0], v[1], v[2]) },
		operand{condition, graph.Float}, operand{a, as}, operand{b, as}).bounded(spanOf(a, b))
}

func comparison(op graph.Operator) lowerFunc {
	return func(c *call) *tensor { return c.compare(op, c.in[0], c.in[1]) }
}

func swapped(lower lowerFunc) lowerFunc {
	return func(c *call) *tensor {
		slices.Reverse(c.in)
		return lower(c)
	}
}

func logic(op graph.Operator) lowerFunc {
	return func(c *call) *tensor {
		checkBooleans(c.in...)
		return c.arithmetic(op, c.in[0], c.in[1])
	}
}

func xor(c *call) *tensor {
	checkBooleans(c.in...)
	return c.not(c.compare(graph.IsEqual, c.in[0], c.in[1]))
}

func not(c *call) *tensor {
	checkBooleans(c.in...)
	return c.not(c.in[0])
}

func where(c *call) *tensor { return c.where(c.in[0], c.in[1], c.in[2]) }

func isNaN(c *call) *tensor {
	checkFloats(c.in[0])
	return c.isNaN(c.in[0])
}

func isInf(c *call) *tensor {
	x := c.in[0]
	checkFloats(x)
	switch negative, positive := c.flag("detect_negative", true), c.flag("detect_positive", true); {
	case negative && positive:
		return c.compare(graph.IsEqual, c.abs(x), scalarLike(x, math.Inf(1)))
	case negative:
		return c.compare(graph.IsEqual, x, scalarLike(x, math.Inf(-1)))
	case positive:
		return c.compare(graph.IsEqual, x, scalarLike(x, math.Inf(1)))
	}
	return c.compare(graph.IsGreater, x, scalarLike(x, math.Inf(1))) // false for every x
}
