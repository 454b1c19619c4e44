package lower

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// A numbering says how computed indices name the row that they belong to, which
// is how x[arange(len(x)), i] is exported. The tensor's value leaves that out.
type numbering struct {
	stride      int64   // for x.flatten()[row*stride + i]
	firstColumn *tensor // or, for tuples (row, i), the constant that numbers the rows
}

// hasRowNumbers reports whether t is a constant that differs from row to row.
func (t *tensor) hasRowNumbers() bool {
	return t.isConstant() && t.elem.IsInteger() && !t.IsEmpty() && t.stored.integer(0).Unknowns == sym.RowNumber
}

func (t *tensor) numbered(n numbering) *tensor {
	u := *t
	u.numbering = &n
	return &u
}

// numberedTuples is Concat of a column of row numbers and computed columns.
func (l *lowerer) numberedTuples(first *tensor, others []*tensor) *tensor {
	blank := l.broadcast(scalarLike(first, 0), first.Placement)
	return l.concat(first.Rank()-1, append([]*tensor{blank}, others...)...).numbered(numbering{firstColumn: first})
}

// gatherNumbered is Gather from a batch whose rows have been laid end to end.
func (l *lowerer) gatherNumbered(x *tensor, axis int, indices *tensor) *tensor {
	stride := indices.numbering.stride
	span := indices.span()
	if inOtherRow := span.lo < 0 && span.within(small) || span.lo >= stride; axis != 0 || stride == 0 || indices.Outer != 1 || inOtherRow {
		panic(sym.MixesRows)
	}
	inOwnRow(x, 0, sym.Int{N: stride, Unknowns: sym.RowNumber})
	if span.lo < 0 { // A negative index lies in the row before, so it must fail as one beyond the row does.
		indices = l.where(l.compare(graph.IsGreater, scalarLike(indices, 0), indices), scalarLike(indices, float64(stride)), indices)
	}
	rows, rest := l.batch.Size(), x.Shape[1:].Size()
	at := l.expand(indices.reshaped(sym.Shape{rows, sym.Fixed(indices.Width), sym.One}), sym.Shape{rows, sym.Fixed(indices.Width), rest}.Checked())
	found := l.pick(x.reshaped(sym.Shape{rows, x.View().Dims[0], rest}), 1, at)
	return found.reshaped(slices.Concat(indices.Shape, x.Shape[1:]).Checked())
}

// gatherOwn is Gather in a loop over the rows, with indices that depend on the row's number.
func (l *lowerer) gatherOwn(x *tensor, axis int, indices *tensor) *tensor {
	list := l.integers(indices)
	if len(list) == 1 && indices.present == nil {
		if element := l.elementFor(x, list[0]); element != nil {
			return element.reshaped(indices.Shape)
		}
	}
	x = l.plain(x, 0)
	for i, position := range list {
		if list[i] = sym.Fixed(inOwnRow(x, axis, position)); position.Plus == position.N {
			panic(sym.MixesRows)
		}
	}
	return l.gather(x.ownRow(), axis, intConstant(indices.Shape, list...)).keeping(indices.present)
}
