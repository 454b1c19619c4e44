package calibrate

import (
	"testing"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/network"
	"github.com/fastforward/fastforward/internal/testkit"
)

func finish(t *testing.T, b *graph.Builder[float32], out graph.Output, q graph.Quantization) *network.Network[float32] {
	t.Helper()
	g, err := b.Finish([]graph.Output{out}, graph.Classifier{})
	if err != nil {
		t.Fatal(err)
	}
	n, err := network.New(g, network.Settings{Path: testkit.Paths(t)[0], Threads: 1, Quantization: q})
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestBytes(t *testing.T) {
	const side, scales = 64, 2 * 64 * 4
	for _, c := range []struct {
		q          graph.Quantization
		transposed bool // the second reading of the matrix
		want       int64
	}{
		{0, false, 4 * side * side},
		{kernel.Int16, false, 2*side*side + scales},
		{kernel.Int8, false, side*side + scales},
		{kernel.Int8, true, 4 * side * side},
	} {
		b := graph.NewBuilder[float32]()
		m := b.Parameter(graph.Parameter[float32]{Rows: side, Columns: side, Floats: testkit.Values[float32](1, side*side)})
		x := b.Dense(b.Input("x", graph.Float, side), graph.Layer{Matrix: m, Bias: graph.None})
		x = b.Dense(x, graph.Layer{Matrix: m, Transposed: c.transposed, Bias: graph.None})
		if got := Bytes(finish(t, b, graph.Output{Value: x}, c.q)); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

// A truth value is a float in the graph, but a change of one is no matter of degree.
func TestCompareCountsChangedTruths(t *testing.T) {
	above := func(threshold float32) *network.Network[float32] {
		b := graph.NewBuilder[float32]()
		isAbove := b.Combine(graph.IsGreater, b.Input("x", graph.Float, 2), b.Literal(threshold))
		return finish(t, b, graph.Output{Value: isAbove, Type: graph.Bool}, 0)
	}
	samples, err := NewSamples(above(0), []network.Data{network.NewData("x", graph.Float, []float32{1, 3, 3, 3})})
	if err != nil {
		t.Fatal(err)
	}
	if got := samples.Compare(above(2)); got != (Difference{Error: 0.25, LabelsChanged: 1}) {
		t.Errorf("got %+v", got)
	}
}
