package onnx

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/upgrade"
)

var randomGraphs = flag.Int("graphs", 2000, "the number of random graphs to run on whole batches")

// TestRandomGraphsKeepToTheirRows grows graphs that are valid, but free to mix rows. Each must be
// refused, or give what the interpreter gives for the whole batch. So a missing refusal is a wrong result.
func TestRandomGraphsKeepToTheirRows(t *testing.T) {
	count, loaded, refused := *randomGraphs, 0, 0
	if testing.Short() {
		count /= 10
	}
	for seed := range count {
		g := newGrower(uint64(seed))
		for range 8 {
			before := g.snapshot()
			if !g.grow() {
				continue
			}
			m, err := LoadBytes[float32](g.Encode())
			if _, unsupported := errors.AsType[*UnsupportedError](err); unsupported {
				// A tensor that only cannot be returned may become one that can.
				if refused++; !strings.HasPrefix(err.Error(), "output") {
					g.restore(before)
				}
				continue
			}
			for _, trial := range g.trials {
				if err == nil {
					err = trial.check(m, g.last())
				}
			}
			if loaded++; err != nil {
				t.Errorf("seed %d: %v\n%v", seed, err, g)
				break
			}
		}
	}
	if t.Logf("%d loaded, %d refused", loaded, refused); loaded < 2*count || refused < count {
		t.Error("the graphs are too one-sided to show anything")
	}
}

// check runs the model on the trial's inputs. An output without a batch axis is repeated in each row.
func (tr trial) check(m *Model[float32], output string) error {
	var in []forward.Data
	for _, f := range m.InputFields {
		in = append(in, forward.Floats(f.Name, converted[float32](tr[f.Name].data)))
	}
	rows := len(tr["x"].data) / m.InputFields[0].Width
	got, want := make([]float32, rows*m.Outputs()), converted[float32](tr[output].data)
	if err := m.RunFields([]forward.Data{forward.Floats(output, got)}, in); err != nil {
		return err
	}
	if !slices.Equal(got, want) && !slices.Equal(got, slices.Repeat(want, rows)) {
		return fmt.Errorf("for %v, got %v, want %v", tr["x"], got, tr[output])
	}
	return nil
}

var (
	// declaredShapes are those of the input x. The sizes recur in the trials, so that one axis can pass for another.
	declaredShapes = []dims{{batch, 2}, {batch, 3}, {batch, 2, 3}, {batch, 2, 2}, {batch, batch, 2}, {2, 2}, {3, 3}, {3, 2, 2}, {1, 3, 2}}
	// trialSizes hold, for each trial, the sizes of the first two axes where they are open.
	trialSizes = [][]int{{3, 2}, {1, 3}, {2, 2}, {5, 1}}
)

// A grower adds random nodes to a model, and interprets each for all its trials at once.
type grower struct {
	*sketch
	*rand.Rand
	trials []trial
	floats []string // the tensors that further nodes may read
	names  int
}

func newGrower(seed uint64) *grower {
	g := &grower{Rand: rand.New(rand.NewPCG(seed, 0)), floats: []string{"x"}}
	declared := oneOf(g, declaredShapes...)
	g.sketch = model(20, declared...)
	for _, sizes := range trialSizes {
		actual := make([]int, len(declared))
		for axis, d := range declared {
			if actual[axis] = int(d); d == batch {
				actual[axis] = sizes[axis]
			}
		}
		g.trials = append(g.trials, trial{"x": g.random(actual), "shared": g.random([]int{1, 2})})
	}
	if len(declared) == 2 && g.IntN(3) == 0 {
		g.input("shared", ir.Float32, 1, 2)
		g.floats = []string{"shared", "x"}
	}
	return g
}

func oneOf[E any](g *grower, options ...E) E { return options[g.IntN(len(options))] }

func (g *grower) random(dims []int) array {
	return tabulate(dims, func([]int) float64 { return float64(g.IntN(15) - 7) })
}

func (g *grower) last() string { return g.floats[len(g.floats)-1] }

type snapshot struct {
	graph  ir.Graph
	floats []string
}

func (g *grower) snapshot() snapshot { return snapshot{g.Graph, g.floats} }

func (g *grower) restore(s snapshot) { g.Graph, g.floats = s.graph, s.floats }

// grow makes one move from the last tensor, unless that is invalid for some trial.
func (g *grower) grow() (valid bool) {
	before := g.snapshot()
	defer func() {
		if r := recover(); r == errInvalid {
			g.restore(before)
		} else if r != nil {
			panic(r)
		}
	}()
	g.floats = append(g.floats, oneOf(g, moves...)(g, g.last()))
	return true
}

func (g *grower) name() string {
	g.names++
	return fmt.Sprint("t", g.names)
}

func (g *grower) constant(elem ir.Type, a array) string {
	name := g.name()
	g.tensor(stored(name, elem, int64s(a.dims), a.data...))
	for _, tr := range g.trials {
		tr[name] = a
	}
	return name
}

func int64s(values []int) (wide []int64) {
	for _, v := range values {
		wide = append(wide, int64(v))
	}
	return wide
}

func (g *grower) list(values ...int) string { return g.constant(ir.Int64, vectorOf(values...)) }

func (g *grower) integer(v int) string { return g.constant(ir.Int64, vectorOf(v).reshaped(nil)) }

func (g *grower) of(op string, inputs ...string) string { return g.node(op, nil, inputs...) }

func (g *grower) along(op string, a int, inputs ...string) string {
	return g.node(op, []ir.Attribute{axis(int64(a))}, inputs...)
}

func (g *grower) node(op string, attributes []ir.Attribute, inputs ...string) string {
	name := g.name()
	g.op(name+" = "+op+" "+strings.Join(inputs, " "), attributes...)
	for _, tr := range g.trials {
		tr.run(g.Nodes[len(g.Nodes)-1])
	}
	return name
}

func (g *grower) String() string {
	text := fmt.Sprintln(g.Inputs)
	needed := upgrade.Prune(&g.Graph, []string{g.last()})
	for _, t := range needed.Initializers {
		text += fmt.Sprintln(t.Name, "=", g.trials[0][t.Name])
	}
	for _, n := range needed.Nodes {
		text += fmt.Sprint(n.Outputs[0], g.dims(n.Outputs[0]), " = ", n.Op, n.Inputs)
		for _, a := range n.Attributes {
			text += fmt.Sprint(" ", a.Name, a.Ints)
		}
		text += "\n"
		if n.Op == "Loop" {
			text += fmt.Sprintln(n.Attributes[0].Graph.Nodes)
		}
	}
	return text
}
