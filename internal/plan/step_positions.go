package plan

import (
	"math"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// A placing is a Pick or a Scatter: it moves elements within runs, at computed positions.
type placing struct {
	node        int
	group       int // elements in a run
	count       int // positions for each run
	width       int // positions in a row
	holdsFloats bool
	combine     bool
	op          graph.Operator
}

func (p *planner[T]) placing(node int) (s *placing, x, at value) {
	n := &p.Graph.Nodes[node]
	x, at = p.allRows(n.Operands[0]), p.allRows(n.Operands[1])
	return &placing{node, n.Group, at.width / (x.width / n.Group), at.width, n.Type == graph.Float, n.Accumulate, n.Operator}, x, at
}

func (p *planner[T]) pick(node int, dst value) {
	s, x, at := p.placing(node)
	if s.holdsFloats {
		p.add(func(w *Worker[T], _ int) { pick(w, s, w.places[dst.at], w.places[x.at], at) })
	} else {
		p.add(func(w *Worker[T], _ int) { pick(w, s, w.ints(dst.at), w.ints(x.at), at) })
	}
}

func (p *planner[T]) scatter(node int, dst value) {
	s, x, at := p.placing(node)
	updates := p.allRows(p.Graph.Nodes[node].Operands[2])
	p.stretch(dst, x)
	if s.holdsFloats {
		p.add(func(w *Worker[T], _ int) { scatter(w, s, w.places[dst.at], w.places[updates.at], at) })
	} else {
		p.add(func(w *Worker[T], _ int) { scatter(w, s, w.ints(dst.at), w.ints(updates.at), at) })
	}
}

// notANumber stands for a position that is NaN.
const notANumber = -1

// resolve returns where position i of the block lies within its run. It reports false after a fault.
func resolve[T dot.Float](w *Worker[T], s *placing, at value, i int) (int, bool) {
	if at.kind == graph.Int {
		return resolveOne(w, s, w.ints(at.at)[i], i)
	}
	return resolveOne(w, s, w.places[at.at][i], i)
}

func resolveOne[T dot.Float, ID element](w *Worker[T], s *placing, id ID, i int) (int, bool) {
	if isNaN(id) && s.holdsFloats {
		return notANumber, true
	}
	j, ok := position(id, s.group)
	if !ok {
		w.fail(outside(s.node, i/s.width, i%s.width, id, s.group))
	}
	return j, ok
}

func pick[T dot.Float, E element](w *Worker[T], s *placing, dst, x []E, at value) {
	for i := range dst {
		switch j, ok := resolve(w, s, at, i); {
		case !ok:
			return
		case j == notANumber:
			dst[i] = E(math.NaN())
		default:
			dst[i] = x[i/s.count*s.group+j]
		}
	}
}

func scatter[T dot.Float, E element](w *Worker[T], s *placing, dst, updates []E, at value) {
	for first := 0; first < len(updates); first, dst = first+s.count, dst[s.group:] {
		spoiled := false
		for i := first; i < first+s.count; i++ {
			switch j, ok := resolve(w, s, at, i); {
			case !ok:
				return
			case j == notANumber:
				spoiled = true
			default:
				dst[j] = updated(s, dst[j], updates[i])
			}
		}
		if spoiled {
			fill(dst[:s.group], E(math.NaN()))
		}
	}
}

func updated[E element](s *placing, old, update E) E {
	switch {
	case !s.combine:
		return update
	case s.op == graph.Add:
		return old + update
	case s.op == graph.Mul:
		return old * update
	case s.op == graph.Min:
		return min(old, update)
	}
	return max(old, update)
}
