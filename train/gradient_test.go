package train_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
	"github.com/fastforward/fastforward/internal/testkit"
	"github.com/fastforward/fastforward/train"
)

// A sketch builds a graph from x, which is a row of 12 inputs times as many trained weights.
type sketch struct {
	*graph.Builder[float64]
	x    graph.Value
	seed int
}

func (s *sketch) matrix(rows, columns int) int {
	s.seed++
	return s.Parameter(graph.Parameter[float64]{Role: graph.Trained, Rows: rows, Columns: columns, Floats: testkit.Values[float64](s.seed, rows*columns)})
}

func (s *sketch) weights(n int) graph.Value { return s.Constant(s.matrix(1, n)) }

func (s *sketch) layer(x graph.Value, out int) graph.Value {
	return s.Dense(x, graph.Layer{Matrix: s.matrix(out, x.Width()), Bias: s.matrix(1, out)})
}

func (s *sketch) times(x graph.Value, k float64) graph.Value {
	return s.Combine(graph.Mul, x, s.Literal(k))
}

func (s *sketch) ids(ids ...int64) graph.Value { return s.Constant(s.Ints(len(ids), ids...)) }

func (s *sketch) positive(x graph.Value) graph.Value { return s.Apply(graph.Named("exp"), x, 1) }

// tied reads one matrix as a layer, as a table and as a constant.
func tied(rows, columns int, transposed bool) func(*sketch) graph.Value {
	return func(s *sketch) graph.Value {
		m, in := s.matrix(rows, columns), columns
		if transposed {
			in = rows
		}
		y := s.Dense(s.layer(s.x, in), graph.Layer{Matrix: m, Transposed: transposed, Bias: graph.None})
		return s.Concat(y, s.Lookup(m, s.ids(1, -1, 1)), s.Slice(s.Constant(m), 2, 7))
	}
}

// sketches are the graphs that have a gradient, apart from those that the tables give.
var sketches = map[string]func(*sketch) graph.Value{
	"layers":       func(s *sketch) graph.Value { return s.layer(s.layer(s.layer(s.layer(s.x, 33), 3), 17), 1) },
	"a tall layer": func(s *sketch) graph.Value { return s.layer(s.layer(s.layer(s.x, 1), 520), 2) },
	"a layer on each step": func(s *sketch) graph.Value {
		return s.Dense(s.x, graph.Layer{Matrix: s.matrix(4, 5), Transposed: true, Bias: s.matrix(1, 5)})
	},
	"a layer used twice and turned": func(s *sketch) graph.Value {
		l := graph.Layer{Matrix: s.matrix(20, 12), Bias: s.matrix(1, 20)}
		back := s.Dense(s.Dense(s.x, l), graph.Layer{Matrix: l.Matrix, Transposed: true, Bias: graph.None})
		return s.Combine(graph.Mul, s.Dense(s.times(back, 0.1), l), s.Constant(l.Bias))
	},
	"a layer that is a table":        tied(40, 5, false),
	"a narrow layer that is a table": tied(3, 40, false),
	"a turned layer that is a table": tied(5, 18, true),
	"a wide table":                   func(s *sketch) graph.Value { return s.Lookup(s.matrix(4, 35), s.ids(3, 0, -1)) },
	"weights stretched and subtracted": func(s *sketch) graph.Value {
		return s.Combine(graph.Mul, s.Combine(graph.Sub, s.x, s.weights(12)), s.weights(3))
	},
	"standardize": func(s *sketch) graph.Value { return s.Standardize(s.x, 4, 0.01) },
	"select": func(s *sketch) graph.Value {
		return s.Select(s.Combine(graph.IsGreater, s.x, s.Literal(0)), s.positive(s.x), s.weights(2))
	},
	"slices": func(s *sketch) graph.Value {
		return s.Concat(s.Slice(s.x, 2, 7), s.x, s.Gather(s.x, []int{9, 3, 4}), s.Gather(s.x, []int{5, 0, 5, 5}))
	},
	"products": func(s *sketch) graph.Value {
		return s.Concat(s.MatMul(s.x, s.weights(24), graph.Product{M: 2, K: 3, N: 4}), s.MatMul(s.x, s.weights(24), graph.Product{M: 2, K: 3, N: 4, Transposed: true}))
	},
	"a product with zeros": func(s *sketch) graph.Value {
		// The weights that are added are 0 now, but matter.
		masked := s.Combine(graph.Mul, s.x, s.Literal(0, 1, 1, 1, 0, 0, 1, 1, 1, 1, 1, 1))
		return s.Reduce(graph.ProductOf, s.Combine(graph.Add, masked, s.Constant(s.Floats(graph.Trained, make([]float64, 12)...))), 4, 1)
	},
	"discarded values": func(s *sketch) graph.Value {
		spoilt := s.Combine(graph.Add, s.x, s.Literal(math.NaN(), 0, math.Inf(-1)))
		y := s.Dense(s.Standardize(spoilt, 4, 0.01), graph.Layer{Matrix: s.matrix(4, 4), Bias: s.matrix(1, 4)})
		y = s.MatMul(s.Apply(graph.Softmax, s.Combine(graph.Mul, y, s.x), 4), s.weights(16), graph.Product{M: 3, K: 4, N: 4})
		return s.Select(s.Literal(0, 1, 0), s.Reduce(graph.Largest, y, 2, 1), s.weights(1))
	},
	"keep the winner": func(s *sketch) graph.Value { return s.KeepWinner(s.positive(s.x), s.x) },
	"the best":        func(s *sketch) graph.Value { return s.TopK(s.x, 6, 2) },
	"pick":            func(s *sketch) graph.Value { return s.Pick(s.x, s.ids(1, 1, 0, -1), 6) },
	"scatter":         func(s *sketch) graph.Value { return s.Scatter(s.x, s.ids(1, 1, 0, -1), s.weights(4), 6) },
	"scatter add":     func(s *sketch) graph.Value { return s.ScatterWith(graph.Add, s.x, s.ids(1, 1, 0, -1), s.weights(4), 6) },
}

