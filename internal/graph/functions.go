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
	// table and of [Operators]. It is empty where there is none.
	Slope Formula
}

// Functions is the table of activations. The first is the identity.
var Functions = []Function{
	{Name: "identity", Kernel: kernel.Identity, ONNX: "Identity(x)"},
	// A comparison alone would turn NaN into 0.
	{Name: "step", Kernel: kernel.Step, ONNX: "Where(Equal(x, x), Cast(GreaterOrEqual(x, 0), to=T), x)"},
	{Name: "strict_step", Kernel: kernel.StrictStep, ONNX: "Where(Equal(x, x), Cast(Greater(x, 0), to=T), x)"},
	{Name: "sigmoid", Kernel: kernel.Sigmoid, ONNX: "Sigmoid(x)"},
	{Name: "tanh", Kernel: kernel.Tanh, ONNX: "Tanh(x)"},
	{Name: "relu", Kernel: kernel.ReLU, ONNX: "Relu(x)"},
	{Name: "leaky_relu", Kernel: kernel.LeakyReLU, Defaults: []float32{0.01}, ONNX: "LeakyRelu(x, alpha=a)"},
	{Name: "elu", Kernel: kernel.ELU, Defaults: []float32{1}, ONNX: "Elu(x, alpha=a)"},
	{Name: "selu", Kernel: kernel.SELU, ONNX: "Selu(x)"},
	{Name: "gelu", Kernel: kernel.GELU, ONNX: "Gelu(x)"},
	{Name: "gelu_tanh", Kernel: kernel.GELUTanh, ONNX: "Gelu(x, approximate=tanh)"},
	{Name: "silu", Kernel: kernel.SiLU, ONNX: "Mul(x, Sigmoid(x))"},
	{Name: "softplus", Kernel: kernel.Softplus, ONNX: "Softplus(x)"},
	{Name: "mish", Kernel: kernel.Mish, ONNX: "Mish(x)"},
	{Name: "clip", Kernel: kernel.Clip, Defaults: []float32{-1, 1}, ONNX: "Clip(x, a, b)"},
	{Name: "hard_sigmoid", Kernel: kernel.HardSigmoid, Defaults: []float32{1.0 / 6, 0.5}, ONNX: "HardSigmoid(x, alpha=a, beta=b)"},
	{Name: "hard_swish", Kernel: kernel.HardSwish, ONNX: "HardSwish(x)"},
	{Name: "softsign", Kernel: kernel.Softsign, ONNX: "Softsign(x)"},
	{Name: "softmax", OnRows: true, RowKernel: kernel.Softmax, ONNX: "Softmax(x)"},
	{Name: "log_softmax", OnRows: true, RowKernel: kernel.LogSoftmax, ONNX: "LogSoftmax(x)"},
	{Name: "exp", Kernel: kernel.Exp, ONNX: "Exp(x)"},
	{Name: "log", Kernel: kernel.Log, ONNX: "Log(x)"},
	{Name: "sqrt", Kernel: kernel.Sqrt, ONNX: "Sqrt(x)"},
	{Name: "abs", Kernel: kernel.Abs, ONNX: "Abs(x)"},
	{Name: "neg", Kernel: kernel.Neg, ONNX: "Neg(x)"},
	{Name: "erf", Kernel: kernel.Erf, ONNX: "Erf(x)"},
	{Name: "floor", Kernel: kernel.Floor, ONNX: "Floor(x)"},
	{Name: "ceil", Kernel: kernel.Ceil, ONNX: "Ceil(x)"},
	{Name: "round", Kernel: kernel.Round, ONNX: "Round(x)"},
	{Name: "sin", Kernel: kernel.Sin, ONNX: "Sin(x)"},
	{Name: "cos", Kernel: kernel.Cos, ONNX: "Cos(x)"},
	{Name: "trunc", Kernel: kernel.Trunc, Internal: true, ONNX: "Where(Less(x, 0), Ceil(x), Floor(x))"},
	{Name: "to_float16", Kernel: kernel.ToFloat16, Internal: true, ONNX: "Cast(Cast(x, to=FLOAT16), to=T)"},
	{Name: "to_bfloat16", Kernel: kernel.ToBFloat16, Internal: true, ONNX: "Cast(Cast(x, to=BFLOAT16), to=T)"},
	{Name: "to_float32", Kernel: kernel.ToFloat32, Internal: true, ONNX: "Cast(Cast(x, to=FLOAT), to=T)"},
}
