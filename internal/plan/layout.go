package plan

import (
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// A Form is how the numbers of a parameter are laid out.
type Form uint8

// The forms.
const (
	AsRow      Form = iota // in order, each repeated to fill Width, and perhaps Negated
	AsBias                 // in order, with +0 for -0
	AsTable                // in order
	AsMatrix               // packed by [kernel.Dense], perhaps Transposed
	AsIntegers             // not in the slab, but in a [kernel.IntegerDense]
	AsNarrow               // not in the slab, but in a [kernel.Table]
	asNeutral              // no parameter: what a term of an affine step is when it is absent
)

// A PackedTensor is one copy of a parameter in [Weights]. Most parameters have one,
// whatever the number of nodes that read them.
type PackedTensor struct {
	Parameter int
	Form      Form
	Offset    int // in the slab, or among the integer layers or the narrow tables

	Width      int // in the slab, without padding
	Negated    bool
	Transposed bool

	quantization graph.Quantization
	scaling      kernel.FileScaling
	slot         int // of an absent term
}

// A layout places every number that the steps read. All of a program's plans
// ask for the same things, so only the first one changes it.
type layout[T dot.Float] struct {
	size     int
	tensors  []PackedTensor
	offsets  map[PackedTensor]int     // by the packed tensor without its offset
	terms    map[int]int              // by node
	matrices map[int]*kernel.Dense[T] // by offset
	layers   []layer[T]
	layerOf  map[int]int // by node
	integers int
	narrow   map[int]int // the indices of the narrow tables, by parameter

	tiny *kernel.TinyStack[T]
}

// A layer tells a [Worker] how to bind a float layer's kernel to its numbers.
type layer[T dot.Float] struct {
	shape         *kernel.Dense[T]
	weights, bias int
	relu          bool
}

func (l *layout[T]) reserve(words int) (offset int) {
	offset, l.size = l.size, int(min(int64(l.size)+int64(kernel.Padded[T](words)), maxWords+1))
	return offset
}

// row returns the offset of a packed tensor of Width words, which it makes if need be.
func (l *layout[T]) row(t PackedTensor) int {
	return l.find(t, func() int { return l.reserve(t.Width) })
}

func (l *layout[T]) find(t PackedTensor, place func() int) int {
	offset, ok := l.offsets[t]
	if !ok {
		if l.offsets == nil {
			l.offsets = map[PackedTensor]int{}
		}
		offset = place()
		l.offsets[t], t.Offset = offset, offset
		l.tensors = append(l.tensors, t)
	}
	return offset
}

// bias returns the offset of a layer's bias, or of zeros.
func (l *layout[T]) bias(n *graph.Node, out int) int {
	return l.row(PackedTensor{Parameter: n.Bias, Form: AsBias, Width: out})
}

// affineTerms returns the offset of three rows side by side, as the kernel takes them.
func (l *layout[T]) affineTerms(g *graph.Graph[T], node int) int {
	n := &g.Nodes[node]
	if offset, ok := l.terms[node]; ok {
		return offset
	}
	offset := l.reserve(3 * n.Width)
	var rows [3]PackedTensor
	for slot := range rows {
		rows[slot] = PackedTensor{Parameter: graph.None, Form: asNeutral, slot: slot}
	}
	for i, term := range n.Terms {
		rows[term.Slot] = PackedTensor{Parameter: g.Nodes[n.Operands[1+i]].Parameter, Negated: term.Negated}
	}
	for slot, t := range rows {
		t.Offset, t.Width = offset+slot*n.Width, n.Width
		l.tensors = append(l.tensors, t)
	}
	if l.terms == nil {
		l.terms = map[int]int{}
	}
	l.terms[node] = offset
	return offset
}

// floatLayer returns the index, among the layers, of the layer that a node computes.
func (p *Program[T]) floatLayer(node int) int {
	l, n := &p.layout, &p.Graph.Nodes[node]
	if i, ok := l.layerOf[node]; ok {
		return i
	}
	if l.layerOf == nil {
		l.layerOf, l.matrices = map[int]int{}, map[int]*kernel.Dense[T]{}
	}
	in, out := p.Graph.LayerShape(n)
	shape := p.kernels.NewDense(in, out)
	weights := l.row(PackedTensor{Parameter: n.Parameter, Form: AsMatrix, Width: shape.Size(), Transposed: n.Transposed})
	l.matrices[weights], l.layerOf[node] = &shape, len(l.layers)
	l.layers = append(l.layers, layer[T]{&shape, weights, l.bias(n, out), n.Activation == graph.ReLU})
	return len(l.layers) - 1
}

// integerLayer returns the index in [Weights] of the matrix that a node computes with.
func (l *layout[T]) integerLayer(n *graph.Node) int {
	t := PackedTensor{Parameter: n.Parameter, Form: AsIntegers, Transposed: n.Transposed, quantization: n.Quantization}
	if n.Scaling != nil {
		t.scaling = *n.Scaling
	}
	return l.find(t, func() int { l.integers++; return l.integers - 1 })
}

// placeNarrowTables runs before any plan is made, while the graph still has its numbers.
func (l *layout[T]) placeNarrowTables(g *graph.Graph[T]) {
	l.narrow = map[int]int{}
	for _, n := range g.Nodes {
		if n.Kind != graph.Lookup {
			continue
		}
		if table := g.Parameters[n.Parameter].Narrow; table != nil && table.Columns <= kernel.MaxTableColumns {
			l.narrow[n.Parameter] = l.find(PackedTensor{Parameter: n.Parameter, Form: AsNarrow}, func() int { return len(l.narrow) })
		}
	}
}

func (p *Program[T]) finishLayout() {
	l := &p.layout
	// A matrix that is quantised transposed, or in two ways, keeps its floats too:
	// saved as one set of integers, it would not load back to the same bits.
	seen := map[int]bool{}
	for _, t := range l.tensors {
		if t.quantization != 0 {
			if parameter := &p.Graph.Parameters[t.Parameter]; parameter.Integer == nil && (t.Transposed || seen[t.Parameter]) {
				l.row(PackedTensor{Parameter: t.Parameter, Form: AsTable, Width: parameter.Size()})
			}
			seen[t.Parameter] = true
		}
	}
	l.tiny = p.asTinyStack()
}

// PackedTensors returns where the parameters lie in the slab of [Weights]. A trainer
// that owns its weights may update them there. Callers must not change the list.
func (p *Program[T]) PackedTensors() []PackedTensor { return p.layout.tensors }

// Matrix returns the layout of a packed tensor whose form is AsMatrix.
func (p *Program[T]) Matrix(t PackedTensor) *kernel.Dense[T] { return p.layout.matrices[t.Offset] }
