package lower

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// constantForms are the attributes, beside "value", in which a Constant may give its value.
var constantForms = map[string]struct {
	kind ir.Kind
	elem ir.Type
}{
	"value_float": {ir.KindFloat, ir.Float32}, "value_floats": {ir.KindFloats, ir.Float32},
	"value_int": {ir.KindInt, ir.Int64}, "value_ints": {ir.KindInts, ir.Int64},
	"value_string": {ir.KindString, ir.String}, "value_strings": {ir.KindStrings, ir.String},
}

func constantOp(c *call) *tensor {
	if len(c.list) != 1 {
		panic(fail.Invalid("it must have exactly one attribute"))
	}
	if a := c.find("value", ir.KindTensor); a != nil {
		return c.storedConstant(a.Tensor, constantNode)
	}
	name := c.list[0].Name
	form, known := constantForms[name]
	if !known {
		c.checkAllRead()
	}
	t := c.vector(name, form.kind)
	if t == nil {
		return empty(form.elem, sym.Shape{sym.Zero})
	}
	if t.stored.origin = constantNode; strings.HasSuffix(name, "s") {
		return t
	}
	return t.reshaped(nil)
}

func constantOfShape(c *call) *tensor {
	fill := floatConstant(ir.Float32, nil, 0)
	if a := c.find("value", ir.KindTensor); a != nil {
		if fill = c.storedConstant(a.Tensor, generated); fill.Width != 1 {
			panic(fail.Invalid("its value is not one element"))
		}
	}
	return c.filled(fill.reshaped(nil), c.asShape(c.in[0]))
}

func shapeOf(c *call) *tensor {
	dims := c.in[0].Shape
	rank := int64(len(dims))
	start, end := clampIndex(c.int("start", 0), rank, 0, rank), clampIndex(c.int("end", rank), rank, 0, rank)
	dims = dims[start:max(start, end)]
	sizes := make([]sym.Int, len(dims))
	for i, d := range dims {
		sizes[i] = c.lengths.Resolve(d)
	}
	return intVector(sizes...)
}

func sizeOf(c *call) *tensor {
	switch x := c.in[0]; {
	case x.present != nil:
		return c.arithmetic(graph.Mul, c.countPresent(x), intConstant(nil, x.Shape[1:].Size()))
	case x.arange != nil:
		return intConstant(nil, x.Shape[0])
	default:
		return intConstant(nil, c.lengths.Resolve(x.Shape.Size()))
	}
}

func rangeOp(c *call) *tensor {
	c.int("stash_type", 1) // Floats are computed in float64.
	checkAlike(c.in...)
	elem := c.in[0].elem
	if c.in[2].hasLengths() {
		return c.convert(c.rangeByLength(c.wholeNumber(c.in[0]), c.wholeNumber(c.in[1]), c.wholeNumber(c.in[2])), elem)
	}
	if slices.ContainsFunc(c.in[:2], (*tensor).hasLengths) {
		return c.convert(c.lengthRange(c.wholeNumber(c.in[0]), c.wholeNumber(c.in[1]), c.wholeStep(c.in[2]), 0), elem)
	}
	if elem.IsFloat() {
		return c.floatRange(elem, c.scalar(c.in[0]), c.scalar(c.in[1]), c.scalar(c.in[2]))
	}
	start, limit, step := c.fixedInteger(c.in[0]), c.integer(c.in[1]), c.fixedInteger(c.in[2])
	if step == 0 {
		panic(fail.Invalid("its step is 0"))
	}
	if !limit.IsFixed() {
		return newArange(start, limit, step).typed(elem)
	}
	count := sym.Shape{{N: rangeLength(start, limit.N, step)}}.Checked().Count()
	return c.counting(count, start, step).typed(elem)
}

// wholeNumber is [lowerer.integer] that also takes a float, as a length becomes in arange(n, dtype=float).
func (l *lowerer) wholeNumber(t *tensor) sym.Int {
	if t.elem.IsInteger() || t.hasLengths() {
		return l.integer(t.typed(ir.Int64))
	}
	x := l.scalar(t)
	if x != float64(int32(x)) {
		panic(fail.Unsupported("beside an open length, %g must be a whole number", x))
	}
	return sym.Int{N: int64(x)}
}

func (l *lowerer) wholeStep(t *tensor) int64 {
	step := l.wholeNumber(t)
	if !step.IsFixed() || step.N == 0 || max(step.N, -step.N) > graph.MaxSteps {
		panic(fail.Unsupported("its step is %v", step))
	}
	return step.N
}

func (l *lowerer) floatRange(elem ir.Type, start, limit, step float64) *tensor {
	count := max(math.Ceil((limit-start)/step), 0)
	if !graph.IsFinite(count) {
		panic(fail.Invalid("it never gets from %g to %g by %g", start, limit, step))
	}
	out := sym.Shape{{N: int64(min(count, 1<<62))}}.Checked()
	l.budget.spend(out.Count(), 2*numberBytes)
	values := make([]float64, out.Count())
	for i := range values {
		values[i] = start + float64(float64(i)*step) // The conversion keeps arm64 from fusing the multiply and the add.
	}
	return floatConstant(elem, out, values...)
}

// diagonals returns, for the last two axes of x, each element's column less its row.
func (l *lowerer) diagonals(x *tensor) *tensor {
	if x.Rank() < 2 {
		panic(fail.Invalid("it takes matrices, not shape %v", x.Shape))
	}
	positions := func(axis int) *tensor {
		if x.isOpen(axis) {
			return l.positionsUpTo(x.Shape[axis])
		}
		return l.counting(x.Length(axis), 0, 1)
	}
	return l.arithmetic(graph.Sub, positions(x.Rank()-1), positions(x.Rank()-2).unsqueezed(1))
}

func eyeLike(c *call) *tensor {
	x := c.in[0]
	onDiagonal := c.compare(graph.IsEqual, c.diagonals(x), intConstant(nil, sym.Int{N: c.int("k", 0)}))
	return c.convert(onDiagonal, c.elementType("dtype", x.elem))
}

func trilu(c *call) *tensor {
	x := c.in[0]
	a, b := c.diagonals(x), cmp.Or(c.optional(1), intConstant(nil, sym.Zero))
	if b = intConstant(nil, c.integer(b)); !c.flag("upper", true) {
		a, b = b, a
	}
	return c.where(c.compare(graph.IsGreaterOrEqual, a, b), x, scalarLike(x, 0))
}

// nonZero is how exporters spell a range before opset 11: the positions of so many ones.
func nonZero(c *call) *tensor {
	x := c.in[0]
	if !x.isConstant() {
		panic(varyingLength)
	}
	values := c.numbers(x)
	if x.HasRows() {
		if x.Rank() != 1 || slices.Contains(values, 0) {
			panic(sym.MixesRows)
		}
		if x.HasSteps() {
			return c.positionsUpTo(x.Shape[0]).unsqueezed(0)
		}
		return c.inRows(arangeOf(arange{0, 1}, x.Shape[0])).unsqueezed(0)
	}
	c.budget.spend(x.Width, x.Rank()*integerBytes)
	var indices []sym.Int
	for axis, d := range x.Shape {
		for i, v := range values {
			if v != 0 {
				indices = append(indices, sym.Fixed(i/x.Shape[axis+1:].Count()%int(d.N)))
			}
		}
	}
	found := len(slices.DeleteFunc(values, func(v float64) bool { return v == 0 }))
	return intConstant(sym.Shape{sym.Fixed(x.Rank()), sym.Fixed(found)}, indices...)
}
