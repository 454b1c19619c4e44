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
// Unless confirm is nil, the kernel's result stands only if confirm accepts it.
func (p *Program[T]) TinyStack() (stack *kernel.TinyStack[T], confirm func(out []T) bool) {
	return p.layout.tiny, p.winnerCheck()
}
