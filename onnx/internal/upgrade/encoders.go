package upgrade

import "github.com/fastforward/fastforward/onnx/internal/ir"

// encoderChanges spell out the operators that ONNX Runtime writes into a transformer, where a few others say the same.
var encoderChanges = map[string][]change{
	"SkipLayerNormalization":           {{always, fromSkipped("LayerNormalization", 2)}},
	"SkipSimplifiedLayerNormalization": {{always, fromSkipped("RMSNormalization", 1)}},
	"QAttention":                       {{always, fromQAttention}},
	"QEmbedLayerNormalization":         {{always, fromQEmbedLayerNormalization}},
}

// fromSkipped normalises the sum of an input, a residual and a bias, which follows so many parameters.
// The bias is added first, so that it joins the layer before.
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

// floats returns the floats for the integers, scale and zero point that are some inputs, or "" without the first.
func (e *edit) floats(levels, scale, zero int) string {
	if e.input(levels) == "" {
		return ""
	}
	return e.add("DequantizeLinear", []string{e.input(levels), e.input(scale), e.input(zero)}, ir.Int("axis", -1))
}

func fromQAttention(e *edit) {
	e.Op, e.Inputs = "Attention", []string{e.floats(0, 3, 6), e.floats(1, 4, 7), e.input(2), e.input(5), e.input(8)}
}

func fromQEmbedLayerNormalization(e *edit) {
	inputs := []string{e.input(0), e.input(1)}
	for i := range 5 { // three tables, the scale and the shift
		inputs = append(inputs, e.floats(2+i, 8+i, 13+i))
	}
	e.Op, e.Inputs = "EmbedLayerNormalization", append(inputs, e.input(7))
}
