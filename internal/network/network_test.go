package network

import (
	"math"
	"runtime"
	"slices"
	"testing"
	"weak"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/testkit"
)

func finish(t *testing.T, b *graph.Builder[float32], out graph.Value, q graph.Quantization) *Network[float32] {
	t.Helper()
	g, err := b.Finish([]graph.Output{{Name: "y", Value: out, Type: out.Type()}}, graph.Classifier{})
	if err != nil {
		t.Fatal(err)
	}
	n, err := New(g, Settings{Path: testkit.Paths(t)[0], Threads: 1, Quantization: q})
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func run(t *testing.T, n *Network[float32], in ...float32) []float32 {
	t.Helper()
	out := make([]float32, len(in)/n.Inputs()*n.Outputs())
	if err := n.Run(out, in); err != nil {
		t.Fatal(err)
	}
	return out
}

// tied reads one matrix as a table, as a layer and as a layer the other way round.
func tied(t *testing.T, rows, columns int, values []float32, q graph.Quantization) *Network[float32] {
	b := graph.NewBuilder[float32]()
	m := b.Parameter(graph.Parameter[float32]{Role: graph.Trained, Rows: rows, Columns: columns, Floats: values})
	scores := b.Dense(b.Lookup(m, b.Input("id", graph.Int, 1)), graph.Layer{Matrix: m, Bias: graph.None})
	return finish(t, b, b.Dense(scores, graph.Layer{Matrix: m, Transposed: true, Bias: graph.None}), q)
}

func TestSharedWeightsStayShared(t *testing.T) {
	n := tied(t, 3, 2, []float32{1, 0, 0, 1, 1, 1}, 0)
	if got := run(t, n, 2); !slices.Equal(got, []float32{3, 3}) {
		t.Errorf("got %v", got)
	}
	if err := n.SetWeights([]float32{1, 2, 3, 4, 5, 6}); err != nil {
		t.Fatal(err)
	}
	weights, _ := n.Weights()
	if got := run(t, n, 0); !slices.Equal(got, []float32{123, 156}) || !slices.Equal(weights, []float32{1, 2, 3, 4, 5, 6}) {
		t.Errorf("got %v from the weights %v", got, weights)
	}
}

func TestQuantizingKeepsASharedMatrixWhole(t *testing.T) {
	values := testkit.Values[float32](1, 200*128)
	n := tied(t, 200, 128, values, kernel.Int8)
	if ops := n.Operations(); ops[1].Name != "dense_int8" || ops[2].Name != "dense_int8" {
		t.Fatalf("got %v", ops)
	}
	again, err := New(n.Graph(), n.Settings())
	if err != nil {
		t.Fatal(err)
	}
	if weights, _ := n.Weights(); !slices.Equal(weights, values) || !slices.Equal(run(t, again, 7), run(t, n, 7)) {
		t.Error("the matrix has changed")
	}
}

func TestWeightsAreHeldOnce(t *testing.T) {
	b := graph.NewBuilder[float32]()
	m := b.Parameter(graph.Parameter[float32]{Role: graph.Trained, Rows: 64, Columns: 64, Floats: make([]float32, 64*64)})
	x := b.Input("x", graph.Float, 64)
	for range 5 {
		x = b.Dense(x, graph.Layer{Matrix: m, Bias: graph.None})
	}
	n := finish(t, b, x, 0)
	program, weights := n.Packed()
	if len(weights.Slab) > 65*64 || n.Structure().Parameters[0].Floats != nil || program.Graph.Parameters[0].Floats != nil {
		t.Errorf("the slab has %d elements, or the graph has kept its floats", len(weights.Slab))
	}
	if err := n.SetWeights(make([]float32, 64*64)); err != nil {
		t.Fatal(err)
	}
	if after, _ := n.Packed(); after != program {
		t.Error("SetWeights has planned again")
	}
}

func TestFillsGapsFollowsColumns(t *testing.T) {
	b := graph.NewBuilder[float32]()
	all := b.Concat(b.Input("age", graph.Float, 1), b.Input("fare", graph.Float, 2), b.Input("size", graph.Float, 1))
	scaled := b.Combine(graph.Mul, b.Slice(all, 2, 4), b.Literal(2))
	mixed := b.Reduce(graph.Sum, all, 4, 1)
	n := finish(t, b, b.Concat(b.Combine(graph.IsEqual, scaled, scaled), b.Combine(graph.IsEqual, mixed, mixed)), 0)
	for i, want := range []bool{false, true, true} {
		if in := n.Structure().Inputs[i]; in.FillsGaps != want {
			t.Errorf("%+v", in)
		}
	}
}

func TestEmptyTextIsAGapWhereItIsACategory(t *testing.T) {
	b := graph.NewBuilder[float32]()
	port, city := b.Encode(b.Texts(2, "Cobh", ""), b.Input("port", graph.Text, 1), true), b.Encode(b.Texts(1, "Oslo"), b.Input("city", graph.Text, 1), false)
	inputs := finish(t, b, b.Concat(port, b.Combine(graph.IsEqual, city, city)), 0).Structure().Inputs
	if !inputs[0].FillsGaps || inputs[1].FillsGaps {
		t.Errorf("got %+v", inputs)
	}
}

func TestKeepWinner(t *testing.T) {
	b := graph.NewBuilder[float32]()
	n := finish(t, b, b.KeepWinner(b.Input("scores", graph.Float, 3), b.Input("raw", graph.Float, 3)), 0)
	const belowOne, tiny = 1 - 0x1p-24, math.SmallestNonzeroFloat32
	nan := float32(math.NaN())
	for _, c := range [][3][]float32{
		{{0.2, 0.7, 0.1}, {-1, 1, -2}, {0.2, 0.7, 0.1}},
		{{1, 1, 1}, {20, 40, 30}, {belowOne, 1, 1}},
		{{1, 1, 0}, {20, 20, -200}, {1, 1, 0}},
		{{0.5, belowOne, 1}, {0, 17, 16.9}, {0.5, belowOne, belowOne}},
		{{0, 0, 0}, {-300, -400, -200}, {0, 0, tiny}},
		{{0, 1, 0}, {0, 9, nan}, {nan, nan, nan}},
		{{nan, 1, 0}, {0, 9, 1}, {nan, 1, 0}},
	} {
		if err := testkit.SameBits(run(t, n, slices.Concat(c[0], c[1])...), c[2]); err != nil {
			t.Errorf("%v by %v: %v", c[0], c[1], err)
		}
	}
}

func TestNoFloatsOfTheCallerAreKept(t *testing.T) {
	b, file := graph.NewBuilder[float32](), []float32{5, 7}
	n := finish(t, b, b.Combine(graph.Add, b.Encode(b.Floats(graph.Literal, file...), b.Input("x", graph.Float, 1), true), b.Literal(file...)), 0)
	clear(file)
	for _, p := range n.Graph().Parameters {
		if !slices.Equal(p.Floats, []float32{5, 7}) {
			t.Errorf("got %v", p.Floats)
		}
	}
}

func TestTheCallersSlicesAreNotKept(t *testing.T) {
	b := graph.NewBuilder[float32]()
	n := finish(t, b, b.Apply(graph.ReLU, b.Input("x", graph.Float, 8), 8), 0)
	for _, rows := range []int{1, 1000} {
		in := make([]float32, 8*rows)
		input, output := weak.Make(&in[0]), weak.Make(&run(t, n, in...)[0])
		if runtime.GC(); input.Value() != nil || output.Value() != nil {
			t.Errorf("%d rows are still alive", rows)
		}
	}
	runtime.KeepAlive(n)
}

// Merged, the slice and the concatenation are a Gather that copies a whole lookup.
// The lookup writes into that, so its readers cannot look through it.
func TestAGatherOfAWholeLookup(t *testing.T) {
	b := graph.NewBuilder[float32]()
	id := b.Input("id", graph.Float, 1)
	row := func() graph.Value {
		table := graph.Parameter[float32]{Rows: 1, Columns: 8, Floats: []float32{1, 0, 1, 1, 0, 0, 1, 0}}
		return b.Slice(b.Concat(b.Lookup(b.Parameter(table), id), id), 0, 8)
	}
	looked := b.Lookup(b.Parameter(graph.Parameter[float32]{Rows: 2, Columns: 1, Floats: []float32{5, 7}}), row())
	n := finish(t, b, b.Reduce(graph.Sum, b.Combine(graph.Mul, row(), looked), 1, 1), 0)
	if got := run(t, n, 0); !slices.Equal(got, []float32{7, 0, 7, 7, 0, 0, 7, 0}) {
		t.Errorf("got %v", got)
	}
}
