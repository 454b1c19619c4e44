package forward

import (
	"math"
	"slices"

	"github.com/fastforward/fastforward/dot"
)

// Only what follows a layer is folded into it. A shift of its input stays a
// step of its own: in the bias, a mean of 10⁶ would cancel every digit.
//
// For the same reason a bias takes further arithmetic only while it is small.
// A large one may be there to cancel a large sum, and must do so first.
const maxFoldedBias = 32

// minFoldedScale keeps scaled weights clear of the subnormal numbers, which are packed as zero.
const minFoldedScale = 0x1p-32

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

// denseArithmetic folds in a constant shift or scale: a bias, or a part of BatchNorm.
func (f *fuser[T]) denseArithmetic(i int) (node[T], bool) {
	n := f.nodes[i]
	if n.kind != combineNode {
		return n, false
	}
	a, b := n.operands[0], n.operands[1]
	if (n.operator == Add || n.operator == Mul) && f.nodes[a].kind == constantNode {
		a, b = b, a
	}
	dense, ok := f.openDense(a)
	row := f.nodes[b].row
	if !ok || row == nil || len(row) > dense.width {
		return n, false
	}
	k := make([]T, dense.width)
	for j := range k {
		k[j] = row[j/(len(k)/len(row))]
		switch n.operator {
		case Sub:
			k[j] = -k[j]
		case Div:
			k[j] = 1 / k[j]
		}
	}
	switch n.operator {
	case Add, Sub:
		return shifted(dense, k)
	case Mul, Div:
		return scaled(dense, k)
	}
	return n, false
}

// shifted takes over shift for the new bias.
func shifted[T dot.Float](dense node[T], shift []T) (node[T], bool) {
	old := dense.matrix.Bias
	for j, b := range old {
		shift[j] += b
	}
	dense.matrix.Bias = shift
	return dense, largestMagnitude(old) <= maxFoldedBias && isFinite(largestMagnitude(shift))
}

// scaled allows a layer one scale, so that its weights are searched only once.
func scaled[T dot.Float](dense node[T], scale []T) (node[T], bool) {
	m := &dense.matrix
	tiny := func(s T) bool { return s != 0 && math.Abs(float64(s)) < minFoldedScale }
	if m.Scale != nil || slices.ContainsFunc(scale, tiny) {
		return dense, false
	}
	m.Scale, m.Bias = scale, slices.Clone(m.Bias)
	for j := range m.Bias {
		m.Bias[j] *= scale[j]
	}
	return dense, isFinite(T(largestMagnitude(m.Weights)*largestMagnitude(scale))) && largestMagnitude(m.Bias) <= maxFoldedBias
}

func largestMagnitude[T dot.Float](values []T) (largest T) {
	for _, v := range values {
		largest = max(largest, v, -v)
	}
	return largest
}
