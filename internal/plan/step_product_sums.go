package plan

import (
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// minProductSums is the fewest sums in a row that repay a call for each row.
const minProductSums = 8

// findProductSums inlines the product in each sum of products, and the gathers
// that feed it whole runs. Spelled out, all pairs of 27 embeddings would be
// three values that are each 27 times as wide as the embeddings.
func (p *planner[T]) findProductSums() {
	nodes := p.Graph.Nodes
	for i, n := range nodes {
		if p.uses[i] == 0 || n.Kind != graph.Reduce || n.Reduction != graph.Sum || n.Type != graph.Float ||
			n.Stride != 1 || n.Width < minProductSums || n.Group > kernel.MaxRunLength {
			continue
		}
		at := n.Operands[0]
		if nodes[at].Kind != graph.Combine || nodes[at].Operator != graph.Mul || !p.isOnlyReader(i, at) {
			continue
		}
		for _, factor := range nodes[at].Operands {
			if f := &nodes[factor]; p.isOnlyReader(at, factor) && f.Width == nodes[at].Width && gathersRuns(f, n.Group) && !p.inlined[f.Operands[0]] {
				p.inlined[factor], p.inlined[at] = true, true
			}
		}
	}
}

// gathersRuns reports whether each run of a length in n is a slice of its only operand.
func gathersRuns(n *graph.Node, length int) bool {
	if n.Kind != graph.Gather || len(n.Operands) != 1 {
		return false
	}
	for _, span := range n.Spans[0] {
		if span.To%length != 0 || span.Length%length != 0 {
			return false
		}
	}
	return true
}

func (p *planner[T]) productSums(n *graph.Node, dst value) {
	factors := p.Graph.Nodes[n.Operands[0]].Operands
	a, aStarts := p.runsOf(factors[0], n.Width, n.Group)
	b, bStarts := p.runsOf(factors[1], n.Width, n.Group)
	sums := p.kernels.NewProductSums(aStarts, bStarts, n.Group, a.width, b.width)
	p.add(func(w *Worker[T], _ int) { sums.Run(w.places[dst.at], w.places[a.at], w.places[b.at], &w.workspace) })
}

// runsOf returns the value that holds a factor's runs, and where each starts in it.
func (p *planner[T]) runsOf(factor, count, length int) (v value, starts []int) {
	spans := []kernel.Span{{Length: count * length}}
	if n := &p.Graph.Nodes[factor]; p.inlined[factor] {
		v, spans = p.operand(n.Operands[0]), n.Spans[0]
	} else {
		v = p.widened(factor, count*length)
	}
	starts = make([]int, count)
	for _, span := range spans {
		for i := 0; i < span.Length; i += length {
			starts[(span.To+i)/length] = span.From + i
		}
	}
	return v, starts
}
