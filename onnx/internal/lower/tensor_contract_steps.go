package lower

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

func (f factor) open(names []label) []label {
	return slices.DeleteFunc(slices.Clone(names), func(name label) bool { return !f.size(name).HasAxes() })
}

// crossesSteps reports whether a product pairs the steps of a with other steps of b than their own.
func (c contraction) crossesSteps(a, b factor) bool {
	return len(b.open(slices.Concat(c.inner, c.columns))) > 0 || b.HasSteps() && len(a.open(c.rows)) > 0
}

// contractSteps returns such a product, with the labels stack, rows and columns. The two
// of attention have nodes of their own, and any other is a sum of products of pairs.
func (l *lowerer) contractSteps(a, b factor, c contraction) factor {
	y := factor{labels: slices.Concat(c.stack, c.rows, c.columns)}
	out := slices.Concat(a.Shape.Pick(a.order(c.stack, c.rows)), b.Shape.Pick(b.order(c.columns)))
	isPlain := !b.Domain().IsPairs() && !slices.ContainsFunc(slices.Concat(a.Shape, b.Shape), func(d sym.Int) bool { return d.HasAxes() && d.Axis() == 0 })
	m, n := int(a.size(c.rows...).N), int(b.size(c.columns...).N)
	valueOf := func(f factor, groups ...[]label) graph.Value {
		return l.eachStep(l.transpose(f.tensor, f.order(groups...)), graph.Float)
	}
	switch {
	case isPlain && len(a.open(a.labels)) == 1 && len(a.open(c.rows)) == 1 && len(b.open(c.columns)) == 1 && min(m, n) == 1:
		scores := l.Scores(valueOf(a, c.stack, c.rows, c.inner), valueOf(b, c.stack, c.columns, c.inner), int(a.size(c.inner...).N))
		y.tensor = l.computed(a.elem, sym.WithSteps(out), scores)
	case isPlain && len(c.inner) == 1 && len(b.open(c.inner)) == 1:
		mixed := l.Mix(valueOf(a, c.stack, c.rows, c.inner), valueOf(b, c.stack, c.columns, c.inner), n)
		y.tensor = l.computed(a.elem, sym.WithSteps(out), mixed)
	default:
		all := append(slices.Clone(y.labels), c.inner...)
		terms := l.arithmetic(graph.Mul, l.alignedTo(a, all), l.alignedTo(b, all))
		y.tensor = l.reduce(graph.Sum, terms, terms.Shape.AxesFrom(len(y.labels))).reshaped(out)
	}
	return y
}

// alignedTo returns f with an axis for each of some labels, of size 1 where it has none.
func (l *lowerer) alignedTo(f factor, labels []label) *tensor {
	sizes := make(sym.Shape, len(labels))
	for i, name := range labels {
		sizes[i] = f.size(name)
	}
	own := slices.DeleteFunc(slices.Clone(labels), func(name label) bool { return !f.has(name) })
	return l.transpose(f.tensor, f.order(own)).reshaped(sizes)
}
