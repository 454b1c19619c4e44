package lower

import (
	"math"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

func pow(c *call) *tensor {
	base, exponent := c.in[0], c.in[1]
	c.checkUndamaged(base, exponent)
	uniform := exponent.isConstant() && !exponent.IsEmpty() && exponent.repeatsEvery(1, exponent.Width)
	if base.isWhole() {
		return c.integerPower(base, exponent, uniform)
	}
	checkFloats(base)
	if uniform {
		if short := c.shortPower(exponent.number(0)); short != nil {
			return c.each(c.broadcast(base, c.place(commonShape(base, exponent), base)), short)
		}
	}
	return c.combined(base.elem, graph.Pow, base, exponent, graph.Float)
}

// shortPower returns a cheaper way to raise to the power e, or nil if none stays within 4 ULP.
func (b builder) shortPower(e float64) func(graph.Value) graph.Value {
	square := func(x graph.Value) graph.Value { return b.Combine(graph.Mul, x, x) }
	return map[float64]func(graph.Value) graph.Value{
		-2:   func(x graph.Value) graph.Value { return square(b.inverse(x)) },
		-1:   b.inverse,
		-0.5: func(x graph.Value) graph.Value { return b.inverse(b.halfPower(x)) },
		0.5:  b.halfPower,
		1:    func(x graph.Value) graph.Value { return x },
		2:    square,
		3:    func(x graph.Value) graph.Value { return b.Combine(graph.Mul, x, square(x)) },
		4:    func(x graph.Value) graph.Value { return square(square(x)) },
	}[e]
}

// halfPower is the square root, except that it is 0 for -0 and ∞ for -∞.
func (b builder) halfPower(x graph.Value) graph.Value {
	if !b.isSumOfSquares(x, 8) {
		x = b.Select(b.by(graph.IsEqual, x, math.Inf(-1)), b.literal(math.Inf(1)), b.by(graph.Add, x, 0))
	}
	return b.apply(graph.Named("sqrt"), x)
}

// isSumOfSquares reports whether the last few nodes before x show that it is neither below zero nor -0, as for a variance plus ε.
func (b builder) isSumOfSquares(x graph.Value, depth int) bool {
	n := b.Node(x)
	switch {
	case n.Kind == graph.Combine && n.Operator == graph.Mul:
		return n.Operands[0] == n.Operands[1]
	case n.Kind == graph.Combine && n.Operator == graph.Add, n.Kind == graph.Reduce:
		return depth > 0 && !slices.ContainsFunc(n.Operands, func(i int) bool { return !b.isSumOfSquares(b.Value(i), depth-1) })
	}
	k, isNumber := b.number(x)
	return isNumber && k > 0
}

// integerPower squares and multiplies, which is exact.
func (l *lowerer) integerPower(base, exponent *tensor, uniform bool) *tensor {
	out := l.place(commonShape(base, exponent), base, exponent)
	if allConstant(base, exponent) && exponent.isWhole() && exponent.span().lo >= 0 {
		return l.eachInteger(base.elem, func(v ...sym.Int) sym.Int {
			if !v[1].IsFixed() {
				panic(sym.UsesBatchSize)
			}
			return raise(v[0], sym.One, v[1].N, sym.Int.Times)
		}, base, exponent)
	}
	if uniform {
		if e := exponent.number(0); e >= 0 && e < 1<<53 && e == math.Trunc(e) {
			times := func(a, b *tensor) *tensor { return l.arithmetic(graph.Mul, a, b) }
			return l.broadcast(raise(base, scalarLike(base, 1), int64(e), times), out)
		}
	}
	if !allConstant(base, exponent) {
		panic(fail.Unsupported("integers can be raised only to one constant power that is whole and not negative"))
	}
	power := l.combined(ir.Float64, graph.Pow, base, exponent, graph.Float)
	return l.convert(power, base.elem)
}

func raise[E any](base, unit E, exponent int64, times func(a, b E) E) E {
	switch {
	case exponent == 0:
		return unit
	case exponent == 1:
		return base
	case exponent%2 == 1:
		return times(base, raise(base, unit, exponent-1, times))
	}
	root := raise(base, unit, exponent/2, times)
	return times(root, root)
}
