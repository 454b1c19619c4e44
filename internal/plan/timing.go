package plan

import (
	"slices"
	"strings"
	"time"
)

// A Timing is what the steps of one node have cost so far.
type Timing struct {
	Name, Node string // as of an [Operation]; Name includes the nodes that it computes on the way
	Time       time.Duration
	FLOPs      float64
	Runs       int // each of which has read the clock twice
}

// Timed returns a program for the same weights whose steps add to timings, which
// has one for each node. It is for one goroutine at a time, and has no RowsPlan.
func (p *Program[T]) Timed() (timed *Program[T], timings []Timing) {
	timed = &Program[T]{
		Graph: p.Graph, path: p.path, kernels: p.kernels, movers: p.movers, layout: p.layout, tables: p.tables,
		timings: make([]Timing, len(p.Graph.Nodes)),
	}
	timed.sharing.Store(new(map[string]*Plan[T]{}))
	timed.Plan = timed.newPlan(p.Graph, make([]byte, len(p.Graph.Inputs)))
	return timed, timed.timings
}

// computeTimed is [planner.compute], with the node's steps joined into one that times them.
func (p *planner[T]) computeTimed(node int, dst value) {
	list := &p.plan.steps
	if p.inOnce {
		list = &p.plan.once
	}
	first := len(*list)
	p.compute(node, dst)
	steps, timing := slices.Clone((*list)[first:]), &p.timings[node]

	var names []string
	var work []workload
	for _, i := range p.computedBy(node) {
		n := &p.Graph.Nodes[i]
		if work = append(work, workload{workDomain(p.Graph, i), flops(p.Graph, n)}); !slices.Contains(names, name(n)) {
			names = append(names, name(n))
		}
	}
	timing.Name, timing.Node = strings.Join(names, "+"), p.Graph.Nodes[node].Name
	epoch := time.Now() // time.Since reads one clock, and time.Now two
	*list = append((*list)[:first], func(w *Worker[T], rows int) {
		start := time.Since(epoch)
		w.runSteps(steps, rows)
		timing.Time += time.Since(epoch) - start
		timing.Runs++
		for _, each := range work {
			timing.FLOPs += float64(each.flops) * float64(w.call.RowsOf(each.domain, w.firstRow, w.firstRow+rows))
		}
	})
}

// computedBy returns a node after those that have no steps of their own because it computes them.
func (p *planner[T]) computedBy(node int) (nodes []int) {
	operands := p.Graph.Nodes[node].Operands
	for _, operand := range operands {
		if p.inlined[operand] {
			nodes = append(nodes, p.computedBy(operand)...)
		}
	}
	return slices.Concat(nodes, p.body(operands), []int{node})
}
