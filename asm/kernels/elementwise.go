package kernels

import (
	"math"
	"slices"

	"github.com/fastforward/fastforward/asm/vector"
)

// functions are named as the constants of kernel.Function. Each may use as many
// of the parameters a and b as it declares.
var functions = []struct {
	name       string
	parameters int
	f          func(m maths, x vec, p []vec) vec
}{
	{"Step", 0, func(m maths, x vec, _ []vec) vec { return m.truth(x, vector.GreaterOrEqual, m.Const(0)) }},
	{"StrictStep", 0, func(m maths, x vec, _ []vec) vec { return m.truth(x, vector.Greater, m.Const(0)) }},
	{"ReLU", 0, plain(maths.relu)},
	{"LeakyReLU", 1, func(m maths, x vec, p []vec) vec { return m.bySign(x, m.Mul(x, p[0]), x) }},
	{"Clip", 2, func(m maths, x vec, p []vec) vec {
		return m.plusZero(m.Op(vector.AtMost, m.Op(vector.AtLeast, x, p[0]), p[1]))
	}},
	{"HardSigmoid", 2, func(m maths, x vec, p []vec) vec { return m.atMost(m.relu(m.MulAdd(x, p[0], p[1])), 1) }},
	{"HardSwish", 0, func(m maths, x vec, _ []vec) vec {
		return m.gated(x, m.Div(m.atMost(m.atLeast(m.Add(x, m.Const(3)), 0), 6), m.Const(6)))
	}},
	{"Softsign", 0, func(m maths, x vec, _ []vec) vec {
		a := m.atMost(m.abs(x), m.largest())
		return m.withSign(m.Div(a, m.Add(a, m.Const(1))), x)
	}},
	{"Abs", 0, plain(maths.abs)},
	{"Neg", 0, plain(maths.neg)},
	{"Sqrt", 0, plain(maths.Root)},
	{"Exp", 0, plain(maths.exp)},
	{"Log", 0, plain(maths.log)},
	{"Erf", 0, plain(maths.erf)},
	{"Atan", 0, plain(maths.atan)},
	{"Sigmoid", 0, plain(maths.sigmoid)},
	{"Tanh", 0, plain(maths.tanh)},
	{"ELU", 1, func(m maths, x vec, p []vec) vec { return m.bySign(x, m.Mul(m.expm1Negative(x), p[0]), x) }},
	{"SELU", 0, func(m maths, x vec, _ []vec) vec {
		const alpha, scale = 1.6732632423543772848170429916717, 1.0507009873554804934193349852946
		return m.bySign(x, m.Mul(m.expm1Negative(x), m.Const(alpha*scale)), m.MulAdd(x, m.Const(scale-1), x))
	}},
	{"GELU", 0, plain(maths.gelu)},
	{"GELUTanh", 0, func(m maths, x vec, _ []vec) vec {
		const k = 2 * math.Sqrt2 / math.SqrtPi // (1 + tanh(u)) / 2 is sigmoid(2u)
		return m.gated(x, m.sigmoid(m.Mul(x, m.MulAdd(m.Mul(x, x), m.Const(0.044715*k), m.Const(k)))))
	}},
	{"SiLU", 0, func(m maths, x vec, _ []vec) vec { return m.gated(x, m.sigmoid(x)) }},
	{"Softplus", 0, func(m maths, x vec, _ []vec) vec { return m.Add(m.log1p(m.expSmall(m.negAbs(x))), m.relu(x)) }},
	{"Mish", 0, plain(maths.mish)},
	{"Floor", 0, rounding(vector.Down)},
	{"Ceil", 0, rounding(vector.Up)},
	{"Round", 0, rounding(vector.ToEven)},
	{"Trunc", 0, rounding(vector.ToZero)},
	{"ToFloat16", 0, func(m maths, x vec, _ []vec) vec { return m.toFormat(x, 10, 15) }},
	{"ToBFloat16", 0, func(m maths, x vec, _ []vec) vec { return m.toFormat(x, 7, 127) }},
	{"ToFloat32", 0, func(m maths, x vec, _ []vec) vec { return m.toFormat(x, 23, 127) }},
}

// hotFunctions are the long ones that take much of some networks' time, and so go through pairs of vectors.
var hotFunctions = []string{"Exp", "Sigmoid", "Tanh", "GELU", "GELUTanh", "SiLU"}

func rounding(d vector.Direction) func(maths, vec, []vec) vec {
	return func(m maths, x vec, _ []vec) vec { return m.Whole(x, d) }
}

func plain(f func(maths, vec) vec) func(maths, vec, []vec) vec {
	return func(m maths, x vec, _ []vec) vec { return f(m, x) }
}

