package upgrade

import "github.com/fastforward/fastforward/onnx/internal/ir"

// fromQLinearConv spells a convolution whose bias counts in the steps of its products.
func fromQLinearConv(e *edit) {
	const x, w, y, bias = 0, 3, 6, 8
	inputs := []string{e.dequantized(x, 1), e.dequantized(w, 0)}
	if e.input(bias) != "" {
		inputs = append(inputs, e.of("Mul", e.of("CastLike", e.input(bias), e.input(x+1)), e.of("Mul", e.input(x+1), e.input(w+1))))
	}
	scale := e.outputScale(y, x)
	e.Op, e.Inputs = "Conv", inputs
	e.followWith("QuantizeLinear", scale...)
}

// becomeConv makes a Cast to floats the ConvInteger that it reads, computed on floats.
func (e *edit) becomeConv(integer *edit) {
	one := e.scalar(1)
	e.Inputs = []string{integer.input(0), one, integer.input(2), integer.input(1), one, integer.input(3)}
	e.Op, e.Attributes, e.Inputs = "Conv", integer.Attributes, []string{e.dequantized(0, 1), e.dequantized(3, 0)}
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
		steps := e.of("Sub", e.of("CastLike", e.Inputs[1+i], scale), perOutput(e.Inputs[scales+2*i+1]))
		e.Inputs[1+i] = e.add("Transpose", []string{e.of("Mul", steps, perOutput(scale))}, ir.Ints("perm", 0, 2, 1))
	}
	e.Domain, e.Op, e.Inputs = "", "LSTM", e.Inputs[:scales]
}
