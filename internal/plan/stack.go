package plan

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// Stack returns the layers that lead from the only input to the only output,
// each with its activation. It returns nil if anything else is on the way.
func (p *Program[T]) Stack() []*graph.Node {
	g := p.Graph
	if len(g.Inputs) > 1 || len(g.Outputs) > 1 || g.Inputs[0].Axis != "" {
		return nil
	}
	var layers []*graph.Node
	for n := p.lastLayer(); n.Kind != graph.Input; n = &g.Nodes[n.Operands[0]] {
		if n.Kind != graph.Dense {
			return nil
		}
		if _, out := g.LayerShape(n); out != n.Width {
			return nil
		}
		layers = append(layers, n)
	}
	slices.Reverse(layers)
	return layers
}

// lastLayer returns the node of the output. Where that only settles ties between
// a layer's activated outputs, it returns a node for that layer and its activation.
func (p *Program[T]) lastLayer() *graph.Node {
	g := p.Graph
	n := &g.Nodes[g.Outputs[0].Node]
	if n.Kind != graph.KeepWinner {
		return n
	}
	scores, layer := &g.Nodes[n.Operands[0]], g.Nodes[n.Operands[1]]
	if scores.Kind != graph.Apply || scores.Group != scores.Width || scores.Operands[0] != n.Operands[1] || layer.Activation != graph.Identity {
		return n
	}
	layer.Activation = scores.Activation
	return &layer
}

// asTinyStack returns the one kernel that can run the whole program, or nil.
func (p *Program[T]) asTinyStack() *kernel.TinyStack[T] {
	stack := p.Stack()
	if stack == nil || p.layout.integers > 0 {
		return nil
	}
	layers, softmax := make([]kernel.TinyLayer[T], len(stack)), false
	for i, n := range stack {
		l := &p.layout.layers[i]
		layers[i] = kernel.TinyLayer[T]{Layout: l.shape, Weights: l.weights, Bias: l.bias}
		switch f := n.Activation.Function(); {
		case n.Activation == graph.Softmax && i == len(stack)-1:
			softmax = true
		case f.OnRows:
			return nil
		default:
			layers[i].Activation = f.Kernel
		}
	}
	return p.kernels.NewTinyStack(layers, softmax)
}

// TinyStack returns the kernel that computes a few rows of the whole program from
// the slab of its weights, with no worker. It is nil unless the program is a tiny stack.
// If the program settles ties, the kernel's result stands only where [HaveClearWinners] says so.
func (p *Program[T]) TinyStack() (stack *kernel.TinyStack[T], settlesTies bool) {
	return p.layout.tiny, p.Graph.Nodes[p.Graph.Outputs[0].Node].Kind == graph.KeepWinner
}
