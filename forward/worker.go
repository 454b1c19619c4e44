package forward

import (
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/kernel"
)

// A worker is the memory with which one goroutine runs a plan.
type worker[T dot.Float] struct {
	scratch   []T
	workspace kernel.Workspace[T]
}

// A block is some rows on their way through the steps.
type block[T dot.Float] struct {
	buffers [constantBuffer + 1][]T
	rows    int
}

func (b *block[T]) at(p place) []T {
	if p.buffer == constantBuffer {
		return b.buffers[constantBuffer][p.offset:][:p.width]
	}
	return b.buffers[p.buffer][p.offset*b.rows:][:p.width*b.rows]
}

// run computes rows of out. If there is a team, it shares the large layers.
func (w *worker[T]) run(p *plan[T], out, in []T, rows int, t *team[T]) {
	if need := p.scratchWidth * min(rows, p.blockRows); len(w.scratch) < need {
		// A service that only ever runs single rows never pays for a block.
		if rows > 1 {
			need = p.scratchWidth * p.blockRows
		}
		w.scratch = kernel.Aligned[T](need)
	}
	for rows > 0 {
		n := rows
		if rows > p.blockRows {
			n = min(p.blockRows, (rows+1)/2) // the last two blocks are of one size
		}
		w.runBlock(p, &block[T]{[...][]T{in, out, w.scratch, p.constants}, n}, t)
		out, in, rows = out[n*p.outputs:], in[n*p.inputs:], rows-n
	}
}

func (w *worker[T]) runBlock(p *plan[T], b *block[T], t *team[T]) {
	for i := range p.steps {
		s := &p.steps[i]
		dst, src := b.at(s.dst), b.at(s.src[0])
		switch s.kind {
		case denseStep:
			if t == nil || !t.shareLayer(w, s, dst, src, b.rows) {
				s.dense.Run(dst, src, b.rows, 0, s.dst.width, &w.workspace)
			}
		case functionStep:
			p.kernels.Apply(s.function, dst, src, s.a, s.b)
		case normalizeStep:
			p.kernels.Normalize(s.rowFunction, dst, src, s.group, len(dst)/s.group, s.a)
		case reduceStep:
			p.kernels.Reduce(s.rowFunction, dst, src, s.group, s.a)
		case combineStep:
			p.kernels.Combine(s.operator, dst, src, b.at(s.src[1]), b.at(s.src[2]), s.dst.width)
		case copyStep:
			copySpans(dst, src, s, b.rows)
		}
	}
}

func copySpans[T dot.Float](dst, src []T, s *step[T], rows int) {
	srcStride := s.src[0].width
	if s.src[0].buffer == constantBuffer {
		srcStride = 0
	}
	for r := range rows {
		for _, span := range s.spans {
			to, from := dst[r*s.dst.width+span.to:], src[r*srcStride+span.from:][:span.length]
			if span.repeat == 1 {
				copy(to, from)
				continue
			}
			for i, x := range from {
				run := to[i*span.repeat:][:span.repeat]
				for j := range run {
					run[j] = x
				}
			}
		}
	}
}
