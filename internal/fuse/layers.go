package fuse

import "github.com/fastforward/fastforward/internal/graph"

// denseBias gives a layer that has no bias the constant that is added to it.
//
// That changes no bit. A scale or a shift is never folded into weights, or into
// a bias that is already there: rounding those would spoil sums that cancel,
// such as an input less its mean of 10⁶.
func (f *fuser[T]) denseBias(i int) (graph.Node, bool) {
	n, ok := f.asAffine(i)
	if !ok || n.Terms[0].Slot != graph.Shift {
		return n, false
	}
	dense, ok := f.bareDense(n.Operands[0])
	if !ok || dense.Bias != graph.None {
		return n, false
	}
	constant, row := &f.Nodes[n.Operands[1]], f.Row(n.Operands[1])
	_, out := f.LayerShape(&dense)
	if graph.CheckFinite("", row) != nil || dense.Width > out && len(row) > 1 {
		return n, false
	}
	dense.Bias = constant.Parameter
	if p := f.Parameters[dense.Bias]; len(row) < out || n.Terms[0].Negated || p.Role == graph.Literal {
		if p.Role == graph.Trained && f.reads[dense.Bias] > 1 {
			return n, false // a copy would be set and trained apart from the original
		}
		p.Rows, p.Columns, p.Floats = 1, out, make([]T, out)
		for j := range p.Floats {
			if p.Floats[j] = row[j/(out/len(row))]; n.Terms[0].Negated {
				p.Floats[j] = -p.Floats[j]
			}
		}
		dense.Bias, f.Parameters = len(f.Parameters), append(f.Parameters, p)
	}
	return dense, true
}

// parameterReads returns how often each parameter is read on the way to the outputs.
func (f *fuser[T]) parameterReads() []int {
	reads := make([]int, len(f.Parameters))
	for i, uses := range f.Uses() {
		n := &f.Nodes[i]
		if n.Kind != graph.Constant {
			uses = min(uses, 1)
		}
		for _, p := range n.Parameters() {
			reads[*p] += uses
		}
	}
	return reads
}

// bareDense returns node i if it is a layer with no activation and one reader.
func (f *fuser[T]) bareDense(i int) (graph.Node, bool) {
	n := f.Nodes[i]
	return n, n.Kind == graph.Dense && n.Activation == graph.Identity && f.uses[i] == 1
}

// assignLayerRoles makes weights of every matrix and bias, however the file
// stored them. The exception is integers that a file has scaled to fit its own
// rows: nothing could quantise new ones to match.
func (f *fuser[T]) assignLayerRoles() {
	for i := range f.Nodes {
		n := &f.Nodes[i]
		if n.Kind != graph.Dense {
			continue
		}
		for _, p := range n.Parameters() {
			f.Parameters[*p].Role = max(f.Parameters[*p].Role, graph.Fixed)
		}
		if n.Scaling != nil {
			f.Parameters[n.Parameter].Role = graph.Literal
		}
	}
}
