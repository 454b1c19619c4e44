package lower

import (
	"cmp"
	"math"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// encode returns the position of each element of x among constant categories, or -1.
func (l *lowerer) encode(categories, x *tensor, strict bool) *tensor {
	checkAlike(categories, x)
	if x.isEmpty() {
		return empty(ir.Int64, x.shape)
	}
	as := commonType(x, categories)
	v := l.held(x, as).value
	found := l.Encode(l.parameter(categories, as, graph.Literal, 1), v, strict)
	if x.isWhole() && as == graph.Float && x.span().within(small) {
		// A position that is NaN stands for a row without a result, not for an unknown category.
		found = l.Select(l.Combine(graph.Equal, v, v), found, found)
	}
	return l.computed(ir.Int64, x.placement, found).bounded(interval{-1, int64(categories.width - 1)})
}

func oneHotEncoder(c *call) *tensor {
	x, categories := c.in[0], c.classes("cats_int64s", "cats_strings")
	if x.elem.IsFloat() {
		x = c.convert(x, ir.Int64)
	}
	found := c.encode(categories, x, !c.flag("zeros", true))
	positions := c.counting(categories.width, 0, 1)
	op := graph.IsEqual
	if !found.isEmpty() && c.Node(found.value).Kind != graph.Encode {
		op = graph.Equal
	}
	return c.elementwise(ir.Float32, func(v ...graph.Value) graph.Value { return c.Combine(op, v[0], v[1]) },
		operand{found.unsqueezed(x.rank()), graph.Float}, operand{positions, graph.Float})
}

// mapping returns the keys or the values of a LabelEncoder, from whichever attribute has them.
func (c *call) mapping(side string) *tensor {
	t := cmp.Or(c.vector(side+"_strings", ir.KindStrings), c.vector(side+"_int64s", ir.KindInts), c.vector(side+"_floats", ir.KindFloats))
	if a := c.find(side+"_tensor", ir.KindTensor); a != nil {
		t = c.storedConstant(a.Tensor, generated)
	}
	if t == nil || t.isEmpty() {
		panic(invalid("it has no %s", side))
	}
	return t.reshaped(shape{fixed(t.width)})
}

// fallback returns what an encoder gives for an unknown key, as a vector of one element like the values.
func (c *call) fallback(values *tensor) *tensor {
	text := textConstant(shape{one}, c.text("default_string", "_Unused"))
	whole := intConstant(shape{one}, integer{n: c.int("default_int64", -1)})
	float := floatConstant(ir.Float32, shape{one}, float64(c.anyFloat("default_float", float32(math.Copysign(0, -1)))))
	switch a := c.find("default_tensor", ir.KindTensor); {
	case a != nil && a.Tensor.Elements() != 1:
		panic(invalid("its default is not one element"))
	case a != nil:
		return c.storedConstant(a.Tensor, generated).reshaped(shape{one})
	case values.elem == ir.String:
		return text
	case values.isWhole():
		return whole
	}
	return float
}

// translate maps keys to values. An unknown key has position -1, which is the fallback after the last value.
func (c *call) translate(keys, values *tensor) *tensor {
	if keys.width != values.width {
		panic(invalid("it has %d keys and %d values", keys.width, values.width))
	}
	table, found := c.concat(0, values, c.fallback(values)), c.encode(keys, c.in[0], false)
	if found.isEmpty() {
		return empty(values.elem, found.shape)
	}
	return c.lookup(table, found)
}

func labelEncoder(c *call) *tensor { return c.translate(c.mapping("keys"), c.mapping("values")) }

func categoryMapper(c *call) *tensor {
	texts, ints := c.vector("cats_strings", ir.KindStrings), c.vector("cats_int64s", ir.KindInts)
	switch {
	case texts == nil || ints == nil:
		panic(invalid("it has no categories"))
	case c.in[0].elem == ir.String:
		return c.translate(texts, ints)
	}
	return c.translate(ints, texts)
}
