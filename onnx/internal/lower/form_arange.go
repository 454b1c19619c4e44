package lower

import (
	"math"

	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// An arange is a vector of integers that rise by one step, and whose length depends on the batch
// size: the rows' numbers 0, 1, … N-1, or the offsets 0, 3, … 3N of an EmbeddingBag's bags of 3.
// As there, it may have a few elements beyond those that belong to a row.
type arange struct{ first, step int64 }

func newArange(start int64, limit sym.Int, step int64) *tensor {
	if step < 1 || limit.N < 1 || limit.N%step != 0 || limit.Unknowns == sym.RowNumber || max(start, limit.Plus, -start, -limit.Plus) > ir.MaxElements {
		panic(sym.UsesBatchSize)
	}
	more := int64(math.Ceil(float64(limit.Plus-start) / float64(step)))
	return arangeOf(arange{start, step}, sym.Int{N: limit.N / step, Plus: more, Unknowns: limit.Unknowns})
}

func arangeOf(p arange, length sym.Int) *tensor {
	if length.N+length.Plus < 0 { // for a batch of 1, where ONNX would make it 0
		panic(sym.UsesBatchSize)
	}
	t := empty(ir.Int64, nil).placed(sym.Placement{Shape: sym.Shape{length}})
	t.arange = &p
	return t
}

// at returns the element at a position.
func (p *arange) at(i sym.Int) sym.Int { return sym.Int{N: p.first}.Add(p.step, i) }

// inRows returns an arange as a constant with a part for each row.
func (l *lowerer) inRows(t *tensor) *tensor {
	out := sym.Spread(l.batch, t.Shape.Checked())
	l.budget.spend(out.Width, integerBytes)
	values := make([]sym.Int, out.Width)
	for i := range values {
		values[i] = t.arange.at(sym.Int{N: int64(out.Width), Plus: int64(i), Unknowns: sym.RowNumber})
	}
	return intConstant(nil, values...).typed(t.elem).placed(out)
}

// extended returns an arange with one more element, which must continue it.
func (l *lowerer) extended(t, last *tensor) *tensor {
	if l.integer(last) != t.arange.at(t.Shape[0]) {
		panic(sym.MixesRows)
	}
	return arangeOf(*t.arange, t.Shape[0].Add(1, sym.One)).typed(t.elem)
}

// trimmed returns an arange from start on, without its last elements if end is negative.
func trimmed(t *tensor, start, end, step sym.Int) *tensor {
	length := t.Shape[0]
	switch {
	case step != sym.One || !start.IsFixed() || start.N < 0 || start.N > ir.MaxElements:
		panic(sym.MixesRows)
	case end.IsFixed() && end.N < 0 && end.N > -ir.MaxElements:
		length = length.Add(1, end)
	case end != length && (!end.IsFixed() || end.N < math.MaxInt32):
		panic(sym.MixesRows)
	}
	return arangeOf(arange{t.arange.at(start).N, t.arange.step}, length.Add(-1, start)).typed(t.elem)
}

// elementFor returns the element of a vector at a position that depends on the
// row's number. It is nil unless the vector is an arange or, for a fixed
// batch, a constant that spells one out.
func (l *lowerer) elementFor(vector *tensor, position sym.Int) *tensor {
	p := vector.arange
	if p == nil {
		if !vector.isConstant() || !vector.elem.IsInteger() || vector.Rank() != 1 || vector.HasRows() || vector.Width < 2 {
			return nil
		}
		values := l.fixedIntegers(vector)
		p = &arange{values[0], values[1] - values[0]}
		for i, v := range values {
			if v != p.at(sym.Fixed(i)).N {
				return nil
			}
		}
	}
	last := sym.Int{N: position.Plus}.Add(position.N, l.batch.Size().Add(-1, sym.One))
	if position.N < 0 || position.Plus < 0 || last.Compare(vector.Shape[0]) >= 0 {
		panic(sym.MixesRows)
	}
	return intConstant(nil, p.at(position)).typed(vector.elem)
}

// inOwnRow returns where a position along the rows of x lies within the row
// that it is computed for. It may be the end of that row.
func inOwnRow(x *tensor, axis int, position sym.Int) int {
	v := x.View()
	if v.First != axis || v.Last != axis || v.Outer != 1 || position.Unknowns != sym.RowNumber ||
		position.N != v.Dims[axis].N || position.Plus < 0 || position.Plus > position.N {
		panic(sym.MixesRows)
	}
	return int(position.Plus)
}
