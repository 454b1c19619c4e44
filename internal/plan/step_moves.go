package plan

import (
	"math"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// These steps move the steps of a row about. They copy words, so each serves all types.

// repeat fills dst with copies of a pattern.
func repeat[T dot.Float](dst, pattern []T) {
	filled := min(len(pattern), len(dst))
	for kernel.CopyLong(dst[:filled], pattern); filled < len(dst); filled *= 2 {
		kernel.CopyLong(dst[filled:min(2*filled, len(dst))], dst)
	}
}

func (p *planner[T]) spread(n *graph.Node, dst value) {
	switch src, words := p.stored(n.Operands[0]), wordsOf[T](dst); {
	case !n.Domain.IsPairs():
		p.repeatInEachRow(dst, src)
	case n.AsOuter:
		p.add(func(w *Worker[T], _ int) {
			s := w.strip
			steps := w.ofRow(src, s.row)[s.first*words:]
			for i := range s.outer {
				repeat(w.places[dst.at][i*s.inner*words:][:s.inner*words], steps[i*words:][:words])
			}
		})
	default:
		p.add(func(w *Worker[T], _ int) { repeat(w.places[dst.at], w.ofRow(src, w.strip.row)) })
	}
}

// repeatInEachRow fills each row's part of dst with copies of its part of src, and returns dst.
func (p *planner[T]) repeatInEachRow(dst, src value) value {
	p.forEachRow(func(w *Worker[T], row int) { repeat(w.ofRow(dst, row), w.ofRow(src, row)) })
	return dst
}

func (p *planner[T]) takeSteps(node int, dst value) {
	n := &p.Graph.Nodes[node]
	x, at := p.stored(n.Operands[0]), p.stored(n.Operands[1])
	p.forEachRow(func(w *Worker[T], row int) {
		if at.kind == graph.Int {
			takeSteps(w, node, row, w.ofRow(dst, row), x, as[int64](w.ofRow(at, row)), at.width)
		} else {
			takeSteps(w, node, row, w.ofRow(dst, row), x, w.ofRow(at, row), at.width)
		}
	})
}

func takeSteps[T dot.Float, ID element](w *Worker[T], node, row int, dst []T, x value, at []ID, width int) {
	src, steps, words := w.ofRow(x, row), w.length(x.axis, row), wordsOf[T](x)
	for i, id := range at {
		switch step, ok := position(id, steps); {
		case ok:
			kernel.CopyLong(dst[i*words:][:words], src[step*words:])
		case isNaN(id) && x.kind == graph.Float:
			fill(dst[i*words:][:words], T(math.NaN()))
		default:
			f := outside(node, row, i%width, id, steps)
			f.Step = i / width
			w.fail(f)
			return
		}
	}
}

func (p *planner[T]) joinSteps(n *graph.Node, dst value) {
	parts := make([]value, len(n.Operands))
	for i, operand := range n.Operands {
		parts[i] = p.stored(operand)
	}
	p.forEachRow(func(w *Worker[T], row int) {
		out := w.ofRow(dst, row)
		for _, part := range parts {
			steps := w.ofRow(part, row)
			kernel.CopyLong(out[:len(steps)], steps)
			out = out[len(steps):]
		}
	})
}

func (p *planner[T]) window(n *graph.Node, dst value) {
	kernels, src, s, padding := p.kernels, p.stored(n.Operands[0]), *n.Sliding, wordsFor[T](n.Sliding.Fill, n.Type)
	words := wordsOf[T](src)
	width, run := s.Size*words, 1 // a run is the steps of a window that lie side by side
	if s.Dilation == 1 {
		run = s.Size
	}
	p.forEachRow(func(w *Worker[T], row int) {
		out, x, steps, windows := w.ofRow(dst, row), w.ofRow(src, row), w.length(src.axis, row), w.length(dst.axis, row)
		// The windows from ≤ i < to need no padding.
		from := min(pieces(max(s.Before, 0), s.Stride), windows)
		to := max(min(pieces(max(steps+s.Before-(s.Size-1)*s.Dilation, 0), s.Stride), windows), from)
		for k := 0; k < s.Size && from < to; k += run {
			first := from*s.Stride - s.Before + k*s.Dilation
			kernels.CopyRows(out[from*width+k*words:], x[first*words:], to-from, run*words, width, s.Stride*words)
		}
		for _, edge := range [2][2]int{{0, from}, {to, windows}} {
			for i := edge[0]; i < edge[1]; i++ {
				for k := range s.Size {
					if part, step := out[i*width+k*words:][:words], i*s.Stride-s.Before+k*s.Dilation; step >= 0 && step < steps {
						kernel.CopyLong(part, x[step*words:])
					} else {
						repeat(part, padding)
					}
				}
			}
		}
	})
}

func (p *planner[T]) regroup(n *graph.Node, dst value) {
	if n.Domain.IsRow() {
		p.toRuns(dst, n.Operands[0], n.Group)
	} else {
		p.fromRuns(dst, p.stored(n.Operands[0]), n.Group)
	}
}

// fromRuns fills the steps of dst from src, whose rows are [runs][steps][the rest].
func (p *planner[T]) fromRuns(dst, src value, runs int) value {
	kernels, run := p.kernels, wordsOf[T](dst)/runs
	p.forEachRow(func(w *Worker[T], row int) {
		steps := w.length(dst.axis, row)
		transposeRuns(kernels, w.ofRow(dst, row), w.ofRow(src, row), runs, steps, runs, run)
	})
	return dst
}

// toRuns is the reverse of fromRuns, for a node of steps or of pairs.
func (p *planner[T]) toRuns(dst value, node, runs int) {
	pairs, src := p.pairs(node)
	kernels, d, run := p.kernels, p.Graph.Nodes[node].Domain, wordsOf[T](src)/runs
	p.addForRows(func(w *Worker[T], rows int) {
		row, done := 0, 0 // the words of dst before that row, since dst may be one of pairs
		w.inStrips(pairs, d, rows, func(s strip) {
			for ; row < s.row; row++ {
				done += w.length(d.Outer, row) * w.length(d.Inner, row) * runs * run
			}
			all := w.length(d.Outer, row) * s.inner
			transposeRuns(kernels, w.places[dst.at][done+s.first*s.inner*run:], w.ofRow(src, row), s.outer*s.inner, runs, all, run)
		})
	})
}

// transposeRuns transposes a matrix whose elements are runs of words. The rows of dst are dstStride runs apart.
func transposeRuns[T dot.Float](kernels *kernel.Set[T], dst, src []T, rows, columns, dstStride, run int) {
	switch {
	case rows == 0 || columns == 0:
	case columns == 1 || rows == 1 && dstStride == 1:
		kernel.CopyLong(dst[:rows*columns*run], src)
	case run == 1:
		kernels.Transpose(dst, src, rows, columns, dstStride, columns)
	default:
		for c := range columns {
			kernels.CopyRows(dst[c*dstStride*run:], src[c*run:], rows, run, run, columns*run)
		}
	}
}
