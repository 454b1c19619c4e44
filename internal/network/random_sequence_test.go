package network

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/testkit"
)

func TestRandomSequences(t *testing.T) {
	testkit.OnEveryPath(t, testRandomSequences[float32], testRandomSequences[float64])
}

func testRandomSequences[T dot.Float](t *testing.T, p dot.Path) {
	graphs := 150
	if testing.Short() {
		graphs = 15
	}
	for seed := range graphs {
		g := &sequenceGraph[T]{Builder: graph.NewBuilder[T](), Rand: rand.New(rand.NewPCG(uint64(seed), 2)), lengths: map[graph.Axis]func(int) int{}}
		if err := g.check(p); err != nil {
			t.Fatalf("graph %d: %v", seed, err)
		}
	}
}

// A sequenceInput has a list of elements for each row, or one for all.
type sequenceInput struct {
	graph.Value
	name string
	rows [][]float64
}

func (in sequenceInput) row(r int) []float64 { return in.rows[r%len(in.rows)] }

func (g *sequenceGraph[T]) input(name string, axis graph.Axis, rows int) sequenceInput {
	runs := 1
	if axis != 0 {
		runs = 1 + g.IntN(2)
	}
	run := 1 + g.IntN(3)
	in := sequenceInput{g.InputSteps(name, graph.Float, runs*run, axis, runs), name, make([][]float64, rows)}
	for r := range in.rows {
		in.rows[r] = g.numbers(g.length(axis, r) * in.Width())
	}
	g.signals = append(g.signals, g.define(in.Value, func(s spot, i int) float64 {
		return in.row(s.row)[(i/run*g.length(axis, s.row)+s.inner)*run+i%run]
	}))
	return in
}

func (g *sequenceGraph[T]) inputs(rows int) (inputs []sequenceInput) {
	inputs = append(inputs, g.input("plain", 0, []int{1, rows}[g.IntN(2)]))
	for _, name := range []string{"a", "b"} {
		axis, lengths := g.GivenAxis(name), make([]int, []int{1, rows, rows}[g.IntN(3)])
		for r := range lengths {
			lengths[r] = []int{0, 1, 2, 3, 5, 7, 19}[g.IntN(7)]
		}
		g.lengths[axis] = func(row int) int { return lengths[row%len(lengths)] }
		inputs = append(inputs, g.input(name, axis, len(lengths)))
	}
	return append(inputs, g.input("more of a", g.GivenAxis("a"), rows))
}

// expected returns one row of an output, in the order of its runs.
func (g *sequenceGraph[T]) expected(x signal, runs, row int) (values []float64) {
	for run, size := 0, x.Width()/runs; run < runs; run++ {
		for outer := range g.length(x.Domain().Outer, row) {
			for inner := range g.length(x.Domain().Inner, row) {
				values = append(values, x.at(spot{row, outer, inner})[run*size:][:size]...)
			}
		}
	}
	return values
}

// run returns the outputs for the rows from ≤ r < to. Inputs have lengths unless they are fixed.
func (g *sequenceGraph[T]) run(n *Network[T], inputs []sequenceInput, from, to int) (results [][]T, err error) {
	var in, out []Data
	for i, input := range inputs {
		var values []float64
		var lengths []int
		for r := from; r < to && (r == from || len(input.rows) > 1); r++ {
			values, lengths = append(values, input.row(r)...), append(lengths, g.length(input.Domain().Inner, r))
		}
		if in = append(in, NewData(input.name, graph.Float, converted[T](values))); n.graph.Inputs[i].Axis != "" {
			in[i] = in[i].WithLengths(lengths)
		}
	}
	for _, port := range n.graph.Outputs {
		size, err := n.OutputSize(port.Name, in)
		if err != nil {
			return nil, err
		}
		results = append(results, testkit.NaNs[T](size))
		out = append(out, NewData(port.Name, graph.Float, results[len(results)-1]))
	}
	return results, n.RunFields(out, in)
}

func (g *sequenceGraph[T]) check(p dot.Path) error {
	rows := []int{1, 2, 5, 60}[min(g.IntN(4), g.IntN(5))]
	inputs := g.inputs(rows)
	for range 12 {
		if s := g.grow(); s.Width() <= 60 {
			g.signals = append(g.signals, s)
		}
	}
	results := []signal{g.signals[len(g.signals)-1], g.pick(func(graph.Domain) bool { return true })}[:1+g.IntN(2)]
	var outputs []graph.Output
	for i, x := range results {
		outputs = append(outputs, graph.Output{Name: fmt.Sprint("out", i), Value: x.Value, Runs: []int{1, x.Width()}[g.IntN(2)]})
	}
	build := func(s Settings) (*Network[T], error) {
		finished, err := g.Finish(outputs, graph.Classifier{})
		if err != nil {
			return nil, err
		}
		return New(finished, s)
	}
	n, err := build(Settings{Path: p, Threads: 1})
	if err != nil {
		return err
	}
	batch, err := g.run(n, inputs, 0, rows)
	if err != nil {
		return err
	}
	for row := range rows {
		alone, err := g.run(n, inputs, row, row+1)
		if err != nil {
			return err
		}
		for i, x := range results {
			want := g.expected(x, outputs[i].Runs, row)
			if err := testkit.Within(converted[float64](alone[i]), want, func(i int) float64 { return tolerance[T]() * (1 + math.Abs(want[i])) }); err != nil {
				return fmt.Errorf("row %d, output %d: %w: %v", row, i, err, n.Operations())
			}
			if err := testkit.SameBits(batch[i][:len(want)], alone[i]); err != nil {
				return fmt.Errorf("row %d, output %d, in the batch: %w: %v", row, i, err, n.Operations())
			}
			batch[i] = batch[i][len(want):]
		}
		if lengths := []graph.Length{{Input: "a", Steps: g.length(1, 0)}, {Input: "b", Steps: g.length(2, 0)}}; row == 0 && min(lengths[0].Steps, lengths[1].Steps) > 0 {
			if err := g.checkFixed(build, Settings{Path: dot.Paths()[0], Threads: 1, Lengths: lengths}, p, inputs, alone); err != nil {
				return fmt.Errorf("with fixed lengths: %w", err)
			}
		}
	}
	return nil
}

// checkFixed runs the first row with its lengths fixed, and on the best path unless p is the generic one.
func (g *sequenceGraph[T]) checkFixed(build func(Settings) (*Network[T], error), s Settings, p dot.Path, inputs []sequenceInput, want [][]T) error {
	if p == dot.Generic {
		s.Path = p
	}
	n, err := build(s)
	if err != nil {
		return err
	}
	var in []T
	for _, input := range inputs {
		in = append(in, converted[T](input.row(0))...)
	}
	out := testkit.NaNs[T](2 * n.Outputs())
	if err := n.Run(out, slices.Concat(in, in)); err != nil {
		return err
	}
	return testkit.SameBits(out, slices.Repeat(slices.Concat(want...), 2))
}

func tolerance[T dot.Float]() float64 {
	if testkit.Is32[T]() {
		return 2e-4
	}
	return 1e-11
}
