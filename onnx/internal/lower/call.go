package lower

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A call is one node being lowered.
type call struct {
	*lowerer
	*attributes
	in          []*tensor // nil where an optional input is omitted
	results     int       // how many outputs the node has
	moreResults []*tensor // an operator's results after the first
}

func (l *lowerer) newCall(n *ir.Node, op operator) (*call, error) {
	if n.Domain == "" && l.opset < op.since {
		return nil, fmt.Errorf("the operator is supported from opset %d, and the model is of opset %d", op.since, l.opset)
	}
	if len(n.Inputs) < op.inputs.least || len(n.Inputs) > op.inputs.most {
		return nil, fmt.Errorf("it has %d inputs", len(n.Inputs))
	}
	if len(n.Outputs) == 0 {
		return nil, errors.New("it has no output")
	}
	c := &call{lowerer: l, attributes: &attributes{list: n.Attributes}, results: len(n.Outputs)}
	for i, name := range n.Inputs {
		if name == "" && i >= op.inputs.least && op.inputs != variadic {
			c.in = append(c.in, nil)
			continue
		}
		t, err := l.lookUp(name)
		if err == nil && op.traits&takesTransposed == 0 {
			t, err = l.inOrder(t)
		}
		if err != nil {
			return nil, err
		}
		if t.plays(classLabel) && op.traits&takesLabels == 0 {
			return nil, errors.New("computing with a class label is not supported")
		}
		c.in = append(c.in, t)
	}
	return c, nil
}

// optional returns input i, or nil if the node omits it.
func (c *call) optional(i int) *tensor {
	if i < len(c.in) {
		return c.in[i]
	}
	return nil
}

func (c *call) allConstant() bool {
	return !slices.ContainsFunc(c.in, func(t *tensor) bool { return t != nil && !t.isConstant() })
}

// allIntegers reports whether the node is shape arithmetic: its inputs are integer or boolean constants.
func (c *call) allIntegers() bool {
	return !slices.ContainsFunc(c.in, func(t *tensor) bool { return t != nil && !t.isInteger() })
}

// movedList returns a list that was an attribute, and is the second input from
// the given opset on. It is empty if the node gives none.
func (c *call) movedList(name string, inputSince int64) ([]int64, error) {
	t := c.optional(1)
	switch {
	case t != nil && c.opset < inputSince:
		return nil, fmt.Errorf("%s is an attribute, not an input, before opset %d", name, inputSince)
	case t != nil:
		return t.fixedIntegers()
	case c.opset < inputSince:
		return c.intList(name), nil
	}
	return nil, nil
}

// scalar returns the value of a constant that has one element.
func (c *call) scalar(t *tensor) (float64, error) {
	values, err := c.numbers(t)
	if err != nil {
		return 0, err
	}
	if len(values) != 1 {
		return 0, fmt.Errorf("a parameter that must be one number has shape %v", t.shape)
	}
	return values[0], nil
}
