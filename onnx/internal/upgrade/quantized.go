package upgrade

import (
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// Quantised files come in three forms. Operators on integers, and the pattern of
// dynamic quantisation, are rewritten here to the third: operators on floats
// between DequantizeLinear and QuantizeLinear. The lowering finds integer layers in that.

// An operand names some integers, their scale and their zero point, as DequantizeLinear takes them.
type operand [3]string

// operandOf returns the operand that three of the node's inputs make.
func (e *edit) operandOf(levels, scale, zero int) operand {
	return operand{e.input(levels), e.input(scale), e.input(zero)}
}

// operandAt returns the operand that is the inputs from i on.
func (e *edit) operandAt(i int) operand { return e.operandOf(i, i+1, i+2) }

func (e *edit) dequantized(x operand, axis int64) string {
	return e.add("DequantizeLinear", x[:], ir.Int("axis", axis))
}

// withBias appends the floats for input i, if the node has it. It holds integers whose scale is that of a × b.
func (e *edit) withBias(inputs []string, i int, a, b operand) []string {
	if e.input(i) == "" {
		return inputs
	}
	return append(inputs, e.of("Mul", e.of("CastLike", e.input(i), a[1]), e.of("Mul", a[1], b[1])))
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
		inputs = append(inputs, e.dequantized(e.operandAt(plain+3*i), int64(min(i, 1)-2)))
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

// fromQGemm spells alpha·(A·B + C).
func fromQGemm(e *edit) {
	const c, y = 6, 7
	a, b := e.operandAt(0), e.operandAt(3)
	transB := min(uint64(e.removeInt("transB", 0)), 1)
	e.Attributes = append(e.Attributes, ir.Int("transB", int64(transB)))
	if i := e.index("alpha", ir.KindFloat); i >= 0 {
		e.Attributes = append(e.Attributes, ir.Float("beta", e.Attributes[i].Floats[0]))
	}
	inputs := e.withBias([]string{e.dequantized(a, 0), e.dequantized(b, int64(1-transB))}, c, a, b)
	var scale []string
	if e.input(y) != "" {
		scale = e.outputScale(y, 0)
	}
	if e.Domain, e.Op, e.Inputs = "", "Gemm", inputs; scale != nil {
		e.followWith("QuantizeLinear", scale...)
	}
}

// product makes the node multiply two operands, and add any bias.
func (e *edit) product(a, b operand, bias string) {
	e.Domain, e.Op, e.Inputs = "", "MatMul", []string{e.dequantized(a, -2), e.dequantized(b, -1)}
	if bias != "" {
		e.followWith("Add", bias)
	}
}

func fromMatMulIntegerToFloat(e *edit) {
	e.product(e.operandOf(0, 2, 4), e.operandOf(1, 3, 5), e.input(6))
}

func fromDynamicQuantizeMatMul(e *edit) {
	a := operand{e.of("DynamicQuantizeLinear", e.input(0)), e.fresh("scale"), e.fresh("zero point")}
	e.out[len(e.out)-1].Outputs = a[:]
	e.product(a, e.operandAt(1), e.input(4))
}
