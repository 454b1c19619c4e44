package network

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/testkit"
)

func (t term) isSmall() bool {
	all := slices.Concat(t.rows...)
	return t.Width() <= 80 && slices.Max(all) < 200 && slices.Min(all) > -200
}

func TestRandomGraphs(t *testing.T) {
	testkit.OnEveryPath(t, testRandomGraphs[float32], testRandomGraphs[float64])
}

func testRandomGraphs[T dot.Float](t *testing.T, p dot.Path) {
	graphs := 200
	if testing.Short() {
		graphs = 25
	}
	for seed := range graphs {
		g := &randomGraph[T]{Builder: graph.NewBuilder[T](), Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
		if err := g.check(p); err != nil {
			t.Fatalf("graph %d: %v", seed, err)
		}
	}
}

func (g *randomGraph[T]) data(name string, kind graph.Type, values []float64) Data {
	if kind == graph.Int {
		return NewData(name, kind, converted[int64](values))
	}
	return NewData(name, kind, converted[T](values))
}

func (g *randomGraph[T]) check(p dot.Path) error {
	if g.rows = 1 + g.IntN(7); g.IntN(25) == 0 {
		g.rows = 300
	}
	var in, out []Data
	for i := range 3 {
		name, width, given := fmt.Sprint("in", i), 1+g.IntN(8), []int{1, g.rows, g.rows}[g.IntN(3)]
		values := g.numbers(given*width, 5)
		g.terms = append(g.terms, g.term(g.Input(name, graph.Type(g.IntN(4)/3), width), func(r, i int) float64 { return values[r%given*width+i] }))
		in = append(in, g.data(name, graph.Type(g.IntN(2)), values))
	}
	for range 14 {
		if t := g.grow(); t.isSmall() {
			g.terms = append(g.terms, t)
		}
	}
	results := []term{g.terms[len(g.terms)-1], g.earlier(), g.earlier()}[:1+g.IntN(3)]
	var outputs []graph.Output
	for i, t := range results {
		outputs = append(outputs, graph.Output{Name: fmt.Sprint("out", i), Value: t.Value, Type: t.Type()})
		out = append(out, g.data(outputs[i].Name, graph.Type(g.IntN(2)), make([]float64, g.rows*t.Width())))
	}
	finished, err := g.Finish(outputs, graph.Classifier{})
	if err != nil {
		return err
	}
	n, err := New(finished, Settings{Path: p, Threads: 1})
	if err != nil {
		return err
	}
	// Other weights must leave no trace, in the network or in its workers.
	weights, _ := n.Weights()
	rowsIn, rowsOut := sideBySide[T](g.terms[:3]), make([]T, g.rows*n.Outputs())
	if err := n.SetWeights(make([]T, len(weights))); err != nil {
		return err
	}
	if zeros, _ := n.Weights(); slices.ContainsFunc(zeros, func(w T) bool { return w != 0 }) {
		return fmt.Errorf("SetWeights has left %v", zeros)
	}
	_ = n.Run(rowsOut, rowsIn) // It may divide by zero.
	if err := errors.Join(n.SetWeights(weights), n.RunFields(out, in), n.Run(rowsOut, rowsIn)); err != nil {
		return err
	}
	for i, t := range results {
		got := append(converted[float64](Values[T](out[i], graph.Float)), converted[float64](Values[int64](out[i], graph.Int))...)
		if want := slices.Concat(t.rows...); !slices.Equal(got, want) {
			return fmt.Errorf("RunFields gives %v for output %d, want %v: %v", got, i, want, n.Operations())
		}
	}
	if want := sideBySide[T](results); !slices.Equal(rowsOut, want) {
		return fmt.Errorf("Run gives %v, want %v: %v", rowsOut, want, n.Operations())
	}
	return nil
}

func sideBySide[T dot.Float](terms []term) (rows []T) {
	for r := range terms[0].rows {
		for _, t := range terms {
			rows = append(rows, converted[T](t.rows[r])...)
		}
	}
	return rows
}
