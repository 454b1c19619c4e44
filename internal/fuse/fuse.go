// Package fuse rewrites a graph so that it computes its outputs in fewer steps.
// Each rule looks at a bounded number of nodes, so the time is linear.
//
// [Formulas] gives the graph that a network keeps, saves and trains. [Steps]
// goes on to one that only the planner sees.
package fuse

import (
	"cmp"
	"math"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// Formulas replaces each formula that it knows, such as GELU or LayerNorm, with
// one node, and gives layers their biases. It changes g, and leaves it compact.
func Formulas[T dot.Float](g *graph.Graph[T]) {
	f := fuser[T]{Graph: g}
	if !g.Fused {
		// Formulas go first: until one is a single node, it reads its layer several times.
		f.rewrite(f.gatedActivation, f.thresholdedSoftplus, f.step, f.layerNorm)
		f.reads = f.parameterReads()
		f.rewrite(f.denseBias)
		f.relaxInputs()
		oneStep(g)
	}
	g.Compact()
	f.assignLayerRoles()
}

type fuser[T dot.Float] struct {
	*graph.Graph[T]
	uses  []int // of each node, counted before the current pass
	reads []int // of each parameter, for denseBias
}

// A rule returns a node to take the place of node i, if it finds its pattern
// there. The nodes that it absorbs are left behind without uses.
type rule func(i int) (replacement graph.Node, ok bool)

func (f *fuser[T]) rewrite(rules ...rule) {
	f.uses = f.Uses()
	for i := range f.Nodes {
		if f.uses[i] == 0 {
			continue
		}
		for _, r := range rules {
			// A narrower replacement has missed that an operand is stretched.
			if n, ok := r(i); ok && n.Width == f.Nodes[i].Width {
				n.Domain = f.Nodes[i].Domain
				n.Name = cmp.Or(n.Name, f.Nodes[i].Name)
				f.Nodes[i] = n
				break
			}
		}
	}
}

// The activations that the rules look for or make.
var (
	tanh, softplus, mish = graph.Named("tanh"), graph.Named("softplus"), graph.Named("mish")
	sigmoid, neg, sqrt   = graph.Named("sigmoid"), graph.Named("neg"), graph.Named("sqrt")
	step, strictStep     = graph.Named("step"), graph.Named("strict_step")
)

func (f *fuser[T]) apply(a graph.Activation, x int) graph.Node {
	width := f.Nodes[x].Width
	return graph.Node{Kind: graph.Apply, Width: width, Group: width, Activation: a, Operands: []int{x}}
}

// applied returns x if node i is a(x).
func (f *fuser[T]) applied(i int, a graph.Activation) (x int, ok bool) {
	if n := &f.Nodes[i]; n.Kind == graph.Apply && n.Activation == a {
		return n.Operands[0], true
	}
	return 0, false
}

// isApplied reports whether node i is a(x).
func (f *fuser[T]) isApplied(i int, a graph.Activation, x int) bool {
	operand, ok := f.applied(i, a)
	return ok && operand == x
}

// sliced returns x if node i is neighbouring columns of it, and the first of those.
func (f *fuser[T]) sliced(i int) (x, start int, ok bool) {
	if n := &f.Nodes[i]; n.Kind == graph.Gather && len(n.Operands) == 1 && len(n.Spans[0]) == 1 {
		return n.Operands[0], n.Spans[0][0].From, true
	}
	return 0, 0, false
}

// combined returns a and b if they are floats and node i is a op b, for one of the operators.
func (f *fuser[T]) combined(i int, ops ...graph.Operator) (a, b int, ok bool) {
	if n := &f.Nodes[i]; n.Kind == graph.Combine && slices.Contains(ops, n.Operator) && f.Nodes[n.Operands[0]].Type == graph.Float {
		return n.Operands[0], n.Operands[1], true
	}
	return 0, 0, false
}

// scalar returns the value of a constant whose elements are all the same. A
// trained one does not count, because its value may change.
func (f *fuser[T]) scalar(i int) (value float64, ok bool) {
	row := f.Row(i)
	if row == nil || f.Parameters[f.Nodes[i].Parameter].Role == graph.Trained || !slices.Equal(row[1:], row[:len(row)-1]) {
		return 0, false
	}
	return float64(row[0]), true
}

// withScalar returns x and k if node i is x op k or, where that is the same, k op x.
func (f *fuser[T]) withScalar(i int, ops ...graph.Operator) (x int, k float64, ok bool) {
	a, b, ok := f.combined(i, ops...)
	if !ok {
		return 0, 0, false
	}
	if op := f.Nodes[i].Operator; (op == graph.Add || op == graph.Mul) && f.Nodes[a].Kind == graph.Constant {
		a, b = b, a
	}
	k, ok = f.scalar(b)
	return a, k, ok
}

// isPrivate reports whether the nodes between x and root serve root alone.
// If not they are computed anyway, and fusing would only add to the work.
func (f *fuser[T]) isPrivate(root, x int) bool {
	reads := map[int]int{}
	var visit func(i int)
	visit = func(i int) {
		for _, operand := range f.Nodes[i].Operands {
			if operand != x && f.Nodes[operand].Kind != graph.Constant {
				if reads[operand]++; reads[operand] == 1 {
					visit(operand)
				}
			}
		}
	}
	visit(root)
	for i, count := range reads {
		if count != f.uses[i] {
			return false
		}
	}
	return true
}

// epsilon is the gap between 1 and the next number.
func epsilon[T dot.Float]() float64 {
	if T(math.Nextafter(1, 2)) == 1 {
		return 0x1p-23
	}
	return 0x1p-52
}
