package fuse

import "github.com/fastforward/fastforward/internal/graph"

// A grouping is a value cut into runs, over each of which a mean is taken.
type grouping struct{ x, group int }

// layerNorm finds (x - mean) / √(mean((x - mean)²) + ε), or the product with the reciprocal.
func (f *fuser[T]) layerNorm(i int) (graph.Node, bool) {
	numerator, denominator, ok := f.quotient(i)
	if !ok {
		return graph.Node{}, false
	}
	g, isCentered := f.centered(numerator)
	sum, isRoot := f.applied(denominator, sqrt)
	variance, k, isSum := f.withScalar(sum, graph.Add)
	if !isCentered || !isRoot || !isSum || k < 0 || !graph.IsFinite(k) || !f.isVariance(variance, g) {
		return graph.Node{}, false
	}
	n := graph.Node{Kind: graph.Standardize, Width: f.Nodes[g.x].Width, Group: g.group, Epsilon: k, Operands: []int{g.x}}
	return n, f.isPrivate(i, g.x)
}

// quotient returns a and b if node i is a / b, a × (1 / b) or (1 / b) × a.
func (f *fuser[T]) quotient(i int) (a, b int, ok bool) {
	left, right, ok := f.combined(i, graph.Mul)
	if !ok {
		return f.combined(i, graph.Div)
	}
	for _, factors := range [][2]int{{left, right}, {right, left}} {
		if one, b, ok := f.combined(factors[1], graph.Div); ok {
			if k, _ := f.scalar(one); k == 1 {
				return factors[0], b, true
			}
		}
	}
	return 0, 0, false
}

// mean returns what node i is the mean of.
func (f *fuser[T]) mean(i int) (grouping, bool) {
	if n := &f.Nodes[i]; n.Kind == graph.Reduce && n.Reduction == graph.Mean && n.Stride == 1 {
		return grouping{n.Operands[0], n.Group}, true
	}
	return grouping{}, false
}

// centered returns x if node i is x - mean(x).
func (f *fuser[T]) centered(i int) (grouping, bool) {
	x, subtrahend, isDifference := f.combined(i, graph.Sub)
	g, isMean := f.mean(subtrahend)
	return g, isDifference && isMean && g.x == x
}

func (f *fuser[T]) isVariance(i int, of grouping) bool {
	squares, isMean := f.mean(i)
	a, b, isProduct := f.combined(squares.x, graph.Mul)
	g, isCentered := f.centered(a)
	return isMean && squares.group == of.group && isProduct && a == b && isCentered && g == of
}
