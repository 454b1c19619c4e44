package lower

import (
	"fmt"
	"math"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

func cast(c *call) (*tensor, error) {
	to := c.requiredInt("to")
	if to != int64(ir.Type(to)) {
		return nil, fmt.Errorf("to=%d is no element type", to)
	}
	return c.convert(ir.Type(to))
}

func castLike(c *call) (*tensor, error) { return c.convert(c.in[1].elem) }

func (c *call) convert(to ir.Type) (*tensor, error) {
	// These two concern only the 8-bit floating-point types, which are refused.
	if c.opset >= 19 {
		c.int("saturate", 1)
	}
	if c.opset >= 24 {
		c.text("round_mode", "")
	}
	x := c.in[0]
	holdsIndex := to == ir.Int32 || to == ir.Int64
	switch {
	case x.elem == to:
		return x, nil
	case x.plays(classLabel):
		// skl2onnx takes a label through floating point only to reshape it.
		if x.elem != ir.String && (holdsIndex || to == ir.Float32 || to == ir.Float64 || to == ir.String) {
			return x.typed(to), nil
		}
	case to.Size() == 0 || x.elem == ir.String:
	case x.isInteger() && !to.IsFloat():
		return c.eachInteger(to, func(v ...integer) (integer, error) {
			if !v[0].isFixed() && !holdsIndex {
				return integer{}, errUsesBatchSize
			}
			return v[0], nil
		}, x)
	case x.isConstant():
		values, err := c.numbers(x)
		if err != nil {
			return nil, err
		}
		return constantOf(to, x.shape, values)
	case to == ir.Bool:
		return x.with(c.Select(x.value, c.constant(1), c.constant(0))).typed(to), nil
	case to.IsFloat(), x.elem == ir.Bool, x.plays(flags), x.elem.IsInteger() && holdsIndex:
		// The network computes in one precision, so no value changes.
		return x.typed(to), nil
	}
	return nil, fmt.Errorf("a conversion from %v to %v is not supported here", x.elem, to)
}

// constantOf rounds values to a floating-point type, or truncates them to an integer one.
func constantOf(elem ir.Type, s shape, values []float64) (*tensor, error) {
	if elem.IsFloat() {
		return floatConstant(elem, s, values...), nil
	}
	ints := make([]integer, len(values))
	for i, v := range values {
		switch {
		case elem == ir.Bool && v != 0:
			ints[i] = one
		case math.Abs(v) < 1<<63:
			ints[i].n = elem.Wrap(int64(v))
		default:
			return nil, fmt.Errorf("%g does not fit in %v", v, elem)
		}
	}
	return intConstant(s, ints...).typed(elem), nil
}