// refused are the graphs that have no gradient, by a part of the error.
var refused = map[string]func(*sketch) graph.Value{
	"conversion to integers": func(s *sketch) graph.Value { return s.Convert(s.Convert(s.x, graph.Int), graph.Float) },
	"or categories":          func(s *sketch) graph.Value { return s.Encode(s.Floats(graph.Literal, 1, 2), s.x, false) },
	"combines by mul":        func(s *sketch) graph.Value { return s.ScatterWith(graph.Mul, s.x, s.ids(1), s.weights(1), 12) },
	"layer 0 only decides":   func(s *sketch) graph.Value { return s.Select(s.layer(s.x, 1), s.x, s.Literal(0)) },
}

func build(p dot.Path, draw func(*sketch) graph.Value) *forward.Network[float64] {
	s := &sketch{Builder: graph.NewBuilder[float64]()}
	s.x = s.Combine(graph.Mul, s.Input("x", graph.Float, 12), s.weights(12))
	return compile(p, must(s.Finish([]graph.Output{{Name: "y", Value: draw(s)}}, graph.Classifier{})))
}

func compile(p dot.Path, g *graph.Graph[float64]) *forward.Network[float64] {
	g.Compact()
	return (*forward.Network[float64])(must(network.Compile(g, network.Settings{Path: p, Threads: 1})))
}

// threeRows returns inputs. Along the axis "bag", one row is empty.
func threeRows(n *forward.Network[float64]) (in []forward.Data) {
	for i, f := range n.Signature().Inputs {
		lengths := map[string][]int{"": {1, 1, 1}, "steps": {3, 5, 2}, "bag": {2, 0, 4}}[f.Axis]
		in = append(in, forward.Floats(f.Name, testkit.Values[float64](100+2*i, (lengths[0]+lengths[1]+lengths[2])*f.Width)))
		if f.Axis != "" {
			in[i] = in[i].WithLengths(lengths)
		}
	}
	return in
}

