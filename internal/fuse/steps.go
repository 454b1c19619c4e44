package fuse

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// Steps returns a copy of g in which nodes that one kernel can compute are one
// node. Nodes and parameters keep their indices, and results their bits.
func Steps[T dot.Float](g *graph.Graph[T]) *graph.Graph[T] {
	steps := *g
	steps.Nodes = slices.Clone(g.Nodes)
	f := fuser[T]{Graph: &steps}
	f.rewrite(f.denseActivation, f.affine, f.search, f.lstmCell, f.slicedStates, f.mergeGathers, f.transposedFactor)
	f.markLastStates()
	return &steps
}

func (f *fuser[T]) denseActivation(i int) (graph.Node, bool) {
	n := f.Nodes[i]
	if n.Kind != graph.Apply || n.Group != n.Width {
		return n, false
	}
	dense, ok := f.bareDense(n.Operands[0])
	dense.Activation = n.Activation
	return dense, ok
}

// minSearchOutputs is the narrowest layer whose outputs are worth not storing.
const minSearchOutputs = 2048

// search joins a wide layer to the TopK that alone reads it.
func (f *fuser[T]) search(i int) (graph.Node, bool) {
	best := f.Nodes[i]
	if best.Kind != graph.TopK {
		return best, false
	}
	n := f.Nodes[best.Operands[0]]
	if n.Kind != graph.Dense || f.uses[best.Operands[0]] != 1 || n.Activation.Function().OnRows {
		return best, false
	}
	_, out := f.LayerShape(&n)
	ok := out == n.Width && out == best.Group && out >= max(minSearchOutputs, 4*best.K)
	n.Kind, n.Width, n.Group, n.K = graph.Search, best.Width, best.Group, best.K
	return n, ok
}

// affine joins arithmetic with constants, and a ReLU after it, into one pass:
// BatchNorm, a scaler, or the scale and bias of LayerNorm.
func (f *fuser[T]) affine(i int) (graph.Node, bool) {
	last, isArithmetic := f.asAffine(i)
	if _, isReLU := f.applied(i, graph.ReLU); !isArithmetic && !isReLU {
		return last, false
	}
	x := last.Operands[0]
	n, ok := f.asAffine(x)
	if !ok || n.Activation != graph.Identity || f.uses[x] != 1 {
		return n, false
	}
	if !isArithmetic {
		n.Activation = graph.ReLU
		return n, true
	}
	term := last.Terms[0]
	if term.Slot == graph.Shift {
		term.Slot = graph.Offset
	}
	ok = term.Slot > n.Terms[len(n.Terms)-1].Slot
	n.Terms, n.Operands = append(slices.Clip(n.Terms), term), append(slices.Clip(n.Operands), last.Operands[1])
	return n, ok
}

// asAffine returns node i as an affine node if it is one, or adds, subtracts or
// multiplies by a constant. Otherwise it returns the node as it is.
func (f *fuser[T]) asAffine(i int) (graph.Node, bool) {
	n := f.Nodes[i]
	x, k, ok := f.combined(i, graph.Add, graph.Sub, graph.Mul)
	if !ok {
		return n, n.Kind == graph.Affine
	}
	if n.Operator != graph.Sub && f.Nodes[x].Kind == graph.Constant {
		x, k = k, x
	}
	if f.Nodes[k].Kind != graph.Constant || f.Nodes[x].Width != n.Width {
		return n, false
	}
	term := graph.Term{Slot: graph.Shift, Negated: n.Operator == graph.Sub}
	if n.Operator == graph.Mul {
		term.Slot = graph.Scale
	}
	return graph.Node{Kind: graph.Affine, Width: n.Width, Operands: []int{x, k}, Terms: []graph.Term{term}}, true
}
