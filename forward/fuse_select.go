package forward

// thresholdedSoftplus finds PyTorch's "x if x > threshold, else softplus(x)",
// where the threshold is so high that softplus(x) rounds to x beyond it.
func (f *fuser[T]) thresholdedSoftplus(i int) (node[T], bool) {
	n := f.nodes[i]
	if n.kind != selectNode {
		return n, false
	}
	lowest := 15.0
	if epsilon[T]() < epsilon[float32]() {
		lowest = 34
	}
	x, threshold, ok := f.withScalar(n.operands[0], Greater)
	ok = ok && threshold >= lowest && n.operands[1] == x && f.isApplied(n.operands[2], Softplus, x)
	return f.apply(Softplus, x), ok && f.isPrivate(i, x)
}

// step finds a comparison with zero, alone or as ONNX must spell it to keep
// NaN: "the comparison if x == x, else x".
func (f *fuser[T]) step(i int) (node[T], bool) {
	if x, k, ok := f.withScalar(i, GreaterOrEqual); ok && k == 0 {
		return f.apply(Step, x), true
	}
	if x, k, ok := f.withScalar(i, Greater); ok && k == 0 {
		return f.apply(StrictStep, x), true
	}
	n := f.nodes[i]
	if n.kind != selectNode {
		return n, false
	}
	level, x := n.operands[1], n.operands[2]
	a, b, ok := f.combined(n.operands[0], Equal)
	ok = ok && a == x && b == x && (f.isApplied(level, Step, x) || f.isApplied(level, StrictStep, x))
	return f.nodes[level], ok && f.isPrivate(i, x)
}
