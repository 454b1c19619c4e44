package lower

import (
	"errors"
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// constantForms are the attributes in which, from opset 12, a Constant may give its value.
var constantForms = map[string]ir.Kind{
	"value_float": ir.KindFloat, "value_floats": ir.KindFloats,
	"value_int": ir.KindInt, "value_ints": ir.KindInts,
	"value_string": ir.KindString, "value_strings": ir.KindStrings,
}

func constant(c *call) (*tensor, error) {
	if len(c.list) != 1 {
		return nil, errors.New("it must have exactly one attribute")
	}
	if a := c.find("value", ir.KindTensor); a != nil {
		return c.storedConstant(a.Tensor)
	}
	name := c.list[0].Name
	kind, known := constantForms[name]
	if !known || c.opset < 12 {
		return nil, c.checkAllRead(c.opset)
	}
	a := c.find(name, kind)
	if a == nil {
		return nil, c.fault
	}
	var t *tensor
	switch kind {
	case ir.KindFloat, ir.KindFloats:
		t = floatConstant(ir.Float32, shape{fixed(len(a.Floats))}, widen(a.Floats)...)
	case ir.KindInt, ir.KindInts:
		t = intConstant(shape{fixed(len(a.Ints))}, fixedShape(a.Ints)...)
	default:
		t = &tensor{elem: ir.String, shape: shape{fixed(len(a.Strings))}, texts: a.Strings}
	}
	if kind == ir.KindFloat || kind == ir.KindInt || kind == ir.KindString {
		return t.pick(nil, []int{0}), nil
	}
	return t, nil
}

func constantOfShape(c *call) (*tensor, error) {
	out, err := c.in[0].asShape()
	if err != nil {
		return nil, err
	}
	fill := floatConstant(ir.Float32, nil, 0)
	if a := c.find("value", ir.KindTensor); a != nil {
		if fill, err = c.storedConstant(a.Tensor); err != nil {
			return nil, err
		}
		if fill.shape.size() != one {
			return nil, errors.New("its value is not one element")
		}
	}
	return c.broadcast(fill.reshaped(nil), out)
}

func (t *tensor) asShape() (shape, error) {
	dims, err := t.integers()
	if err != nil {
		return nil, err
	}
	return dims, shape(dims).check()
}

func shapeOf(c *call) (*tensor, error) {
	dims := c.in[0].shape
	if c.opset >= 15 {
		rank := int64(len(dims))
		start, end := clampIndex(c.int("start", 0), rank, 0, rank), clampIndex(c.int("end", rank), rank, 0, rank)
		dims = dims[start:max(start, end)]
	}
	return intConstant(shape{fixed(len(dims))}, slices.Clone(dims)...), nil
}

func sizeOf(c *call) (*tensor, error) { return intConstant(nil, c.in[0].shape.size()), nil }
