package tabular

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
	"github.com/fastforward/fastforward/train"
)

// pupil returns a network with the model's weights that is better to train, and its rows.
func (l *Lesson[T]) pupil() (n *forward.Network[T], in []forward.Data, want []T, err error) {
	model := (*network.Network[T])(l.model)
	g, want := model.Graph(), l.want
	if l.loss == train.SquaredError {
		if g, want, err = l.standardized(g); err != nil {
			return nil, nil, nil, err
		}
	}
	in = joinInputs(g, l.in.Data(), l.rows())
	pupil, err := network.Compile(g, model.Settings())
	return (*forward.Network[T])(pupil), in, want, err
}

// standardized measures each output in deviations of its target, so that the
// targets count alike, and their units cannot overflow or starve the optimizer.
func (l *Lesson[T]) standardized(g *graph.Graph[T]) (*graph.Graph[T], []T, error) {
	b, scales, want := graph.Resume(g), make([]T, l.width), slices.Clone(l.want)
	for i := range scales {
		_, deviation := moments(l.want[i:], l.width)
		if scales[i] = T(1 / deviation); !graph.IsFinite(scales[i]) {
			scales[i] = 1
		}
	}
	for i := range want {
		want[i] *= scales[i%l.width]
	}
	var outputs []graph.Value
	for _, out := range g.Outputs {
		if out.Type == graph.Float {
			outputs = append(outputs, b.Value(out.Node))
		}
	}
	g, err := b.Finish([]graph.Output{{Value: b.Combine(graph.Mul, b.Concat(outputs...), b.Literal(scales...))}}, graph.Classifier{})
	return g, want, err
}

// joinInputs makes one input of many that g only puts side by side. A shuffled
// row is then one read from memory, not one for each column.
func joinInputs[T dot.Float](g *graph.Graph[T], in []forward.Data, rows int) []forward.Data {
	uses, columns := g.Uses(), map[int][]T{}
	for i, port := range g.Inputs {
		values := network.Values[T](in[i], graph.Float)
		// A row at fault must still be found under the name of its column.
		isSound := !slices.ContainsFunc(values, func(x T) bool { return !graph.IsFinite(x) && (x == x || !port.FillsGaps) })
		if port.Width == 1 && port.Axis == "" && uses[port.Node] == 1 && isSound {
			columns[port.Node] = values
		}
	}
	node := slices.IndexFunc(g.Nodes, func(n graph.Node) bool {
		return n.Kind == graph.Gather && n.Width == len(n.Operands) && !slices.ContainsFunc(n.Operands, func(i int) bool { return columns[i] == nil })
	})
	if node < 0 {
		return in
	}
	n := g.Nodes[node]
	joined := make([]T, rows*n.Width)
	for i, operand := range n.Operands {
		for r, x := range columns[operand] {
			joined[r*n.Width+n.Spans[i][0].To] = x
		}
	}
	var ports []graph.Port
	var data []forward.Data
	for i, port := range g.Inputs {
		switch {
		case port.Node == n.Operands[0]:
			port.Node, port.Width, port.FillsGaps = node, n.Width, true
			ports, data = append(ports, port), append(data, forward.Floats(port.Name, joined))
		case !slices.Contains(n.Operands, port.Node):
			ports, data = append(ports, port), append(data, in[i])
		}
	}
	g.Inputs, g.Nodes[node] = ports, graph.Node{Kind: graph.Input, Width: n.Width}
	return data
}
