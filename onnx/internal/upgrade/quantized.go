package upgrade

import (
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// Quantised files come in three forms. Operators on integers, and the pattern of
// dynamic quantisation, are rewritten here to the third: operators on floats
// between DequantizeLinear and QuantizeLinear. The lowering finds integer layers in that.

const runtimeDomain = "com.microsoft"

// quantizedChanges are for the operators that ONNX Runtime's quantiser and optimiser write.
var quantizedChanges = map[string][]change{
	"QuantizeLinear":        {{always, standard}},
	"DequantizeLinear":      {{always, standard}},
	"QLinearAdd":            {{always, fromQLinear("Add", 0, 2)}},
	"QLinearMul":            {{always, fromQLinear("Mul", 0, 2)}},
	"QLinearLeakyRelu":      {{always, fromQLinear("LeakyRelu", 0, 1)}},
	"QLinearSigmoid":        {{always, fromQLinear("Sigmoid", 0, 1)}},
	"QLinearWhere":          {{always, fromQLinear("Where", 1, 2)}},
	"QLinearSoftmax":        {{always, fromQLinearSoftmax}},
	"QLinearConcat":         {{always, fromQLinearConcat}},
	"QGemm":                 {{always, fromQGemm}},
	"DynamicQuantizeMatMul": {{always, fromDynamicQuantizeMatMul}},
	"DynamicQuantizeLSTM":   {{always, fromDynamicQuantizeLSTM}},
	"MatMulIntegerToFloat":  {{always, fromMatMulIntegerToFloat}},
}

func standard(e *edit) { e.Domain = "" }

// input returns input i, or "" if the node omits it.
func (e *edit) input(i int) string {
	if i < len(e.Inputs) {
		return e.Inputs[i]
	}
	return ""
}

// dequantized returns the floats for the integers, scale and zero point that are the inputs from i on.
func (e *edit) dequantized(i int, axis int64) string {
	return e.add("DequantizeLinear", []string{e.input(i), e.input(i + 1), e.input(i + 2)}, ir.Int("axis", axis))
}

// outputScale returns the inputs for a QuantizeLinear, from the scale at input i.
// Without a zero point, the result has the type of the input like.
func (e *edit) outputScale(i, like int) []string {
	zero := e.input(i + 1)
	if zero == "" {
		zero = e.of("CastLike", e.scalar(0), e.input(like))
	}
	return []string{e.input(i), zero}
}

// onFloats makes the node a standard one. It has some plain inputs, then some
// operands with their scales and zero points, and then those of its result.
func (e *edit) onFloats(op string, plain, operands int) (outputScale []string) {
	inputs := slices.Clone(e.Inputs[:plain])
	for i := range operands {
		// Scales are for the rows of a first factor, and for the columns of a second.
		inputs = append(inputs, e.dequantized(plain+3*i, int64(min(i, 1)-2)))
	}
	outputScale = e.outputScale(plain+3*operands, plain)
	e.Domain, e.Op, e.Inputs = "", op, inputs
	return outputScale
}

func fromQLinear(op string, plain, operands int) func(*edit) {
	return func(e *edit) { e.followWith("QuantizeLinear", e.onFloats(op, plain, operands)...) }
}

func fromQLinearSoftmax(e *edit) {
	scale := e.onFloats("Softmax", 0, 1)
	if e.setDefault(ir.Int("axis", -1)); e.removeInt("opset", 13) < 13 {
		toOneAxis(e)
	}
	e.followWith("QuantizeLinear", scale...)
}

func fromQLinearConcat(e *edit) {
	if len(e.Inputs) > 2 {
		e.Inputs = slices.Concat(e.Inputs[2:], e.Inputs[:2])
		fromQLinear("Concat", 0, len(e.Inputs)/3)(e)
	}
}

// fromQGemm spells alpha·(A·B + C), where C counts in the steps of the product.
func fromQGemm(e *edit) {
	const a, b, c, y = 0, 3, 6, 7
	transB := min(uint64(e.removeInt("transB", 0)), 1)
	e.Attributes = append(e.Attributes, ir.Int("transB", int64(transB)))
	if i := e.index("alpha", ir.KindFloat); i >= 0 {
		e.Attributes = append(e.Attributes, ir.Float("beta", e.Attributes[i].Floats[0]))
	}
	inputs := []string{e.dequantized(a, 0), e.dequantized(b, int64(1-transB))}
	if e.input(c) != "" {
		inputs = append(inputs, e.of("Mul", e.of("CastLike", e.input(c), e.input(a+1)), e.of("Mul", e.input(a+1), e.input(b+1))))
	}
	var scale []string
	if e.input(y) != "" {
		scale = e.outputScale(y, a)
	}
	if e.Domain, e.Op, e.Inputs = "", "Gemm", inputs; scale != nil {
		e.followWith("QuantizeLinear", scale...)
	}
}

// product makes the node multiply two operands, each with its scale and zero point, and add any bias.
func (e *edit) product(a, b [3]string, bias string) {
	e.Inputs = slices.Concat(a[:], b[:])
	e.Domain, e.Op, e.Inputs = "", "MatMul", []string{e.dequantized(0, -2), e.dequantized(3, -1)}
	if bias != "" {
		e.followWith("Add", bias)
	}
}

func fromMatMulIntegerToFloat(e *edit) {
	e.product([3]string{e.input(0), e.input(2), e.input(4)}, [3]string{e.input(1), e.input(3), e.input(5)}, e.input(6))
}

func fromDynamicQuantizeMatMul(e *edit) {
	a := [3]string{e.of("DynamicQuantizeLinear", e.input(0)), e.fresh("scale"), e.fresh("zero point")}
	e.out[len(e.out)-1].Outputs = a[:]
	e.product(a, [3]string{e.input(1), e.input(2), e.input(3)}, e.input(4))
}
