package lower

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

func gatherND(c *call) *tensor {
	x, indices, batch := c.plain(c.in[0], 0), c.in[1], c.int("batch_dims", 0)
	if batch < 0 || batch >= int64(min(x.rank(), indices.rank())) {
		panic(invalid("batch_dims=%d does not suit shapes %v and %v", batch, x.shape, indices.shape))
	}
	data, at, out := c.flatIndices(x, indices, int(batch))
	switch {
	case out.size() == zero:
		return empty(x.elem, out)
	case data.shape[0] == one:
		return c.gather(data, 1, at.reshaped(at.shape[1:2])).reshaped(out)
	}
	return c.pick(data, 1, c.broadcast(at, c.place(at.shape.replaced(2, data.shape[2]), at))).reshaped(out)
}

// flatIndices turns the tuples of GatherND and ScatterND into positions along one
// axis. It returns x as [batch, positions, rest], the positions as
// [batch, count, 1], and the shape of what they select.
func (l *lowerer) flatIndices(x, indices *tensor, batch int) (data, at *tensor, selected shape) {
	checkIntegers(indices)
	last := indices.rank() - 1
	if last < batch || batch+indices.length(last) > x.rank() || indices.length(last) == 0 || !slices.Equal(x.shape[:batch], indices.shape[:batch]) {
		panic(invalid("indices of shape %v do not fit data of shape %v", indices.shape, x.shape))
	}
	end := batch + indices.length(last)
	selected = slices.Concat(indices.shape[:last], x.shape[end:]).checked()
	if selected.size() == zero {
		return x, indices, selected
	}
	first, firstColumn := batch, l.part(indices, last, 0, 1)
	if indices.numbering != nil {
		firstColumn = indices.numbering.firstColumn
	}
	if firstColumn != nil && batch == 0 && last > 0 && x.shape[0] == indices.shape[0] && l.countsFirstAxis(firstColumn) {
		first = 1
	} else if indices.numbering != nil {
		panic(mixesRows)
	}
	at = l.broadcast(intConstant(nil, zero), indices.replaced(last, one))
	for axis := first; axis < end; axis++ {
		column := l.part(indices, last, axis-batch, 1)
		if end-first == 1 {
			at = column
			break
		}
		// A lookup counts negative indices from the end, and refuses those outside the axis.
		offsets := l.counting(x.length(axis), 0, int64(x.shape[axis+1:end].count()))
		at = l.arithmetic(graph.Add, at, l.gather(offsets, 0, column).typed(ir.Int64))
	}
	return x.reshaped(x.shape.merged(first, end)), at.reshaped(at.shape.merged(first, last)), selected
}

// countsFirstAxis reports whether each element of a constant is its own position
// along the first axis, which is how PyTorch says "in every row".
func (l *lowerer) countsFirstAxis(t *tensor) bool {
	if !t.isConstant() || t.view().first > 0 {
		return false
	}
	row := t.view().dims
	for i := range t.width {
		position := fixed(i / row[1:].count())
		if t.hasRows() {
			position = integer{row[0].n, position.n, rowNumber}
		}
		if t.stored.integer(i) != position {
			return false
		}
	}
	return true
}
