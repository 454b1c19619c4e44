package lower

import (
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// A label names an axis of a product, as a letter of Einsum does.
type label rune

// stackLabels returns the labels of leading axes, which are matched from the last one back.
func stackLabels(count int) (labels []label) {
	for i := count; i > 0; i-- {
		labels = append(labels, label(-i))
	}
	return labels
}

// A factor is a tensor with a label for each axis, no two of them alike.
type factor struct {
	*tensor
	labels []label
}

func (f factor) has(name label) bool { return slices.Contains(f.labels, name) }

// size returns the size of an axis, which is 1 if f lacks it.
func (f factor) size(names ...label) sym.Int {
	var s sym.Shape
	for _, name := range names {
		if f.has(name) {
			s = append(s, f.Shape[slices.Index(f.labels, name)])
		}
	}
	return s.Size()
}

// order lists the axes that have the given labels.
func (f factor) order(groups ...[]label) (axes []int) {
	for _, name := range slices.Concat(groups...) {
		axes = append(axes, slices.Index(f.labels, name))
	}
	return axes
}

// where returns the labels of f that meet a condition.
func (f factor) where(condition func(label) bool) []label {
	return slices.DeleteFunc(slices.Clone(f.labels), func(name label) bool { return !condition(name) })
}

// squeezed drops the axes of size 1, which is all that broadcasting needs, and undoes a noted transposition.
func (f factor) squeezed() factor {
	if f.transposed {
		f = factor{f.flipped(), []label{f.labels[1], f.labels[0]}}
	}
	long := f.LongAxes(f.Shape.AxesFrom(0))
	return factor{f.reshaped(f.Shape.Pick(long)), elementsAt(f.labels, long)}
}

// summed returns f summed over the axes that are not needed.
func (l *lowerer) summed(f factor, needed func(label) bool) factor {
	axes := f.order(f.where(func(name label) bool { return !needed(name) }))
	if len(axes) == 0 {
		return f
	}
	return factor{l.reduce(graph.Sum, l.inOrder(f.tensor), axes).reshaped(f.Shape.Reduced(axes, false)), f.where(needed)}
}

// arranged returns f with one axis for each group of labels.
func (l *lowerer) arranged(f factor, groups ...[]label) *tensor {
	var merged sym.Shape
	for _, group := range groups {
		merged = append(merged, f.size(group...))
	}
	return l.transpose(f.tensor, f.order(groups...)).reshaped(merged)
}

// contract multiplies a and b, and sums over the labels that out lacks.
func (l *lowerer) contract(a, b factor, out []label) *tensor {
	checkFloats(a.tensor, b.tensor)
	result := make(sym.Shape, len(out))
	for _, name := range slices.Concat(a.labels, b.labels) {
		size := sym.Broadcast(sym.Shape{a.size(name)}, sym.Shape{b.size(name)})[0]
		if i := slices.Index(out, name); i >= 0 {
			result[i] = size
		}
	}
	for _, f := range []factor{a, b} {
		if f.Rank() > 1 && !slices.Contains(out, f.labels[0]) {
			l.checkNotBatch(f.tensor, 0)
		}
	}
	l.checkPairs(result)
	if result.Checked(); a.IsEmpty() || b.IsEmpty() {
		return l.filled(scalarLike(a.tensor, 0), result)
	}
	kept := func(name label) bool { return slices.Contains(out, name) }
	a, b = a.squeezed(), b.squeezed()
	a = l.summed(a, func(name label) bool { return kept(name) || b.has(name) })
	b = l.summed(b, func(name label) bool { return kept(name) || a.has(name) })
	// The first factor has the rows, and the second is the weights: W·x is (xᵀ·Wᵀ)ᵀ.
	if b.HasRows() && !a.HasRows() || b.Domain().IsPairs() && !a.Domain().IsPairs() || a.HasRows() == b.HasRows() && a.isConstant() && !b.isConstant() {
		a, b = b, a
	}
	stack := a.where(func(name label) bool { return kept(name) && b.has(name) })
	inner := a.where(func(name label) bool { return !kept(name) })
	rows := a.where(func(name label) bool { return !b.has(name) })
	columns := b.where(func(name label) bool { return !a.has(name) })

	c, product := contraction{stack, rows, inner, columns}, l.contractInRows
	if c.crossesSteps(a, b) {
		product = l.contractSteps
	}
	y := product(a, b, c)
	return l.transpose(y.tensor, y.order(slices.DeleteFunc(slices.Clone(out), func(name label) bool { return !y.has(name) }))).reshaped(result)
}

// A contraction sorts the labels of a product by which factors have them, and whether the
// result does. In "bik,bkj->bij", they are b, i, k and j.
type contraction struct{ stack, rows, inner, columns []label }

// contractInRows returns a product that each row or step computes by itself, with the labels stack, rows and columns.
func (l *lowerer) contractInRows(a, b factor, c contraction) factor {
	// The second factor is taken either way round, so that it need not be copied.
	upright := slices.IsSorted(b.order(c.stack, c.columns, c.inner))
	var z *tensor
	if upright {
		z = l.arranged(b, c.stack, c.columns, c.inner)
	} else {
		z = l.arranged(b, c.stack, c.inner, c.columns)
	}
	y := l.multiply(l.arranged(a, c.stack, c.rows, c.inner), z, upright)
	return factor{y.reshaped(slices.Concat(a.Shape.Pick(a.order(c.stack, c.rows)), b.Shape.Pick(b.order(c.columns)))), slices.Concat(c.stack, c.rows, c.columns)}
}

// smallestLayer is the size from which each of a stack of constant matrices is worth a layer of its own.
const smallestLayer = 64

// multiply takes x of shape [stack, M, K], and z of [stack, K, N] or, if upright, [stack, N, K].
func (l *lowerer) multiply(x, z *tensor, upright bool) *tensor {
	k, columns := x.Length(2), z.Shape[2]
	if upright {
		columns = z.Shape[1]
	}
	if z.HasRows() || x.View().First == 0 {
		both := l.alongside(1, x.reshaped(x.Shape.Merged(1)), z.reshaped(z.Shape.Merged(1)))
		x, z = both[0].reshaped(x.Shape), both[1].reshaped(z.Shape)
	}
	out, dims := x.Replaced(2, columns), x.View().Dims
	stack, p := int(dims[0].N), graph.Product{M: int(dims[1].N), K: k, N: int(columns.N), Transposed: upright}
	row := l.row(x, graph.Float)
	if !z.isConstant() || stack > 1 && (p.K*p.N < smallestLayer || !z.stored.format.IsFloat()) {
		return l.computed(x.elem, out, l.MatMul(row, l.row(z.as(z.roleOr(graph.Trained)), graph.Float), p))
	}
	parts := make([]graph.Value, stack)
	for i := range parts {
		parts[i] = l.dense(l.Slice(row, i*p.M*p.K, (i+1)*p.M*p.K), l.matrixOf(z, i, stack), p.K, p.N, upright)
	}
	return l.computed(x.elem, out, l.Concat(parts...))
}

// matrixOf returns one of a stack of constant matrices, without copying it.
func (l *lowerer) matrixOf(t *tensor, i, stack int) *tensor {
	if stack == 1 {
		return t
	}
	one := t.placed(sym.Whole(sym.Shape{sym.Fixed(t.Width / stack)}))
	size := one.Width * t.stored.format.Size()
	one.stored = l.shared.matrices.get(stackedMatrix{t.stored, i, stack}, func() *constant {
		l.budget.spend(1, layerBytes)
		return &constant{name: fmt.Sprintf("%s[%d]", t.stored.name, i), format: t.stored.format, data: t.stored.floatData()[i*size:][:size]}
	})
	return one
}

type stackedMatrix struct {
	*constant
	index, count int
}
