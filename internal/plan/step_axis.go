package plan

import (
	"math"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// This file has the steps that compute along an axis. Those that only move steps are in step_moves.go.

func (p *planner[T]) positions(dst value) {
	if dst.kind == graph.Int {
		p.forEachRow(func(w *Worker[T], row int) { countUp(as[int64](w.ofRow(dst, row))) })
	} else {
		p.forEachRow(func(w *Worker[T], row int) { countUp(w.ofRow(dst, row)) })
	}
}

func countUp[E element](dst []E) {
	for i := range dst {
		dst[i] = E(i)
	}
}

func (p *planner[T]) reduceSteps(n *graph.Node, dst value) {
	pairs, src := p.pairs(n.Operands[0])
	kernels, r, d, words := p.kernels, n.Reduction, p.Graph.Nodes[n.Operands[0]].Domain, wordsOf[T](dst)
	ofNothing := emptyReduction[T](r, n.Type)
	p.addForRows(func(w *Worker[T], rows int) {
		w.inStrips(pairs, d, rows, func(s strip) {
			if out := w.ofRow(dst, s.row)[s.first*words:][:s.outer*words]; s.inner == 0 {
				repeat(out, ofNothing)
			} else {
				reduce(kernels, r, dst.kind, out, w.ofRow(src, s.row), s.inner, dst.width)
			}
		})
	})
}

// emptyReduction returns the words of what a reduction makes of no steps.
func emptyReduction[T dot.Float](r graph.Reduction, kind graph.Type) []T {
	switch {
	case r == graph.ProductOf:
		return wordsFor[T](1, kind)
	case r != graph.Largest:
		return wordsFor[T](0, kind)
	case kind == graph.Int:
		return wordsFor[T](math.MinInt64, kind)
	}
	return wordsFor[T](math.Inf(-1), kind)
}

func (p *planner[T]) runningSum(n *graph.Node, dst value) {
	src := p.stored(n.Operands[0])
	if dst.kind == graph.Int {
		p.forEachRow(func(w *Worker[T], row int) {
			addUp(as[int64](w.ofRow(dst, row)), as[int64](w.ofRow(src, row)), dst.width)
		})
	} else {
		p.forEachRow(func(w *Worker[T], row int) { addUp(w.ofRow(dst, row), w.ofRow(src, row), dst.width) })
	}
}

func addUp[E element](dst, src []E, width int) {
	for i, x := range src {
		if dst[i] = x; i >= width {
			dst[i] += dst[i-width]
		}
	}
}
