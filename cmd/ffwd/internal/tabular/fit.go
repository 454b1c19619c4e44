package tabular

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
	"github.com/fastforward/fastforward/train"
)

// Fit leaves the model with the best weights, also when ctx ends.
func (j *Job[T]) Fit(ctx context.Context, progress func(train.Progress)) (train.History, error) {
	var opts []train.Option
	if layer := j.options.FreezeBefore; layer != nil {
		opts = append(opts, train.FreezeBefore(*layer))
	}
	if j.options.Balance {
		if j.loss == train.SquaredError {
			return train.History{}, cli.Usagef("--balance needs a target of classes")
		}
		opts = append(opts, train.ClassWeights(j.balancedWeights()...))
	}
	o, s := j.options.recipe(j.files[0].end, j.isNew)
	s.Progress, s.HeldOut = progress, j.heldOut
	net, in, want, err := j.trainable()
	if err != nil {
		return train.History{}, err
	}
	trainer, err := train.New(net, j.loss, o, opts...)
	if err == nil && !j.isNew {
		j.before, err = j.predict(j.judged())
	}
	if err != nil {
		return train.History{}, err
	}
	history, stopped := trainer.FitFields(ctx, in, want, s)
	if stopped != nil && !errors.Is(stopped, context.Canceled) {
		return history, j.locate(stopped, nil)
	}
	weights, err := trainer.Weights()
	if err == nil {
		err = j.model.SetWeights(weights)
	}
	return history, cmp.Or(err, stopped)
}

// balancedWeights makes each class, or yes and no, count alike in the training rows.
func (j *Job[T]) balancedWeights() []float64 {
	weights := j.means(j.training())
	for i, share := range weights {
		switch {
		case share == 0 || share == 1:
			weights[i] = 1
		case j.loss == train.CrossEntropy:
			weights[i] = 1 / (share * float64(j.width))
		default:
			weights[i] = (1 - share) / share
		}
	}
	return weights
}

// trainable returns a network with the model's weights, in a form that trains faster and more evenly, and its rows.
func (j *Job[T]) trainable() (n *forward.Network[T], in []forward.Data, want []T, err error) {
	model := (*network.Network[T])(j.model)
	g, want := model.Graph(), j.want
	if j.loss == train.SquaredError {
		if g, want, err = j.standardized(g); err != nil {
			return nil, nil, nil, err
		}
	}
	in = joinInputs(g, j.in.Data(), j.rows())
	compiled, err := network.Compile(g, model.Settings())
	return (*forward.Network[T])(compiled), in, want, err
}

// standardized measures each output in deviations of its target, so that the
// targets count alike, and their units cannot overflow or starve the optimizer.
func (j *Job[T]) standardized(g *graph.Graph[T]) (*graph.Graph[T], []T, error) {
	b, scales, want := graph.Resume(g), make([]T, j.width), slices.Clone(j.want)
	for i := range scales {
		_, deviation := moments(j.want[i:], j.width)
		if scales[i] = T(1 / deviation); !graph.IsFinite(scales[i]) {
			scales[i] = 1
		}
	}
	for i := range want {
		want[i] *= scales[i%j.width]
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
