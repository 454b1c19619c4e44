package plan

import (
	"slices"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

func TestOnlyWhatOneBranchNeedsIsSkipped(t *testing.T) {
	b := graph.NewBuilder[float32]()
	condition, x := b.Input("condition", graph.Float, 1), b.Input("x", graph.Float, 1)
	layer := func(x graph.Value) graph.Value {
		return b.Dense(x, graph.Layer{Matrix: b.Floats(graph.Trained, 2), Bias: graph.None})
	}
	common, ids := layer(x), layer(x)
	yes, no := layer(common), layer(b.Combine(graph.Add, common, b.Lookup(b.Floats(graph.Trained, 5), ids)))
	g, err := b.Finish([]graph.Output{{Name: "y", Value: b.Select(condition, yes, no)}}, graph.Classifier{})
	if err != nil {
		t.Fatal(err)
	}
	program, err := Compile(g, dot.Generic)
	if err != nil {
		t.Fatal(err)
	}
	p := &planner[float32]{Program: program, Graph: g, uses: g.Uses()}
	p.findSameRows([]byte{0, 0})
	p.findNested()
	p.findInlined()
	p.findBranches()
	var sides []int
	for _, v := range []graph.Value{common, ids, yes, no} {
		sides = append(sides, p.branches[v.Index()].side)
	}
	if want := []int{0, 0, 1, 2}; !slices.Equal(sides, want) {
		t.Errorf("the layers belong to the sides %v, want %v: ids can fail a row, so they are always computed", sides, want)
	}
}
