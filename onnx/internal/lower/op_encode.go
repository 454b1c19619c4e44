package lower

import (
	"cmp"
	"math"
	"slices"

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
	positions := slices.Repeat([]sym.Int{sym.Fixed(-2)}, categories.Width) // which is never found
	for first, last := range c.lastOfEqual(categories) {
		if positions[last].N < 0 {
			positions[last] = sym.Fixed(first)
		}
	}
	op := graph.IsEqual
	if !found.IsEmpty() && c.Node(found.value).Kind != graph.Encode { // It may be NaN, for a row without a result.
		op = graph.Equal
	}
	return c.combined(ir.Float32, op, found.unsqueezed(x.Rank()), intConstant(categories.Shape, positions...), graph.Float)
}

// lastOfEqual returns, for each of a list of integers or texts, where the last that equals it stands.
// ONNX Runtime's OneHotEncoder and CategoryMapper take that one, while [lowerer.encode] finds the first.
func (l *lowerer) lastOfEqual(keys *tensor) []int {
	l.budget.spend(keys.Width, nameBytes)
	names, last := l.classNames(keys), map[string]int{}
	for i, name := range names {
		last[name] = i
	}
	positions := make([]int, len(names))
	for i, name := range names {
		positions[i] = last[name]
	}
	return positions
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
	text := textVector(c.text("default_string", "_Unused"))
	whole := intVector(sym.Int{N: c.int("default_int64", -1)})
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
	keys, values := c.vector("cats_strings", ir.KindStrings), c.vector("cats_int64s", ir.KindInts)
	if keys == nil || values == nil {
		panic(fail.Invalid("it has no categories"))
	}
	if c.in[0].elem != ir.String {
		keys, values = values, keys
	}
	if keys.Width == values.Width {
		values = c.elements(values, values.Placement, c.lastOfEqual(keys))
	}
	return c.translate(keys, values)
}
