package plan

import (
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// A product is a layer's matrix, bias and ReLU, in either arithmetic.
type product struct {
	in, out int
	index   int // among the float layers, or the integer ones
	// An integer layer is given these with each call.
	integer bool
	bias    int
	relu    bool
}

func (p *planner[T]) product(node int) *product {
	n := &p.Graph.Nodes[node]
	in, out := p.Graph.LayerShape(n)
	if !p.inOnce || !p.domain.IsRow() {
		p.matrixWords += int64(in) * int64(out)
	}
	if n.IsInteger() {
		return &product{in, out, p.layout.integerLayer(n), true, p.layout.bias(n, out), n.Activation == graph.ReLU}
	}
	return &product{in: in, out: out, index: p.floatLayer(node)}
}

func (l *product) flops() int64 { return 2 * int64(l.in) * int64(l.out) }

// multiply computes the outputs from ≤ o < to of a layer, for each of the rows of x.
func (w *Worker[T]) multiply(l *product, dst, x []T, rows, from, to int) {
	if l.integer {
		w.weights.integers[l.index].Run(as[float32](dst), as[float32](x), w.integerBias(l), l.relu, rows, from, to, w.integerWorkspace())
	} else {
		w.layers[l.index].Run(dst, x, rows, from, to, &w.workspace)
	}
}

func (w *Worker[T]) integerBias(l *product) []float32 {
	return as[float32](w.weights.Slab[l.bias:][:kernel.Padded[T](l.out)])
}

func (p *planner[T]) dense(node int, dst value) {
	n, l := &p.Graph.Nodes[node], p.product(node)
	src, sums, runs := p.allRows(n.Operands[0]), dst, n.Width/l.out
	if n.Activation.Function().OnRows {
		// Softmax in place is slow on short rows: each load overlaps the store of the row before, and waits for it.
		sums = p.borrow(graph.Float, dst.width)
	}
	to, from := sums.at, src.at
	switch index, out := l.index, l.out; {
	case !p.domain.IsRow() || !p.inOnce && out >= 2*kernel.ColumnGrain:
		p.plan.sharedFLOPs = max(p.plan.sharedFLOPs, l.flops()*int64(runs))
		f := p.ending(node)
		p.add(func(w *Worker[T], rows int) {
			if w.group == nil || !w.group.shareLayer(l, f, w.places[to], w.places[from], rows*runs) {
				w.multiply(l, w.places[to], w.places[from], rows*runs, 0, out)
				f.apply(w.places[to])
			}
		})
		if f.function != kernel.Identity {
			return
		}
	case l.integer:
		p.add(func(w *Worker[T], rows int) { w.multiply(l, w.places[to], w.places[from], rows*runs, 0, out) })
	default: // without the call of multiply, whose cost shows on one row of a small layer
		p.add(func(w *Worker[T], rows int) {
			w.layers[index].Run(w.places[to], w.places[from], rows*runs, 0, out, &w.workspace)
		})
	}
	if n.Activation != graph.ReLU && n.Activation != graph.Identity {
		p.activate(node, n.Width, dst, sums)
	}
}

// An ending is a function of each element that follows a layer in the same step,
// so that whoever has computed some outputs applies it while they are in the cache.
type ending[T dot.Float] struct {
	kernels  *kernel.Set[T]
	function kernel.Function
	a, b     T
}

// ending is the identity for ReLU, which the layer applies itself, and for a function of rows.
func (p *planner[T]) ending(node int) *ending[T] {
	f := p.Graph.Nodes[node].Activation
	if f == graph.ReLU || f.Function().OnRows {
		return new(ending[T])
	}
	a, b := f.Arguments()
	return &ending[T]{p.kernels, p.elementFunction(node), T(a), T(b)}
}

func (f *ending[T]) apply(values []T) {
	if f.function != kernel.Identity {
		f.kernels.Apply(f.function, values, values, f.a, f.b)
	}
}

// elementFunction returns the kernel for the activation of a node. It is the
// rough one, whose error is below that of the integers, where only layers read
// the result and a quantised layer comes just before or after. An output is never rough.
func (p *planner[T]) elementFunction(node int) kernel.Function {
	n := &p.Graph.Nodes[node]
	f := n.Activation.Function().Kernel
	if p.feeds == nil {
		p.feeds = layersFed(p.Graph)
	}
	if feeds := p.feeds[node]; feeds&feedsOther == 0 && (feeds&feedsQuantized != 0 || n.Quantization != 0) {
		return f.Rough()
	}
	return f
}

// The kinds of reader that a node can have.
const (
	feedsQuantized = 1 << iota
	feedsOther     // an output, or a node that is not a layer
)

// layersFed returns the kinds of reader that each node has.
func layersFed[T dot.Float](g *graph.Graph[T]) []uint8 {
	uses, feeds := g.Uses(), make([]uint8, len(g.Nodes))
	for _, out := range g.Outputs {
		feeds[out.Node] |= feedsOther
	}
	for i, n := range g.Nodes {
		if n.Kind == graph.Search { // its activation is read by its TopK
			feeds[i] |= feedsOther
		}
		for _, operand := range n.Operands {
			switch {
			case uses[i] == 0:
			case n.Quantization != 0:
				feeds[operand] |= feedsQuantized
			case n.Kind != graph.Dense:
				feeds[operand] |= feedsOther
			}
		}
	}
	return feeds
}
