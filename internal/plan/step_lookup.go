package plan

import (
	"math"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// A part is a Lookup node, and the column of a wider value at which it starts.
type part struct{ node, column int }

// A lookup copies rows of one table. Its sizes and offsets count words.
type lookup[T dot.Float] struct {
	node        int
	ids         value
	firstID     int // the column of ids at which it starts
	count       int // ids in a row
	table       int // a place
	rows, words int // of the table
	offset      int // in a row of the result
	holdsFloats bool
}

func (p *planner[T]) lookUp(dst value, parts []part) {
	size := words[T](dst.kind)
	for _, part := range parts {
		n := &p.Graph.Nodes[part.node]
		table := &p.Graph.Parameters[n.Parameter]
		l := &lookup[T]{
			node: part.node, count: n.Width / table.Columns, table: p.table(n.Parameter).at,
			rows: table.Rows, words: table.Columns * size, offset: part.column * size, holdsFloats: dst.kind == graph.Float,
		}
		ids := n.Operands[0]
		if slice := &p.Graph.Nodes[ids]; p.inlined[ids] {
			ids, l.firstID = slice.Operands[0], slice.Spans[0][0].From
		}
		l.ids = p.operand(ids)
		to, stride := dst.at, dst.width*size
		if l.ids.kind == graph.Int {
			p.add(func(w *Worker[T], rows int) { copyRows(w, l, w.places[to], w.ints(l.ids.at), stride, rows) })
		} else {
			p.add(func(w *Worker[T], rows int) { copyRows(w, l, w.places[to], w.places[l.ids.at], stride, rows) })
		}
	}
}

func (p *planner[T]) table(parameter int) value {
	table := &p.Graph.Parameters[parameter]
	if table.Type != graph.Float {
		return p.newValue(place[T]{buffer: fixedBuffer, fixed: as[T](table.Ints)}, table.Type, table.Size())
	}
	offset := p.layout.row(Deposit{Parameter: parameter, Form: AsTable, Width: table.Size()})
	return p.newValue(place[T]{buffer: weightsBuffer, offset: offset}, graph.Float, table.Size())
}

func copyRows[T dot.Float, ID element](w *Worker[T], l *lookup[T], dst []T, ids []ID, stride, rows int) {
	table, size := w.places[l.table], l.words
	for r := range rows {
		out := dst[r*stride+l.offset:][:l.count*size]
		for i, id := range ids[r*l.ids.stride()+l.firstID:][:l.count] {
			switch row, ok := position(id, l.rows); {
			case ok:
				copyRow(out[i*size:][:size], table[row*size:][:size])
			case isNaN(id) && l.holdsFloats:
				stretch(out[i*size:][:size], []T{T(math.NaN())})
			default:
				w.fail(outside(l.node, r, i, id, l.rows))
				return
			}
		}
	}
}

// position resolves an index that may count from the end.
func position[ID element](id ID, size int) (at int, ok bool) {
	if !(id >= -math.MaxInt32 && id <= math.MaxInt32) || ID(int64(id)) != id {
		return 0, false
	}
	i := int64(id)
	if i < 0 {
		i += int64(size)
	}
	return int(i), uint64(i) < uint64(size)
}

func outside[ID element](node, row, column int, id ID, size int) Fault {
	return withValue(Fault{Problem: Outside, Node: node, Row: row, Column: column, Size: size}, id)
}

// copyRow moves the usual sizes of embedding without a call. The processor can
// then have the loads of many rows, which mostly miss the cache, under way at once.
func copyRow[T dot.Float](dst, src []T) {
	to, from := unsafe.Pointer(unsafe.SliceData(dst)), unsafe.Pointer(unsafe.SliceData(src))
	switch uintptr(len(src)) * unsafe.Sizeof(src[0]) {
	case 4:
		*(*[4]byte)(to) = *(*[4]byte)(from)
	case 64:
		*(*[64]byte)(to) = *(*[64]byte)(from)
	default:
		copy(dst, src)
	}
}
