package calibrate

import (
	"testing"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/network"
	"github.com/fastforward/fastforward/internal/testkit"
)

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
		g, err := b.Finish([]graph.Output{{Value: x}}, graph.Classifier{})
		if err != nil {
			t.Fatal(err)
		}
		n, err := network.New(g, network.Settings{Path: testkit.Paths(t)[0], Threads: 1, Quantization: c.q})
		if err != nil {
			t.Fatal(err)
		}
		if got := Bytes(n); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
