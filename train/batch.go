package train

import (
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
)

// take makes a batch of some rows, or of all if rows is nil, and returns their number.
func (t *table[T]) take(rows []int) (count int) {
	if count = len(rows); rows == nil {
		count = t.rows
	}
	for _, a := range t.axes {
		a.take(rows, count)
	}
	for i := range t.fields {
		t.fields[i].take(rows, count)
	}
	return count
}

// block sets in to the rows from ≤ r < to of the batch.
func (t *table[T]) block(in []forward.Data, from, to int) {
	for i := range in {
		f := &t.fields[i]
		if in[i] = f.batch.data(from, to); f.axis != nil {
			in[i] = in[i].WithLengths(f.axis.batch.lengths[from:to])
		}
	}
}

func (f *field[T]) take(rows []int, count int) {
	b := &f.batch
	floats, ints := network.Values[T](f.source, graph.Float), network.Values[int64](f.source, graph.Int)
	switch {
	case f.Type == graph.Text:
		b.resize(graph.Text, count)
		takeRows(f, b.texts, network.Values[string](f.source, graph.Text), rows)
	case ints != nil && f.exact:
		b.resize(graph.Int, count)
		takeRows(f, b.ints, ints, rows)
	case floats != nil && rows == nil && f.stride == f.Width:
		b.kind, b.floats = graph.Float, floats
	default:
		b.resize(graph.Float, count)
		f.own = b.floats
		takeRows(f, b.floats, floats, rows)
		convertRows(f, ints, rows, func(n int64) T { return T(n) })
		convertRows(f, network.Values[bool](f.source, graph.Bool), rows, func(yes bool) (x T) {
			if yes {
				x = 1
			}
			return x
		})
	}
}

// start returns where row r of a batch starts in the source.
func (f *field[T]) start(rows []int, r int) int {
	return f.first + f.runsIn(callerRow(rows, r))*f.stride
}

func callerRow(rows []int, r int) int {
	if rows != nil {
		return rows[r]
	}
	return r
}

// takeRows fills dst from src, if there is one.
func takeRows[T dot.Float, E network.Element](f *field[T], dst, src []E, rows []int) {
	switch {
	case src == nil:
	case f.axis != nil:
		for r := range f.axis.batch.lengths {
			copy(dst[f.batch.start(r):f.batch.start(r+1)], src[f.start(rows, r):])
		}
	case f.Width == 1:
		for r := range dst {
			dst[r] = src[f.start(rows, r)]
		}
	default:
		for r := range len(dst) / f.Width {
			copy(dst[r*f.Width:][:f.Width], src[f.start(rows, r):])
		}
	}
}

// convertRows fills the floats of a batch from src, if there is one.
func convertRows[T dot.Float, E int64 | bool](f *field[T], src []E, rows []int, convert func(E) T) {
	for r := 0; src != nil && f.batch.start(r) < len(f.batch.floats); r++ {
		row := f.batch.floats[f.batch.start(r):f.batch.start(r+1)]
		for i, x := range src[f.start(rows, r):][:len(row)] {
			row[i] = convert(x)
		}
	}
}
