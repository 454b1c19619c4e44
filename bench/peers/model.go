package main

import (
	"slices"

	"github.com/fastforward/fastforward/bench"
	"github.com/fastforward/fastforward/forward"
)

const normEpsilon = 1e-5

// A model is the description from which every library builds its network.
type model struct {
	layers []layer
	zeros  float64 // the share of inputs that are zero
}

// A layer with a gain closes a residual block of two layers: the block's input
// is added to the layer's output, and the sum goes through LayerNorm.
type layer struct {
	forward.Layer[float32]
	gain, shift []float32
}

func (l layer) closesBlock() bool { return l.gain != nil }

func (m model) inputs() int  { return m.layers[0].In }
func (m model) outputs() int { return m.layers[len(m.layers)-1].Out }

// flops counts the multiplications and additions of one row's dense layers.
func (m model) flops() float64 {
	total := 0
	for _, l := range m.layers {
		total += 2 * l.In * l.Out
	}
	return float64(total)
}

func stack(w bench.Workload) model {
	m := model{zeros: w.Zeros}
	for _, l := range bench.Layers[float32](w) {
		m.layers = append(m.layers, layer{Layer: l})
	}
	return m
}

// residual returns a layer from the inputs to width, then residual blocks that
// widen to twice that and back, then a layer to the outputs.
func residual(inputs, width, blocks, outputs int) model {
	widths := slices.Concat([]int{inputs, width}, slices.Repeat([]int{2 * width, width}, blocks), []int{outputs})
	m := stack(bench.Workload{Widths: widths, Hidden: forward.ReLU})
	for block := 1; block <= blocks; block++ {
		l := &m.layers[2*block]
		l.Activation = forward.Identity
		l.gain, l.shift = bench.Vectors[float32](width)
		for i, g := range l.gain {
			l.gain[i] = 1 + g/10 // training leaves gains near one
		}
	}
	return m
}

// network builds m with fastforward.
func (m model) network(opts ...forward.Option) (*forward.Network[float32], error) {
	g := forward.NewGraph[float32](m.inputs())
	values := []forward.Value{g.Input()}
	for i, l := range m.layers {
		y := g.Dense(values[i], l.Layer)
		if l.closesBlock() {
			y = g.Standardize(g.Combine(forward.Add, y, values[i-1]), l.Out, normEpsilon)
			y = g.Combine(forward.Add, g.Combine(forward.Mul, y, g.Constant(l.gain...)), g.Constant(l.shift...))
		}
		values = append(values, y)
	}
	return g.Build(values[len(m.layers)], opts...)
}
