package plan

import (
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// A workload is the arithmetic for each row of a domain.
type workload struct {
	domain graph.Domain
	flops  int64
}

// cost returns how long a node takes for a row, as the arithmetic that a layer does in that time.
func cost[T dot.Float](g *graph.Graph[T], n *graph.Node) int64 {
	const perElement, perID = 8, 512 // a pass through the cache, and a share of a miss
	switch n.Kind {
	case graph.Dense, graph.Search, graph.MatMul, graph.Scores, graph.Mix:
		return flops(g, n)
	case graph.Lookup:
		return perElement*int64(n.Width) + perID*int64(g.Nodes[n.Operands[0]].Width)
	}
	return perElement * max(flops(g, n), int64(n.Width))
}

func (p *Plan[T]) addFLOPs(d graph.Domain, flops int64) {
	if d.IsRow() {
		p.flops += flops
		return
	}
	for i := range p.workloads {
		if p.workloads[i].domain == d {
			p.workloads[i].flops += flops
			return
		}
	}
	p.workloads = append(p.workloads, workload{d, flops})
}

// flops returns the arithmetic in the rows from ≤ r < to of a call.
func (c *Call[T]) flops(from, to int) float64 {
	total := float64(c.Plan.flops) * float64(to-from)
	for _, w := range c.Plan.workloads {
		total += float64(w.flops) * float64(c.RowsOf(w.domain, from, to))
	}
	return total
}

// WorthSharing is [Plan.WorthSharing] for a call, whose rows may have steps.
func (c *Call[T]) WorthSharing(rows int) bool {
	return c.Plan.WorthSharing(rows) || c.Plan.workloads != nil && c.flops(0, rows) >= 2*minSharedFLOPs
}
