package upgrade

import (
	"slices"
	"testing"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

func TestPruneKeepsWhatBodiesCapture(t *testing.T) {
	node := func(output string, body *ir.Graph, inputs ...string) ir.Node {
		return ir.Node{Inputs: inputs, Outputs: []string{output, ""}, Attributes: []ir.Attribute{{Graph: body}}}
	}
	inner := &ir.Graph{Outputs: []ir.ValueInfo{{Name: "returned"}}}
	body := &ir.Graph{Inputs: []ir.ValueInfo{{Name: "shadowed"}}, Nodes: []ir.Node{node("local", inner, "shadowed", "read", "weight")}}
	g := &ir.Graph{
		Inputs:       []ir.ValueInfo{{Name: "x"}, {Name: "default"}},
		Outputs:      []ir.ValueInfo{{Name: "other"}, {Name: "y"}},
		Initializers: []ir.Tensor{{Name: "default"}, {Name: "unused"}, {Name: "weight"}},
		Nodes: []ir.Node{
			node("shadowed", nil, "x"), node("read", nil, "x"), node("returned", nil, "x"),
			node("other", nil, "unused"), node("y", body, "x", ""),
		},
	}
	pruned := Prune(g, []string{"y", "absent"})
	got := definitions(&pruned)
	want := []string{"x", "default", "default", "weight", "read", "", "returned", "", "y", ""}
	if !slices.Equal(got, want) || len(pruned.Outputs) != 1 || pruned.Outputs[0].Name != "y" {
		t.Errorf("got %q and outputs %v, want %q", got, pruned.Outputs, want)
	}
}
