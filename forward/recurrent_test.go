package forward

import (
	"math"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/internal/testkit"
)

func seededRecurrent(in, hidden, gates int) Recurrent[float64] {
	layer := func(seed, in int) Layer[float64] {
		numbers := make([]float64, (in+1)*gates*hidden)
		for i := range numbers {
			numbers[i] = math.Sin(float64(seed + i*i))
		}
		return Layer[float64]{In: in, Out: gates * hidden, Weights: numbers[gates*hidden:], Bias: numbers[:gates*hidden]}
	}
	return Recurrent[float64]{Input: layer(1, in), State: layer(2, hidden)}
}

// nextByDefinition is a step of PyTorch's GRU or LSTM.
func nextByDefinition(l Recurrent[float64], x, state []float64) []float64 {
	hidden, next := l.State.In, slices.Clone(state)
	sigmoid := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	for j := range hidden {
		part := func(l Layer[float64], x []float64, gate int) float64 {
			o := gate*hidden + j
			return testkit.Product(l.Weights[o*l.In:][:l.In], x[:l.In]) + l.Bias[o]
		}
		sum := func(gate int) float64 { return part(l.Input, x, gate) + part(l.State, state, gate) }
		if len(state) == hidden {
			n, z := math.Tanh(part(l.Input, x, 2)+sigmoid(sum(0))*part(l.State, state, 2)), sigmoid(sum(1))
			next[j] = (1-z)*n + z*state[j]
		} else {
			next[hidden+j] = sigmoid(sum(1))*state[hidden+j] + sigmoid(sum(0))*math.Tanh(sum(2))
			next[j] = sigmoid(sum(3)) * math.Tanh(next[hidden+j])
		}
	}
	return next
}

// recurrentLayers are listed by their number of gates.
var recurrentLayers = map[int]func(*Graph[float64], Value, Value, Recurrent[float64]) (Value, Value){3: (*Graph[float64]).GRU, 4: (*Graph[float64]).LSTM}

func TestRecurrentLayers(t *testing.T) {
	const in, hidden, steps = 2, 3, 4
	x := []float64{0.5, -1, 2, 0.25, -0.75, 1, 0, 1.5}
	for gates, add := range recurrentLayers {
		l, width := seededRecurrent(in, hidden, gates), (gates-2)*hidden
		whole := NewGraphOf[float64](Field{Name: "x", Width: in, Axis: "time"})
		outputs, final := add(whole, whole.Input(), Value{}, l)
		sequence, err := whole.BuildOutputs([]Output{{Name: "h", Value: outputs}, {Name: "final", Value: final}})
		if err != nil {
			t.Fatal(err)
		}
		got, last := make([]float64, steps*hidden), make([]float64, width)
		if err := sequence.RunFields([]Data{Floats("h", got), Floats("final", last)}, []Data{Floats("x", x).WithLengths([]int{steps})}); err != nil {
			t.Fatal(err)
		}

		one := NewGraph[float64](in + width)
		_, next := add(one, one.Slice(one.Input(), 0, in), one.Slice(one.Input(), in, in+width), l)
		stream, err := one.Build(next)
		if err != nil {
			t.Fatal(err)
		}
		row, want := make([]float64, in+width), make([]float64, width)
		for step := range steps {
			want = nextByDefinition(l, x[step*in:], want)
			if err := testkit.Within(got[step*hidden:][:hidden], want[:hidden], testkit.Absolute(1e-14)); err != nil {
				t.Errorf("%d gates, step %d: %v", gates, step, err)
			}
			copy(row, x[step*in:][:in])
			if err := stream.Run(row[in:], slices.Clone(row)); err != nil {
				t.Fatal(err)
			}
		}
		if err := testkit.SameBits(row[in:], last); err != nil {
			t.Errorf("%d gates, step by step: %v", gates, err)
		}
		if count := testkit.Allocations(10, func() { _ = stream.Run(last, row) }); count != 0 {
			t.Errorf("%d gates: a step allocates %d times", gates, count)
		}
	}
}

