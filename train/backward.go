package train

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/grad"
	"github.com/fastforward/fastforward/internal/graph"
)

// A backward is a network's graph, continued through the loss and back to the
// parameters. Its last input is what is wanted, and its first output each
// element's share of the loss. The other outputs are what the terms read.
type backward[T dot.Float] struct {
	*graph.Graph[T]
	terms []grad.Term
	ports map[graph.Value]int // i if output i holds a value, and ^i if input i does
}

func newBackward[T dot.Float](g *graph.Graph[T], loss Loss, classWeights []float64, trained map[int]bool) (*backward[T], error) {
	outputs := trainedOutputs(g)
	if len(outputs) == 0 {
		return nil, errors.New("the network has no output of floats")
	}
	b, width := graph.Resume(g), 0
	for _, out := range outputs {
		width += out.Width
	}
	if err := loss.checkWeights(classWeights, width); err != nil {
		return nil, err
	}
	axis, err := wantedAxis(g, outputs)
	if err != nil {
		return nil, err
	}
	want := b.InputSteps(unusedName(g.Inputs), graph.Float, width, axis, 1)
	var shares []graph.Value
	var seeds []grad.Seed
	for _, out := range outputs {
		z := logits(b, g, out.Node, loss)
		var weights []T
		for i := 0; i < out.Width && classWeights != nil; i++ {
			weights = append(weights, T(classWeights[out.Offset+i]))
		}
		share, gradient := addLoss(b, loss, z, b.Slice(want, out.Offset, out.Offset+out.Width), weights)
		shares, seeds = append(shares, share), append(seeds, grad.Seed{Of: z, Gradient: gradient})
	}
	terms, err := grad.Backward(b, trained, seeds)
	if err != nil {
		return nil, err
	}
	if len(terms) == 0 {
		return nil, errors.New("there is nothing to train: no weight that the output depends on is free to change")
	}

	p := &backward[T]{terms: terms, ports: map[graph.Value]int{}}
	for i, in := range b.Inputs() {
		if v := b.Value(in.Node); v.Type() == graph.Float && in.Runs <= 1 {
			p.ports[v] = ^i
		}
	}
	results := []graph.Output{{Name: "loss", Value: b.Concat(shares...)}}
	for _, t := range terms {
		for _, v := range []graph.Value{t.Left, t.Right} {
			if _, known := p.ports[v]; !known && v != (graph.Value{}) {
				p.ports[v] = len(results)
				results = append(results, graph.Output{Name: strconv.Itoa(len(results)), Value: v, Type: v.Type()})
			}
		}
	}
	p.Graph, err = b.Finish(results, graph.Classifier{})
	return p, err
}

// trainedOutputs returns the outputs that a row of want holds, with their offsets in it.
func trainedOutputs[T dot.Float](g *graph.Graph[T]) (outputs []graph.Port) {
	offset := 0
	for i, out := range g.Outputs {
		if out.Type == graph.Float && (g.Classifier.Classes == nil || i == g.Classifier.Output) {
			out.Offset, offset = offset, offset+out.Width
			outputs = append(outputs, out)
		}
	}
	return outputs
}

// wantedAxis returns the open axis that the outputs have, if any.
func wantedAxis[T dot.Float](g *graph.Graph[T], outputs []graph.Port) (graph.Axis, error) {
	domain := g.Nodes[outputs[0].Node].Domain
	for _, out := range outputs {
		switch {
		case g.Nodes[out.Node].Domain != domain:
			return 0, fmt.Errorf("outputs %q and %q have different axes: choose what to train with forward.WithOutputs", outputs[0].Name, out.Name)
		case domain.IsPairs() || out.Runs > 1 || !domain.IsRow() && !g.Axis(domain.Inner).Given:
			return 0, fmt.Errorf("output %q cannot be trained on: it must be one for each row, or for each step of an input", out.Name)
		}
	}
	return domain.Inner, nil
}

func unusedName(inputs []graph.Port) string {
	name := "want"
	for slices.ContainsFunc(inputs, func(p graph.Port) bool { return p.Name == name }) {
		name += "'"
	}
	return name
}