// operators are named as the constants of kernel.Operator.
var operators = []struct {
	name     string
	operands int
	f        func(m maths, v []vec) vec
}{
	{"Add", 2, func(m maths, v []vec) vec { return m.Add(v[0], v[1]) }},
	{"Sub", 2, func(m maths, v []vec) vec { return m.Sub(v[0], v[1]) }},
	{"Mul", 2, func(m maths, v []vec) vec { return m.Mul(v[0], v[1]) }},
	{"Div", 2, func(m maths, v []vec) vec { return m.Div(v[0], v[1]) }},
	{"Min", 2, func(m maths, v []vec) vec { return m.plusZero(m.extreme(vector.AtMost, v[0], v[1])) }},
	{"Max", 2, func(m maths, v []vec) vec { return m.plusZero(m.larger(v[0], v[1])) }},
	{"Greater", 2, func(m maths, v []vec) vec { return m.truth(v[0], vector.Greater, v[1]) }},
	{"GreaterOrEqual", 2, func(m maths, v []vec) vec { return m.truth(v[0], vector.GreaterOrEqual, v[1]) }},
	{"Equal", 2, func(m maths, v []vec) vec { return m.truth(v[0], vector.Equal, v[1]) }},
	{"Select", 3, func(m maths, v []vec) vec {
		return m.keepNaN(v[0], m.Where(m.Is(v[0], vector.Equal, m.Const(0)), v[2], v[1]))
	}},
	{"Pow", 2, func(m maths, v []vec) vec { return m.pow(v[0], v[1]) }},
	{"IsGreater", 2, func(m maths, v []vec) vec { return m.holds(v[0], vector.Greater, v[1]) }},
	{"IsGreaterOrEqual", 2, func(m maths, v []vec) vec { return m.holds(v[0], vector.GreaterOrEqual, v[1]) }},
	{"IsEqual", 2, func(m maths, v []vec) vec { return m.holds(v[0], vector.Equal, v[1]) }},
}

// Elementwise returns the functions of one element and the operators.
func Elementwise(vector.Target) []Kernel {
	kernels := append(roughKernels(), sineKernel(), lstmKernel())
	for _, function := range functions {
		kernels = append(kernels, functionKernel(function.name, func(b *vector.Builder) {
			var p []vec
			for _, name := range []string{"a", "b"}[:function.parameters] {
				p = append(p, b.Parameter(name))
			}
			apply(b, 0, slices.Contains(hotFunctions, function.name), func(m maths, x vec) vec { return function.f(m, x, p) })
			b.Return()
		}))
	}
	for _, operator := range operators {
		kernels = append(kernels, Kernel{
			Name: "combine" + operator.name, Slot: "operators[" + operator.name + "]",
			Params:   params([]string{"dst", "a", "b", "c"}, []string{"width", "rows", "aStride", "bStride", "cStride"}, nil),
			Describe: func(b *vector.Builder) { combine(b, operator.operands, operator.f) },
		})
	}
	for _, name := range []string{"affine", "affineReLU"} {
		kernels = append(kernels, Kernel{
			Name: name, Slot: name,
			Params:   params([]string{"dst", "src", "shift", "scale", "offset"}, []string{"width", "rows"}, nil),
			Describe: func(b *vector.Builder) { affine(b, name == "affineReLU") },
		})
	}
	return kernels
}

func functionKernel(name string, describe func(*vector.Builder)) Kernel {
	return Kernel{
		Name: "apply" + name, Slot: "functions[" + name + "]", Describe: describe,
		Params: params([]string{"dst", "src"}, []string{"n"}, []string{"a", "b"}),
	}
}

// apply sets the n elements of dst to f of those of src. taken is how many registers
// the caller holds, and a hot function goes through pairs of vectors where they fit.
func apply(b *vector.Builder, taken int, hot bool, f func(maths, vec) vec) {
	const temporaries = 10
	b.HoldConstants(taken+temporaries, func(b *vector.Builder) { f(maths{b}, vector.Of(b.NewReg())) })
	n, dst, src := b.Arg("n"), b.Arg("dst"), b.Arg("src")
	if hot && fitsTwoExponentials(b) {
		sweepInPairs(b, n, []vector.Int{dst, src}, func(c cursor) vec {
			y := f(maths{b}, c.read(src))
			c.write(dst, y)
			return y
		}, func([]vec) {})
	}
	transform(b, n, []vector.Int{dst, src}, func(v []vec) vec { return f(maths{b}, v[0]) })
}

// combine sets rows of dst to f of those of the first operands of a, b and c.
func combine(b *vector.Builder, operands int, f func(maths, []vec) vec) {
	names := []string{"dst", "a", "b", "c"}[:1+operands]
	strides := []string{"width", "aStride", "bStride", "cStride"}
	var rows []vector.Int
	for _, name := range names {
		rows = append(rows, b.Arg(name))
	}
	b.Repeat(b.Arg("rows"), func() {
		var pointers []vector.Int
		for i, row := range rows {
			pointers = append(pointers, b.Copy(row))
			b.AddInt(row, b.ByteArg(strides[i]))
		}
		transform(b, b.Arg("width"), pointers, func(v []vec) vec { return f(maths{b}, v) })
	})
	b.Return()
}

// affine does not fuse its multiplication, so that it equals the separate operators.
func affine(b *vector.Builder, relu bool) {
	dstRow, srcRow, stride := b.Arg("dst"), b.Arg("src"), b.ByteArg("width")
	b.Repeat(b.Arg("rows"), func() {
		dst, src, shift, scale, offset := b.Copy(dstRow), b.Copy(srcRow), b.Arg("shift"), b.Arg("scale"), b.Arg("offset")
		sweep(b, b.Arg("width"), []vector.Int{dst, src, shift, scale, offset}, func(c cursor) {
			y := b.Add(b.Mul(b.Add(c.read(src), c.read(shift)), c.read(scale)), c.read(offset))
			if relu {
				y = maths{b}.relu(y)
			}
			c.write(dst, y)
		})
		b.AddInt(dstRow, stride)
		b.AddInt(srcRow, stride)
	})
	b.Return()
}
