package lower

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
)

// A numbering says how computed indices name the row that they belong to, which
// is how x[arange(len(x)), i] is exported. The tensor's value leaves that out.
type numbering struct {
	stride      int64   // each index is further on by this many times the row's number
	firstColumn *tensor // or this constant is the first element of each tuple
}

// hasRowNumbers reports whether t is a constant that differs from row to row.
func (t *tensor) hasRowNumbers() bool {
	return t.isConstant() && t.elem.IsInteger() && !t.isEmpty() && t.stored.integer(0).unknowns == rowNumber
}

func (t *tensor) numbered(n numbering) *tensor {
	u := *t
	u.numbering = &n
	return &u
}

func add(c *call) *tensor {
	a, b := c.in[0], c.in[1]
	if a.hasRowNumbers() {
		a, b = b, a
	}
	if !b.hasRowNumbers() || a.isConstant() {
		return c.arithmetic(graph.Add, c.in[0], c.in[1])
	}
	stride := b.stored.integer(0).n
	rest := c.arithmetic(graph.Sub, b, intConstant(nil, integer{n: stride, unknowns: rowNumber}))
	return c.arithmetic(graph.Add, a, rest).numbered(numbering{stride: stride})
}

// numberedTuples is Concat of a column of row numbers and computed columns.
func (l *lowerer) numberedTuples(first *tensor, others []*tensor) *tensor {
	blank := l.broadcast(scalarLike(first, 0), first.placement)
	return l.concat(first.rank()-1, append([]*tensor{blank}, others...)...).numbered(numbering{firstColumn: first})
}

// gatherNumbered is Gather from a batch whose rows have been laid end to end.
func (l *lowerer) gatherNumbered(x *tensor, axis int, indices *tensor) *tensor {
	if axis != 0 || indices.numbering.stride == 0 || indices.runs != 1 {
		panic(mixesRows)
	}
	inOwnRow(x, 0, integer{n: indices.numbering.stride, unknowns: rowNumber})
	rows, rest := l.batch.size(), x.shape[1:].size()
	at := l.expand(indices.reshaped(shape{rows, fixed(indices.width), one}), shape{rows, fixed(indices.width), rest}.checked())
	found := l.pick(x.reshaped(shape{rows, x.view().dims[0], rest}), 1, at)
	return found.reshaped(slices.Concat(indices.shape, x.shape[1:]).checked())
}
