package upgrade

import "github.com/fastforward/fastforward/onnx/internal/ir"

// ONNX Runtime's optimiser writes these operators into a transformer. A few standard ones say the same.

// fromSkipped normalises the sum of an input, a residual and a bias. Between the last two, the node has
// the parameters of op: a scale, and perhaps a shift. The bias is added first, so that it joins the layer before.
func fromSkipped(op string, parameters int) func(*edit) {
	return func(e *edit) {
		const sumOutput = 3
		x := e.input(0)
		if bias := e.input(2 + parameters); bias != "" {
			x = e.of("Add", x, bias)
		}
		inputs := []string{e.of("Add", x, e.input(1))}
		if len(e.Outputs) > sumOutput {
			if name := e.Outputs[sumOutput]; name != "" {
				e.out[len(e.out)-1].Outputs[0], inputs[0] = name, name
			}
			e.Outputs = e.Outputs[:sumOutput]
		}
		for i := range parameters {
			inputs = append(inputs, e.input(2+i))
		}
		e.Domain, e.Op, e.Inputs = "", op, inputs
		e.setDefault(ir.Float("epsilon", 1e-12))
	}
}

// floats returns the floats for an operand, or "" if the node omits it.
func (e *edit) floats(x operand) string {
	if x[0] == "" {
		return ""
	}
	return e.dequantized(x, -1)
}

func fromQAttention(e *edit) {
	e.Op, e.Inputs = "Attention", []string{e.floats(e.operandOf(0, 3, 6)), e.floats(e.operandOf(1, 4, 7)), e.input(2), e.input(5), e.input(8)}
}

func fromQEmbedLayerNormalization(e *edit) {
	inputs := []string{e.input(0), e.input(1)}
	for i := range 5 { // three tables, the scale and the shift
		inputs = append(inputs, e.floats(e.operandOf(2+i, 8+i, 13+i)))
	}
	e.Op, e.Inputs = "EmbedLayerNormalization", append(inputs, e.input(7))
}
