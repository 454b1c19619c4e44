package plan

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// Unpack returns the parameters of the program's graph with the numbers of w.
// Tables share w's memory.
func (p *Program[T]) Unpack(w *Weights[T]) []graph.Parameter[T] {
	parameters := slices.Clone(p.Graph.Parameters)
	// Of a parameter's copies, the one whose form has changed it least is read.
	changes := [...]int{AsRow: 0, AsTable: 0, AsNarrow: 0, AsBias: 1, AsMatrix: 2, AsIntegers: 3}
	best := make([]*Deposit, len(parameters))
	for i := range p.layout.deposits {
		d := &p.layout.deposits[i]
		if d.Parameter != graph.None && (best[d.Parameter] == nil || changes[d.Form] < changes[best[d.Parameter].Form]) {
			best[d.Parameter] = d
		}
	}
	for i, d := range best {
		if d != nil {
			p.unpack(&parameters[i], w, d)
		}
	}
	return parameters
}

func (p *Program[T]) unpack(to *graph.Parameter[T], w *Weights[T], d *Deposit) {
	to.Floats, to.Integer, to.Narrow, to.ColumnMajor = nil, nil, nil, false
	switch d.Form {
	case AsIntegers:
		to.Integer = w.integers[d.Offset].Weights()
		return
	case AsNarrow:
		if to.Narrow = w.tables[d.Offset].Table; to.Narrow.Format == kernel.Unchanged {
			to.Widen()
		}
		return
	}
	from := w.Slab[d.Offset:][:d.Width:d.Width]
	if d.Form == AsTable {
		to.Floats = from
		return
	}
	to.Floats = make([]T, to.Size())
	if d.Form == AsMatrix {
		p.Matrix(*d).Unpack(to.Floats, from, d.Transposed)
		return
	}
	for i := range to.Floats {
		to.Floats[i] = from[i*(d.Width/len(to.Floats))]
	}
	if d.Negated {
		negate(to.Floats)
	}
}

// DropNumbers lets go of the numbers that [Program.Pack] has copied, so that they are held once.
func (p *Program[T]) DropNumbers() {
	for _, d := range p.layout.deposits {
		if d.Parameter != graph.None && p.tables[d.Parameter] == nil {
			parameter := &p.Graph.Parameters[d.Parameter]
			parameter.Floats, parameter.Integer, parameter.Narrow = nil, nil, nil
		}
	}
	for i := range p.Graph.Parameters { // categories stay in the graph, but not as a part of the file's bytes
		left := &p.Graph.Parameters[i]
		left.Widen()
		left.Floats = slices.Clone(left.Floats)
	}
}
