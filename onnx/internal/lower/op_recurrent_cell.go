package lower

import (
	"slices"
	"strings"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// cell returns the weights and functions of one direction.
func (r *recurrence) cell(direction int, activations []func(graph.Value) graph.Value) *graph.Cell {
	directions, gates := len(r.reversed), r.kind.Gates()
	// layer returns one of some equal parts of the input layer, which is side 0, or the recurrent one.
	layer := func(side, part, parts int) graph.Layer {
		matrix := r.matrixOf(r.in[inputWeights+side], direction*parts+part, directions*parts)
		l := graph.Layer{Matrix: r.parameter(matrix, graph.Float, graph.Trained, gates*r.hidden/parts), Bias: graph.None}
		if biases := r.optional(biasesInput); biases != nil {
			l.Bias = r.parameter(r.matrixOf(biases, (2*direction+side)*parts+part, 2*directions*parts), graph.Float, graph.Trained, 1)
		}
		r.budget.spend(1, layerBytes)
		return l
	}
	c := &graph.Cell{Kind: r.kind, Hidden: r.hidden, Input: layer(0, 0, 1), Order: [4]int{0, 1, 2, 3}}
	parts := 1
	if r.kind == graph.GRU && !r.flag("linear_before_reset", false) {
		parts = gates
	}
	for part := range parts {
		c.Recurrent = append(c.Recurrent, layer(1, part, parts))
	}
	switch own := activations[direction*len(activations)/directions:]; r.kind {
	case graph.RNN:
		c.Candidate = r.clipped(own[0])
	case graph.GRU:
		c.Gate, c.Candidate = r.clipped(own[0]), r.clipped(own[1])
	case graph.LSTM:
		c.Gate, c.Candidate, c.Output = r.clipped(own[0]), r.clipped(own[1]), own[2]
		c.TiedForget, c.Peepholes = r.flag("input_forget", false), r.peepholes(direction)
	}
	return c
}

func (r *recurrence) peepholes(direction int) (weights []graph.Value) {
	const gates = 3
	all := r.optional(peepholesInput)
	for gate := 0; all != nil && gate < gates; gate++ {
		one := r.matrixOf(all, direction*gates+gate, len(r.reversed)*gates).as(graph.Trained)
		each := sym.Whole(sym.Shape{sym.Fixed(r.sequences), sym.Fixed(r.hidden)})
		weights = append(weights, r.row(r.broadcast(r.materialize(one, graph.Float), each), graph.Float))
	}
	return weights
}

func (r *recurrence) clipped(f func(graph.Value) graph.Value) func(graph.Value) graph.Value {
	limit := r.find("clip", ir.KindFloat)
	if limit == nil {
		return f
	}
	return func(x graph.Value) graph.Value {
		return f(r.apply(graph.Named("clip", -limit.Floats[0], limit.Floats[0]), x))
	}
}

// cellActivations returns the functions of all directions. Each takes the next alpha and beta if it has any.
func (r *recurrence) cellActivations() (functions []func(graph.Value) graph.Value) {
	usual := [][]string{graph.RNN: {"Tanh"}, graph.GRU: {"Sigmoid", "Tanh"}, graph.LSTM: {"Sigmoid", "Tanh", "Tanh"}}[r.kind]
	names := slices.Repeat(usual, len(r.reversed))
	if list := r.find("activations", ir.KindStrings); list != nil && len(list.Strings) > 0 {
		// The definition gives an RNN two by default, whatever its direction.
		if len(list.Strings) != len(names) && (r.kind != graph.RNN || len(list.Strings) != 2) {
			panic(fail.Invalid("it has %d activations, but needs %d", len(list.Strings), len(names)))
		}
		copy(names, list.Strings)
	}
	parameters := [2][]float32{r.floatList("activation_alpha"), r.floatList("activation_beta")}
	for _, name := range names {
		functions = append(functions, r.cellActivation(name, &parameters))
	}
	return functions
}

// cellDefaults has the activations that a cell may have, each with its alpha and beta for when the node gives none.
var cellDefaults = map[string][]float32{
	"relu": nil, "tanh": nil, "sigmoid": nil, "softsign": nil, "softplus": nil,
	"leakyrelu": {0.01}, "thresholdedrelu": {1}, "elu": {1},
	"hardsigmoid": {0.2, 0.5}, "affine": {1, 0}, "scaledtanh": {1, 1},
}

func (b builder) cellActivation(spelling string, unread *[2][]float32) func(graph.Value) graph.Value {
	name := strings.ToLower(spelling)
	p, known := cellDefaults[name]
	if !known {
		panic(fail.Unsupported("activation %.80q is not supported", spelling))
	}
	p = slices.Clone(p)
	for i := range p {
		if len(unread[i]) > 0 {
			p[i], unread[i] = unread[i][0], unread[i][1:]
		}
	}
	fail.Check(graph.CheckFinite("the parameter of an activation", p))
	return func(x graph.Value) graph.Value {
		switch name {
		case "leakyrelu":
			return b.apply(graph.Named("leaky_relu", p...), x)
		case "hardsigmoid":
			return b.apply(graph.Named("hard_sigmoid", p...), x)
		case "thresholdedrelu":
			return b.Select(b.by(graph.Greater, x, float64(p[0])), x, b.literal(0))
		case "affine":
			return b.by(graph.Add, b.by(graph.Mul, x, float64(p[0])), float64(p[1]))
		case "scaledtanh":
			return b.by(graph.Mul, b.apply(graph.Named("tanh"), b.by(graph.Mul, x, float64(p[1]))), float64(p[0]))
		}
		return b.apply(graph.Named(name, p...), x)
	}
}
