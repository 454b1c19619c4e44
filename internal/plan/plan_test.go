package plan

import (
	"slices"
	"testing"
	"unsafe"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/testkit"
)

func addLayer(b *graph.Builder[float32], x graph.Value, out int) graph.Value {
	matrix := graph.Parameter[float32]{Rows: out, Columns: x.Width(), Floats: testkit.Values[float32](out, out*x.Width())}
	return b.Dense(x, graph.Layer{Matrix: b.Parameter(matrix), Bias: graph.None})
}

// callOf returns a call of the graph that computes out, on seeded rows, and the slice for its results.
func callOf(t *testing.T, b *graph.Builder[float32], out graph.Value, rows int) (*Call[float32], []float32) {
	t.Helper()
	g, err := b.Finish([]graph.Output{{Value: out, Type: out.Type()}}, graph.Classifier{})
	if err != nil {
		t.Fatal(err)
	}
	g.Compact()
	p, err := Compile(g, testkit.Paths(t)[0])
	if err != nil {
		t.Fatal(err)
	}
	weights, err := p.Pack()
	if err != nil {
		t.Fatal(err)
	}
	results := make([]float32, rows*out.Width())
	c := &Call[float32]{Program: p, Plan: p.Plan, Weights: weights, Out: []Column{{First: unsafe.Pointer(&results[0]), Stride: out.Width()}}}
	for i, in := range g.Inputs {
		c.In = append(c.In, Column{First: unsafe.Pointer(&testkit.Values[float32](i, rows*in.Width)[0]), Stride: in.Width})
	}
	return c, results
}

func TestScratchGrowsWithTheRowsUpToABlock(t *testing.T) {
	b := graph.NewBuilder[float32]()
	c, _ := callOf(t, b, addLayer(b, addLayer(b, b.Input("x", graph.Float, 2), 3072), 1), 600)
	var w Worker[float32]
	for _, step := range []struct{ rows, room int }{{1, 1}, {2, 2}, {5, 8}, {2, 8}, {600, c.Plan.blockRows}} {
		if w.Run(c, 0, step.rows); len(w.rowScratch) != step.room*3072 {
			t.Errorf("after %d rows there is room for %d", step.rows, len(w.rowScratch)/3072)
		}
	}
}

func TestWhatIsSharedIsComputedOnce(t *testing.T) {
	b := graph.NewBuilder[float32]()
	user := addLayer(b, addLayer(b, b.Input("user", graph.Float, 3), 5), 4)
	c, _ := callOf(t, b, b.Combine(graph.Mul, user, b.Input("item", graph.Float, 4)), 1000)
	counted := *c.Program.PlanSharing([]byte{1, 0})
	if len(counted.once) != 2 || len(counted.steps) != 1 {
		t.Fatalf("%d steps are run once, and %d for each block", len(counted.once), len(counted.steps))
	}
	total := 0
	counted.once = append(slices.Clone(counted.once), func(_ *Worker[float32], rows int) { total += rows })
	c.Plan, c.In[0].Stride = &counted, 0
	if new(Worker[float32]).Run(c, 0, 1000); total != 1 {
		t.Errorf("the user was computed for %d rows", total)
	}
}

func TestSearchNeverStoresAllTheScores(t *testing.T) {
	b := graph.NewBuilder[float32]()
	const items, rows = 20000, 30
	c, _ := callOf(t, b, b.TopK(addLayer(b, b.Input("query", graph.Float, 2), items), items, 3), rows)
	var w Worker[float32]
	if w.Run(c, 0, rows); len(w.rowScratch)+len(w.scores) > rows*items/4 {
		t.Errorf("it took room for %d scores", len(w.rowScratch)+len(w.scores))
	}
}

func TestPlansForSharingAreBounded(t *testing.T) {
	b := graph.NewBuilder[float32]()
	var inputs []graph.Value
	for _, name := range "abcdefgh" {
		inputs = append(inputs, b.Input(string(name), graph.Float, 1))
	}
	c, _ := callOf(t, b, b.Concat(inputs...), 1)
	shared := make([]byte, len(inputs))
	for pattern := range 2 * maxSharingPlans {
		for i := range shared {
			shared[i] = byte(pattern >> i & 1)
		}
		if plan := c.Program.PlanSharing(shared); plan != c.Program.PlanSharing(shared) || len(*c.Program.sharing.Load()) > maxSharingPlans {
			t.Fatalf("pattern %d is planned again, or too many plans are kept", pattern)
		}
	}
}
