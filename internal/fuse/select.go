package fuse

import "github.com/fastforward/fastforward/internal/graph"

// thresholdedSoftplus finds PyTorch's "x if x > threshold, else softplus(x)",
// where the threshold is so high that softplus(x) rounds to x beyond it.
func (f *fuser[T]) thresholdedSoftplus(i int) (graph.Node, bool) {
	n := f.Nodes[i]
	if n.Kind != graph.Select {
		return n, false
	}
	lowest := 15.0
	if epsilon[T]() < epsilon[float32]() {
		lowest = 34
	}
	x, threshold, ok := f.withScalar(n.Operands[0], graph.Greater, graph.IsGreater)
	ok = ok && threshold >= lowest && n.Operands[1] == x && f.isApplied(n.Operands[2], softplus, x)
	return f.apply(softplus, x), ok && f.isPrivate(i, x)
}

// step finds a comparison with zero that keeps NaN: by its own definition, or
// as ONNX must spell it, "the comparison if x == x, else x".
func (f *fuser[T]) step(i int) (graph.Node, bool) {
	n := f.Nodes[i]
	if n.Kind != graph.Select {
		return f.comparedWithZero(i, graph.GreaterOrEqual, graph.Greater)
	}
	x := n.Operands[2]
	level, ok := f.comparedWithZero(n.Operands[1], graph.IsGreaterOrEqual, graph.IsGreater)
	if !ok {
		level = f.Nodes[n.Operands[1]]
	}
	a, b, ok := f.combined(n.Operands[0], graph.Equal, graph.IsEqual)
	isStep := level.Kind == graph.Apply && (level.Activation == step || level.Activation == strictStep) && level.Operands[0] == x
	return level, ok && a == x && b == x && isStep && f.isPrivate(i, x)
}

// comparedWithZero returns the step that node i is, but perhaps for NaN.
func (f *fuser[T]) comparedWithZero(i int, atLeast, above graph.Operator) (graph.Node, bool) {
	x, k, ok := f.withScalar(i, atLeast, above)
	if f.Nodes[i].Operator == above {
		return f.apply(strictStep, x), ok && k == 0
	}
	return f.apply(step, x), ok && k == 0
}
