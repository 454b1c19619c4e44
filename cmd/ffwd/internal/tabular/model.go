package tabular

import (
	"slices"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
	"github.com/fastforward/fastforward/train"
)

func (o Options) newModel(features []feature, target target[float32], opts []forward.Option) (*forward.Network[float32], error) {
	b := graph.NewBuilder[float32]()
	x := encode(b, features, o.hidden() != nil)
	for _, l := range train.Layers[float32](slices.Concat([]int{x.Width()}, o.hidden(), []int{target.width}), o.Activation, forward.Identity, o.Seed) {
		matrix := b.Parameter(graph.Parameter[float32]{Role: graph.Trained, Rows: l.Out, Columns: l.In, Floats: l.Weights})
		x = b.Apply(graph.Activation(l.Activation), b.Dense(x, graph.Layer{Matrix: matrix, Bias: b.Floats(graph.Trained, l.Bias...)}), l.Out)
	}

	g, err := b.Finish(decode(b, x, target), graph.Classifier{Classes: target.classes})
	if err != nil {
		return nil, err
	}
	settings, err := network.NewSettings(opts)
	if err != nil {
		return nil, err
	}
	model, err := network.New(g, settings)
	return (*forward.Network[float32])(model), err
}

// encode adds an input for each feature, and returns the row for the first
// layer. A number is measured in deviations from its mean, which also fills its
// gaps. A text is a 1 among zeros, or only zeros if its category is not known.
// With squash, a column that has a long tail also gets a [closeUp].
func encode(b *graph.Builder[float32], features []feature, squash bool) graph.Value {
	var numbers, parts []graph.Value
	var means, scales []float32
	var bulk closeUp
	for _, f := range features {
		if f.cells != nil {
			known := f.categories
			if !slices.Contains(known, "") { // which tells readers that a cell may be empty
				known = append(slices.Clip(known), "")
			}
			position := b.Encode(b.Texts(len(known), known...), b.Input(f.name, graph.Text, 1), false)
			parts = append(parts, graph.Value((*forward.Graph[float32])(b).OneHot(forward.Value(position), len(f.categories))))
			continue
		}
		mean, deviation := moments(f.numbers, 1)
		scale := float32(1 / deviation)
		if !graph.IsFinite(scale) {
			scale = 0 // nothing was learnt of how a constant column matters
		}
		if squash {
			bulk.consider(len(numbers), f.numbers, mean, deviation)
		}
		numbers, means, scales = append(numbers, b.Input(f.name, graph.Float, 1)), append(means, float32(mean)), append(scales, scale)
	}
	if numbers != nil {
		x := b.Concat(numbers...)
		x = b.Select(b.Combine(graph.IsEqual, x, x), x, b.Constant(b.Floats(graph.Fixed, means...)))
		parts = append(parts, rescale(b, x, means, scales))
		if bulk.columns != nil {
			parts = append(parts, bulk.encode(b, x))
		}
	}
	return b.Concat(parts...)
}

// rescale returns (x - centres) × scales.
func rescale(b *graph.Builder[float32], x graph.Value, centres, scales []float32) graph.Value {
	return b.Combine(graph.Mul, b.Combine(graph.Sub, x, b.Constant(b.Floats(graph.Fixed, centres...))), b.Constant(b.Floats(graph.Fixed, scales...)))
}

// decode turns the last layer into probabilities, or into each target in its own units.
func decode(b *graph.Builder[float32], y graph.Value, target target[float32]) (outputs []graph.Output) {
	if target.classes != nil {
		return []graph.Output{{Name: "probabilities", Value: b.Apply(graph.Softmax, y, target.width)}}
	}
	for i, name := range target.names {
		mean, deviation := moments(target.want[i:], target.width)
		scaled := b.Combine(graph.Mul, b.Slice(y, i, i+1), b.Constant(b.Floats(graph.Fixed, float32(deviation))))
		outputs = append(outputs, graph.Output{Name: name, Value: b.Combine(graph.Add, scaled, b.Constant(b.Floats(graph.Fixed, float32(mean))))})
	}
	return outputs
}
