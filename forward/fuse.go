package forward

import (
	"math"
	"slices"

	"github.com/fastforward/fastforward/dot"
)

// fuse rewrites nodes in place so that they compute the output in fewer steps.
// A node that is fused into a later one is left behind without uses.
//
// Each rule looks at a bounded number of nodes, so the time is linear.
func fuse[T dot.Float](nodes []node[T], output int) {
	f := fuser[T]{nodes: nodes}
	// Formulas go first: until one is a single node, it reads its layer several times.
	f.rewrite(output, f.gatedActivation, f.thresholdedSoftplus, f.step, f.layerNorm)
	f.rewrite(output, f.denseActivation, f.denseBias, f.affine)
}

type fuser[T dot.Float] struct {
	nodes []node[T]
	uses  []int // from before the current pass, so never too few
}

// A rule returns a node to take the place of node i, if it finds its pattern there.
type rule[T dot.Float] func(i int) (replacement node[T], ok bool)

func (f *fuser[T]) rewrite(output int, rules ...rule[T]) {
	f.uses = countUses(f.nodes, output)
	for i := range f.nodes {
		if f.uses[i] == 0 {
			continue
		}
		for _, r := range rules {
			// A narrower replacement has missed that an operand is stretched.
			if n, ok := r(i); ok && n.width == f.nodes[i].width {
				f.nodes[i] = n
				break
			}
		}
	}
}

func (f *fuser[T]) apply(a Activation, x int) node[T] {
	width := f.nodes[x].width
	return node[T]{kind: applyNode, width: width, group: width, activation: a, operands: []int{x}}
}

// applied returns x if node i is a(x).
func (f *fuser[T]) applied(i int, a Activation) (x int, ok bool) {
	if n := &f.nodes[i]; n.kind == applyNode && n.activation == a {
		return n.operands[0], true
	}
	return 0, false
}

// isApplied reports whether node i is a(x).
func (f *fuser[T]) isApplied(i int, a Activation, x int) bool {
	operand, ok := f.applied(i, a)
	return ok && operand == x
}

// combined returns a and b if node i is a op b.
func (f *fuser[T]) combined(i int, op Operator) (a, b int, ok bool) {
	if n := &f.nodes[i]; n.kind == combineNode && n.operator == op {
		return n.operands[0], n.operands[1], true
	}
	return 0, 0, false
}

// scalar returns the value of a constant whose elements are all the same.
func (f *fuser[T]) scalar(i int) (value float64, ok bool) {
	row := f.nodes[i].row
	if row == nil || !slices.Equal(row[1:], row[:len(row)-1]) {
		return 0, false
	}
	return float64(row[0]), true
}

// withScalar returns x and k if node i is x op k or, where that is the same, k op x.
func (f *fuser[T]) withScalar(i int, op Operator) (x int, k float64, ok bool) {
	a, b, ok := f.combined(i, op)
	if !ok {
		return 0, 0, false
	}
	if (op == Add || op == Mul) && f.nodes[a].kind == constantNode {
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
		for _, operand := range f.nodes[i].operands {
			if operand != x && f.nodes[operand].kind != constantNode {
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
