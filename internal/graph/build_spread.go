package graph

import (
	"fmt"
	"slices"
)

// Spread repeats x for each row of a finer domain. A value for each step goes to
// the pairs in which that step is the inner one, if their axes allow it, and else the outer one.
func (b *Builder[T]) Spread(x Value, to Domain) Value {
	return b.spread(x, to, x.domain.Inner != to.Inner)
}

// SpreadOuter is Spread of a value for each step to the pairs in which that step is the outer one.
func (b *Builder[T]) SpreadOuter(x Value, to Domain) Value { return b.spread(x, to, true) }

func (b *Builder[T]) spread(x Value, to Domain, asOuter bool) Value {
	if !b.Accepts(x) || x.domain == to {
		return x
	}
	if n := b.Node(x); n.Kind == Spread && !x.domain.IsPairs() && to.IsPairs() {
		x = b.Value(n.Operands[0]) // straight from the row
	}
	own := to.Inner
	if asOuter {
		own = to.Outer
	}
	if to.IsRow() || !x.domain.IsRow() && x.domain != Steps(own) {
		return b.Fail(fmt.Errorf("a value for %s cannot meet one for %s", b.describeDomain(x.domain), b.describeDomain(to)))
	}
	return b.addAlong(Node{Kind: Spread, Type: x.elements, Width: x.width, Domain: to, AsOuter: asOuter && !x.domain.IsRow()}, x)
}

// add adds a node that computes each of its rows from the same row of its operands.
// Those of a coarser domain are spread first, but for constants, which suit any.
func (b *Builder[T]) add(n Node, operands ...Value) Value {
	if !b.Accepts(operands...) {
		return Value{}
	}
	n.Domain = Domain{}
	for _, v := range operands {
		if v.domain.IsPairs() || n.Domain.IsRow() {
			n.Domain = v.domain
		}
	}
	if n.Domain.IsRow() {
		return b.push(n, operands)
	}
	operands = slices.Clone(operands)
	for i, v := range operands {
		if d := n.Domain; d.Outer == d.Inner && v.domain == Steps(d.Inner) {
			return b.Fail(fmt.Errorf("a value for %s could belong to either step of a pair", b.describeDomain(v.domain)))
		}
		if b.Err() == nil && b.Node(v).Kind != Constant {
			operands[i] = b.Spread(v, n.Domain)
		}
	}
	if sources, asOuter := b.beforeSpreading(operands); sources != nil {
		return b.spread(b.add(n, sources...), n.Domain, asOuter)
	}
	return b.push(n, operands)
}

// beforeSpreading returns what the operands were spread from, if all were spread
// the same way. A mask that a file expands to all pairs is then computed once for each key.
func (b *Builder[T]) beforeSpreading(operands []Value) (sources []Value, asOuter bool) {
	if !b.Accepts(operands...) {
		return nil, false
	}
	asInner := false
	for _, v := range operands {
		switch n := b.Node(v); n.Kind {
		case Constant:
		case Spread:
			v = b.Value(n.Operands[0])
			asOuter, asInner = asOuter || n.AsOuter, asInner || !n.AsOuter && !v.domain.IsRow()
		default:
			return nil, false
		}
		sources = append(sources, v)
	}
	if asOuter && asInner {
		return nil, false
	}
	return sources, asOuter
}
