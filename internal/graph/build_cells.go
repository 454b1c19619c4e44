package graph

import (
	"fmt"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/kernel"
)

// A CellKind is one of the usual recurrent layers.
type CellKind uint8

// The kinds of cell. With s(g) for the sum of both layers' outputs for gate g:
const (
	// RNN is h' = Candidate(s).
	RNN CellKind = iota
	// GRU has the gates update, reset and candidate:
	//
	//	n  = Candidate(Input(x)[candidate] + Gate(s(reset)) × Recurrent(h)[candidate])
	//	h' = n + Gate(s(update)) × (h - n)
	GRU
	// LSTM has the gates input, output, forget and candidate. Its state is h and then c:
	//
	//	c' = Gate(s(forget)) × c + Gate(s(input)) × Candidate(s(candidate))
	//	h' = Gate(s(output)) × Output(c')
	LSTM
)

// Gates returns how many outputs a cell's layers have for each hidden unit.
func (k CellKind) Gates() int { return [...]int{RNN: 1, GRU: 3, LSTM: 4}[k] }

// States returns how many elements its state has for each hidden unit.
func (k CellKind) States() int { return [...]int{RNN: 1, GRU: 1, LSTM: 2}[k] }

// A Cell is one direction of a recurrent layer.
type Cell struct {
	Kind   CellKind
	Hidden int
	Input  Layer
	// Recurrent is one layer for all gates. A GRU may have one for each instead,
	// and its reset gate then multiplies h before the candidate's layer, not after.
	Recurrent []Layer
	// Order says where each gate, as its kind lists them, lies among the layers' outputs.
	Order [4]int

	Gate, Candidate, Output func(Value) Value

	// These are for an LSTM.
	Peepholes  []Value // weights with which c is added to the sums of the first three gates, if any
	TiedForget bool    // the forget gate is 1 less the input gate
}

// A Sweep is a pass of a cell over the steps of X, or over one step if X is a value for each row.
// X may hold several sequences side by side, and each half of an LSTM's state then has a part for each.
type Sweep struct {
	X, Initial Value
	Reverse    bool
	// Present, unless it is the zero value, is 0 for each sequence at the steps that it skips. Their output is 0.
	Present Value
}

// RunCell returns the output h for each step, and the state that the sweep leaves.
func (b *Builder[T]) RunCell(c *Cell, s Sweep) (outputs, final Value) {
	projected := b.Dense(s.X, c.Input)
	if !b.Accepts(projected, s.Initial) {
		return outputs, final
	}
	step := cellStep[T]{b, c, projected.width / c.Kind.Gates()}
	if want := step.width * c.Kind.States(); s.Initial.width != want {
		return b.Fail(fmt.Errorf("a recurrent layer needs a state of %d elements, not %d", want, s.Initial.width)), final
	}
	previous, isLoop := s.Initial, !s.X.domain.IsRow()
	if isLoop {
		previous = b.State(s.Initial, s.X.domain.Inner)
	}
	parts := step.next(projected, previous)
	if s.Present != (Value{}) {
		for i := range parts {
			parts[i] = b.Select(s.Present, parts[i], step.state(previous, i))
		}
	}
	outputs, final = parts[0], b.Concat(parts...)
	if isLoop {
		states, last := b.Recur(previous, final, s.Reverse), int64(-1)
		if s.Reverse {
			last = 0
		}
		outputs, final = step.state(states, 0), b.TakeSteps(states, b.Constant(b.Ints(1, last)))
	}
	if s.Present != (Value{}) {
		outputs = b.Select(s.Present, outputs, b.Literal(0))
	}
	return outputs, final
}

// A cellStep builds one step of a cell.
type cellStep[T dot.Float] struct {
	*Builder[T]
	cell  *Cell
	width int // of h, for all the sequences
}

// state returns h, which is part 0 of a state, or c.
func (s cellStep[T]) state(v Value, part int) Value {
	return s.Slice(v, part*s.width, (part+1)*s.width)
}

// gate returns one gate's part of a layer's outputs.
func (s cellStep[T]) gate(v Value, gate int) Value {
	hidden, gates := s.cell.Hidden, s.cell.Kind.Gates()
	var spans []kernel.Span
	for to := 0; to < s.width; to += hidden {
		spans = append(spans, kernel.Span{From: to*gates + s.cell.Order[gate]*hidden, To: to, Length: hidden, Repeat: 1})
	}
	return s.gather(v, s.width, spans)
}

// next returns the parts of the state that follows, given the outputs of the input layer.
func (s cellStep[T]) next(projected, previous Value) []Value {
	c, h := s.cell, s.state(previous, 0)
	if c.Kind == GRU {
		return []Value{s.gru(projected, h)}
	}
	sums := s.Combine(Add, projected, s.Dense(h, c.Recurrent[0]))
	if c.Kind == LSTM {
		return s.lstm(sums, s.state(previous, 1))
	}
	return []Value{c.Candidate(sums)}
}

func (s cellStep[T]) gru(projected, h Value) Value {
	const update, reset, candidate = 0, 1, 2
	c := s.cell
	recurrent := func(gate int, h Value) Value { return s.Dense(h, c.Recurrent[gate]) }
	resetsAfter := len(c.Recurrent) == 1
	if resetsAfter {
		all := s.Dense(h, c.Recurrent[0])
		recurrent = func(gate int, _ Value) Value { return s.gate(all, gate) }
	}
	open := func(gate int) Value { return c.Gate(s.Combine(Add, s.gate(projected, gate), recurrent(gate, h))) }
	z, r := open(update), open(reset)
	var recalled Value
	if resetsAfter {
		recalled = s.Combine(Mul, r, recurrent(candidate, h))
	} else {
		recalled = recurrent(candidate, s.Combine(Mul, r, h))
	}
	n := c.Candidate(s.Combine(Add, s.gate(projected, candidate), recalled))
	return s.Combine(Add, n, s.Combine(Mul, z, s.Combine(Sub, h, n)))
}

func (s cellStep[T]) lstm(sums, memory Value) []Value {
	const input, output, forget, candidate = 0, 1, 2, 3
	c := s.cell
	open := func(gate int, memory Value) Value {
		sum := s.gate(sums, gate)
		if c.Peepholes != nil {
			sum = s.Combine(Add, sum, s.Combine(Mul, c.Peepholes[gate], memory))
		}
		return c.Gate(sum)
	}
	i := open(input, memory)
	var f Value
	if c.TiedForget {
		f = s.Combine(Sub, s.Literal(1), i)
	} else {
		f = open(forget, memory)
	}
	memory = s.Combine(Add, s.Combine(Mul, f, memory), s.Combine(Mul, i, c.Candidate(s.gate(sums, candidate))))
	return []Value{s.Combine(Mul, open(output, memory), c.Output(memory)), memory}
}
