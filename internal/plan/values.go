package plan

import (
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// A value is a place together with what it holds.
type value struct {
	at    int // an index of Plan.places
	width int
	kind  graph.Type
	axis  graph.Axis // whose steps are its rows, if any

	once   bool // it has one row, which serves for all
	shared bool // it has the steps of one row of the batch, which serve for all
	nested bool // it is in the region of a nest
}

func (p *planner[T]) newValue(at place[T], kind graph.Type, width int) value {
	at.words = width * words[T](kind)
	p.plan.places = append(p.plan.places, at)
	return value{at: len(p.plan.places) - 1, width: width, kind: kind, once: at.buffer >= onceBuffer}
}

func (p *planner[T]) callerValue(node int, once bool) value {
	n := &p.Graph.Nodes[node]
	v := p.newValue(place[T]{buffer: callerBuffer}, n.Type, n.Width)
	v.axis, v.once, v.shared = n.Domain.Inner, once && n.Domain.IsRow(), once && !n.Domain.IsRow()
	return v
}

func (p *planner[T]) take(kind graph.Type, width int) value {
	size := width * words[T](kind)
	switch {
	case p.nest != nil:
		v := p.takeIn(p.nest.region, kind, width)
		v.nested = true
		return v
	case !p.domain.IsRow():
		v := p.takeIn(p.regionOf(p.domain.Inner, p.inOnce), kind, width)
		v.axis, v.shared = p.domain.Inner, p.inOnce
		return v
	case p.inOnce:
		return p.newValue(place[T]{buffer: onceBuffer, offset: p.once.take(kernel.Padded[T](size))}, kind, width)
	}
	return p.newValue(place[T]{buffer: rowBuffer, offset: p.rows.take(kernel.Padded[T](size))}, kind, width)
}

func (p *planner[T]) takeIn(region int, kind graph.Type, width int) value {
	r := p.plan.regions[region]
	v := p.newValue(place[T]{buffer: regionBuffer, region: int32(region), offset: r.take(width * words[T](kind))}, kind, width)
	r.places = append(r.places, v.at)
	return v
}

// borrow is take for a value that only the node at hand needs.
func (p *planner[T]) borrow(kind graph.Type, width int) value {
	v := p.take(kind, width)
	p.temporary = append(p.temporary, v)
	return v
}

func (p *planner[T]) release(v value) {
	switch at := p.plan.places[v.at]; at.buffer {
	case rowBuffer:
		p.rows.release(at.offset, kernel.Padded[T](at.words))
	case regionBuffer:
		p.plan.regions[at.region].release(at.offset, at.words)
	case onceBuffer:
		p.once.release(at.offset, kernel.Padded[T](at.words))
	}
}

// stored returns the value of a node as it is, for a step that reads it through [Worker.ofRow].
func (p *planner[T]) stored(node int) value {
	if p.Graph.Nodes[node].Kind == graph.Constant {
		return p.operand(node)
	}
	return p.values[node]
}

// operand returns the value of a node with a row for each of the domain at hand, or with one row for all.
func (p *planner[T]) operand(node int) value { return p.widened(node, p.Graph.Nodes[node].Width) }

// widened is operand with each element repeated to fill a width.
func (p *planner[T]) widened(node, width int) value {
	n := &p.Graph.Nodes[node]
	switch {
	case n.Kind == graph.Constant && n.Type == graph.Float:
		offset := p.layout.row(PackedTensor{Parameter: n.Parameter, Width: width})
		return p.newValue(place[T]{buffer: weightsBuffer, offset: offset}, n.Type, width)
	case n.Kind == graph.Constant:
		ints := p.Graph.Parameters[n.Parameter].Ints
		if width > len(ints) {
			ints = stretch(make([]int64, width), ints)
		}
		return p.newValue(place[T]{buffer: fixedBuffer, fixed: as[T](ints)}, n.Type, width)
	}
	v := p.values[node]
	if v.shared && !p.inOnce {
		v = p.repeatInEachRow(p.borrow(n.Type, n.Width), v)
	}
	if n.Width < width {
		return p.stretch(p.borrow(n.Type, width), v)
	}
	return v
}

// allRows is operand for a step that cannot read one row for all.
func (p *planner[T]) allRows(node int) value {
	v := p.operand(node)
	if v.once && (!p.inOnce || !p.domain.IsRow()) {
		return p.stretch(p.borrow(v.kind, v.width), v)
	}
	return v
}

// stride is the number of elements from one row of v to the next.
func (v value) stride() int {
	if v.once {
		return 0
	}
	return v.width
}

// view returns a value for a nest, whose owner points it at the rows of another.
func (p *planner[T]) view(kind graph.Type, width int) value {
	v := p.newValue(place[T]{buffer: viewBuffer}, kind, width)
	v.nested = true
	return v
}
