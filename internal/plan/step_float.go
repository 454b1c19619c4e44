package plan

import (
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// activate applies the activation of a node.
func (p *planner[T]) activate(node, group int, dst, src value) {
	activation := p.Graph.Nodes[node].Activation
	if f := activation.Function(); f.OnRows {
		p.normalize(f.RowKernel, group, 0, dst, src)
		return
	}
	a, b := activation.Arguments()
	kernels, f, to, from := p.kernels, p.elementFunction(node), dst.at, src.at
	p.add(func(w *Worker[T], _ int) { kernels.Apply(f, w.places[to], w.places[from], T(a), T(b)) })
}

func (p *planner[T]) normalize(f kernel.RowFunction, group int, epsilon T, dst, src value) {
	kernels, groups, to, from := p.kernels, dst.width/group, dst.at, src.at
	p.add(func(w *Worker[T], rows int) {
		kernels.Normalize(f, w.places[to], w.places[from], group, rows*groups, epsilon)
	})
}

func (p *planner[T]) affine(node int, dst value) {
	n := &p.Graph.Nodes[node]
	terms := p.newValue(place[T]{buffer: weightsBuffer, offset: p.layout.affineTerms(p.Graph, node)}, graph.Float, 3*n.Width).at
	kernels, relu, to, from := p.kernels, n.Activation == graph.ReLU, dst.at, p.allRows(n.Operands[0]).at
	p.add(func(w *Worker[T], _ int) { kernels.Affine(w.places[to], w.places[from], w.places[terms], relu) })
}

func (p *planner[T]) lstmCell(n *graph.Node, dst value) {
	kernels, cell, next := p.kernels, n.Cell, dst.at
	state, a, b := p.allRows(n.Operands[0]).at, p.allRows(n.Operands[1]).at, p.allRows(n.Operands[2]).at
	p.add(func(w *Worker[T], _ int) {
		kernels.StepLSTM(cell, w.places[next], w.places[state], w.places[a], w.places[b])
	})
}

func (p *planner[T]) combine(node int, dst value) {
	n := &p.Graph.Nodes[node]
	a, b := p.widened(n.Operands[0], n.Width), p.widened(n.Operands[1], n.Width)
	if a.kind == graph.Int {
		p.combineIntegers(node, dst, a, b)
	} else {
		p.combineFloats(graph.Operators[n.Operator].Kernel, dst, a, b, a)
	}
}

func (p *planner[T]) choose(node int, dst value) {
	n := &p.Graph.Nodes[node]
	condition, a, b := p.widened(n.Operands[0], n.Width), p.widened(n.Operands[1], n.Width), p.widened(n.Operands[2], n.Width)
	if n.Type == graph.Float {
		p.combineFloats(kernel.Select, dst, condition, a, b)
	} else {
		p.chooseIntegers(node, dst, condition, a, b)
	}
}

func (p *planner[T]) combineFloats(op kernel.Operator, dst, a, b, c value) {
	kernels, width, to, i, j, k := p.kernels, dst.width, dst.at, a.at, b.at, c.at
	p.add(func(w *Worker[T], _ int) {
		kernels.Combine(op, w.places[to], w.places[i], w.places[j], w.places[k], width)
	})
}

func (p *planner[T]) reduce(n *graph.Node, dst value) {
	if p.inlined[n.Operands[0]] {
		p.productSums(n, dst)
		return
	}
	kernels, r, group, stride, to, from := p.kernels, n.Reduction, n.Group, n.Stride, dst.at, p.allRows(n.Operands[0]).at
	p.add(func(w *Worker[T], _ int) { reduce(kernels, r, dst.kind, w.places[to], w.places[from], group, stride) })
}

// reduce reduces blocks of group×stride elements of a type along their first axis.
func reduce[T dot.Float](kernels *kernel.Set[T], r graph.Reduction, kind graph.Type, dst, src []T, group, stride int) {
	switch {
	case kind == graph.Int:
		reduceInOrder(r, as[int64](dst), as[int64](src), group, stride)
	case r == graph.Sum:
		kernels.ReduceAcross(kernel.Sum, dst, src, group, stride, 1)
	case r == graph.Mean:
		kernels.ReduceAcross(kernel.Sum, dst, src, group, stride, T(group))
	case r == graph.Largest:
		kernels.ReduceAcross(kernel.Largest, dst, src, group, stride, 1)
	default:
		reduceInOrder(r, dst, src, group, stride)
	}
}

func (p *planner[T]) matMul(n *graph.Node, dst value) {
	kernels, s, to, a, b := p.kernels, n.Product, dst.at, p.allRows(n.Operands[0]).at, p.allRows(n.Operands[1]).at
	p.add(func(w *Worker[T], _ int) {
		kernels.MatMul(w.places[to], w.places[a], w.places[b], s.M, s.K, s.N, s.Transposed, &w.workspace)
	})
}

func (p *planner[T]) topK(n *graph.Node, dst value) {
	kernels, group, k, to, from := p.kernels, n.Group, n.K, dst.at, p.allRows(n.Operands[0]).at
	p.add(func(w *Worker[T], _ int) { kernels.TopK(w.places[to], w.places[from], group, k) })
}
