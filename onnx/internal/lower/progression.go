package lower

import (
	"math"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A progression is a vector of integers that rise by one step, and whose length
// depends on the batch size: the numbers of the rows, or where the bags of an
// EmbeddingBag begin. Its length may be a few more than rows can hold.
type progression struct{ first, step int64 }

func newProgression(start int64, limit integer, step int64) *tensor {
	if step < 1 || limit.n < 1 || limit.n%step != 0 || limit.unknowns == rowNumber || max(start, limit.plus, -start, -limit.plus) > ir.MaxElements {
		panic(usesBatchSize)
	}
	more := int64(math.Ceil(float64(limit.plus-start) / float64(step)))
	return progressionOf(progression{start, step}, integer{limit.n / step, more, limit.unknowns})
}

func progressionOf(p progression, length integer) *tensor {
	if length.compare(fixed(-1)) < 0 {
		panic(usesBatchSize)
	}
	t := empty(ir.Int64, nil).placed(placement{shape: shape{length}})
	t.progression = &p
	return t
}

// at returns the element at a position.
func (p *progression) at(i integer) integer { return integer{n: p.first}.add(p.step, i) }

// inRows returns a progression as a constant with a part for each row.
func (l *lowerer) inRows(t *tensor) *tensor {
	out := l.spread(t.shape.checked())
	l.budget.spend(out.width, integerBytes)
	values := make([]integer, out.width)
	for i := range values {
		values[i] = t.progression.at(integer{int64(out.width), int64(i), rowNumber})
	}
	return intConstant(nil, values...).typed(t.elem).placed(out)
}

// extended returns a progression with one more element, which must continue it.
func (l *lowerer) extended(t, last *tensor) *tensor {
	if l.integer(last) != t.progression.at(t.shape[0]) {
		panic(mixesRows)
	}
	return progressionOf(*t.progression, t.shape[0].add(1, one)).typed(t.elem)
}

// trimmed returns a progression from start on, without its last elements if end is negative.
func trimmed(t *tensor, start, end, step integer) *tensor {
	length := t.shape[0]
	switch {
	case step != one || !start.isFixed() || start.n < 0 || start.n > ir.MaxElements:
		panic(mixesRows)
	case end.isFixed() && end.n < 0 && end.n > -ir.MaxElements:
		length = length.add(1, end)
	case end != length && (!end.isFixed() || end.n < math.MaxInt32):
		panic(mixesRows)
	}
	return progressionOf(progression{t.progression.at(start).n, t.progression.step}, length.add(-1, start)).typed(t.elem)
}

// elementFor returns the element of a vector at a position that depends on the
// row's number. It is nil unless the vector is a progression or, for a fixed
// batch, a constant that spells one out.
func (l *lowerer) elementFor(vector *tensor, position integer) *tensor {
	p := vector.progression
	if p == nil {
		if !vector.isConstant() || !vector.elem.IsInteger() || vector.rank() != 1 || vector.hasRows() || vector.width < 2 {
			return nil
		}
		values := l.fixedIntegers(vector)
		p = &progression{values[0], values[1] - values[0]}
		for i, v := range values {
			if v != p.at(fixed(i)).n {
				return nil
			}
		}
	}
	last := integer{n: position.plus}.add(position.n, l.batch.size().add(-1, one))
	if position.n < 0 || position.plus < 0 || last.compare(vector.shape[0]) >= 0 {
		panic(mixesRows)
	}
	return intConstant(nil, p.at(position)).typed(vector.elem)
}

// inOwnRow returns where a position along the rows of x lies within the row
// that it is computed for. It may be the end of that row.
func inOwnRow(x *tensor, axis int, position integer) int {
	v := x.view()
	if v.first != axis || v.last != axis || v.runs != 1 || position.unknowns != rowNumber ||
		position.n != v.dims[axis].n || position.plus < 0 || position.plus > position.n {
		panic(mixesRows)
	}
	return int(position.plus)
}
