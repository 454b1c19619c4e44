package plan

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// A nest is steps that another step runs again and again, on a few rows at a time.
//
// Values for each pair of steps would take quadratic memory, so they are never
// stored whole: each node that reads one has a nest that computes it for a strip
// of outer steps. The body of a recurrence is a nest that runs once for each step.
type nest[T dot.Float] struct {
	region int
	steps  []step[T]
}

// findNested marks the nodes that only nests compute, and counts for the others
// how often they are read, where a nest's reads count as those of its owner.
func (p *planner[T]) findNested() {
	g := p.Graph
	if p.nested = g.InLoop(); len(g.Axes) == 0 {
		return
	}
	for i, n := range g.Nodes {
		p.nested[i] = p.nested[i] || n.Domain.IsPairs()
	}
	p.nestInputLayers()
	alive := p.uses
	p.uses = make([]int, len(g.Nodes))
	count := func(operands []int) {
		for _, read := range p.reads(operands) {
			p.uses[read]++
		}
	}
	for i, n := range g.Nodes {
		if alive[i] > 0 && !p.nested[i] {
			count(n.Operands)
		}
	}
	for _, out := range g.Outputs {
		count([]int{out.Node})
	}
}

// body returns, in order, the nested nodes that it takes to compute some operands.
func (p *planner[T]) body(operands []int) (nodes []int) {
	seen := map[int]bool{}
	for open := slices.Clone(operands); len(open) > 0; open = open[1:] {
		if i := open[0]; p.nested[i] && !seen[i] {
			seen[i], nodes, open = true, append(nodes, i), append(open, p.Graph.Nodes[i].Operands...)
		}
	}
	slices.Sort(nodes)
	return nodes
}

// reads returns the operands with each nested one replaced by the stored values that it comes from.
func (p *planner[T]) reads(operands []int) []int {
	isNested := func(i int) bool { return p.nested[i] }
	if !slices.ContainsFunc(operands, isNested) {
		return operands
	}
	all := slices.Clone(operands)
	for _, i := range p.body(operands) {
		all = append(all, p.Graph.Nodes[i].Operands...)
	}
	return slices.DeleteFunc(all, isNested)
}

// inNest returns a nest of the steps that plan adds. The values that it takes are in the nest's region.
func (p *planner[T]) inNest(plan func()) *nest[T] {
	n := &nest[T]{region: len(p.plan.regions)}
	p.plan.regions = append(p.plan.regions, &region{nested: true})
	domain, temporary := p.domain, p.temporary
	p.nest, p.temporary = n, nil
	plan()
	p.nest, p.domain, p.temporary = nil, domain, temporary
	return n
}

// addNested adds the steps of some nested nodes, and keeps the values of those that are wanted afterwards.
func (p *planner[T]) addNested(nodes, wanted []int) {
	uses := map[int]int{}
	for _, i := range wanted {
		uses[i]++
	}
	for _, i := range nodes {
		for _, operand := range p.Graph.Nodes[i].Operands {
			uses[operand]++
		}
	}
	for _, i := range nodes {
		n := &p.Graph.Nodes[i]
		p.domain = n.Domain
		p.compute(i, p.take(n.Type, n.Width))
		for _, operand := range n.Operands {
			if uses[operand]--; uses[operand] == 0 && p.nested[operand] {
				p.release(p.values[operand])
			}
		}
	}
}

// A strip is some outer steps of one row, each paired with all of the row's inner steps.
type strip struct {
	row          int
	first, outer int
	inner        int
}

const (
	stripWords = 1 << 20 // about what a strip's values may take together
	// tallestStrip is enough outer steps to repay packing the keys and values for each strip.
	tallestStrip = 192
)

// inStrips calls do for each strip of a domain, after the nest has computed its
// values for it. The steps of an axis are paired with their row, in one strip.
func (w *Worker[T]) inStrips(n *nest[T], d graph.Domain, rows int, do func(s strip)) {
	for row := range rows {
		outer, inner := w.length(d.Outer, row), w.length(d.Inner, row)
		height := outer
		if words := w.plan.regions[n.region].size * inner; words > 0 {
			height = pieces(outer, max(pieces(outer, max(min(stripWords/words, tallestStrip), 1)), 1))
		}
		for first := 0; first < outer; first += height {
			w.strip = strip{row, first, min(height, outer-first), inner}
			w.cut(n.region, w.strip.outer*inner)
			if inner > 0 && !w.runSteps(n.steps, w.strip.outer*inner) {
				w.fault.Row, w.fault.Step = row, w.fault.Row%inner
				return
			}
			do(w.strip)
		}
	}
}

// pairs returns a nest that computes a node, if it is one of pairs, and its value.
func (p *planner[T]) pairs(node int) (n *nest[T], v value) {
	wanted := []int{node}
	n = p.inNest(func() { p.addNested(p.body(wanted), wanted) })
	return n, p.stored(node)
}
