package lower

import (
	"math"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

func arithmetic(op graph.Operator) lowerFunc {
	return func(c *call) *tensor {
		result := c.in[0]
		for _, operand := range c.in[1:] {
			result = c.arithmetic(op, result, operand)
		}
		return result
	}
}

func mean(c *call) *tensor {
	total := arithmetic(graph.Add)(c)
	return c.arithmetic(graph.Div, total, scalarLike(total, float64(len(c.in))))
}

func abs(c *call) *tensor { return c.abs(c.in[0]) }

func neg(c *call) *tensor { return c.negate(c.in[0]) }

func sign(c *call) *tensor {
	x := c.in[0]
	if x.isWhole() {
		nought := scalarLike(x, 0)
		return c.arithmetic(graph.Sub, c.compare(graph.IsGreater, x, nought).typed(x.elem), c.compare(graph.IsGreater, nought, x).typed(x.elem))
	}
	return c.each(x, func(x graph.Value) graph.Value {
		return c.Combine(graph.Sub, c.by(graph.Greater, x, 0), c.isNegative(x))
	})
}

func mod(c *call) *tensor {
	a, b := c.in[0], c.in[1]
	switch {
	case c.flag("fmod", false):
		return c.arithmetic(graph.Remainder, a, b)
	case a.isWhole():
		return c.arithmetic(graph.Mod, a, b)
	}
	checkFloats(a, b)
	// The result has the sign of the divisor, even where it is zero.
	return c.elementwise(a.elem, func(v ...graph.Value) graph.Value {
		rest, downward := c.Combine(graph.Remainder, v[0], v[1]), c.isNegative(v[1])
		mended := c.Select(c.Combine(graph.Equal, c.isNegative(rest), downward), rest, c.Combine(graph.Add, rest, v[1]))
		return c.Select(rest, mended, c.Select(downward, c.literal(math.Copysign(0, -1)), c.literal(0)))
	}, operand{a, graph.Float}, operand{b, graph.Float})
}

// bitShift multiplies or divides by a power of two.
func bitShift(c *call) *tensor {
	x, bits := c.in[0], c.in[1]
	op := choice(c.attributes, "direction", "", map[string]graph.Operator{"LEFT": graph.Mul, "RIGHT": graph.Div})
	checkIntegers(x)
	checkIntegers(bits)
	if !bits.isConstant() || !bits.span().within(interval{0, int64(min(x.elem.Bits(), 63) - 1)}) {
		panic(fail.Unsupported("it is supported for a constant number of bits, below the width of the type"))
	}
	power := func(elem ir.Type) *tensor {
		return c.eachInteger(elem, func(v ...sym.Int) sym.Int { return sym.Int{N: 1 << v[0].N} }, bits)
	}
	if op == graph.Mul || rangeOf(x.elem).lo == 0 {
		return c.arithmetic(op, x, power(x.elem))
	}
	// A shift rounds down and a division towards zero, so the lowest bits are cleared first.
	wide, divisor := x.typed(ir.Int64), power(ir.Int64)
	cleared := c.arithmetic(graph.Sub, wide, c.arithmetic(graph.Mod, wide, divisor))
	return c.wrapped(c.arithmetic(graph.Div, cleared, divisor).typed(x.elem))
}

// bitwiseAnd is how hashes are cut to a table whose size is a power of two.
func bitwiseAnd(c *call) *tensor {
	x, mask := c.in[0], c.in[1]
	checkIntegers(x)
	checkIntegers(mask)
	if allConstant(x, mask) {
		return c.eachInteger(x.elem, func(v ...sym.Int) sym.Int {
			if !v[0].IsFixed() || !v[1].IsFixed() {
				panic(sym.UsesBatchSize)
			}
			return sym.Int{N: v[0].N & v[1].N}
		}, x, mask)
	}
	if x.isConstant() {
		x, mask = mask, x
	}
	refusal := fail.Unsupported("it is supported with a constant mask of the lowest bits")
	if !mask.isConstant() {
		panic(refusal)
	}
	modulus := c.eachInteger(ir.Int64, func(v ...sym.Int) sym.Int {
		if m := v[0].N; m < 0 || m == math.MaxInt64 || m&(m+1) != 0 {
			panic(refusal)
		}
		return v[0].Add(1, sym.One)
	}, mask)
	return c.arithmetic(graph.Mod, x.typed(ir.Int64), modulus).typed(x.elem)
}

// cumSum adds from first to last, with one Add for each position.
func cumSum(c *call) *tensor {
	x := c.in[0]
	axis := x.Shape.Axis(c.fixedInteger(c.in[1]))
	exclusive, reverse := c.flag("exclusive", false), c.flag("reverse", false)
	if x.IsEmpty() {
		return x
	}
	if x.isOpen(axis) {
		if reverse {
			x = c.backwards(x, axis)
		}
		if x = c.runningSum(x, axis); exclusive {
			x = c.shifted(x, axis, 1, -1, 0)
		}
		if reverse {
			x = c.backwards(x, axis)
		}
		return x
	}
	count := x.Length(axis)
	c.budget.spend(count, partBytes)
	order := func(i int) int {
		if reverse {
			return count - 1 - i
		}
		return i
	}
	sums := make([]*tensor, count)
	var total *tensor
	for i := range count {
		next := c.part(x, axis, order(i), 1)
		if sums[order(i)] = total; total == nil {
			sums[order(i)], total = c.broadcast(scalarLike(x, 0), next.Placement), next
		} else {
			total = c.arithmetic(graph.Add, total, next)
		}
		if !exclusive {
			sums[order(i)] = total
		}
	}
	return c.concat(axis, sums...)
}

// add also recognises i + row*stride, by which exporters index a batch that they have flattened.
func add(c *call) *tensor {
	a, b := c.in[0], c.in[1]
	if a.hasRowNumbers() {
		a, b = b, a
	}
	if !b.hasRowNumbers() || a.isConstant() {
		return c.arithmetic(graph.Add, c.in[0], c.in[1])
	}
	stride := b.stored.integer(0).N
	rest := c.arithmetic(graph.Sub, b, intConstant(nil, sym.Int{N: stride, Unknowns: sym.RowNumber}))
	return c.arithmetic(graph.Add, a, rest).numbered(numbering{stride: stride})
}
