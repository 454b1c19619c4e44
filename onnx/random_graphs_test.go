package onnx

import (
	"cmp"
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
	growRandomGraphs(t, func(seed uint64) *grower { return newGrower(seed, declaredShapes) }, checkWholeBatches)
}

// TestRandomGraphsAfterASignalLayer starts from a pooling that changes no number. Its result has a fixed
// axis as steps, which each later operator must either keep or put back into the row.
func TestRandomGraphsAfterASignalLayer(t *testing.T) {
	growRandomGraphs(t, func(seed uint64) *grower {
		g := newGrower(seed, []dims{{batch, 2, 3}, {batch, 2, 2}, {1, 2, 3}, {1, 3, 3}, {1, 1, 4}})
		g.floats = append(g.floats, g.node("MaxPool", []ir.Attribute{ir.Ints("kernel_shape", 1)}, "x"))
		return g
	}, checkWholeBatches)
}

func checkWholeBatches(m *Model[float32], g *grower) (checked bool, err error) {
	if m.InputFields[0].Axis != "" {
		return false, nil // It has been lowered for one row at a time, as the next test checks.
	}
	for _, trial := range g.trials {
		err = cmp.Or(err, trial.check(m, g.last()))
	}
	return true, err
}

// TestRandomGraphsAlongOpenAxes gives each trial another length, and runs them alone and as one batch.
func TestRandomGraphsAlongOpenAxes(t *testing.T) {
	shapes := []dims{{1, batch}, {1, batch, 2}, {1, batch, 3}, {1, 2, batch}}
	growRandomGraphs(t, func(seed uint64) *grower { return newGrower(seed, shapes) }, func(m *Model[float32], g *grower) (bool, error) {
		var records []record
		var all row
		for _, trial := range g.trials {
			r, want := record{"x": trial["x"].data, "shared": trial["shared"].data}, trial[g.last()].data
			got, err := runRecords(m.Network, []record{r})
			// A slice that does not fit a row is an error, where ONNX would cut it to fit.
			if e, ok := errors.AsType[*forward.RowError](err); ok && e.Column < 0 && strings.Contains(g.String(), "Slice") {
				continue
			}
			if rows := len(got[g.last()]) / max(len(want), 1); err != nil || !slices.Equal(converted[float64](got[g.last()]), want) &&
				(m.InputFields[0].Axis != "" || !slices.Equal(converted[float64](got[g.last()]), slices.Repeat(want, rows))) {
				return true, fmt.Errorf("for %v, got %v and error %v, want %v", trial["x"], got, fmt.Sprint(err), trial[g.last()])
			}
			records, all = append(records, r), append(all, want...)
		}
		if m.InputFields[0].Axis == "" || records == nil {
			return records != nil, nil
		}
		if got, err := runRecords(m.Network, records); err != nil || !slices.Equal(converted[float64](got[g.last()]), all) {
			return true, fmt.Errorf("in one batch, got %v and error %v, want %v", got, fmt.Sprint(err), all)
		}
		return true, nil
	})
}

func growRandomGraphs(t *testing.T, start func(seed uint64) *grower, check func(*Model[float32], *grower) (checked bool, err error)) {
	count, loaded, refused := *randomGraphs, 0, 0
	if testing.Short() {
		count /= 10
	}
	for seed := range count {
		g := start(uint64(seed))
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
			checked := true
			if err == nil {
				checked, err = check(m, g)
			}
			if !checked {
				g.restore(before)
			} else if loaded++; err != nil {
				t.Errorf("seed %d: %v\n%v", seed, err, g)
				break
			}
		}
	}
	if t.Logf("%d loaded, %d refused", loaded, refused); loaded < 2*count || refused < count/20 {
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
	// trialSizes hold, for each trial, the sizes of the axes where they are open.
	trialSizes = [][]int{{3, 2, 3}, {1, 3, 1}, {2, 2, 5}, {5, 1, 2}, {4, 6, 4}}
)

// A grower adds random nodes to a model, and interprets each for all its trials at once.
type grower struct {
	*sketch
	*rand.Rand
	trials []trial
	floats []string // the tensors that further nodes may read
	names  int
}

func newGrower(seed uint64, shapes []dims) *grower {
	g := &grower{Rand: rand.New(rand.NewPCG(seed, 0)), floats: []string{"x"}}
	declared := oneOf(g, shapes...)
	g.sketch = model(20, declared...)
	g.Inputs[0].DimNames = []string{"batch", "steps", "steps"}[:len(declared)]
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
