package plan

import (
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

func (p *planner[T]) gather(n *graph.Node, dst value) {
	var lookups []part
	for i, operand := range n.Operands {
		if p.inlined[operand] {
			lookups = append(lookups, part{node: operand, column: n.Spans[i][0].To})
		} else {
			p.copy(n.Spans[i], dst, p.operand(operand))
		}
	}
	if lookups != nil {
		p.lookUp(dst, lookups)
	}
}

// stretch fills dst by repeating each element of src, and returns dst.
func (p *planner[T]) stretch(dst, src value) value {
	p.copy([]kernel.Span{{Length: src.width, Repeat: dst.width / src.width}}, dst, src)
	return dst
}

func (p *planner[T]) copy(spans []kernel.Span, dst, src value) {
	to, from := dst.at, src.at
	if dst.kind == graph.Float {
		c := p.kernels.NewCopy(spans, dst.width, src.width)
		p.add(func(w *Worker[T], rows int) { c.Run(w.places[to], w.places[from], rows) })
		return
	}
	c := p.movers.NewCopy(spans, dst.width, src.width)
	p.add(func(w *Worker[T], rows int) { c.Run(as[float64](w.places[to]), as[float64](w.places[from]), rows) })
}

// findInlined spares a recommender two copies for each of its tables. A lookup
// that is only concatenated writes straight into the result, and one whose ids
// are a slice reads them where they are.
func (p *planner[T]) findInlined() {
	nodes := p.Graph.Nodes
	p.inlined = make([]bool, len(nodes))
	for i, n := range nodes {
		for j, operand := range n.Operands {
			if p.uses[i] == 0 || !p.isOnlyReader(i, operand) {
				continue
			}
			switch o := &nodes[operand]; {
			case n.Kind == graph.Gather && o.Kind == graph.Lookup:
				p.inlined[operand] = len(n.Spans[j]) == 1 && n.Spans[j][0].Length == o.Width
			case n.Kind == graph.Lookup && o.Kind == graph.Gather:
				p.inlined[operand] = len(o.Spans) == 1 && len(o.Spans[0]) == 1 && !p.inlined[o.Operands[0]]
			}
		}
	}
}

// isOnlyReader reports whether a node could compute one of its operands itself.
func (p *planner[T]) isOnlyReader(node, operand int) bool {
	return p.uses[operand] == 1 && p.sameRows[operand] == p.sameRows[node]
}
