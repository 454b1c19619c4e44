package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/advancedclimatesystems/gonnx/onnx"

	"github.com/fastforward/fastforward/forward"
)

// The models here spend their time outside dense layers.

func function(inputs, outputs int, write func(g graph, x string) string) model {
	return model{
		inputs:  []port{floatPort(inputName, inputs)},
		outputs: []port{floatPort(outputName, outputs)},
		write:   func(g graph) []string { return []string{write(g, inputName)} },
	}
}

// permutation is x[:, order], for 512 columns in random order.
func permutation() model {
	const width = 512
	var order []int64
	for _, column := range rand.New(rand.NewPCG(1, 0)).Perm(width) {
		order = append(order, int64(column))
	}
	return function(width, width, func(g graph, x string) string { return g.node("Gather", axis(1), x, g.list(order...)) })
}

// elementwise is four rounds of these eight steps, on 256 columns:
//
//	y = abs(relu(y*gain + shift) - x) * 0.5
//	y = clamp(y + x, -3, 3)
func elementwise() model {
	const width = 256
	return function(width, width, func(g graph, x string) string {
		y := x
		for round := range 4 {
			gain, shift := g.floats(normal(2*round, width, 1), width), g.floats(normal(2*round+1, width, 1), width)
			y = g.op("Mul", g.op("Abs", g.op("Sub", g.op("Relu", g.op("Add", g.op("Mul", y, gain), shift)), x)), g.scalar(0.5))
			y = g.op("Clip", g.op("Add", y, x), g.scalar(-3), g.scalar(3))
		}
		return y
	})
}

const pairedVectors = 27

func pairsBy(multiply func(g graph, vectors string) string) model {
	return function(pairedVectors*embedding, pairedVectors*pairedVectors, func(g graph, x string) string {
		return g.node("Flatten", axis(1), multiply(g, g.op("Reshape", x, g.list(-1, pairedVectors, embedding))))
	})
}

// pairsByMatMul is bmm(v, v.transpose(1, 2)), for 27 vectors of 16.
func pairsByMatMul() model { return pairsBy(graph.allPairs) }

// pairsBySum is the same spelled (v[:, :, None] * v[:, None]).sum(-1). ONNX Runtime keeps its MatMul.
func pairsBySum() model {
	m := pairsBy(func(g graph, v string) string {
		return g.sum(g.op("Mul", g.op("Unsqueeze", v, g.list(2)), g.op("Unsqueeze", v, g.list(1))), -1, 0)
	})
	m.forRuntime = pairsByMatMul().write
	return m
}

// pipeline is scikit-learn's SimpleImputer and StandardScaler on six numbers and
// its OneHotEncoder on four text columns, then an MLPClassifier of 100 units. It is
// spelled as skl2onnx writes it, less the label that is picked from the probabilities.
func pipeline() model {
	const numeric = 6
	m := model{outputs: []port{floatPort("probabilities", 2)}}
	for i := range numeric {
		m.inputs = append(m.inputs, floatPort(fmt.Sprint("number", i), 1))
	}
	encoded := 0
	for i, count := range []int{3, 7, 16, 42} {
		p := port{name: fmt.Sprint("text", i), element: onnx.TensorProto_STRING, width: 1}
		for word := range count {
			p.words = append(p.words, fmt.Sprint("category ", word*word))
		}
		slices.Sort(p.words)
		m.inputs, encoded = append(m.inputs, p), encoded+count
	}
	m.write = func(g graph) []string {
		var names, hot []string
		for _, p := range m.inputs[:numeric] {
			names = append(names, p.name)
		}
		means := normal(1, numeric, 0.1)
		filled := g.mlNode("Imputer", slices.Concat(numbers("imputed_value_floats", means), number("replaced_value_float", float32(math.NaN()))),
			g.node("Concat", axis(1), names...))
		scaled := g.mlNode("Scaler", slices.Concat(numbers("offset", means), numbers("scale", normal(2, numeric, 1))), filled)
		for _, p := range m.inputs[numeric:] {
			hot = append(hot, g.oneHot(p))
		}
		x := g.node("Concat", axis(1), scaled, g.op("Reshape", g.node("Concat", axis(-1), hot...), g.list(-1, int64(encoded))))
		x = g.node("Cast", integer("to", int64(onnx.TensorProto_FLOAT)), x)
		for _, l := range perceptron(forward.Sigmoid, numeric+encoded, 100, 1) {
			x = g.op(activationOperators[l.Activation], g.op("Add", g.product(x, l.Weights, l.In), g.floats(l.Bias, 1, l.Out)))
		}
		return []string{g.node("Concat", axis(1), g.op("Sub", g.scalar(1), x), x)}
	}
	return m
}

func (g graph) oneHot(p port) string {
	words := &onnx.AttributeProto{Name: "cats_strings", Type: onnx.AttributeProto_STRINGS}
	for _, word := range p.words {
		words.Strings = append(words.Strings, []byte(word))
	}
	return g.mlNode("OneHotEncoder", append(integer("zeros", 1), words), p.name)
}
