package lower

import (
	"math"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// A grid holds the scales and zero points of a quantised tensor: one of each, or
// one for each position along an axis, or for each block of positions.
type grid struct {
	scale, zero *tensor
	axis, block int
}

// grid reads the second and third inputs, and checks them against the first.
func (c *call) grid() grid {
	x, g := c.in[0], grid{scale: c.in[1], zero: c.optional(2)}
	axis, block := c.int("axis", 1), c.int("block_size", 0)
	checkFloats(g.scale)
	if g.zero == nil {
		g.zero = intConstant(nil, sym.Zero)
	}
	checkIntegers(g.zero)
	if g.scale.isConstant() {
		g.scale.checkFinite()
	}
	longest := g.scale
	if longest.Width == 1 {
		longest = g.zero
	}
	switch {
	case g.scale.HasRows() || g.zero.HasRows():
		panic(sym.MixesRows)
	case g.scale.IsEmpty() || g.zero.IsEmpty() || g.zero.Width != 1 && g.zero.Width != longest.Width:
		panic(fail.Invalid("scales of shape %v and zero points of shape %v do not match", g.scale.Shape, g.zero.Shape))
	case longest.Width == 1:
		return g
	}
	g.axis = x.Shape.Axis(axis)
	length := int64(x.Length(g.axis))
	fits := block == 0 && int64(longest.Width) == length
	if block > 0 {
		g.block = int(min(block, max(length, 1)))
		fits = slices.Equal(longest.Shape, x.Shape.Replaced(g.axis, sym.Fixed((int(length)+g.block-1)/g.block)))
	}
	if !fits {
		panic(fail.Invalid("scales of shape %v do not fit axis %d of shape %v", longest.Shape, axis, x.Shape))
	}
	return g
}

// single returns the scale and the zero point if they are one positive and one small constant.
func (g grid) single() (scale float64, zero int64, ok bool) {
	if !allConstant(g.scale, g.zero) || g.scale.Width != 1 || g.zero.Width != 1 {
		return 0, 0, false
	}
	scale, zero = g.scale.number(0), g.zero.fixedInteger(0)
	// Within these bounds, whole numbers can be multiplied by the scale and found again.
	return scale, zero, scale > 0x1p-100 && scale < 0x1p100 && interval{zero, zero}.within(interval{-1 << 16, 1 << 16})
}

// index returns a function from an element of x, which has no rows, to the position of its
// scale and zero point. Either may be a single number, so take the position modulo their count.
func (g grid) index(x *tensor) func(element int) int {
	if g.scale.Width == 1 && g.zero.Width == 1 {
		return func(int) int { return 0 }
	}
	length, inner := x.Length(g.axis), x.Shape[g.axis+1:].Count()
	if g.block == 0 {
		return func(i int) int { return i / inner % length }
	}
	blocks := (length + g.block - 1) / g.block
	return func(i int) int { return (i/inner/length*blocks+i/inner%length/g.block)*inner + i%inner }
}

// broadcastable returns the scales and zero points as floats that can be combined with x.
func (l *lowerer) broadcastable(g grid, x *tensor) (scale, zero *tensor) {
	shaped := func(t *tensor) *tensor {
		switch t = l.convert(t, g.scale.elem).as(graph.Literal); {
		case t.Width == 1:
			return t.reshaped(nil)
		case g.block > 0:
			return l.take(t, g.axis, walk{x.Length(g.axis), func(i int) int { return i / g.block }}, x.Shape[g.axis])
		}
		return t.column(x.Rank() - g.axis)
	}
	return shaped(g.scale), shaped(g.zero)
}

// eachOnGrid calls f for each element of a constant, with its scale and zero point.
func (l *lowerer) eachOnGrid(x *tensor, g grid, f func(element, scale, zero float64)) {
	scales, zeros, index := l.numbers(g.scale), l.numbers(g.zero), g.index(x.ownRow())
	for i := range x.Width {
		at := index(i)
		f(x.number(i), scales[at%len(scales)], zeros[at%len(zeros)])
	}
}

func (l *lowerer) quantizedConstant(x *tensor, g grid, elem ir.Type) *tensor {
	l.checkUndamaged(x)
	l.budget.spend(x.Width, numberBytes)
	limits, levels := rangeOf(elem), &constant{name: x.stored.name, origin: x.stored.origin, format: ir.Int32}
	l.eachOnGrid(x, g, func(v, scale, zero float64) {
		level := nearestMultiple(v, scale) + zero
		if math.IsNaN(level) {
			panic(fail.Invalid("%s holds NaN, or has a scale of 0", x.describe()))
		}
		levels.data = ir.Int32.AppendInt(levels.data, int64(min(max(level, float64(limits.lo)), float64(limits.hi))))
	})
	return &tensor{elem: elem, Placement: x.Placement, stored: levels}
}

func (l *lowerer) dequantizedConstant(x *tensor, g grid, elem ir.Type) *tensor {
	floats := &constant{name: x.stored.name, origin: initializer, format: elem}
	l.budget.spend(x.Width, numberBytes)
	dequantize := func() []byte {
		data := make([]byte, 0, x.Width*elem.Size())
		l.eachOnGrid(x, g, func(level, scale, zero float64) { data = elem.AppendFloat(data, float64(float32(level-zero))*scale) })
		return data
	}
	if table, finite := l.dequantizedTable(x, g); finite && elem == ir.Float32 {
		floats.table, floats.dequantize = table, dequantize
	} else {
		floats.data = dequantize()
	}
	if x.elem.Bits() <= 8 && !x.HasRows() {
		l.quantized.constants.set(floats, quantizedConstant{x, g})
	}
	return &tensor{elem: elem, Placement: x.Placement, stored: floats}
}
