package kernel

import "github.com/fastforward/fastforward/dot"

// An lstmKernel computes n units of a cell. The last four arguments say where each gate starts in a and b.
type lstmKernel[T dot.Float] func(h, c, memory, a, b *T, n, input, output, forget, candidate int)

// An LSTMCell is all of an LSTM's step but its layers. With s for the sum of their outputs:
//
//	c' = sigmoid(s[forget]) × c + sigmoid(s[input]) × tanh(s[candidate])
//	h' = sigmoid(s[output]) × tanh(c')
type LSTMCell struct {
	Hidden                           int
	Input, Output, Forget, Candidate int // where each gate starts among the 4×Hidden outputs
}

// StepLSTM computes the next rows of a state, which is h and then c, from the outputs of the two layers.
func (s *Set[T]) StepLSTM(cell *LSTMCell, next, state, a, b []T) {
	const maxUnits = maxElements / 4 // each takes five functions
	hidden := cell.Hidden
	for ; len(next) > 0; next, state, a, b = next[2*hidden:], state[2*hidden:], a[4*hidden:], b[4*hidden:] {
		_, _, _, _ = next[2*hidden-1], state[2*hidden-1], a[4*hidden-1], b[4*hidden-1]
		for i := 0; i < hidden; i += maxUnits {
			preempt()
			s.lstmCell(&next[i], &next[hidden+i], &state[hidden+i], &a[i], &b[i], min(hidden-i, maxUnits),
				cell.Input, cell.Output, cell.Forget, cell.Candidate)
		}
	}
}

func lstmGeneric[T dot.Float](h, c, memory, a, b *T, n, input, output, forget, candidate int) {
	gate := func(f Function, start, i int) T {
		return T(functionTwins[f](float64(row(a, start, n)[i]+row(b, start, n)[i]), 0, 0))
	}
	for i, previous := range row(memory, 0, n) {
		next := T(gate(Sigmoid, forget, i)*previous) + T(gate(Sigmoid, input, i)*gate(Tanh, candidate, i))
		row(c, 0, n)[i], row(h, 0, n)[i] = next, gate(Sigmoid, output, i)*T(functionTwins[Tanh](float64(next), 0, 0))
	}
}
