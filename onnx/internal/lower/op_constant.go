package lower

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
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
		panic(invalid("it must have exactly one attribute"))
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
		return empty(form.elem, shape{zero})
	}
	if t.stored.origin = constantNode; strings.HasSuffix(name, "s") {
		return t
	}
	return t.reshaped(nil)
}

func constantOfShape(c *call) *tensor {
	fill := floatConstant(ir.Float32, nil, 0)
	if a := c.find("value", ir.KindTensor); a != nil {
		if fill = c.storedConstant(a.Tensor, generated); fill.width != 1 {
			panic(invalid("its value is not one element"))
		}
	}
	return c.filled(fill.reshaped(nil), c.asShape(c.in[0]))
}

func (l *lowerer) asShape(t *tensor) shape { return shape(l.integers(t)).checked() }

func shapeOf(c *call) *tensor {
	dims := c.in[0].shape
	rank := int64(len(dims))
	start, end := clampIndex(c.int("start", 0), rank, 0, rank), clampIndex(c.int("end", rank), rank, 0, rank)
	dims = dims[start:max(start, end)]
	return intConstant(shape{fixed(len(dims))}, slices.Clone(dims)...)
}

func sizeOf(c *call) *tensor {
	switch x := c.in[0]; {
	case x.present != nil:
		return c.arithmetic(graph.Mul, c.countPresent(x), intConstant(nil, x.shape[1:].size()))
	case x.progression != nil:
		return intConstant(nil, x.shape[0])
	default:
		return intConstant(nil, x.shape.size())
	}
}

func rangeOp(c *call) *tensor {
	c.int("stash_type", 1) // Floats are computed in float64.
	checkAlike(c.in...)
	elem := c.in[0].elem
	if elem.IsFloat() {
		return c.floatRange(elem, c.scalar(c.in[0]), c.scalar(c.in[1]), c.scalar(c.in[2]))
	}
	start, limit, step := c.fixedInteger(c.in[0]), c.integer(c.in[1]), c.fixedInteger(c.in[2])
	if step == 0 {
		panic(invalid("its step is 0"))
	}
	if !limit.isFixed() {
		return newProgression(start, limit, step).typed(elem)
	}
	count := shape{{n: stepsBetween(start, limit.n, step)}}.checked().count()
	return c.counting(count, start, step).typed(elem)
}

func (l *lowerer) floatRange(elem ir.Type, start, limit, step float64) *tensor {
	count := max(math.Ceil((limit-start)/step), 0)
	if !graph.IsFinite(count) {
		panic(invalid("it never gets from %g to %g by %g", start, limit, step))
	}
	out := shape{{n: int64(min(count, 1<<62))}}.checked()
	l.budget.spend(out.count(), 2*numberBytes)
	values := make([]float64, out.count())
	for i := range values {
		values[i] = start + float64(float64(i)*step) // The conversion keeps arm64 from fusing the multiply and the add.
	}
	return floatConstant(elem, out, values...)
}

// diagonals returns, for the last two axes of x, each element's column less its row.
func (l *lowerer) diagonals(x *tensor) *tensor {
	if x.rank() < 2 {
		panic(invalid("it takes matrices, not shape %v", x.shape))
	}
	rows, columns := x.length(x.rank()-2), x.length(x.rank()-1)
	return l.arithmetic(graph.Sub, l.counting(columns, 0, 1), l.counting(rows, 0, 1).reshaped(shape{fixed(rows), one}))
}

func eyeLike(c *call) *tensor {
	x := c.in[0]
	onDiagonal := c.compare(graph.IsEqual, c.diagonals(x), intConstant(nil, integer{n: c.int("k", 0)}))
	return c.convert(onDiagonal, c.elementType("dtype", x.elem))
}

func trilu(c *call) *tensor {
	x := c.in[0]
	a, b := c.diagonals(x), cmp.Or(c.optional(1), intConstant(nil, zero))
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
	if x.hasRows() {
		if x.rank() != 1 || slices.Contains(values, 0) {
			panic(mixesRows)
		}
		return c.inRows(progressionOf(progression{0, 1}, x.shape[0])).unsqueezed(0)
	}
	c.budget.spend(x.width, x.rank()*integerBytes)
	var indices []integer
	for axis, d := range x.shape {
		for i, v := range values {
			if v != 0 {
				indices = append(indices, fixed(i/x.shape[axis+1:].count()%int(d.n)))
			}
		}
	}
	found := len(slices.DeleteFunc(values, func(v float64) bool { return v == 0 }))
	return intConstant(shape{fixed(x.rank()), fixed(found)}, indices...)
}
