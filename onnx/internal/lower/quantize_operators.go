package lower

import (
	"math"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// quantizedOperators follow their definitions, and note what they make of each
// value, from which [lowerer.integerLayer] does the same in one node.
// Package upgrade has spelled all other quantised operators in these.
var quantizedOperators = map[string]operator{
	"QuantizeLinear":        {lower: quantizeLinear, inputs: arity{2, 3}, traits: keepsConstants},
	"DequantizeLinear":      {lower: dequantizeLinear, inputs: arity{2, 3}, traits: keepsConstants},
	"DynamicQuantizeLinear": {lower: dynamicQuantizeLinear, inputs: unary},
	"MatMulInteger":         {lower: matMulInteger, inputs: arity{2, 4}},

	ir.RuntimeDomain + ".MatMulNBits": {lower: matMulNBits, inputs: arity{3, 6}},
}

func quantizeLinear(c *call) *tensor {
	x, g := c.in[0], c.grid()
	c.int("saturate", 1) // It concerns only the 8-bit floating-point types.
	if c.int("precision", 0) != 0 {
		c.elementType("precision", ir.Undefined) // The division is in float32.
	}
	elem := ir.Uint8
	if c.optional(2) != nil {
		elem = c.in[2].elem
	}
	if elem = c.outputType(elem); !elem.IsInteger() || elem.Bits() > 16 {
		panic(fail.Unsupported("quantising to %v is not supported", elem))
	}
	limits := rangeOf(elem)
	switch {
	case x.IsEmpty():
		return empty(elem, x.Shape)
	case allConstant(x, g.scale, g.zero):
		return c.quantizedConstant(x, g, elem)
	case x.isWhole():
		x = c.convert(x, g.scale.elem)
	}
	if scale, zero, ok := g.single(); ok {
		r := c.rounding(c.materialize(x, graph.Float).value, scale, interval{limits.lo - zero, limits.hi - zero})
		multiples := c.multiples(r)
		levels := c.by(graph.Add, multiples, float64(zero))
		c.quantized.levels.set(levels, level{r, multiples, zero})
		return c.computed(elem, x.Placement, levels).bounded(limits)
	}
	scale, zero := c.broadcastable(g, x)
	y := c.activate(c.rounded(c.arithmetic(graph.Div, x, scale), ir.Float64, ir.Float32), round)
	y = c.activate(c.arithmetic(graph.Add, y, zero), limits.clip())
	return y.typed(elem).bounded(limits)
}

var round = graph.Named("round")

func (a interval) clip() graph.Activation { return graph.Named("clip", float32(a.lo), float32(a.hi)) }

func dequantizeLinear(c *call) *tensor {
	x, g := c.in[0], c.grid()
	elem := c.outputType(g.scale.elem)
	switch {
	case !x.elem.IsInteger() || !elem.IsFloat():
		panic(fail.Invalid("it turns integers into floats, not %v into %v", x.elem, elem))
	case x.IsEmpty():
		return empty(elem, x.Shape)
	case allConstant(x, g.scale, g.zero):
		return c.dequantizedConstant(x, g, elem)
	}
	if scale, zero, ok := g.single(); ok {
		from, known := c.quantized.levels[x.value]
		if known = known && from.zero == zero; !known {
			from.multiples = c.by(graph.Sub, c.materialize(x, graph.Float).value, float64(zero))
		}
		y, isLookup := c.dequantizedLookup(x.value, scale, zero)
		if known && from.scale == scale {
			y, isLookup = c.roundedLookup(from.rounding)
		}
		if !isLookup {
			y = c.by(graph.Mul, from.multiples, scale)
		}
		if !known || from.scale != scale {
			// The integers come from elsewhere, and rounding y finds them again.
			from.rounding = rounding{y, scale, x.bounds.combined(graph.Sub, interval{zero, zero})}
		}
		if x.elem.Bits() <= 16 {
			c.quantized.roundings.set(y, from.rounding)
		}
		return c.computed(elem, x.Placement, y)
	}
	scale, zero := c.broadcastable(g, x)
	y := c.arithmetic(graph.Mul, c.arithmetic(graph.Sub, c.convert(x, scale.elem), zero), scale).typed(elem)
	if d, ok := c.quantized.dynamic[x.value]; ok && g.scale.value == d.scale && g.zero.value == d.zero {
		c.quantized.dynamicSources.set(y.value, d)
	}
	return y
}

func (c *call) outputType(usual ir.Type) ir.Type {
	if c.int("output_dtype", 0) == 0 {
		return usual
	}
	return c.elementType("output_dtype", usual)
}

// dynamicQuantizeLinear takes the range of each row by itself, which is what it gives for a batch of one.
func dynamicQuantizeLinear(c *call) *tensor {
	x := c.in[0]
	checkFloats(x)
	v, limits, neg := c.eachStep(x, graph.Float), rangeOf(ir.Uint8), graph.Named("neg")
	reach := func(v graph.Value) graph.Value {
		for !v.Domain().IsRow() {
			v = c.ReduceSteps(graph.Largest, v)
		}
		return c.apply(graph.ReLU, c.Reduce(graph.Largest, v, v.Width(), 1))
	}
	below := reach(c.apply(neg, v))
	above := reach(v)
	scale := c.quotient(c.Combine(graph.Add, above, below), c.literal(255))
	scale = c.Select(scale, scale, c.literal(1))
	zero := c.apply(limits.clip(), c.apply(round, c.quotient(below, scale)))
	levels := c.apply(limits.clip(), c.Combine(graph.Add, c.apply(round, c.quotient(v, scale)), zero))

	c.quantized.dynamic.set(levels, dynamicLevel{v, scale, zero, below, above})
	c.moreResults = []*tensor{c.computed(x.elem, sym.Whole(nil), scale), c.computed(ir.Uint8, sym.Whole(nil), zero).bounded(limits)}
	return c.computed(ir.Uint8, x.Placement, levels).bounded(limits)
}

// matMulInteger serves where the integers themselves are wanted. It multiplies
// floats, in pieces so short that their sums are exact.
func matMulInteger(c *call) *tensor {
	const piece = 256 // × 255 × 255 is below 2²⁴
	centered := func(i int, zeroRank int) *tensor {
		t := c.in[i]
		if !t.elem.IsInteger() || t.elem.Bits() != 8 || t.Rank() == 0 {
			panic(fail.Invalid("it takes matrices of 8-bit integers, not %v of shape %v", t.elem, t.Shape))
		}
		zero := c.optional(i + 2)
		if t = c.convert(t, ir.Float32); zero == nil {
			return t
		}
		if zero.Rank() == 1 && zero.Width > 1 {
			zero = zero.column(zeroRank)
		}
		return c.arithmetic(graph.Sub, t, c.convert(zero, ir.Float32))
	}
	a, b := centered(0, 2), centered(1, 1) // A list of zero points is for rows, or for columns.
	inner := a.Length(a.Rank() - 1)
	if other := b.Length(max(b.Rank()-2, 0)); other != inner {
		panic(fail.Invalid("weights for %d inputs follow %d values", other, inner))
	}
	var sum *tensor
	for start := 0; start < inner || sum == nil; start += piece {
		count := min(piece, inner-start)
		part := c.product(c.part(a, a.Rank()-1, start, count), c.part(b, max(b.Rank()-2, 0), start, count), false, false)
		part = part.typed(ir.Int32).bounded(interval{-piece * 255 * 255, piece * 255 * 255})
		if sum != nil {
			part = c.arithmetic(graph.Add, sum, part)
		}
		sum = part
	}
	return sum
}

// quotient returns x / z as a float32 even in a float64 network: near a tie, its last digit decides a whole level.
func (b builder) quotient(x, z graph.Value) graph.Value {
	if b.isFloat32() {
		return b.Combine(graph.Div, x, z)
	}
	return b.apply(graph.Named("to_float32"), b.Combine(graph.Div, x, z))
}

// nearestMultiple is round(quotient) for constants.
func nearestMultiple(x, scale float64) float64 { return math.RoundToEven(float64(float32(x / scale))) }
