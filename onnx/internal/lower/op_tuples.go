package lower

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

func gatherND(c *call) *tensor {
	x, indices, batch := c.plain(c.in[0], 0), c.in[1], c.int("batch_dims", 0)
	if batch < 0 || batch >= int64(min(x.Rank(), indices.Rank())) {
		panic(fail.Invalid("batch_dims=%d does not suit shapes %v and %v", batch, x.Shape, indices.Shape))
	}
	data, at, out := c.flatIndices(x, indices, int(batch))
	switch {
	case out.Size() == sym.Zero:
		return empty(x.elem, out)
	case data.Shape[0] == sym.One:
		return c.gather(data, 1, at.reshaped(at.Shape[1:2])).reshaped(out)
	}
	return c.pick(data, 1, c.broadcast(at, c.place(at.Shape.Replaced(2, data.Shape[2]), at))).reshaped(out)
}

// flatIndices turns the tuples of GatherND and ScatterND into positions along one
// axis. It returns x as [batch, positions, rest], the positions as
// [batch, count, 1], and the shape of what they select.
func (l *lowerer) flatIndices(x, indices *tensor, batch int) (data, at *tensor, selected sym.Shape) {
	checkIntegers(indices)
	last := indices.Rank() - 1
	if last < batch || batch+indices.Length(last) > x.Rank() || indices.Length(last) == 0 || !slices.Equal(x.Shape[:batch], indices.Shape[:batch]) {
		panic(fail.Invalid("indices of shape %v do not fit data of shape %v", indices.Shape, x.Shape))
	}
	end := batch + indices.Length(last)
	selected = slices.Concat(indices.Shape[:last], x.Shape[end:]).Checked()
	if selected.Size() == sym.Zero {
		return x, indices, selected
	}
	first, firstColumn := batch, l.part(indices, last, 0, 1)
	if indices.numbering != nil {
		firstColumn = indices.numbering.firstColumn
	}
	if firstColumn != nil && batch == 0 && last > 0 && x.Shape[0] == indices.Shape[0] && l.countsFirstAxis(firstColumn) {
		first = 1
	} else if indices.numbering != nil {
		panic(sym.MixesRows)
	}
	at = l.broadcast(intConstant(nil, sym.Zero), indices.Replaced(last, sym.One))
	for axis := first; axis < end; axis++ {
		if x.Shape[axis] == sym.One && x.Shape[first:end].Size().HasAxes() {
			continue
		}
		column := l.part(indices, last, axis-batch, 1)
		if end-first == 1 || x.isOpen(axis) && x.Shape[first:end].Size() == x.Shape[axis] {
			at = column // The other axes, such as the batch, are of size 1.
			break
		}
		// A lookup counts negative indices from the end, and refuses those outside the axis.
		offsets := l.counting(x.Length(axis), 0, int64(x.Shape[axis+1:end].Count()))
		at = l.arithmetic(graph.Add, at, l.gather(offsets, 0, column).typed(ir.Int64))
	}
	return x.reshaped(x.Shape.Merged(first, end)), at.reshaped(at.Shape.Merged(first, last)), selected
}

// countsFirstAxis reports whether each element of a constant is its own position
// along the first axis, which is how PyTorch says "in every row".
func (l *lowerer) countsFirstAxis(t *tensor) bool {
	if !t.isConstant() || t.View().First > 0 {
		return false
	}
	row := t.View().Dims
	for i := range t.Width {
		position := sym.Fixed(i / row[1:].Count())
		if t.HasRows() {
			position = sym.Int{N: row[0].N, Plus: position.N, Unknowns: sym.RowNumber}
		}
		if t.stored.integer(i) != position {
			return false
		}
	}
	return true
}
