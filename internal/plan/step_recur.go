package plan

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// A recurrence runs its body once for each step. The rows of a block advance
// together, so that they share the weights, and each drops out at its end.
//
// What the body reads is prepared for a chunk of steps at a time, in the order
// of use: the first step of every row, then the second. That includes a cell's
// input layer, whose wide outputs are thus still in the cache when they are read.
type recurrence[T dot.Float] struct {
	reverse   bool
	chunk     *nest[T]
	chunkRows int    // about how many steps of all rows a chunk has
	gathered  []feed // from all steps into the chunk
	body      *nest[T]
	viewed    []feed // from the chunk into the body, without a copy

	initial     value // for each row
	state, next value // in the body; they swap places after each step
	states      value // for each step
	stored      graph.StoredStates
}

// A feed is a value, and the place in which a nest finds a part of it.
type feed struct{ whole, part value }

// An activeRow is a row of the block that a recurrence has not finished.
type activeRow struct {
	row          int
	start, steps int // start counts the block's steps before this row
}

// nestInputLayers marks as nested the layers, and slices of them, that only the bodies of recurrences read.
func (p *planner[T]) nestInputLayers() {
	nodes := p.Graph.Nodes
	movable := make([]bool, len(nodes))
	for i, n := range nodes {
		isSlice := n.Kind == graph.Gather && len(n.Operands) == 1 && movable[n.Operands[0]]
		movable[i] = !n.Domain.IsRow() && (n.Kind == graph.Dense || isSlice)
	}
	for _, out := range p.Graph.Outputs {
		movable[out.Node] = false
	}
	for i, n := range slices.Backward(nodes) {
		if p.uses[i] == 0 {
			continue
		}
		p.nested[i] = p.nested[i] || movable[i]
		for _, operand := range n.Operands {
			if !p.nested[i] || n.Domain.IsPairs() || p.sameRows[operand] != p.sameRows[i] {
				movable[operand] = false
			}
		}
	}
}

func (p *planner[T]) recur(n *graph.Node, dst value) {
	state, next := n.Operands[0], n.Operands[1]
	r := &recurrence[T]{reverse: n.Reverse, initial: p.stored(p.Graph.Nodes[state].Operands[0]), states: dst, stored: n.Stored}
	var chunk, body []int
	inBody := map[int]bool{state: true}
	for _, i := range p.body(n.Operands) {
		switch {
		case i == state:
		case slices.ContainsFunc(p.Graph.Nodes[i].Operands, func(operand int) bool { return inBody[operand] }):
			body, inBody[i] = append(body, i), true
		default:
			chunk = append(chunk, i)
		}
	}
	viewed := slices.DeleteFunc(p.operandsOf(body, next), func(i int) bool { return inBody[i] })
	gathered := slices.DeleteFunc(p.operandsOf(chunk, viewed...), func(i int) bool { return p.nested[i] })

	matrixWords := p.matrixWords
	r.chunk = p.inNest(func() {
		r.gathered = p.feed(gathered, p.take)
		p.addNested(chunk, viewed)
	})
	r.chunkRows = blockRows[T](p.plan.regions[r.chunk.region].size, p.matrixWords-matrixWords)
	r.body = p.inNest(func() {
		r.viewed = p.feed(viewed, p.view)
		r.state, r.next = p.take(n.Type, r.initial.width), p.take(n.Type, r.initial.width)
		if p.values[state] = r.state; len(body) == 0 {
			p.stretch(r.next, p.values[next])
			return
		}
		// The last node is next itself.
		p.addNested(body[:len(body)-1], append([]int{state}, p.Graph.Nodes[next].Operands...))
		p.domain = p.Graph.Nodes[next].Domain
		p.compute(next, r.next)
	})
	for j, i := range gathered {
		p.values[i] = r.gathered[j].whole
	}
	p.plan.hasLoop = true
	p.addForRows(r.run)
}

// operandsOf returns, once each and without constants, the operands of some nodes and the others given.
func (p *planner[T]) operandsOf(nodes []int, others ...int) []int {
	all := slices.Clone(others)
	for _, i := range nodes {
		all = append(all, p.Graph.Nodes[i].Operands...)
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(i int) bool { return p.Graph.Nodes[i].Kind == graph.Constant })
}

