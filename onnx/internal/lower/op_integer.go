package lower

import (
	"errors"
	"fmt"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

var (
	errUsesBatchSize  = fmt.Errorf("it computes with the batch size: %w", ErrMixesRows)
	errShapesOnly     = errors.New("it is supported only on integer constants, as in shape arithmetic")
	errDivisionByZero = errors.New("it divides by zero")
)

// isInteger reports whether t is a constant with its elements in ints.
func (t *tensor) isInteger() bool { return t.isConstant() && (t.elem.IsInteger() || t.elem == ir.Bool) }

// eachInteger is elementwise for integer constants.
func (l *lowerer) eachInteger(elem ir.Type, f func(v ...integer) (integer, error), operands ...*tensor) (*tensor, error) {
	out, err := commonShape(operands)
	if err != nil {
		return nil, err
	}
	if err := l.budget.spend(out.count(), integerBytes); err != nil {
		return nil, err
	}
	broadcast := make([]*tensor, len(operands))
	for i, t := range operands {
		if broadcast[i], err = l.broadcast(t, out); err != nil {
			return nil, err
		}
	}
	result := &tensor{elem: elem, shape: out, ints: make([]integer, out.count())}
	arguments := make([]integer, len(operands))
	for i := range result.ints {
		for j, t := range broadcast {
			arguments[j] = t.ints[i]
		}
		v, err := f(arguments...)
		if err != nil {
			return nil, err
		}
		result.ints[i] = integer{elem.Wrap(v.n), v.dynamic}
	}
	return result, nil
}

// combineIntegers returns a op b, if that is the same expression for every batch size.
func combineIntegers(op forward.Operator, a, b integer) (integer, error) {
	switch {
	case op == forward.Mul && a.dynamic&b.dynamic == 0:
		return integer{a.n * b.n, a.dynamic | b.dynamic}, nil
	case op == forward.Div && b.n == 0:
		return integer{}, errDivisionByZero
	case op == forward.Div && a.isFixed() && b.isFixed():
		return integer{n: a.n / b.n}, nil
	case op == forward.Div:
		if quotient, ok := a.over(b); ok {
			return quotient, nil
		}
	case op == forward.Add && a.dynamic == b.dynamic:
		return integer{a.n + b.n, a.dynamic}, nil
	case op == forward.Sub && a.dynamic == b.dynamic:
		return integer{a.n - b.n, a.dynamic}, nil
	case op == forward.Mul, op == forward.Add, op == forward.Sub:
	case a.dynamic == b.dynamic || (a.n > 0) != (b.n > 0):
		// Dynamic sizes are positive, so they cannot change the order of these.
		return orderIntegers(op, a, b), nil
	}
	return integer{}, errUsesBatchSize
}

func orderIntegers(op forward.Operator, a, b integer) integer {
	switch {
	case op == forward.Min && a.n < b.n, op == forward.Max && a.n > b.n:
		return a
	case op == forward.Min, op == forward.Max:
		return b
	case op != forward.Equal && a.n > b.n, op != forward.Greater && a.n == b.n:
		return one
	default:
		return fixed(0)
	}
}

func absInteger(n int64) int64 { return max(n, -n) }

func negInteger(n int64) int64 { return -n }

// signed is apply for a function that shape arithmetic uses too.
func signed(f forward.Activation, onIntegers func(int64) int64) lowerFunc {
	return func(c *call) (*tensor, error) {
		if !c.allIntegers() {
			return c.activate(f)
		}
		return c.eachInteger(c.in[0].elem, func(v ...integer) (integer, error) {
			return integer{onIntegers(v[0].n), v[0].dynamic}, nil
		}, c.in[0])
	}
}

func mod(c *call) (*tensor, error) {
	signOfDividend := c.flag("fmod", false)
	if !c.allIntegers() {
		return nil, errShapesOnly
	}
	return c.eachInteger(c.in[0].elem, func(v ...integer) (integer, error) {
		a, b := v[0], v[1]
		if !a.isFixed() || !b.isFixed() {
			return integer{}, errUsesBatchSize
		}
		if b.n == 0 {
			return integer{}, errDivisionByZero
		}
		remainder := a.n % b.n
		if !signOfDividend && remainder != 0 && (remainder < 0) != (b.n < 0) {
			remainder += b.n
		}
		return integer{n: remainder}, nil
	}, c.in...)
}

// reduceProd serves to count the elements of a shape.
func reduceProd(c *call) (*tensor, error) {
	x := c.in[0]
	if !x.isInteger() || x.rank() > 1 {
		return nil, errShapesOnly
	}
	axes, out, err := c.reducedAxes(18)
	if err != nil || len(axes) == 0 {
		return x, err
	}
	product := one
	for _, v := range x.ints {
		if product, err = combineIntegers(forward.Mul, product, v); err != nil {
			return nil, err
		}
	}
	return intConstant(out, product).typed(x.elem), nil
}

func integerRange(c *call) (*tensor, error) {
	var arguments [3]int64
	for i, t := range c.in {
		if !t.isInteger() || len(t.ints) != 1 {
			return nil, errShapesOnly
		}
		if t.dependsOnBatch() {
			return nil, errUsesBatchSize
		}
		if arguments[i] = t.ints[0].n; ir.Int32.Wrap(arguments[i]) != arguments[i] {
			return nil, fmt.Errorf("%d is too large for a range", arguments[i])
		}
	}
	start, limit, step := arguments[0], arguments[1], arguments[2]
	if step == 0 {
		return nil, errDivisionByZero
	}
	out := shape{{n: stepsBetween(start, limit, step)}}
	if err := out.check(); err != nil {
		return nil, err
	}
	if err := c.budget.spend(out.count(), integerBytes); err != nil {
		return nil, err
	}
	values := make([]integer, out.count())
	for i := range values {
		values[i].n = start + int64(i)*step
	}
	return intConstant(out, values...).typed(c.in[0].elem), nil
}

// stepsBetween counts start, start+step, … up to but not including limit.
func stepsBetween(start, limit, step int64) int64 {
	if start == limit || (limit > start) != (step > 0) {
		return 0
	}
	return absInteger((absInteger(limit-start)-1)/step) + 1
}
