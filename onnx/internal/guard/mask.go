package guard

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
)

// A mask is 1 where the elements of a node may reach an output, and 0 where they cannot. It may
// be narrower than the node, and is then stretched as any operand is: 1 0 stands for 1 1 0 0.
type mask = graph.Value

// everywhere is the mask of all ones, which takes no node.
var everywhere mask

// maxColumns bounds the lists of columns in a pass, beyond which masks cover whole rows.
const maxColumns = 1 << 21

// needed returns where any of its readers needs a node.
func (p *pass[T]) needed(node int) mask {
	m, known := p.masks[node]
	if known || p.unconditional[node] {
		return m
	}
	for _, r := range p.readers[node] {
		next := p.neededBy(r)
		if next == everywhere {
			m = everywhere
			break
		}
		m = p.join(graph.Max, m, next)
	}
	p.masks[node] = m
	return m
}

// neededBy returns where one reader needs its operand.
func (p *pass[T]) neededBy(r reader) mask {
	n, m := &p.Nodes[r.node], p.needed(r.node)
	if p.mayDiscard(r) && p.schedule(n.Operands[0]) {
		chosen := p.isZero(p.b.Value(n.Operands[0]))
		if r.slot == 1 {
			chosen = p.isZero(chosen)
		}
		m = p.join(graph.Min, m, chosen)
	}
	switch {
	case n.Kind.IsAlongAxis() && m != everywhere && (n.Kind != graph.TakeSteps || r.slot != 1):
		return p.forWholeRow(m)
	case m.Width() <= 1:
		return m
	case n.Kind == graph.Gather:
		return p.beforeGather(m, n, r.slot)
	}
	return p.coarsened(m, p.independentParts(n, r.slot))
}

// forWholeRow returns a mask of one element for each row: whether any of m is needed.
func (p *pass[T]) forWholeRow(m mask) mask {
	for !m.Domain().IsRow() {
		m = p.b.Apply(graph.ReLU, p.b.ReduceSteps(graph.Largest, m), 1)
	}
	return p.coarsened(m, 1)
}

func (p *pass[T]) isZero(x graph.Value) mask { return p.b.Combine(graph.IsEqual, x, p.b.Literal(0)) }

// independentParts returns into how many equal parts a node and its operand can be
// cut, so that each part of the node reads only the same part of the operand.
func (p *pass[T]) independentParts(n *graph.Node, slot int) int {
	width := p.Nodes[n.Operands[slot]].Width
	switch {
	case n.Kind == graph.Apply && !n.Activation.Function().OnRows, n.Kind == graph.Pick && slot == 1,
		n.Kind == graph.Combine, n.Kind == graph.Select, n.Kind == graph.Convert, n.Kind == graph.Encode, n.Kind == graph.Lookup:
		return width
	case n.Kind == graph.Apply, n.Kind == graph.Standardize, n.Kind == graph.TopK, n.Kind == graph.Pick, n.Kind == graph.Scatter:
		return p.Nodes[n.Operands[0]].Width / n.Group
	case n.Kind == graph.Reduce:
		return width / (n.Group * n.Stride)
	case n.Kind == graph.Dense:
		in, _ := p.LayerShape(n)
		return width / in
	}
	return 1
}

// join combines two masks of one node, of which the first may be missing.
func (p *pass[T]) join(op graph.Operator, a, b mask) mask {
	if a == everywhere || a == b {
		return b
	}
	if b.Width()%a.Width() != 0 {
		a = p.stretchedFor(a, b.Width())
	}
	return p.b.Combine(op, a, b)
}

// stretchedFor returns m with a width that is a multiple of the given one.
func (p *pass[T]) stretchedFor(m mask, width int) mask {
	common := m.Width()
	for common%width != 0 {
		common += m.Width()
	}
	if common == m.Width() {
		return m
	}
	return p.b.Combine(graph.Min, m, p.b.Literal(slices.Repeat([]T{1}, common)...))
}

// coarsened returns a mask that is the same within each of so many parts.
func (p *pass[T]) coarsened(m mask, parts int) mask {
	if parts%m.Width() == 0 {
		return m
	}
	m = p.stretchedFor(m, parts)
	return p.b.Reduce(graph.Largest, m, m.Width()/parts, 1)
}

// beforeGather returns which columns of an operand are copied to a column that is needed.
func (p *pass[T]) beforeGather(m mask, n *graph.Node, slot int) mask {
	width, stretch := p.Nodes[n.Operands[slot]].Width, n.Width/m.Width()
	if !p.spend(width, 1) {
		return p.coarsened(m, 1)
	}
	copies, most := make([][]int, width), 1
	for _, s := range n.Spans[slot] {
		for at := range s.Length * s.Repeat {
			from, to := s.From+at/s.Repeat, (s.To+at)/stretch
			if list := copies[from]; len(list) == 0 || list[len(list)-1] != to {
				copies[from], most = append(list, to), max(most, len(list)+1)
			}
		}
	}
	if !p.spend(width, most) {
		return p.coarsened(m, 1)
	}
	// Short lists are filled up with the column of a 0 behind the mask.
	columns := slices.Repeat([]int{m.Width()}, width*most)
	for from, list := range copies {
		copy(columns[from*most:], list)
	}
	return p.coarsened(p.b.Gather(p.b.Concat(m, p.b.Literal(0)), columns), width)
}

func (p *pass[T]) spend(lists, length int) bool {
	if length > p.columnsLeft/lists {
		return false
	}
	p.columnsLeft -= lists * length
	return true
}
