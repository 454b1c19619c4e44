package plan

import (
	"math"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// A part is a Lookup node, and the column of a wider value at which it starts.
type part struct{ node, column int }

// A lookup copies rows of one table. Its sizes and offsets count words.
type lookup[T dot.Float] struct {
	node        int
	ids         value
	firstID     int // the column of ids at which it starts
	count       int // ids in a row
	table       int // a place, or an index of the narrow tables
	isNarrow    bool
	row         kernel.RowShape // unless it is narrow
	rows, words int             // of the table
	offset      int             // in a row of the result
	holdsFloats bool
}

// lookUp makes one step of all the parts, so that even one row waits for all its tables at once.
func (p *planner[T]) lookUp(dst value, parts []part) {
	size, lookups := words[T](dst.kind), make([]lookup[T], len(parts))
	for i, part := range parts {
		n := &p.Graph.Nodes[part.node]
		table := &p.Graph.Parameters[n.Parameter]
		l := lookup[T]{
			node: part.node, count: n.Width / table.Columns,
			rows: table.Rows, words: table.Columns * size, offset: part.column * size, holdsFloats: dst.kind == graph.Float,
		}
		if l.table, l.isNarrow = p.layout.narrow[n.Parameter]; !l.isNarrow {
			l.table, l.row = p.table(n.Parameter).at, kernel.RowShape{Length: l.words, Bytes: l.words * int(unsafe.Sizeof(T(0)))}
		}
		ids := n.Operands[0]
		if slice := &p.Graph.Nodes[ids]; p.inlined[ids] {
			ids, l.firstID = slice.Operands[0], slice.Spans[0][0].From
		}
		l.ids = p.operand(ids)
		lookups[i] = l
	}
	kernels, stride := p.kernels, dst.width*size
	p.add(func(w *Worker[T], rows int) {
		f := kernel.Fetcher[T]{Set: kernels}
		list := f.Send(nil)
		for i := 0; i < len(lookups) && w.fault.Problem == 0; i++ {
			if l := &lookups[i]; l.ids.kind == graph.Int {
				list = fetchRows(w, &f, list, l, w.places[dst.at], w.ints(l.ids.at), stride, rows)
			} else {
				list = fetchRows(w, &f, list, l, w.places[dst.at], w.places[l.ids.at], stride, rows)
			}
		}
		f.Finish(list)
	})
}

func (p *planner[T]) table(parameter int) value {
	table := &p.Graph.Parameters[parameter]
	if table.Type != graph.Float {
		return p.newValue(place[T]{buffer: fixedBuffer, fixed: as[T](table.Ints)}, table.Type, table.Size())
	}
	offset := p.layout.row(PackedTensor{Parameter: parameter, Form: AsTable, Width: table.Size()})
	return p.newValue(place[T]{buffer: weightsBuffer, offset: offset}, graph.Float, table.Size())
}

// tableMemory is where the rows of a table lie. Strides count bytes.
type tableMemory struct {
	first      unsafe.Pointer
	row        *kernel.RowShape
	grids      *kernel.Grid
	gridStride int
}

func (w *Worker[T]) tableOf(l *lookup[T]) tableMemory {
	if !l.isNarrow {
		return tableMemory{first: unsafe.Pointer(&w.places[l.table][0]), row: &l.row}
	}
	t := &w.weights.tables[l.table]
	memory := tableMemory{first: unsafe.Pointer(&t.Data[0]), row: &t.row, grids: t.Grid(0)}
	if len(t.Grids) > 1 {
		memory.gridStride = int(unsafe.Sizeof(t.Grids[0]))
	}
	return memory
}

// fetchRows checks the ids of one lookup, and adds their rows to the fetcher's list.
func fetchRows[T dot.Float, ID element](
	w *Worker[T], f *kernel.Fetcher[T], list []kernel.Fetch[T], l *lookup[T], dst []T, ids []ID, stride, rows int,
) []kernel.Fetch[T] {
	size, idStride := l.words, l.ids.stride()
	table := w.tableOf(l)
	for r := range rows {
		out := dst[r*stride+l.offset:][:l.count*size]
		for i, id := range ids[r*idStride+l.firstID:][:l.count] {
			switch row, ok := position(id, l.rows); {
			case ok && (size <= kernel.MaxFetchLength || l.isNarrow):
				list = list[:len(list)+1]
				next := &list[len(list)-1]
				next.To, next.From, next.Shape = &out[i*size], unsafe.Add(table.first, row*table.row.Bytes), table.row
				next.Grid = (*kernel.Grid)(unsafe.Add(unsafe.Pointer(table.grids), row*table.gridStride))
				if len(list) == cap(list) || size > kernel.MaxFetchLength {
					list = f.Send(list)
				}
			case ok:
				kernel.CopyLong(out[i*size:][:size], w.places[l.table][row*size:])
			case isNaN(id) && l.holdsFloats:
				fill(out[i*size:][:size], T(math.NaN()))
			default:
				w.fail(outside(l.node, r, i, id, l.rows))
				return list
			}
		}
	}
	return list
}

// position resolves an index that may count from the end.
func position[ID element](id ID, size int) (at int, ok bool) {
	if id < -math.MaxInt32 || id > math.MaxInt32 || ID(int64(id)) != id { // NaN fails the last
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
