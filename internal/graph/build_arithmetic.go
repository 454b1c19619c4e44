package graph

import (
	"errors"
	"fmt"
)

// Apply applies an activation to each run of group elements in x. The group
// matters only to a function that works on rows.
func (b *Builder[T]) Apply(f Activation, x Value, group int) Value {
	if !b.acceptsGroups(x, group) || !b.acceptsAs(x, Float) {
		return Value{}
	}
	if err := f.Check(); err != nil {
		return b.Fail(err)
	}
	if f == Identity {
		return x
	}
	if !f.Function().OnRows {
		group = x.width
	}
	return b.add(Node{Kind: Apply, Width: x.width, Activation: f, Group: group}, x)
}

// Standardize returns (x - mean) / √(variance + epsilon) over each run of group elements.
func (b *Builder[T]) Standardize(x Value, group int, epsilon T) Value {
	if !b.acceptsGroups(x, group) || !b.acceptsAs(x, Float) {
		return Value{}
	}
	if epsilon < 0 || !IsFinite(epsilon) {
		return b.Fail(fmt.Errorf("epsilon is %v, but must be finite and not negative", epsilon))
	}
	return b.add(Node{Kind: Standardize, Width: x.width, Group: group, Epsilon: float64(epsilon)}, x)
}

// Combine returns x op z for each element of two Float or two Int values. An
// operand whose width divides the other's is stretched by repeating each of its
// elements: beside 4 elements, a b is a a b b. Mod takes only integers, and dividing
// an integer by zero fails the call.
func (b *Builder[T]) Combine(op Operator, x, z Value) Value {
	if int(op) >= len(Operators) {
		return b.Fail(fmt.Errorf("%d is not an operator", op))
	}
	n := Node{Kind: Combine, Type: x.elements, Operator: op}
	if Operators[op].Compares {
		n.Type = Float
	}
	if op == Mod {
		b.acceptsAs(x, Int)
	}
	b.acceptsAs(x, Float, Int)
	b.acceptsAs(z, x.elements)
	return b.addStretched(n, x, z)
}

// Select returns x where the Float condition is not zero, and z where it is. A
// condition that is NaN gives NaN, or fails the call if x and z are not floats.
// Operands are stretched as in Combine.
func (b *Builder[T]) Select(condition, x, z Value) Value {
	b.acceptsAs(condition, Float)
	b.acceptsAs(z, x.elements)
	return b.addStretched(Node{Kind: Select, Type: x.elements}, condition, x, z)
}

func (b *Builder[T]) addStretched(n Node, operands ...Value) Value {
	if !b.Accepts(operands...) {
		return Value{}
	}
	for _, v := range operands {
		n.Width = max(n.Width, v.width)
	}
	for _, v := range operands {
		if n.Width%v.width != 0 {
			return b.Fail(fmt.Errorf("rows of %d and %d elements cannot be combined", v.width, n.Width))
		}
	}
	return b.add(n, operands...)
}

// Reduce sees x, which is Float or Int, as blocks of group × stride elements,
// and reduces each block along its first axis to stride elements: with a group and a stride
// of 2, the Sum of a b c d is a+c, b+d. The stride does not change the order of summation.
// The Mean of integers goes towards zero.
func (b *Builder[T]) Reduce(r Reduction, x Value, group, stride int) Value {
	if int(r) >= len(Reductions) {
		return b.Fail(fmt.Errorf("%d is not a reduction", r))
	}
	if !b.acceptsGroups(x, group) || !b.acceptsGroups(x, stride) || !b.acceptsGroups(x, times(group, stride)) || !b.acceptsAs(x, Float, Int) {
		return Value{}
	}
	return b.add(Node{Kind: Reduce, Type: x.elements, Width: x.width / group, Reduction: r, Group: group, Stride: stride}, x)
}

// Convert turns integers into the nearest floats, or floats into integers
// towards zero. A float that is NaN or outside int64 fails the call.
func (b *Builder[T]) Convert(x Value, to Type) Value {
	switch {
	case !b.acceptsAs(x, Float, Int):
		return Value{}
	case to == x.elements:
		return x
	case to != Float && to != Int:
		return b.Fail(fmt.Errorf("a value cannot be converted to %v", to))
	}
	return b.add(Node{Kind: Convert, Type: to, Width: x.width}, x)
}

// MatMul multiplies each matrix in x by the one at the same position in z.
func (b *Builder[T]) MatMul(x, z Value, p Product) Value {
	if min(p.M, p.K, p.N) < 1 {
		return b.Fail(errors.New("a product has a side that is not positive"))
	}
	if !b.acceptsAs(x, Float) || !b.acceptsAs(z, Float) || !b.acceptsGroups(x, times(p.M, p.K)) || !b.acceptsGroups(z, times(p.K, p.N)) {
		return Value{}
	}
	count := x.width / (p.M * p.K)
	if other := z.width / (p.K * p.N); other != count {
		return b.Fail(fmt.Errorf("%d matrices cannot be multiplied by %d", count, other))
	}
	return b.add(Node{Kind: MatMul, Width: times(count, times(p.M, p.N)), Product: p}, x, z)
}
