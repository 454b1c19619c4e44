package graph

import "github.com/fastforward/fastforward/internal/kernel"

// A Function is all that is known about one kind of activation.
type Function struct {
	Name   string
	Kernel kernel.Function
	// OnRows tells that it works on a run of elements, with RowKernel for its kernel.
	OnRows    bool
	RowKernel kernel.RowFunction
	// Defaults are the parameters a and b that the bare name stands for, which are PyTorch's.
	Defaults []float32
	// Internal functions serve the loaders and fusion, and have no name in package forward.
	Internal bool
	// ONNX spells the function of x in standard operators.
	ONNX Formula
	// Slope is the derivative, from x and the result y, in the names of this
	// table and of [Operators]. It may also use select(condition, yes, no), and
	// with(u, v), which is v with t standing for u. It is empty where there is
	// none, and for functions of rows, whose rules are in package grad.
	Slope Formula
}

// Functions is the table of activations. The first is the identity.
var Functions = []Function{
	{Name: "identity", Kernel: kernel.Identity, ONNX: "Identity(x)", Slope: "1"},
	// A comparison alone would turn NaN into 0.
	{Name: "step", Kernel: kernel.Step, ONNX: "Where(Equal(x, x), Cast(GreaterOrEqual(x, 0), to=T), x)"},
	{Name: "strict_step", Kernel: kernel.StrictStep, ONNX: "Where(Equal(x, x), Cast(Greater(x, 0), to=T), x)"},
	{Name: "sigmoid", Kernel: kernel.Sigmoid, ONNX: "Sigmoid(x)", Slope: "mul(y, sub(1, y))"},
	{Name: "tanh", Kernel: kernel.Tanh, ONNX: "Tanh(x)", Slope: "sub(1, mul(y, y))"},
	{Name: "relu", Kernel: kernel.ReLU, ONNX: "Relu(x)", Slope: "strict_step(y)"},
	{Name: "leaky_relu", Kernel: kernel.LeakyReLU, Defaults: []float32{0.01}, ONNX: "LeakyRelu(x, alpha=a)", Slope: "select(strict_step(x), 1, a)"},
	{Name: "elu", Kernel: kernel.ELU, Defaults: []float32{1}, ONNX: "Elu(x, alpha=a)", Slope: "select(strict_step(x), 1, add(y, a))"},
	{Name: "selu", Kernel: kernel.SELU, ONNX: "Selu(x)", Slope: "select(strict_step(x), 1.0507009873554805, add(y, 1.7580993408473769))"},
	{
		Name: "gelu", Kernel: kernel.GELU, ONNX: "Gelu(x)",
		Slope: "add(mul(add(erf(mul(x, 0.7071067811865476)), 1), 0.5), mul(mul(x, 0.3989422804014327), exp(mul(mul(x, x), -0.5))))",
	},
	{
		Name: "gelu_tanh", Kernel: kernel.GELUTanh, ONNX: "Gelu(x, approximate=tanh)",
		Slope: "with(sigmoid(mul(x, add(mul(mul(x, x), 0.07135481627260025), 1.5957691216057308))), " +
			"add(t, mul(mul(y, sub(1, t)), add(mul(mul(x, x), 0.21406444881780073), 1.5957691216057308))))",
	},
	{Name: "silu", Kernel: kernel.SiLU, ONNX: "Mul(x, Sigmoid(x))", Slope: "with(sigmoid(x), add(t, mul(y, sub(1, t))))"},
	{Name: "softplus", Kernel: kernel.Softplus, ONNX: "Softplus(x)", Slope: "sigmoid(x)"},
	{Name: "mish", Kernel: kernel.Mish, ONNX: "Mish(x)", Slope: "with(tanh(softplus(x)), add(t, mul(silu(x), sub(1, mul(t, t)))))"},
	{Name: "clip", Kernel: kernel.Clip, Defaults: []float32{-1, 1}, ONNX: "Clip(x, a, b)", Slope: "mul(is_greater(x, a), is_greater(b, x))"},
	{
		Name: "hard_sigmoid", Kernel: kernel.HardSigmoid, Defaults: []float32{1.0 / 6, 0.5}, ONNX: "HardSigmoid(x, alpha=a, beta=b)",
		Slope: "mul(strict_step(mul(y, sub(1, y))), a)",
	},
	{Name: "hard_swish", Kernel: kernel.HardSwish, ONNX: "HardSwish(x)", Slope: "select(greater(3, abs(x)), add(div(x, 3), 0.5), strict_step(x))"},
	{Name: "softsign", Kernel: kernel.Softsign, ONNX: "Softsign(x)", Slope: "with(add(abs(x), 1), div(1, mul(t, t)))"},
	{Name: "softmax", OnRows: true, RowKernel: kernel.Softmax, ONNX: "Softmax(x)"},
	{Name: "log_softmax", OnRows: true, RowKernel: kernel.LogSoftmax, ONNX: "LogSoftmax(x)"},
	{Name: "exp", Kernel: kernel.Exp, ONNX: "Exp(x)", Slope: "y"},
	{Name: "log", Kernel: kernel.Log, ONNX: "Log(x)", Slope: "div(1, x)"},
	// A file spells the norm of a vector as a root, and at zero PyTorch gives a norm the slope 0.
	{Name: "sqrt", Kernel: kernel.Sqrt, ONNX: "Sqrt(x)", Slope: "select(y, div(0.5, y), 0)"},
	{Name: "abs", Kernel: kernel.Abs, ONNX: "Abs(x)", Slope: "sub(strict_step(x), strict_step(neg(x)))"},
	{Name: "neg", Kernel: kernel.Neg, ONNX: "Neg(x)", Slope: "-1"},
	{Name: "erf", Kernel: kernel.Erf, ONNX: "Erf(x)", Slope: "mul(exp(neg(mul(x, x))), 1.1283791670955126)"},
	{Name: "floor", Kernel: kernel.Floor, ONNX: "Floor(x)"},
	{Name: "ceil", Kernel: kernel.Ceil, ONNX: "Ceil(x)"},
	{Name: "round", Kernel: kernel.Round, ONNX: "Round(x)"},
	{Name: "sin", Kernel: kernel.Sin, ONNX: "Sin(x)", Slope: "cos(x)"},
	{Name: "cos", Kernel: kernel.Cos, ONNX: "Cos(x)", Slope: "neg(sin(x))"},
	{Name: "atan", Kernel: kernel.Atan, ONNX: "Atan(x)", Slope: "div(1, add(mul(x, x), 1))"},
	{Name: "trunc", Kernel: kernel.Trunc, Internal: true, ONNX: "Where(Less(x, 0), Ceil(x), Floor(x))"},
	{Name: "to_float16", Kernel: kernel.ToFloat16, Internal: true, ONNX: "Cast(Cast(x, to=FLOAT16), to=T)", Slope: "1"},
	{Name: "to_bfloat16", Kernel: kernel.ToBFloat16, Internal: true, ONNX: "Cast(Cast(x, to=BFLOAT16), to=T)", Slope: "1"},
	{Name: "to_float32", Kernel: kernel.ToFloat32, Internal: true, ONNX: "Cast(Cast(x, to=FLOAT), to=T)", Slope: "1"},
}
