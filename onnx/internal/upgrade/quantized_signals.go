package upgrade

import "github.com/fastforward/fastforward/onnx/internal/ir"

func fromQLinearConv(e *edit) {
	const y, bias = 6, 8
	x, w := e.operandAt(0), e.operandAt(3)
	inputs := e.withBias([]string{e.dequantized(x, 1), e.dequantized(w, 0)}, bias, x, w)
	scale := e.outputScale(y, 0)
	e.Op, e.Inputs = "Conv", inputs
	e.followWith("QuantizeLinear", scale...)
}

// becomeConv makes a Cast to floats the ConvInteger that it reads, computed on floats.
func (e *edit) becomeConv(integer *edit) {
	one := e.scalar(1)
	x, w := integer.factors(one, one)
	e.Op, e.Attributes, e.Inputs = "Conv", integer.Attributes, []string{e.dequantized(x, 1), e.dequantized(w, 0)}
}

// fromDynamicQuantizeLSTM widens the weights, which are stored transposed. How the
// operator rounds its steps and states is no part of its definition, so they stay floats.
func fromDynamicQuantizeLSTM(e *edit) {
	const scales, inputs = 8, 12
	if len(e.Inputs) != inputs {
		return
	}
	for i := range 2 {
		scale := e.Inputs[scales+2*i]
		perOutput := func(name string) string { return e.of("Reshape", e.of("CastLike", name, scale), e.list(0, 1, -1)) }
		centered := e.of("Sub", e.of("CastLike", e.Inputs[1+i], scale), perOutput(e.Inputs[scales+2*i+1]))
		e.Inputs[1+i] = e.add("Transpose", []string{e.of("Mul", centered, perOutput(scale))}, ir.Ints("perm", 0, 2, 1))
	}
	e.Domain, e.Op, e.Inputs = "", "LSTM", e.Inputs[:scales]
}
