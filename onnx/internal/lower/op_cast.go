package lower

import "github.com/fastforward/fastforward/onnx/internal/ir"

func cast(c *call) *tensor {
	c.required("to", ir.KindInt)
	return c.castTo(c.elementType("to", ir.Undefined))
}

func castLike(c *call) *tensor { return c.castTo(c.in[1].elem) }

func (c *call) castTo(to ir.Type) *tensor {
	// These two concern only the 8-bit floating-point types, which are refused.
	c.int("saturate", 1)
	c.text("round_mode", "")
	x := c.in[0]
	switch {
	case x.elem == to:
		return x
	case x.arange != nil && to.IsInteger() && to.Size() >= 4:
		return x.typed(to)
	case x.plays(classLabel) && x.elem != ir.String && to == ir.String:
		return c.relabelled(x, textVector(x.prediction.classes...))
	}
	return asLabel(c.convert(c.plain(x, 0), to), x)
}
