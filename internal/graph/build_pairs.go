package graph

import (
	"errors"
	"fmt"
)

// Scores sees q and k as heads of size elements, and returns the dot product of
// each head of q with that of k, for each pair of a step of q and a step of k. Where
// one has fewer heads, each of them serves a run of the other's. A q for each row
// gives a value for each step of k. Each product is one chain, as in MatMul.
func (b *Builder[T]) Scores(q, k Value, size int) Value {
	if !b.acceptsHeads(q, size) || !b.acceptsHeads(k, size) || !b.acceptsSteps(k, false) {
		return Value{}
	}
	if max(q.width, k.width)%min(q.width, k.width) != 0 {
		return b.Fail(fmt.Errorf("%d heads of queries do not suit %d of keys", q.width/size, k.width/size))
	}
	return b.addAlong(Node{Kind: Scores, Width: max(q.width, k.width) / size, Domain: Domain{q.domain.Inner, k.domain.Inner}, Group: size}, q, k)
}

// SoftmaxSteps returns the softmax of each element of x along its inner axis.
func (b *Builder[T]) SoftmaxSteps(x Value) Value {
	b.acceptsAs(x, Float)
	b.acceptsSteps(x, true)
	return b.addAlong(Node{Kind: SoftmaxSteps, Width: x.width, Domain: x.domain}, x)
}

// Mix returns, for each element of weights, the sum along its inner axis of that
// weight times a head of v. The heads have size elements, and are shared as in Scores.
func (b *Builder[T]) Mix(weights, v Value, size int) Value {
	if !b.acceptsAs(weights, Float) || !b.acceptsSteps(weights, true) || !b.acceptsHeads(v, size) {
		return Value{}
	}
	if v = b.Spread(v, Steps(weights.domain.Inner)); b.Err() == nil && weights.width%(v.width/size) != 0 {
		return b.Fail(fmt.Errorf("%d weights do not suit %d heads of values", weights.width, v.width/size))
	}
	return b.addAlong(Node{Kind: Mix, Width: times(weights.width, size), Domain: Steps(weights.domain.Outer), Group: size}, weights, v)
}

func (b *Builder[T]) acceptsHeads(x Value, size int) bool {
	if b.acceptsAs(x, Float) && b.acceptsGroups(x, size) && x.domain.IsPairs() {
		b.Fail(errors.New("queries, keys and values cannot be for each pair of steps"))
	}
	return b.Err() == nil
}

// Swap returns a value for each pair with its outer and inner axis exchanged.
// Such values are never stored, so this builds it again from the steps it was made of.
func (b *Builder[T]) Swap(x Value) Value {
	if !b.Accepts(x) || !x.domain.IsPairs() {
		return x
	}
	if node, known := b.swapped[x.node]; known {
		return b.Value(node)
	}
	n, to := *b.Node(x), Domain{x.domain.Inner, x.domain.Outer}
	operands := make([]Value, len(n.Operands))
	for i, operand := range n.Operands {
		operands[i] = b.Swap(b.Value(operand))
	}
	var y Value
	switch n.Operands = nil; n.Kind {
	case Spread:
		y = b.spread(operands[0], to, !n.AsOuter)
	case Scores:
		y = b.Scores(operands[1], operands[0], n.Group)
	case SoftmaxSteps:
		y = b.softmaxAlongOuter(operands[0])
	default:
		y = b.add(n, operands...)
	}
	if b.Err() == nil {
		b.swapped[x.node], b.swapped[y.node] = y.node, x.node
	}
	return y
}

func (b *Builder[T]) softmaxAlongOuter(x Value) Value {
	along := func(r Reduction, v Value) Value { return b.Spread(b.ReduceSteps(r, b.Swap(v)), x.domain) }
	terms := b.Apply(Named("exp"), b.Combine(Sub, x, along(Largest, x)), 1)
	return b.Combine(Div, terms, along(Sum, terms))
}
