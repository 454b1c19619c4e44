package tabular

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
	"github.com/fastforward/fastforward/train"
)

// A Lesson is a model, and the rows that it is to learn from.
type Lesson[T dot.Float] struct {
	model *forward.Network[T]
	in    []forward.Data // for each of the model's inputs
	target[T]
	locate func(error) error // turns a RowError into one about a place in the file

	options Options
	isNew   bool
}

// New makes an untrained model to suit a table.
func New(text *table.Text, o Options, warn func([]string), opts ...forward.Option) (*Lesson[float32], error) {
	l := &Lesson[float32]{options: o, isNew: true, locate: func(err error) error { return err }}
	targets, err := o.targetColumns(text)
	if err == nil {
		l.target, err = newTarget(text, targets, o.Task)
	}
	if err != nil {
		return nil, err
	}
	features, err := o.readFeatures(text, targets, warn)
	if err != nil {
		return nil, err
	}
	for _, f := range features {
		l.in = append(l.in, f.data())
	}
	l.model, err = o.newModel(features, l.target, opts)
	return l, err
}

// Further reads the target for a model that exists. [Lesson.SetInputs] must follow.
func Further[T dot.Float](model *forward.Network[T], text *table.Text, o Options) (*Lesson[T], error) {
	l := &Lesson[T]{model: model, options: o}
	columns, err := o.targetColumns(text)
	if err == nil {
		l.target, err = targetFor(model, text, columns, o.Task)
	}
	return l, err
}

// SetInputs gives the rows that go with the target.
func (l *Lesson[T]) SetInputs(rows *batch.Rows[T], locate func(error) error) error {
	if rows.Count != l.rows() {
		return fmt.Errorf("there are %d rows of inputs, but %d of the target", rows.Count, l.rows())
	}
	l.in, l.locate = rows.Data(), locate
	return nil
}

// Model returns the network that Fit trains.
func (l *Lesson[T]) Model() *forward.Network[T] { return l.model }

// Fit leaves the model with the best weights, also when ctx ends.
func (l *Lesson[T]) Fit(ctx context.Context, progress func(train.Progress)) (train.History, error) {
	var opts []train.Option
	if layer := l.options.FreezeBefore; layer != nil {
		opts = append(opts, train.FreezeBefore(*layer))
	}
	o, s := l.options.recipe(l.rows(), l.isNew)
	s.Progress = progress
	pupil, in, want, err := l.pupil()
	if err != nil {
		return train.History{}, err
	}
	trainer, err := train.New(pupil, l.loss, o, opts...)
	if err != nil {
		return train.History{}, err
	}
	history, stopped := trainer.FitFields(ctx, in, want, s)
	if stopped != nil && !errors.Is(stopped, context.Canceled) {
		return history, l.locate(stopped)
	}
	weights, err := trainer.Weights()
	if err == nil {
		err = l.model.SetWeights(weights)
	}
	if err != nil {
		return history, err
	}
	return history, stopped
}

// pupil returns a network with the model's weights that is better to train, and its rows.
func (l *Lesson[T]) pupil() (n *forward.Network[T], in []forward.Data, want []T, err error) {
	model := (*network.Network[T])(l.model)
	g, want := model.Graph(), l.want
	if l.loss == train.SquaredError {
		if g, want, err = l.standardized(g); err != nil {
			return nil, nil, nil, err
		}
	}
	in = joinInputs(g, l.in, l.rows())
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
		if port.Width == 1 && uses[port.Node] == 1 && isSound {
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