// checkGradient compares a step of plain SGD with central differences of the squared error.
func checkGradient(t *testing.T, n *forward.Network[float64]) {
	const h = 1e-6
	in := threeRows(n)
	out := make([]float64, must(n.OutputSize("y", in)))
	want := testkit.Values[float64](101, len(out))
	trainer := must(train.New(n, train.SquaredError, train.SGD{Rate: 1}))
	before := must(n.Weights())
	lossAt := func(i int, change float64) (loss float64) {
		moved := slices.Clone(before)
		moved[i] += change
		check(t, n.SetWeights(moved))
		check(t, n.RunFields([]forward.Data{forward.Floats("y", out)}, in))
		for j := range out {
			loss += (out[j] - want[j]) * (out[j] - want[j]) / float64(len(out))
		}
		return loss
	}
	loss := must(trainer.StepFields(in, want))
	after, every := must(trainer.Weights()), 1
	if testing.Short() {
		every += len(before) / 8
	}
	for i := 0; i < len(before); i += every {
		got, slope := before[i]-after[i], (lossAt(i, h)-lossAt(i, -h))/(2*h)
		if !(math.Abs(got-slope) <= 1e-8*(1+loss)) {
			t.Fatalf("the gradient of weight %d of %d is %v, but the slope is %v", i, len(before), got, slope)
		}
	}

	// A second step must see the new weights in every copy, as a new trainer does.
	fresh := must(train.New(must(trainer.Network()), train.SquaredError, train.SGD{Rate: 1}))
	if _, err := fresh.StepFields(in, want); err == nil {
		must(trainer.StepFields(in, want))
		check(t, testkit.SameBits(must(trainer.Weights()), must(fresh.Weights())))
	}
}

func TestGradientsOfEveryKindOfNode(t *testing.T) {
	var covered [graph.Kinds]bool
	cover := func(n *forward.Network[float64]) *forward.Network[float64] {
		for _, node := range (*network.Network[float64])(n).Structure().Nodes {
			covered[node.Kind] = true
		}
		return n
	}
	for _, p := range testkit.Paths(t) {
		for name, draw := range sketches {
			t.Run(p.String()+"/"+name, func(t *testing.T) { checkGradient(t, cover(build(p, draw))) })
		}
	}
	for name, draw := range stepSketches {
		for _, length := range []int{0, 4} {
			t.Run(fmt.Sprint(name, "/", length), func(t *testing.T) { checkGradient(t, cover(buildSteps(draw, length))) })
		}
	}
	_, err := train.New(cover(buildSteps(recurrence, 0)), train.SquaredError, train.AdamW{})
	wantError(t, err, "a recurrence has no gradient")
	for part, draw := range refused {
		_, err := train.New(cover(build(dot.Generic, draw)), train.SquaredError, train.AdamW{})
		wantError(t, err, part)
	}
	covered[graph.Apply], covered[graph.Reduce] = true, true // by the tests below
	if kind := slices.Index(covered[:], false); kind >= 0 {
		t.Errorf("no graph has a node of kind %d", kind)
	}
}

// withoutGradient are the functions and operators whose slope is zero wherever they have one.
var withoutGradient = []string{
	"step", "strict_step", "floor", "ceil", "round", "trunc",
	"greater", "greater_or_equal", "equal", "is_greater", "is_greater_or_equal", "is_equal",
}

func checkOperation(t *testing.T, name string, draw func(*sketch) graph.Value) {
	t.Run(name, func(t *testing.T) {
		n := build(testkit.Paths(t)[0], draw)
		if !slices.Contains(withoutGradient, name) {
			checkGradient(t, n)
			return
		}
		_, err := train.New(n, train.SquaredError, train.AdamW{})
		wantError(t, err, name+" has no gradient")
	})
}

func TestGradientsOfEveryFunction(t *testing.T) {
	for _, f := range graph.Functions {
		if f.Internal && f.Slope == "1" { // a change of precision, which differences cannot see through
			continue
		}
		checkOperation(t, f.Name, func(s *sketch) graph.Value {
			x := s.times(s.x, 6)
			if f.Name == "log" || f.Name == "sqrt" {
				x = s.positive(x)
			}
			return s.Apply(graph.Named(f.Name, []float32{-0.3, 0.4}[:len(f.Defaults)]...), x, 4)
		})
	}
}

func TestGradientsOfEveryOperator(t *testing.T) {
	for i, op := range graph.Operators {
		if graph.Operator(i) == graph.Mod { // of integers
			continue
		}
		for _, widths := range [][2]int{{12, 12}, {12, 3}, {1, 12}} {
			checkOperation(t, op.Name, func(s *sketch) graph.Value {
				return s.Combine(graph.Operator(i), s.positive(s.Slice(s.x, 0, widths[0])), s.positive(s.weights(widths[1])))
			})
		}
	}
}

func TestGradientsOfEveryReduction(t *testing.T) {
	for i, r := range graph.Reductions {
		for _, stride := range []int{1, 2} {
			checkOperation(t, fmt.Sprint(r.Name, stride), func(s *sketch) graph.Value { return s.Reduce(graph.Reduction(i), s.x, 3, stride) })
		}
	}
}