// feed gives each of some nodes a new value, which the nest at hand then reads.
func (p *planner[T]) feed(nodes []int, newValue func(kind graph.Type, width int) value) (feeds []feed) {
	for _, i := range nodes {
		whole := p.values[i]
		p.values[i] = newValue(whole.kind, whole.width)
		feeds = append(feeds, feed{whole, p.values[i]})
	}
	return feeds
}

func (r *recurrence[T]) run(w *Worker[T], rows int) {
	w.cut(r.body.region, rows)
	w.active = w.active[:0]
	for row := range rows {
		w.active = append(w.active, activeRow{row, w.start(r.states.axis, row), w.length(r.states.axis, row)})
		kernel.CopyLong(w.rowsOf(r.state, row, 1), w.ofRow(r.initial, row))
	}
	for done := 0; ; {
		if r.dropFinished(w, done); len(w.active) == 0 {
			return
		}
		shortest := slices.MinFunc(w.active, func(a, b activeRow) int { return a.steps - b.steps }).steps
		for done < shortest {
			steps := min(shortest-done, pieces(r.chunkRows, len(w.active)))
			r.prepareChunk(w, done, steps)
			for i := range steps {
				if !r.advance(w, done, i) {
					return
				}
				done++
			}
		}
	}
}

// dropFinished removes the rows that have no more steps, and moves the states of the others together.
func (r *recurrence[T]) dropFinished(w *Worker[T], done int) {
	kept := w.active[:0]
	for i, a := range w.active {
		if a.steps > done {
			kernel.CopyLong(w.rowsOf(r.state, len(kept), 1), w.rowsOf(r.state, i, 1))
			kept = append(kept, a)
		}
	}
	states := w.rowsOf(r.state, 0, len(kept))
	w.active = kept
	w.cut(r.body.region, len(kept))
	kernel.CopyLong(w.places[r.state.at], states) // fewer rows move a place down, if at all
}

// prepareChunk computes what the body reads in its next steps. No row can be at fault in that.
func (r *recurrence[T]) prepareChunk(w *Worker[T], done, steps int) {
	rows := len(w.active)
	w.cut(r.chunk.region, steps*rows)
	for _, f := range r.gathered {
		for i, a := range w.active {
			for step := range steps {
				kernel.CopyLong(w.rowsOf(f.part, step*rows+i, 1), r.ofStep(w, f.whole, a, done+step))
			}
		}
	}
	w.runSteps(r.chunk.steps, steps*rows)
}

// advance takes the active rows through one step of the chunk, and reports whether none was at fault.
func (r *recurrence[T]) advance(w *Worker[T], done, inChunk int) bool {
	rows := len(w.active)
	for _, f := range r.viewed {
		w.places[f.part.at] = w.rowsOf(f.whole, inChunk*rows, rows)
	}
	if !w.runSteps(r.body.steps, rows) {
		a := w.active[w.fault.Row]
		w.fault.Row, w.fault.Step = a.row, r.stepAfter(a, done)
		return false
	}
	for i, a := range w.active {
		if !r.stored.OnlyLast || done == a.steps-1 {
			kernel.CopyLong(r.ofStep(w, r.states, a, done), w.rowsOf(r.next, i, 1)[r.stored.From:])
		}
	}
	w.places[r.state.at], w.places[r.next.at] = w.places[r.next.at], w.places[r.state.at]
	return true
}

// stepAfter returns the step that a row takes when it has done some.
func (r *recurrence[T]) stepAfter(a activeRow, done int) int {
	if r.reverse {
		return a.steps - 1 - done
	}
	return done
}

// ofStep returns the words of v for the step that a row takes when it has done some.
func (r *recurrence[T]) ofStep(w *Worker[T], v value, a activeRow, done int) []T {
	if v.shared {
		a.start = 0
	}
	return w.rowsOf(v, a.start+r.stepAfter(a, done), 1)
}
