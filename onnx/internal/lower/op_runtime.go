package lower

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// ONNX Runtime writes these operators into a model that it has optimised.

func fusedGemm(c *call) *tensor {
	name := c.text("activation", "")
	if !slices.Contains(fusedActivations, name) {
		panic(fail.Unsupported("activation=%.80q is not supported", name))
	}
	inner := &call{lowerer: c.lowerer, attributes: &attributes{}, in: []*tensor{gemm(c)}}
	for _, parameter := range []string{"alpha", "beta", "gamma"} {
		if a := c.find("activation_"+parameter, ir.KindFloat); a != nil {
			inner.list = append(inner.list, ir.Float(parameter, a.Floats[0]))
		}
	}
	y := operators[name].lower(inner)
	inner.checkAllRead()
	return y
}

var fusedActivations = []string{"Elu", "HardSigmoid", "LeakyRelu", "Relu", "Selu", "Sigmoid", "Softplus", "Softsign", "Tanh", "ThresholdedRelu"}

// fusedConv adds its fourth input, if it has one, before the activation.
func fusedConv(c *call) *tensor {
	y := conv(c)
	if addend := c.optional(3); addend != nil {
		y = c.arithmetic(graph.Add, y, addend)
	}
	return c.activate(y, graph.Named(choice(c.attributes, "activation", "", map[string]string{
		"": "identity", "Relu": "relu", "Tanh": "tanh", "Sigmoid": "sigmoid", "LeakyRelu": "leaky_relu", "Clip": "clip", "HardSigmoid": "hard_sigmoid",
	}), c.floatList("activation_params")...))
}

func fusedMatMul(c *call) *tensor {
	if c.flag("transBatchA", false) || c.flag("transBatchB", false) {
		panic(fail.Unsupported("transBatchA and transBatchB are not supported"))
	}
	return c.scaledProduct()
}

// withOptionalBias is an activation whose second input is added first.
func withOptionalBias(name string) operator {
	return operator{inputs: arity{1, 2}, lower: func(c *call) *tensor {
		return c.activate(c.adjust(c.in[0], graph.Add, c.optional(1)), graph.Named(name))
	}}
}
