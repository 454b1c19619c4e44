package main

import (
	"slices"

	"github.com/fastforward/fastforward/bench"
	"github.com/fastforward/fastforward/forward"
)

const (
	inputName   = "input"
	outputName  = "output"
	normEpsilon = 1e-5
)

// activationOperators gives each activation's ONNX operator.
var activationOperators = map[forward.Activation]string{
	forward.ReLU:    "Relu",
	forward.Tanh:    "Tanh",
	forward.Sigmoid: "Sigmoid",
	forward.Softmax: "Softmax",
	forward.GELU:    "Gelu",
}

// A layer with a gain closes a residual block of two layers: the block's input
// is added to the layer's output, and the sum goes through LayerNorm.
type layer struct {
	forward.Layer[float32]
	gain, shift []float32
}

func (l layer) closesBlock() bool { return l.gain != nil }

func layersOf(w bench.Workload) []layer {
	var layers []layer
	for _, l := range bench.Layers[float32](w) {
		layers = append(layers, layer{Layer: l})
	}
	return layers
}

// perceptron returns layers with ReLU between them.
func perceptron(output forward.Activation, widths ...int) []layer {
	return layersOf(bench.Workload{Widths: widths, Hidden: forward.ReLU, Output: output})
}

func stack(layers []layer, zeros float64) model {
	in := floatPort(inputName, layers[0].In)
	in.zeros = zeros
	return model{
		inputs:  []port{in},
		outputs: []port{floatPort(outputName, layers[len(layers)-1].Out)},
		write:   func(g graph) []string { return []string{g.stack(inputName, layers)} },
		layers:  layers,
	}
}

// residual returns a layer from the inputs to width, then residual blocks that
// widen to twice that and back, then a layer to the outputs.
func residual(inputs, width, blocks, outputs int) model {
	layers := perceptron(forward.Identity,
		slices.Concat([]int{inputs, width}, slices.Repeat([]int{2 * width, width}, blocks), []int{outputs})...)
	for block := 1; block <= blocks; block++ {
		l := &layers[2*block]
		l.Activation = forward.Identity
		l.gain, l.shift = bench.Vectors[float32](width)
		for i, g := range l.gain {
			l.gain[i] = 1 + g/10 // training leaves gains near one
		}
	}
	return stack(layers, 0)
}

// stack writes layers as PyTorch exports them: a Gemm with transposed weights for each.
func (g graph) stack(x string, layers []layer) string {
	values := []string{x}
	for i, l := range layers {
		var y string
		if g.int8 {
			y = g.op("Add", g.product(values[i], l.Weights, l.In), g.floats(l.Bias, l.Out))
		} else {
			y = g.node("Gemm", integer("transB", 1), values[i], g.floats(l.Weights, l.Out, l.In), g.floats(l.Bias, l.Out))
		}
		if l.Activation != forward.Identity {
			y = g.op(activationOperators[l.Activation], y)
		}
		if l.closesBlock() {
			y = g.node("LayerNormalization", number("epsilon", normEpsilon),
				g.op("Add", y, values[i-1]), g.floats(l.gain, l.Out), g.floats(l.shift, l.Out))
		}
		values = append(values, y)
	}
	return values[len(layers)]
}
