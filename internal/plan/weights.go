package plan

import (
	"fmt"
	"math"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/mapped"
)

// Weights are the numbers of a [Program], packed for its kernels. A network
// never changes them, so a call that has begun sees one set to its end.
type Weights[T dot.Float] struct {
	Slab     []T // all the floats: see [Program.PackedTensors]
	integers []*kernel.IntegerDense
	tables   []narrowTable
}

// A narrowTable has the format of its first numbers for as long as that holds the later ones.
type narrowTable struct {
	*kernel.Table
	row kernel.RowShape
}

func newNarrowTable(t *kernel.Table) narrowTable {
	return narrowTable{t, kernel.RowShape{Format: t.Format, Length: t.Columns, Bytes: t.Columns * t.Format.Size()}}
}

// Pack returns the weights that the program's graph holds.
func (p *Program[T]) Pack() (*Weights[T], error) {
	mapped.Evict() // what the loader has read
	w := p.newWeights()
	var widened []float32 // one narrow matrix after another
	var integers []int8   // likewise, for quantised layers
	for i := range p.layout.tensors {
		t := &p.layout.tensors[i]
		var from graph.Parameter[T]
		if t.Parameter != graph.None {
			from = p.Graph.Parameters[t.Parameter]
		}
		if t.Form == AsNarrow {
			table, finite := from.Narrow.Packed()
			if w.tables[t.Offset] = newNarrowTable(table); !finite && from.Role != graph.Literal {
				return nil, p.badNumber(t, from.Numbers())
			}
			continue
		}
		if from.Narrow != nil {
			widened = slices.Grow(widened[:0], from.Size())[:from.Size()]
			from.Narrow.Widen(widened)
			from.Floats = as[T](widened)
		}
		if from.Integer != nil {
			from.Integer = from.Integer.Filled(&integers)
			mapped.Read(from.Size())
		}
		if err := p.pack(w, t, from.Floats, from.Integer, from.ColumnMajor); err != nil {
			return nil, err
		}
	}
	return w, nil
}

// Repack returns weights in which parameter i has the floats that start at
// flat[starts[i]]. Where starts[i] is negative, it stays as it is in old.
func (p *Program[T]) Repack(old *Weights[T], flat []T, starts []int) (*Weights[T], error) {
	w := p.newWeights()
	copy(w.integers, old.integers)
	copy(w.tables, old.tables)
	for i := range p.layout.tensors {
		switch t := &p.layout.tensors[i]; {
		case t.Parameter != graph.None && starts[t.Parameter] >= 0:
			if err := p.pack(w, t, flat[starts[t.Parameter]:][:p.Graph.Parameters[t.Parameter].Size()], nil, false); err != nil {
				return nil, err
			}
		case t.Form != AsIntegers && t.Form != AsNarrow:
			kernel.CopyLong(w.Slab[t.Offset:][:t.Width], old.Slab[t.Offset:])
		}
	}
	return w, nil
}

func (p *Program[T]) newWeights() *Weights[T] {
	l := &p.layout
	return &Weights[T]{kernel.OnLargePages[T](l.size), make([]*kernel.IntegerDense, l.integers), make([]narrowTable, len(l.narrow))}
}

func (p *Program[T]) pack(w *Weights[T], t *PackedTensor, floats []T, integers *kernel.IntegerWeights, columnMajor bool) error {
	switch {
	case t.Form == AsIntegers:
		return p.packIntegers(w, t, floats, integers, columnMajor)
	case t.Form == AsNarrow && graph.CheckFinite("", floats) != nil:
		return p.badNumber(t, floats)
	case t.Form == AsNarrow:
		w.tables[t.Offset] = newNarrowTable(w.tables[t.Offset].PackedWith(as[float32](floats)))
		return nil
	case integers != nil:
		floats = p.Graph.Parameters[t.Parameter].Numbers()
	}
	dst, sound := w.Slab[t.Offset:][:t.Width], true
	switch t.Form {
	case AsMatrix:
		sound = p.layout.matrices[t.Offset].Pack(dst, floats, t.Transposed != columnMajor)
	case AsBias:
		for i, b := range floats {
			dst[i], sound = b+0, sound && graph.IsFinite(b)
		}
	case AsTable:
		if sound = copyFinite(dst, floats); columnMajor {
			graph.Transpose(dst, floats, p.Graph.Parameters[t.Parameter].Columns)
		}
	case AsRow:
		sound = !slices.ContainsFunc(floats, isNaN)
		if stretch(dst, floats); t.Negated {
			negate(dst)
		}
	case asNeutral:
		minusZero := T(math.Copysign(0, -1)) // adding it changes nothing, not even a zero
		fill(dst, [...]T{graph.Shift: minusZero, graph.Scale: 1, graph.Offset: minusZero}[t.slot])
	}
	if !sound && p.Graph.Parameters[t.Parameter].Role != graph.Literal {
		return p.badNumber(t, floats)
	}
	return nil
}

func (p *Program[T]) packIntegers(w *Weights[T], t *PackedTensor, floats []T, integers *kernel.IntegerWeights, columnMajor bool) error {
	var scaling *kernel.FileScaling
	if t.quantization == 0 {
		scaling = new(t.scaling)
	}
	if integers == nil {
		if graph.CheckFinite("", floats) != nil {
			return p.badNumber(t, floats)
		}
		in, out := p.Graph.LayerShape(&graph.Node{Parameter: t.Parameter, Transposed: t.Transposed})
		integers = kernel.Quantize(t.quantization, as[float32](floats), in, out, t.Transposed != columnMajor)
	} else if err := integers.Check(t.quantization, scaling); err != nil {
		return fmt.Errorf("%s: %w", p.describe(t.Parameter), err)
	}
	mapped.Read(4 * len(floats))
	w.integers[t.Offset] = kernel.NewIntegerDense(p.path, integers, t.quantization, scaling)
	return nil
}

func (p *Program[T]) badNumber(t *PackedTensor, floats []T) error {
	if t.Form == AsRow {
		return fmt.Errorf("%s: element %d is NaN", p.describe(t.Parameter), slices.IndexFunc(floats, isNaN))
	}
	what := "weight"
	if t.Form == AsBias {
		what = "bias"
	}
	return fmt.Errorf("%s: %w", p.describe(t.Parameter), graph.CheckFinite(what, floats))
}

// describe names a parameter as its file does, or else by the layer that reads it.
func (p *Program[T]) describe(parameter int) string {
	if name := p.Graph.Parameters[parameter].Name; name != "" {
		return fmt.Sprintf("tensor %.80q", name)
	}
	uses, layer := p.Graph.Uses(), 0
	for i, n := range p.Graph.Nodes {
		switch {
		case uses[i] == 0:
		case n.Kind == graph.Dense || n.Kind == graph.Search:
			if n.Parameter == parameter || n.Bias == parameter {
				return fmt.Sprintf("layer %d", layer)
			}
			layer++
		case n.Kind == graph.Lookup && n.Parameter == parameter:
			return "a table"
		}
	}
	return "a constant"
}

// Rewrite replaces one packed tensor of floats in place, from the parameter's Rows×Columns
// numbers. It does not allocate, and is for weights that nothing is running on.
func (p *Program[T]) Rewrite(w *Weights[T], t PackedTensor, floats []T) error {
	return p.pack(w, &t, floats, nil, false)
}
