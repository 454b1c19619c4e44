package graph

import (
	"errors"
	"fmt"
)

// A loop is a recurrence that is being built.
type loop struct{ closed bool }

// State begins a recurrence along an axis. Its value is, for each step, the state
// that the step before has left, and initial for the first. What is computed from
// it is the recurrence's body, which may read only the step at hand.
func (b *Builder[T]) State(initial Value, axis Axis) Value {
	if b.acceptsAs(initial, Float) && (axis == 0 || !initial.domain.IsRow()) {
		b.Fail(errors.New("a recurrence needs an axis, and a first state for each row"))
	}
	state := b.addAlong(Node{Kind: State, Width: initial.width, Domain: Steps(axis)}, initial)
	if b.Err() == nil {
		b.loops[state.node] = new(loop)
	}
	return state
}

// Recur ends the recurrence that state began, and returns next: the state that
// each step leaves. In reverse, the steps are taken from last to first.
func (b *Builder[T]) Recur(state, next Value, reverse bool) Value {
	if next = b.Spread(next, state.domain); !b.acceptsAs(state, Float) || !b.acceptsAs(next, Float) {
		return Value{}
	}
	switch l := b.loops[state.node]; {
	case b.Node(state).Kind != State || l == nil || l.closed:
		return b.Fail(errors.New("a recurrence is ended twice, or was never begun"))
	case next.width != state.width:
		return b.Fail(fmt.Errorf("a state of %d elements cannot follow one of %d", next.width, state.width))
	default:
		l.closed = true
	}
	states := b.push(Node{Kind: Recur, Width: state.width, Domain: state.domain, Reverse: reverse}, []Value{state, next})
	if b.Err() == nil {
		delete(b.loops, states.node)
	}
	return states
}

// joinLoop puts a new node in the body of the recurrence that its operands are in, if any.
func (b *Builder[T]) joinLoop(node int) {
	for _, operand := range b.graph.Nodes[node].Operands {
		switch l := b.loops[operand]; {
		case l == nil:
		case b.loops[node] != nil && b.loops[node] != l:
			b.Fail(errors.New("a value depends on the states of two recurrences"))
		default:
			b.loops[node] = l
		}
	}
}

// InLoop reports for each node whether it is a State, or depends on one that no Recur has ended yet.
func (g *Graph[T]) InLoop() []bool {
	inLoop := make([]bool, len(g.Nodes))
	for i, n := range g.Nodes {
		inLoop[i] = n.Kind == State
		for _, operand := range n.Operands {
			inLoop[i] = inLoop[i] || inLoop[operand] && n.Kind != Recur
		}
	}
	return inLoop
}
