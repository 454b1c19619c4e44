package profile

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
	"github.com/fastforward/fastforward/internal/plan"
	"github.com/fastforward/fastforward/internal/testkit"
)

func TestMeasureNamesAndCountsEachStep(t *testing.T) {
	const rows = 300 // more than a block
	b := graph.NewBuilder[float32]()
	matrix := func(rows, columns int) int {
		return b.Parameter(graph.Parameter[float32]{Rows: rows, Columns: columns, Floats: testkit.Values[float32](1, rows*columns)})
	}
	id := b.Input("id", graph.Float, 1)
	b.NameNodes("both")
	x := b.Concat(b.Lookup(matrix(1, 3), id), b.Lookup(matrix(1, 5), id))
	b.NameNodes("fc")
	x = b.Dense(x, graph.Layer{Matrix: matrix(4, 8), Bias: graph.None})
	b.NameNodes("act")
	g, err := b.Finish([]graph.Output{{Name: "y", Value: b.Apply(graph.ReLU, x, 4)}}, graph.Classifier{})
	if err != nil {
		t.Fatal(err)
	}
	n, err := network.New(g, network.Settings{Path: dot.Paths()[0], Threads: 2})
	if err != nil {
		t.Fatal(err)
	}
	in, got, want := make([]float32, rows), make([]float32, 4*rows), make([]float32, 4*rows)
	p, err := Measure("", n, func(calls int) (err error) {
		for ; calls > 0 && err == nil; calls-- {
			err = n.Run(got, in)
		}
		return err
	}, time.Millisecond)
	if err != nil || n.Run(want, in) != nil || !slices.Equal(got, want) || n.Settings().Threads != 2 {
		t.Fatalf("the network has changed, or: %v", err)
	}
	for i := range p.Steps {
		p.Steps[i].Time = 0
	}
	if !slices.Equal(p.Steps, []Step{{"lookup+concat", "both", 0, 0}, {"dense+relu", "fc", 0, rows * 4 * 17}, {Name: "the rest"}}) {
		t.Errorf("got %v", p.Steps)
	}
}

func TestTheClockIsLeftOut(t *testing.T) {
	got := netTimes([]plan.Timing{{Time: 100, Runs: 2}, {}, {Time: 15, Runs: 2}}, 200, 10)
	if !slices.Equal(got, []float64{80, 0, 0, 45}) {
		t.Errorf("got %v", got)
	}
}

func TestTable(t *testing.T) {
	got := Table("avx2 int8", []Profile{{"1 row", []Step{{"dense", "fc\t1", 30, 1500}, {"the rest", "", 10, 0}}, 100}})
	if want := `1 row step time peak node dense 75.0% 50% fc\t1 the rest 25.0% -`; !strings.HasSuffix(strings.Join(strings.Fields(got), " "), want) {
		t.Errorf("got\n%s", got)
	}
}
