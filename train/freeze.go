package train

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// Freeze leaves the weights and biases of dense layers as they are. Layers count
// from 0 in the order in which they run, and back from the last as -1. Weights that a
// frozen layer shares with another are frozen in both.
func Freeze(layers ...int) Option {
	return func(f *options) { f.layers = append(f.layers, layers...) }
}

// FreezeBefore leaves all that a dense layer's input is computed from as it is:
// layers, tables and parameters. FreezeBefore(-1) trains a new head on old features.
func FreezeBefore(layer int) Option {
	return func(f *options) { f.before = append(f.before, layer) }
}

// FreezeNamed leaves the tensors of a model's file whose names start with one of the prefixes as they are.
func FreezeNamed(prefixes ...string) Option {
	return func(f *options) { f.names = append(f.names, prefixes...) }
}

// trainedParameters returns, for each parameter of g, whether it is to be trained.
func trainedParameters[T dot.Float](g *graph.Graph[T], f options) (map[int]bool, error) {
	nodes, err := frozenNodes(g, f)
	if err != nil {
		return nil, err
	}
	trained, matched := map[int]bool{}, make([]bool, len(f.names))
	for i, p := range g.Parameters {
		trained[i] = p.Role == graph.Trained
		for j, prefix := range f.names {
			if p.Name != "" && strings.HasPrefix(p.Name, prefix) {
				trained[i], matched[j] = false, true
			}
		}
	}
	if j := slices.Index(matched, false); j >= 0 {
		return nil, fmt.Errorf("no tensor has a name that starts with %q", f.names[j])
	}
	for i := range g.Nodes {
		for _, p := range g.Nodes[i].Parameters() {
			trained[*p] = trained[*p] && !nodes[i]
		}
	}
	return trained, nil
}

func frozenNodes[T dot.Float](g *graph.Graph[T], f options) ([]bool, error) {
	var layers []int
	for i, n := range g.Nodes {
		if n.Kind == graph.Dense {
			layers = append(layers, i)
		}
	}
	for _, layer := range slices.Concat(f.layers, f.before) {
		if layer < -len(layers) || layer >= len(layers) {
			return nil, fmt.Errorf("there is no layer %d to freeze: the network has %d", layer, len(layers))
		}
	}
	node := func(layer int) int { return layers[(layer+len(layers))%len(layers)] }
	frozen := make([]bool, len(g.Nodes))
	for _, layer := range f.before {
		frozen[g.Nodes[node(layer)].Operands[0]] = true
	}
	for i, n := range slices.Backward(g.Nodes) {
		for _, operand := range n.Operands {
			frozen[operand] = frozen[operand] || frozen[i]
		}
	}
	for _, layer := range f.layers {
		frozen[node(layer)] = true
	}
	return frozen, nil
}
