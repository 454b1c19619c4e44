package plan

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// A recurrence runs its body once for each step. The rows of a block advance
// together, so that they share the weights, and each drops out at its end.
type recurrence[T dot.Float] struct {
	body    *nest[T]
	reverse bool
	inputs  []loopInput
	initial value // for each row
	state   value // in the nest, like next
	next    value
	states  value // for each step
}

// A loopInput is a value for all steps, and the place of one step of each row in the nest.
type loopInput struct{ all, now value }

func (p *planner[T]) recur(n *graph.Node, dst value) {
	state, next := n.Operands[0], n.Operands[1]
	r := &recurrence[T]{reverse: n.Reverse, initial: p.stored(p.Graph.Nodes[state].Operands[0]), states: dst}
	body := slices.DeleteFunc(p.body(n.Operands), func(i int) bool { return i == state })
	read := []int{next}
	for _, i := range body {
		read = append(read, p.Graph.Nodes[i].Operands...)
	}
	slices.Sort(read)
	read = slices.DeleteFunc(slices.Compact(read), func(i int) bool { return p.nested[i] || p.Graph.Nodes[i].Kind == graph.Constant })
	r.body = p.inNest(func() {
		for _, i := range read {
			all := p.values[i]
			p.values[i] = p.take(all.kind, all.width)
			r.inputs = append(r.inputs, loopInput{all, p.values[i]})
		}
		r.state = p.take(n.Type, n.Width)
		p.values[state] = r.state
		p.addNested(body, []int{next})
		r.next = p.values[next]
	})
	for j, i := range read {
		p.values[i] = r.inputs[j].all
	}
	p.plan.hasLoop = true
	p.addForRows(r.run)
}

func (r *recurrence[T]) run(w *Worker[T], rows int) {
	w.active = w.active[:0]
	for row := range rows {
		w.active = append(w.active, row)
	}
	for done := 0; ; done++ {
		w.active = slices.DeleteFunc(w.active, func(row int) bool { return w.length(r.states.axis, row) <= done })
		if len(w.active) == 0 {
			return
		}
		w.cut(r.body.region, len(w.active))
		for i, row := range w.active {
			step := r.stepAfter(w, row, done)
			for _, in := range r.inputs {
				copyStep(w.places[in.now.at], i, w.ofRow(in.all, row), step, wordsOf[T](in.all))
			}
			if done == 0 {
				copyStep(w.places[r.state.at], i, w.ofRow(r.initial, row), 0, r.state.width)
			} else {
				copyStep(w.places[r.state.at], i, w.ofRow(r.states, row), r.stepAfter(w, row, done-1), r.state.width)
			}
		}
		if !w.runSteps(r.body.steps, len(w.active)) {
			w.fault.Row = w.active[w.fault.Row]
			w.fault.Step = r.stepAfter(w, w.fault.Row, done)
			return
		}
		for i, row := range w.active {
			copyStep(w.ofRow(r.states, row), r.stepAfter(w, row, done), w.places[r.next.at], i, r.state.width)
		}
	}
}

// stepAfter returns the step that a row takes when it has done some.
func (r *recurrence[T]) stepAfter(w *Worker[T], row, done int) int {
	if r.reverse {
		return w.length(r.states.axis, row) - 1 - done
	}
	return done
}

func copyStep[T dot.Float](dst []T, to int, src []T, from, words int) {
	kernel.CopyLong(dst[to*words:][:words], src[from*words:])
}
