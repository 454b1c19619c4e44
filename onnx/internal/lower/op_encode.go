package lower

import (
	"cmp"
	"math"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

func oneHotEncoder(c *call) *tensor {
	x, categories := c.in[0], c.classes("cats_int64s", "cats_strings")
	if x.elem.IsFloat() {
		x = c.convert(x, ir.Int64)
	}
	found := c.encode(categories, x, !c.flag("zeros", true))
	positions := c.counting(categories.Width, 0, 1)
	op := graph.IsEqual
	if !found.IsEmpty() && c.Node(found.value).Kind != graph.Encode {
		op = graph.Equal
	}
	return c.elementwise(ir.Float32, func(v ...graph.Value) graph.Value { return c.Combine(op, v[0], v[1]) },
		operand{found.unsqueezed(x.Rank()), graph.Float}, operand{positions, graph.Float})
}

// mapping returns the keys or the values of a LabelEncoder, from whichever attribute has them.
func (c *call) mapping(side string) *tensor {
	t := cmp.Or(c.vector(side+"_strings", ir.KindStrings), c.vector(side+"_int64s", ir.KindInts), c.vector(side+"_floats", ir.KindFloats))
	if a := c.find(side+"_tensor", ir.KindTensor); a != nil {
		t = c.storedConstant(a.Tensor, generated)
	}
	if t == nil || t.IsEmpty() {
		panic(fail.Invalid("it has no %s", side))
	}
	return t.reshaped(sym.Shape{sym.Fixed(t.Width)})
}

// fallback returns what an encoder gives for an unknown key, as a vector of one element like the values.
func (c *call) fallback(values *tensor) *tensor {
	text := textConstant(sym.Shape{sym.One}, c.text("default_string", "_Unused"))
	whole := intConstant(sym.Shape{sym.One}, sym.Int{N: c.int("default_int64", -1)})
	float := floatConstant(ir.Float32, sym.Shape{sym.One}, float64(c.anyFloat("default_float", float32(math.Copysign(0, -1)))))
	switch a := c.find("default_tensor", ir.KindTensor); {
	case a != nil && a.Tensor.Elements() != 1:
		panic(fail.Invalid("its default is not one element"))
	case a != nil:
		return c.storedConstant(a.Tensor, generated).reshaped(sym.Shape{sym.One})
	case values.elem == ir.String:
		return text
	case values.isWhole():
		return whole
	}
	return float
}

// translate maps keys to values. An unknown key has position -1, which is the fallback after the last value.
func (c *call) translate(keys, values *tensor) *tensor {
	if keys.Width != values.Width {
		panic(fail.Invalid("it has %d keys and %d values", keys.Width, values.Width))
	}
	table, found := c.concat(0, values, c.fallback(values)), c.encode(keys, c.in[0], false)
	if found.IsEmpty() {
		return empty(values.elem, found.Shape)
	}
	return c.lookup(table, found)
}

func labelEncoder(c *call) *tensor { return c.translate(c.mapping("keys"), c.mapping("values")) }

func categoryMapper(c *call) *tensor {
	texts, ints := c.vector("cats_strings", ir.KindStrings), c.vector("cats_int64s", ir.KindInts)
	switch {
	case texts == nil || ints == nil:
		panic(fail.Invalid("it has no categories"))
	case c.in[0].elem == ir.String:
		return c.translate(texts, ints)
	}
	return c.translate(ints, texts)
}
