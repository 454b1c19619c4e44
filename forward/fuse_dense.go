package forward

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
)

// The rules in this file change no bit of a result. That is why a scale or a
// shift is never folded into weights, or into a bias that is already there:
// rounding those would spoil sums that cancel, such as an input less its mean
// of 10⁶.

// openDense returns node i if it is a layer with no activation and one reader.
func (f *fuser[T]) openDense(i int) (node[T], bool) {
	n := f.nodes[i]
	return n, n.kind == denseNode && n.activation == Identity && f.uses[i] == 1
}

func (f *fuser[T]) denseActivation(i int) (node[T], bool) {
	n := f.nodes[i]
	if n.kind != applyNode || n.group != n.width {
		return n, false
	}
	dense, ok := f.openDense(n.operands[0])
	dense.activation = n.activation
	return dense, ok
}

// denseBias gives a layer that has no bias the constant that is added to it.
func (f *fuser[T]) denseBias(i int) (node[T], bool) {
	n, ok := f.asAffine(i)
	if !ok || n.terms[shiftTerm] == nil {
		return n, false
	}
	dense, ok := f.openDense(n.operands[0])
	if !ok || dense.matrix.Bias != nil || checkFinite("", n.terms[shiftTerm]) != nil {
		return n, false
	}
	dense.matrix.Bias = stretched(n.terms[shiftTerm], dense.width)
	return dense, true
}

// affine joins arithmetic with constants, and a ReLU after it, into one pass:
// BatchNorm, a scaler, or the scale and bias of LayerNorm.
func (f *fuser[T]) affine(i int) (node[T], bool) {
	last, isArithmetic := f.asAffine(i)
	if _, isReLU := f.applied(i, ReLU); !isArithmetic && !isReLU {
		return last, false
	}
	x := last.operands[0]
	n, ok := f.asAffine(x)
	if !ok || n.activation != Identity || f.uses[x] != 1 {
		return n, false
	}
	switch {
	case !isArithmetic:
		n.activation = ReLU
	case n.terms[offsetTerm] != nil:
		return n, false
	case last.terms[shiftTerm] != nil:
		n.terms[offsetTerm] = last.terms[shiftTerm]
	case n.terms[scaleTerm] == nil:
		n.terms[scaleTerm] = last.terms[scaleTerm]
	default:
		return n, false
	}
	return n, true
}

// asAffine returns node i as an affine node if it is one, or adds, subtracts or
// multiplies by a constant. Otherwise it returns the node as it is.
func (f *fuser[T]) asAffine(i int) (node[T], bool) {
	n := f.nodes[i]
	if n.kind != combineNode || n.operator != Add && n.operator != Sub && n.operator != Mul {
		return n, n.kind == affineNode
	}
	x, k := n.operands[0], n.operands[1]
	if n.operator != Sub && f.nodes[x].kind == constantNode {
		x, k = k, x
	}
	row := f.nodes[k].row
	if row == nil || f.nodes[x].width != n.width {
		return n, false
	}
	affine := node[T]{kind: affineNode, width: n.width, operands: []int{x}}
	switch n.operator {
	case Add:
		affine.terms[shiftTerm] = row
	case Sub:
		affine.terms[shiftTerm] = negated(row)
	default:
		affine.terms[scaleTerm] = row
	}
	return affine, true
}

func negated[T dot.Float](row []T) []T {
	row = slices.Clone(row)
	for i := range row {
		row[i] = -row[i]
	}
	return row
}
