package forward

import (
	"errors"
	"fmt"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// A Recurrent is one direction of a recurrent layer, with its gates in PyTorch's order.
type Recurrent[T dot.Float] struct {
	// Input takes a step (weight_ih and bias_ih), and State takes h (weight_hh and bias_hh).
	// Each has an output for every gate of every hidden unit, and no activation.
	Input, State Layer[T]
	Reverse      bool // the last step comes first
}

// LSTM returns the output h for each step of x, and the state after the last. A state is h and then c.
// The zero Value stands for an initial state of zeros.
//
// If x is a value for each row it is one step, and no loop is needed: to run a
// stream, make the state an input and an output, and pass it from call to call.
func (g *Graph[T]) LSTM(x, initial Value, l Recurrent[T]) (outputs, final Value) {
	return g.recurrent(graph.Cell{Kind: graph.LSTM, Order: [4]int{0, 3, 1, 2}}, x, initial, l)
}

// GRU is like [Graph.LSTM], with h alone for its state.
func (g *Graph[T]) GRU(x, initial Value, l Recurrent[T]) (outputs, final Value) {
	return g.recurrent(graph.Cell{Kind: graph.GRU, Order: [4]int{1, 0, 2}}, x, initial, l)
}

func (g *Graph[T]) recurrent(c graph.Cell, x, initial Value, l Recurrent[T]) (outputs, final Value) {
	b := g.builder()
	if !b.Accepts(x.inner()) {
		return outputs, final
	}
	if err := l.check(x.Width(), c.Kind.Gates()); err != nil {
		return Value(b.Fail(fmt.Errorf("layer %d: %w", b.Layers(), err))), final
	}
	c.Hidden, c.Input, c.Recurrent = l.State.In, g.store(l.Input, false), []graph.Layer{g.store(l.State, false)}
	applying := func(f Activation) func(graph.Value) graph.Value {
		return func(v graph.Value) graph.Value { return g.Apply(f, Value(v)).inner() }
	}
	c.Gate, c.Candidate, c.Output = applying(Sigmoid), applying(Tanh), applying(Tanh)
	if initial == (Value{}) {
		initial = Value(b.Literal(make([]T, c.Hidden*c.Kind.States())...))
	}
	all, last := b.RunCell(&c, graph.Sweep{X: x.inner(), Initial: initial.inner(), Reverse: l.Reverse})
	return Value(all), Value(last)
}

func (l Recurrent[T]) check(inputWidth, gates int) error {
	if err := errors.Join(l.Input.check(inputWidth), l.State.check(l.State.In)); err != nil {
		return err
	}
	switch want := gates * l.State.In; {
	case l.Input.Out != want || l.State.Out != want:
		return fmt.Errorf("its parts have %d and %d outputs, but %d hidden units need %d", l.Input.Out, l.State.Out, l.State.In, want)
	case l.Input.Activation != Identity || l.State.Activation != Identity:
		return errors.New("the parts of a recurrent layer cannot have activations")
	}
	return nil
}