// The lengths cross several chunks of steps, and rows drop out at the start, in the middle and at the end of the block.
func TestRecurrentRowsOfManyLengths(t *testing.T) {
	const in, hidden = 2, 5
	lengths := []int{7, 150, 1, 61, 150, 8}
	x := testkit.Values[float64](1, in*377)
	for gates, add := range recurrentLayers {
		first, second, width := seededRecurrent(in, hidden, gates), seededRecurrent(hidden, hidden, gates), (gates-2)*hidden
		want, rest := map[string][]float64{}, x
		for _, steps := range lengths {
			lower, upper := make([]float64, width), make([]float64, width)
			for ; steps > 0; steps, rest = steps-1, rest[in:] {
				lower = nextByDefinition(first, rest, lower)
				upper = nextByDefinition(second, lower, upper)
				want["h"] = append(want["h"], upper[:hidden]...)
			}
			want["final"] = append(want["final"], upper...)
		}
		// A recurrence stores only what is read of its states.
		for _, names := range [][]string{{"h"}, {"final"}, {"h", "final"}} {
			g := NewGraphOf[float64](Field{Name: "x", Width: in, Axis: "time"})
			lower, _ := add(g, g.Input(), Value{}, first)
			h, final := add(g, lower, Value{}, second)
			var outputs []Output
			var got []Data
			results := map[string][]float64{}
			for _, name := range names {
				results[name] = make([]float64, len(want[name]))
				outputs, got = append(outputs, Output{Name: name, Value: map[string]Value{"h": h, "final": final}[name]}), append(got, Floats(name, results[name]))
			}
			n, err := g.BuildOutputs(outputs)
			if err != nil {
				t.Fatal(err)
			}
			if err := n.RunFields(got, []Data{Floats("x", x).WithLengths(lengths)}); err != nil {
				t.Fatal(err)
			}
			for _, name := range names {
				if err := testkit.Within(results[name], want[name], testkit.Absolute(1e-12)); err != nil {
					t.Errorf("%d gates, %s of %v: %v", gates, name, names, err)
				}
			}
			if hasCell(n.Operations()) != (gates == 4) {
				t.Errorf("%d gates, %v: the operations are %v", gates, names, n.Operations())
			}
		}
	}
}

// An output of c keeps a cell from being fused, which must change no bit. Nor may a near miss be taken for a cell.
func TestCellsSpelledByHand(t *testing.T) {
	const hidden = 3
	row := testkit.Values[float32](1, 10*hidden)
	for name, c := range map[string]struct {
		memory           int // the part of the state that is kept
		forgetsByA       bool
		squash, activate Activation
	}{
		"cell": {1, false, Tanh, Sigmoid}, "keeps h": {0, false, Tanh, Sigmoid}, "forgets by one layer": {1, true, Tanh, Sigmoid},
		"other squashing": {1, false, Softplus, Sigmoid}, "other gates": {1, false, Tanh, Softplus},
	} {
		var results [2][]float32
		for outputs := range results {
			g := NewGraph[float32](len(row))
			part := func(x Value, from, count int) Value { return g.Slice(x, from*hidden, (from+count)*hidden) }
			state, a := g.Apply(Tanh, part(g.Input(), 0, 2)), g.Apply(Tanh, part(g.Input(), 2, 4))
			sums := g.Combine(Add, a, part(g.Input(), 6, 4))
			gated := func(sums Value, gate int, x Value) Value {
				return g.Combine(Mul, g.Apply(c.activate, part(sums, gate, 1)), x)
			}
			kept := gated(map[bool]Value{false: sums, true: a}[c.forgetsByA], 1, part(state, c.memory, 1))
			memory := g.Combine(Add, kept, gated(sums, 0, g.Apply(Tanh, part(sums, 2, 1))))
			next := g.Concat(gated(sums, 3, g.Apply(c.squash, memory)), memory)
			n, err := g.BuildOutputs([]Output{{Name: "next", Value: next}, {Name: "c", Value: memory}}[:1+outputs])
			if err != nil {
				t.Fatal(err)
			}
			if hasCell(n.Operations()) != (name == "cell" && outputs == 0) {
				t.Errorf("%s with %d outputs: the operations are %v", name, 1+outputs, n.Operations())
			}
			results[outputs] = make([]float32, (2+outputs)*hidden)
			if err := n.Run(results[outputs], row); err != nil {
				t.Fatal(err)
			}
		}
		if err := testkit.SameBits(results[0], results[1][:2*hidden]); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func hasCell(operations []Operation) bool {
	return slices.ContainsFunc(operations, func(op Operation) bool { return op.Name == "lstm_cell" })
}

func TestRecurrentMistakes(t *testing.T) {
	for mention, add := range map[string]func(g *Graph[float64]){
		"3 hidden units need 12":         func(g *Graph[float64]) { g.LSTM(g.Input(), Value{}, seededRecurrent(2, 3, 3)) },
		"a state of 3 elements, not 2":   func(g *Graph[float64]) { g.GRU(g.Input(), g.Input(), seededRecurrent(2, 3, 3)) },
		"takes 5 inputs, but is given 2": func(g *Graph[float64]) { g.GRU(g.Input(), Value{}, seededRecurrent(5, 3, 3)) },
	} {
		g := NewGraph[float64](2)
		add(g)
		wantMention(t, g.Err(), mention)
	}
}
