package export

import (
	"math"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// withoutFloat64 spells out the operators that ONNX Runtime (1.24) has only for float32.
var withoutFloat64 = map[string]graph.Formula{
	"Cos":         "Sub(1, Mul(Pow(Sin(Mul(x, 0.5)), 2), 2))",
	"Elu":         "Where(Less(x, 0), Mul(Sub(Exp(x), 1), alpha), x)",
	"Gelu":        "Mul(Mul(x, 0.5), Add(Erf(Div(x, 1.4142135623730951)), 1))",
	"HardSigmoid": "Clip(Add(Mul(x, alpha), beta), 0, 1)",
	"HardSwish":   "Mul(x, Clip(Add(Div(x, 6), 0.5), 0, 1))",
	"LeakyRelu":   "Where(Less(x, 0), Mul(x, alpha), x)",
	"Mish":        "Mul(x, Tanh(Softplus(x)))",
	"Selu":        "Mul(Where(Less(x, 0), Mul(Sub(Exp(x), 1), 1.6732632423543772), x), 1.0507009873554805)",
	"Softplus":    "Add(Relu(x), Log(Add(Exp(Neg(Abs(x))), 1)))",
	"Softsign":    "Div(x, Add(Abs(x), 1))",
}

// inFloat64 spells an operator on rows of the width in others, if it must.
func (w *writer[T]) inFloat64(op string, inputs []string, attributes []ir.Attribute, width int) (result string, ok bool) {
	switch op {
	case "Atan":
		return w.atan(inputs[0]), true
	case "Erf":
		return w.reshape(w.erf(w.reshape(inputs[0], 1)), width), true
	case "Mul":
		// It would fuse a product with a sigmoid into such an operator. Abs keeps the two apart.
		for i, name := range inputs {
			if w.producers[name] == "Sigmoid" {
				inputs[i] = w.op("Abs", name)
			}
		}
	}
	f, ok := withoutFloat64[op]
	if !ok {
		return "", false
	}
	v := variables{map[string]string{"x": inputs[0]}, map[string]float32{}, width}
	for _, a := range attributes {
		if a.Kind != ir.KindFloat {
			return "", false // the tanh form of Gelu, which it does have
		}
		v.numbers[a.Name] = a.Floats[0]
	}
	return w.formula(f, v), true
}

// atan starts from the float32 result z and adds tan(atan(x) - z), which is off by the cube of that difference.
func (w *writer[T]) atan(x string) string {
	x = w.of("Clip(x, -1e30, 1e30)", x, "")
	rough := w.of("Cast(x, to=T)", w.op("Atan", w.of("Cast(x, to=FLOAT)", x, "")), "")
	return w.of("Add(z, Div(Sub(Mul(x, Cos(z)), Sin(z)), Add(Cos(z), Mul(x, Sin(z)))))", x, rough)
}

// erf of a column is 2/π·∫ exp(-t²)·sin(2xt)/t dt, from 0 on. By the trapezoid
// rule with steps of ¼ that is exact to 10⁻¹⁵ up to |x| = 6, beyond which erf is ±1.
func (w *writer[T]) erf(column string) string {
	steps := make([]float64, 24)
	for i := range steps {
		steps[i] = float64(i+1) / 4
	}
	t := w.constant(ir.FloatTensor(w.float, int64s(1, len(steps)), steps...))
	x := w.of("Clip(x, -6, 6)", column, "")
	terms := w.of("Mul(Sin(Mul(x, Mul(z, 2))), Div(Exp(Neg(Mul(z, z))), z))", x, t)
	return w.op("Div", w.op("Add", x, w.op("ReduceSum", terms, w.list(1))), w.number(2*math.Pi))
}
