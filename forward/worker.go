package forward

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/kernel"
)

// A worker is the memory with which one goroutine runs a plan.
type worker[T dot.Float] struct {
	scratch   []T
	rows      int           // the height of the block that operands is cut for
	operands  []operands[T] // for each step
	workspace kernel.Workspace[T]
}

// operands are a step's places as slices, or nil for the input and the output.
// Cutting them anew for every call would add 5% to one row of a small network.
type operands[T dot.Float] struct {
	dst []T
	src [3][]T
}

// run computes rows of out. If there is a team, it shares the large layers.
func (w *worker[T]) run(p *plan[T], out, in []T, rows int, t *team[T]) {
	for rows > p.blockRows {
		n := min(p.blockRows, (rows+1)/2) // the last two blocks are of one size
		w.run(p, out[:n*p.outputs], in[:n*p.inputs], n, t)
		out, in, rows = out[n*p.outputs:], in[n*p.inputs:], rows-n
	}
	if rows != w.rows {
		w.prepare(p, rows)
	}
	resolve := func(s []T, at place) []T {
		switch at.buffer {
		case inputBuffer:
			return in
		case outputBuffer:
			return out
		}
		return s
	}
	for i := range p.steps {
		s, o := &p.steps[i], &w.operands[i]
		dst, src := resolve(o.dst, s.dst), resolve(o.src[0], s.src[0])
		switch s.kind {
		case denseStep:
			if t == nil || !t.shareLayer(w, s, dst, src, rows) {
				s.dense.Run(dst, src, rows, 0, s.dst.width, &w.workspace)
			}
		case functionStep:
			p.kernels.Apply(s.function, dst, src, s.a, s.b)
		case normalizeStep:
			p.kernels.Normalize(s.rowFunction, dst, src, s.group, len(dst)/s.group, s.a)
		case reduceStep:
			p.kernels.Reduce(s.rowFunction, dst, src, s.group, s.a)
		case combineStep:
			p.kernels.Combine(s.operator, dst, src, resolve(o.src[1], s.src[1]), resolve(o.src[2], s.src[2]), s.dst.width)
		case affineStep:
			p.kernels.Affine(dst, src, o.src[1], s.relu)
		case copyStep:
			copySpans(dst, src, s, rows)
		}
	}
}

func (w *worker[T]) prepare(p *plan[T], rows int) {
	if len(w.scratch) < p.scratchWidth*rows {
		room := p.blockRows
		if rows == 1 { // a service that only ever runs single rows never pays for a block
			room = 1
		}
		w.scratch = kernel.Aligned[T](p.scratchWidth * room)
	}
	cut := func(at place) []T {
		switch at.buffer {
		case scratchBuffer:
			return w.scratch[at.offset*rows:][:at.width*rows]
		case constantBuffer:
			return p.constants[at.offset:][:at.width]
		}
		return nil
	}
	w.rows, w.operands = rows, slices.Grow(w.operands[:0], len(p.steps))
	for i := range p.steps {
		s := &p.steps[i]
		w.operands = append(w.operands, operands[T]{cut(s.dst), [...][]T{cut(s.src[0]), cut(s.src[1]), cut(s.src[2])}})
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
