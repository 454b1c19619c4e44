package lower

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// combine returns a op b: an integer constant if both are, else a computed tensor.
func (l *lowerer) combine(op forward.Operator, a, b *tensor) (*tensor, error) {
	if a.isInteger() && b.isInteger() {
		return l.eachInteger(a.elem, func(v ...integer) (integer, error) { return combineIntegers(op, v[0], v[1]) }, a, b)
	}
	return l.elementwise(func(v ...forward.Value) forward.Value { return l.Combine(op, v[0], v[1]) }, a, b)
}

// arithmetic is combine for numbers. Integers that depend on the input are
// held as floating-point numbers, which neither wrap nor truncate, so they are refused.
func (l *lowerer) arithmetic(op forward.Operator, a, b *tensor) (*tensor, error) {
	if !a.isInteger() || !b.isInteger() {
		if err := checkFloats(a, b); err != nil {
			return nil, err
		}
	}
	if op != forward.Min && op != forward.Max {
		if err := cmp.Or(a.checkFinite(), b.checkFinite()); err != nil {
			return nil, err
		}
	}
	return l.combine(op, a, b)
}

// adjust returns x op parameter, where the parameter may be absent and must not enlarge x.
func (l *lowerer) adjust(x *tensor, op forward.Operator, parameter *tensor) (*tensor, error) {
	if parameter == nil {
		return x, nil
	}
	if err := checkFits(parameter, x); err != nil {
		return nil, err
	}
	return l.arithmetic(op, x, parameter)
}

// checkFits is ONNX's unidirectional broadcasting.
func checkFits(parameter, x *tensor) error {
	if out, err := broadcastShapes(x.shape, parameter.shape); err != nil || !slices.Equal(out, x.shape) {
		return fmt.Errorf("a parameter of shape %v does not fit data of shape %v", parameter.shape, x.shape)
	}
	return nil
}

func arithmetic(op forward.Operator) lowerFunc {
	return func(c *call) (result *tensor, err error) {
		result = c.in[0]
		for _, operand := range c.in[1:] {
			if result, err = c.arithmetic(op, result, operand); err != nil {
				return nil, err
			}
		}
		return result, nil
	}
}

func mean(c *call) (*tensor, error) {
	total, err := arithmetic(forward.Add)(c)
	if err != nil {
		return nil, err
	}
	return c.arithmetic(forward.Div, total, floatConstant(ir.Float64, nil, float64(len(c.in))))
}

func compare(op forward.Operator) lowerFunc {
	return func(c *call) (*tensor, error) {
		result, err := c.combine(op, c.in[0], c.in[1])
		if err != nil {
			return nil, err
		}
		return result.typed(ir.Bool), nil
	}
}

func swapped(lower lowerFunc) lowerFunc {
	return func(c *call) (*tensor, error) {
		slices.Reverse(c.in)
		return lower(c)
	}
}

var errNotBoolean = errors.New("its condition is not boolean")

func logic(op forward.Operator) lowerFunc {
	return func(c *call) (*tensor, error) {
		if c.in[0].elem != ir.Bool || c.in[1].elem != ir.Bool {
			return nil, errNotBoolean
		}
		return c.combine(op, c.in[0], c.in[1])
	}
}

func not(c *call) (*tensor, error) {
	if c.in[0].elem != ir.Bool {
		return nil, errNotBoolean
	}
	return c.combine(forward.Equal, c.in[0], intConstant(nil, fixed(0)))
}

func where(c *call) (*tensor, error) {
	if c.in[0].elem != ir.Bool {
		return nil, errNotBoolean
	}
	a, b := c.in[1], c.in[2]
	if a.elem.IsFloat() != b.elem.IsFloat() {
		return nil, fmt.Errorf("it chooses between %v and %v", a.elem, b.elem)
	}
	if c.allIntegers() {
		return c.eachInteger(a.elem, func(v ...integer) (integer, error) { return v[2-v[0].n], nil }, c.in...)
	}
	return c.elementwise(func(v ...forward.Value) forward.Value { return c.Select(v[2], v[0], v[1]) }, a, b, c.in[0])
}
