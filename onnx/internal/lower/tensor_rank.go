package lower

import (
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// best returns the k largest elements along the last axis of x, and their positions.
func (l *lowerer) best(x *tensor, k int) (values, indices *tensor) {
	last := x.Rank() - 1
	group, out := x.Length(last), x.Replaced(last, sym.Fixed(k))
	if out.IsEmpty() {
		return empty(x.elem, out.Shape), empty(ir.Int64, out.Shape)
	}
	if x.isWhole() && commonType(x) == graph.Int && !x.span().within(small) {
		return l.bestIntegers(x, k)
	}
	both := l.computed(x.elem, x.Replaced(last, sym.Fixed(2*k)), l.TopK(l.row(x, graph.Float), group, k))
	return l.part(both, last, 0, k).bounded(x.span()), l.part(both, last, k, k).typed(ir.Int64).bounded(interval{0, int64(group - 1)})
}

// bestIntegers is best for integers that floats cannot tell apart. It ranks each by how many it is greater than.
func (l *lowerer) bestIntegers(x *tensor, k int) (values, indices *tensor) {
	last := x.Rank() - 1
	if k == 1 {
		values = l.reduce(graph.Largest, x, []int{last})
		_, indices = l.best(l.compare(graph.IsEqual, x, values), 1)
		return values, indices
	}
	beaten := l.compare(graph.IsGreater, x.unsqueezed(last+1), x.unsqueezed(last)).typed(ir.Int64)
	_, indices = l.best(l.reduce(graph.Sum, beaten, []int{last + 1}).reshaped(x.Shape), k)
	return l.pick(x, last, indices), indices
}

// reversed returns x with its order of size reversed, or restored. Negation would overflow the lowest integer.
func (l *lowerer) reversed(x *tensor) *tensor {
	if !x.isWhole() {
		return l.negate(x)
	}
	limits := rangeOf(x.elem)
	if x.mayExceedInt64() {
		panic(exceedsInt64)
	}
	return l.arithmetic(graph.Sub, intConstant(nil, sym.Int{N: limits.lo + limits.hi}).typed(x.elem), x)
}
