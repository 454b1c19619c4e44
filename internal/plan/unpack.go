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
	best := make([]*PackedTensor, len(parameters))
	for i := range p.layout.tensors {
		t := &p.layout.tensors[i]
		if t.Parameter != graph.None && (best[t.Parameter] == nil || changes[t.Form] < changes[best[t.Parameter].Form]) {
			best[t.Parameter] = t
		}
	}
	for i, t := range best {
		if t != nil {
			p.unpack(&parameters[i], w, t)
		}
	}
	return parameters
}

func (p *Program[T]) unpack(to *graph.Parameter[T], w *Weights[T], t *PackedTensor) {
	to.Floats, to.Integer, to.Narrow, to.ColumnMajor = nil, nil, nil, false
	switch t.Form {
	case AsIntegers:
		to.Integer = w.integers[t.Offset].Weights()
		return
	case AsNarrow:
		if to.Narrow = w.tables[t.Offset].Table; to.Narrow.Format == kernel.Unchanged {
			to.Widen()
		}
		return
	}
	from := w.Slab[t.Offset:][:t.Width:t.Width]
	if t.Form == AsTable {
		to.Floats = from
		return
	}
	to.Floats = make([]T, to.Size())
	if t.Form == AsMatrix {
		p.Matrix(*t).Unpack(to.Floats, from, t.Transposed)
		return
	}
	for i := range to.Floats {
		to.Floats[i] = from[i*(t.Width/len(to.Floats))]
	}
	if t.Negated {
		negate(to.Floats)
	}
}

// DropNumbers lets go of the numbers that [Program.Pack] has copied, so that they are held once.
func (p *Program[T]) DropNumbers() {
	for _, t := range p.layout.tensors {
		if t.Parameter != graph.None && p.tables[t.Parameter] == nil {
			parameter := &p.Graph.Parameters[t.Parameter]
			parameter.Floats, parameter.Integer, parameter.Narrow = nil, nil, nil
		}
	}
	for i := range p.Graph.Parameters { // categories stay in the graph, but not as a part of the file's bytes
		left := &p.Graph.Parameters[i]
		left.Widen()
		left.Floats = slices.Clone(left.Floats)
	}
}
