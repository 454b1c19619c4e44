package forward

import (
	"fmt"

	"github.com/fastforward/fastforward/internal/kernel"
)

// An Operator combines two values element by element. Every operator gives NaN
// when either side is NaN.
type Operator uint8

// The operators. The comparisons give 1 or 0.
const (
	Add            = Operator(kernel.Add)
	Sub            = Operator(kernel.Sub)
	Mul            = Operator(kernel.Mul)
	Div            = Operator(kernel.Div)
	Min            = Operator(kernel.Min)
	Max            = Operator(kernel.Max)
	Greater        = Operator(kernel.Greater)
	GreaterOrEqual = Operator(kernel.GreaterOrEqual)
	Equal          = Operator(kernel.Equal)
)

var operatorNames = [...]string{
	Add: "add", Sub: "sub", Mul: "mul", Div: "div", Min: "min", Max: "max",
	Greater: "greater", GreaterOrEqual: "greater_or_equal", Equal: "equal",
}

// A Reduction turns a run of elements into one, which is NaN when any of them is.
type Reduction uint8

// The reductions.
const (
	Sum Reduction = iota
	Mean
	Largest
)

var reductionNames = [...]string{Sum: "sum", Mean: "mean", Largest: "largest"}

// Combine returns a op b for each element. An operand whose width divides the
// other's is stretched by repeating each of its elements: a width of 1 acts as
// a scalar, and the result of [Graph.Reduce] lines up with the groups it came from.
func (g *Graph[T]) Combine(op Operator, a, b Value) Value {
	if int(op) >= len(operatorNames) {
		return g.fail(fmt.Errorf("%d is not an operator", op))
	}
	return g.addStretched(node[T]{kind: combineNode, operator: op}, a, b)
}

// Select returns a where the condition is not zero, b where it is zero, and NaN
// where it is NaN. Operands are stretched as in [Graph.Combine].
func (g *Graph[T]) Select(condition, a, b Value) Value {
	return g.addStretched(node[T]{kind: selectNode}, condition, a, b)
}

func (g *Graph[T]) addStretched(n node[T], operands ...Value) Value {
	if !g.accepts(operands...) {
		return Value{}
	}
	for _, v := range operands {
		n.width = max(n.width, v.width)
	}
	for _, v := range operands {
		if n.width%v.width != 0 {
			return g.fail(fmt.Errorf("rows of %d and %d elements cannot be combined", v.width, n.width))
		}
	}
	return g.add(n, operands...)
}

// Reduce returns one element for each run of group elements in x.
func (g *Graph[T]) Reduce(r Reduction, x Value, group int) Value {
	if int(r) >= len(reductionNames) {
		return g.fail(fmt.Errorf("%d is not a reduction", r))
	}
	if !g.acceptsGroups(x, group) {
		return Value{}
	}
	return g.add(node[T]{kind: reduceNode, width: x.width / group, reduction: r, group: group}, x)
}
