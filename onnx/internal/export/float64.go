package export

import (
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// withoutFloat64 spells out the operators that ONNX Runtime (1.24) has only for float32.
var withoutFloat64 = map[string]string{
	// The float32 result z, plus tan(atan(x) - z), is off by the cube of that difference.
	"Atan": `c = Clip(x, -1e30, 1e30); z = Cast(Atan(Cast(c, to=FLOAT)), to=T);
		Add(z, Div(Sub(Mul(c, Cos(z)), Sin(z)), Add(Cos(z), Mul(c, Sin(z)))))`,
	"Cos": "Sub(1, Mul(Pow(Sin(Mul(x, 0.5)), 2), 2))",
	"Elu": "Where(Less(x, 0), Mul(Sub(Exp(x), 1), alpha), x)",
	// It is 2/π·∫ exp(-t²)·sin(2xt)/t dt, from 0 on. By the trapezoid rule with
	// steps of ¼ that is exact to 10⁻¹⁵ up to |x| = 6, beyond which erf is ±1.
	"Erf": `c = Clip(x, -6, 6); t = Range(0.25, 6.125, 0.25);
		terms = Mul(Sin(Mul(Unsqueeze(c, [-1]), Mul(t, 2))), Div(Exp(Neg(Mul(t, t))), t));
		Div(Add(c, ReduceSum(terms, Shape(Shape(x)), keepdims=0)), 6.283185307179586)`,
	"Gelu":        "Mul(Mul(x, 0.5), Add(Erf(Div(x, 1.4142135623730951)), 1))",
	"HardSigmoid": "Clip(Add(Mul(x, alpha), beta), 0, 1)",
	"HardSwish":   "Mul(x, Clip(Add(Div(x, 6), 0.5), 0, 1))",
	"LeakyRelu":   "Where(Less(x, 0), Mul(x, alpha), x)",
	"Mish":        "Mul(x, Tanh(Softplus(x)))",
	"Selu":        "Mul(Where(Less(x, 0), Mul(Sub(Exp(x), 1), 1.6732632423543772), x), 1.0507009873554805)",
	// ONNX Runtime would fuse a sigmoid and a product into an operator that it has only for float32. Abs keeps the two apart.
	"Sigmoid":  "Abs(Sigmoid(x))",
	"Softplus": "Add(Relu(x), Log(Add(Exp(Neg(Abs(x))), 1)))",
	"Softsign": "Div(x, Add(Abs(x), 1))",
}

// inFloat64 adds an operator in terms of others, if it must. Its attributes become inputs.
func (b *body) inFloat64(op string, inputs []string, settings []setting, names map[string]string) (result string, ok bool) {
	spelling, lacks := withoutFloat64[op]
	if !lacks || b.float != ir.Float64 || slices.Contains(b.replacing, op) {
		return "", false
	}
	inner := map[string]string{"x": inputs[0]}
	for _, s := range settings {
		if inner[s.label] = names[s.value]; inner[s.label] == "" {
			return "", false // the tanh form of Gelu, which ONNX Runtime does have
		}
	}
	b.replacing = append(b.replacing, op)
	defer func() { b.replacing = b.replacing[:len(b.replacing)-1] }()
	return b.statements(spelling, inner), true
}
