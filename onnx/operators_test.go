package onnx

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/lower"
)

func TestFunctions(t *testing.T) {
	logistic := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	alpha := func(v float32) []ir.Attribute { return []ir.Attribute{ir.Float("alpha", v)} }
	var cases []computation
	for _, c := range []struct {
		op         string
		attributes []ir.Attribute
		f          func(float64) float64
	}{
		{"Abs", nil, math.Abs}, {"Erf", nil, math.Erf}, {"Exp", nil, math.Exp}, {"Log", nil, math.Log},
		{"Sqrt", nil, math.Sqrt}, {"Tanh", nil, math.Tanh}, {"Sigmoid", nil, logistic},
		{"Sin", nil, math.Sin}, {"Cos", nil, math.Cos}, {"Tan", nil, math.Tan}, {"Atan", nil, math.Atan}, {"Sinh", nil, math.Sinh}, {"Cosh", nil, math.Cosh},
		{"Floor", nil, math.Floor}, {"Ceil", nil, math.Ceil}, {"Round", nil, math.RoundToEven},
		{"Shrink", nil, func(x float64) float64 { return x * min(max((math.Abs(x)-0.5)*1e9, 0), 1) }},
		{"Neg", nil, func(x float64) float64 { return -x }},
		{"Reciprocal", nil, func(x float64) float64 { return 1 / x }},
		{"Sign", nil, func(x float64) float64 { return min(max(x*1e9, -1), 1) }},
		{"Softsign", nil, func(x float64) float64 { return x / (1 + math.Abs(x)) }},
		{"HardSigmoid", nil, func(x float64) float64 { return min(max(0.2*x+0.5, 0), 1) }},
		{"HardSwish", nil, func(x float64) float64 { return x * min(max(x/6+0.5, 0), 1) }},
		{"Swish", nil, func(x float64) float64 { return x * logistic(x) }},
		{"Swish", alpha(2), func(x float64) float64 { return x * logistic(2*x) }},
		{"Celu", nil, func(x float64) float64 { return max(x, 0) + min(math.Expm1(x), 0) }},
		{"Celu", alpha(2), func(x float64) float64 { return max(x, 0) + min(2*math.Expm1(x/2), 0) }},
		{"Selu", append(alpha(2), ir.Float("gamma", 3)), func(x float64) float64 { return 3 * (max(x, 0) + min(2*math.Expm1(x), 0)) }},
		{"ThresholdedRelu", nil, func(x float64) float64 { return x * min(max((x-1)*1e9, 0), 1) }},
	} {
		in := row{-4, -0.5, 0, 0.25, 1, 4, nan}
		var want row
		for _, x := range in {
			want = append(want, c.f(x))
		}
		cases = append(cases, computation{c.op, model(24, batch, 7).op("y = "+c.op+" x", c.attributes...), in, want})
	}
	checkComputations(t, cases)
}

func TestPow(t *testing.T) {
	bases := row{-2, -1, -0.5, 0, 0.5, 1, 2}
	var cases []computation
	for _, e := range []float64{-3, -2, -1, -0.5, 0, 0.5, 1, 1.5, 2, 3, 5, 6, -1.5, 1<<23 + 1, 1 << 25} {
		var want row
		for _, x := range bases {
			want = append(want, math.Pow(x, e))
		}
		exponents := slices.Repeat(row{e}, len(bases))
		cases = append(cases,
			computation{fmt.Sprint("constant ", e), model(15, batch, 7).scalar("e", e).op("y = Pow x e"), bases, want},
			computation{fmt.Sprint("input ", e), model(15, batch, 7).input("e", ir.Float32, batch, 7).op("y = Pow x e"),
				slices.Concat(bases, exponents), want})
	}
	checkComputations(t, append(cases,
		computation{"integer exponents", model(15, batch, 3).ints("e", 0, 2, 3).op("y = Pow x e"), row{nan, -3, -2}, row{1, 9, -8}},
		computation{"constant base", model(15, batch, 2).scalar("b", 2).op("y = Pow b x"), row{3, -1}, row{8, 0.5}},
	))
}

// Each constant exponent has the special cases of IEEE 754, whichever way it is worked out.
func TestPowOfSpecialValues(t *testing.T) {
	bases := row{-inf, math.Copysign(0, -1), 0, 7, inf, nan}
	for _, e := range []float64{-2, -1, -0.5, 0, 0.5, 1, 2, 3, 4, 5} {
		out := run(t, load[float64](t, model(15, batch, 1).scalar("e", e).op("y = Pow x e")).Network, bases)
		for i, x := range bases {
			want := math.Pow(x, e)
			checkClose(t, out[i:i+1], row{want}, 0, 4e-16)
			if !math.IsNaN(want) && math.Signbit(out[i]) != math.Signbit(want) {
				t.Errorf("%v to the power %v is %v, want %v", x, e, out[i], want)
			}
		}
	}
}

func TestArithmetic(t *testing.T) {
	m := func() *sketch { return model(20, batch, 3).vector("c", 0, 2, 4).scalar("k", 2) }
	in := row{1, 2, 3}
	checkComputations(t, []computation{
		{"Sum", m().op("y = Sum x c k"), in, row{3, 6, 9}},
		{"Mean", m().op("y = Mean x c k"), in, row{1, 2, 3}},
		{"Min", m().op("y = Min x c k"), in, row{0, 2, 2}},
		{"Max", m().op("y = Max c x"), in, row{1, 2, 4}},
		{"comparisons", m().op("a = Less x c").op("b = LessOrEqual x c").op("d = Greater x c").op("e = GreaterOrEqual x c").
			op("f = Equal x c").returning("a", "b", "d", "e", "f"), in, row{0, 0, 1, 0, 1, 1, 1, 0, 0, 1, 1, 0, 0, 1, 0}},
		{"logic", m().op("a = Less x k").op("b = Equal x c").op("o = Or a b").op("n = Not a").op("y = And o n").returning("o", "y"),
			in, row{1, 1, 0, 0, 1, 0}},
		{"Where", m().scalar("fill", -inf).op("a = Less x k").op("y = Where a fill x"), row{1, 2, nan}, row{-inf, 2, nan}},
		{"Cast to bool", m().op("b = Cast x", to(ir.Bool)).op("y = CastLike b x"), row{-3, 0, nan}, row{1, 0, 1}},
		{"Mod", m().scalar("d", -2).op("a = Mod x d").op("b = Mod x d", ir.Int("fmod", 1)).returning("a", "b"), row{3.5, -3, 4}, row{-0.5, -1, 0, 1.5, -1, 0}},
		{"a mask", m().vector("mask", 0, -inf, 0).op("y = Add x mask"), in, row{1, -inf, 3}},
		{"PRelu", m().op("y = PRelu x c"), row{-1, -1, 3}, row{0, -2, 3}},
		{"PRelu with one slope", m().op("y = PRelu x k"), row{-1, 0, 3}, row{-2, 0, 3}},
		{"Clip above", m().op("y = Clip x - k"), row{-inf, 1, 3}, row{-inf, 1, 2}},
		{"Clip with crossed bounds", m().scalar("lo", 5).op("y = Clip x lo k"), in, row{2, 2, 2}},
		{"Dropout", m().flag("off", 0).op("y mask = Dropout x k off", ir.Int("seed", 1)).returning("y"), in, in},
		{"outer sum", model(20, batch, 2, 1).input("z", ir.Float32, batch, 1, 3).op("y = Add x z"), row{10, 20, 1, 2, 3}, row{11, 12, 13, 21, 22, 23}},
		{"stretches that do not divide", model(20, batch, 2).input("z", ir.Float32, batch, 3).
			ints("a", 0, 2, 1).ints("b", 0, 3, 1).ints("three", 3).ints("two", 2).ints("flat", 0, 6).
			op("x1 = Reshape x a").op("x2 = Expand x1 three").op("x3 = Reshape x2 flat").
			op("z1 = Reshape z b").op("z2 = Expand z1 two").op("z3 = Reshape z2 flat").op("y = Add x3 z3"),
			row{10, 20, 1, 2, 3}, row{11, 11, 12, 22, 23, 23}},
	})
}

func TestProducts(t *testing.T) {
	m := func(input ...int64) *sketch {
		return model(20, input...).floats("w", dims{2, 3}, 1, 2, 3, 4, 5, 6).vector("v", 1, 10)
	}
	checkComputations(t, []computation{
		{"by a vector", m(batch, 2).op("y = MatMul x v"), row{1, 2}, row{21}},
		{"weights on the left", m(3).op("y = MatMul w x"), row{1, 0, -1}, row{-2, -2}},
		{"weights left of a matrix", m(batch, 3, 2).op("y = MatMul w x"), row{1, 0, 0, 1, 1, 1}, row{4, 5, 10, 11}},
		{"batch transposed and back", m(batch, 3).op("t = Transpose x").op("h = MatMul w t").op("y = Transpose h"), row{1, 0, 1}, row{4, 10}},
		{"transposed weights", m(batch, 3).op("t = Transpose w").op("y = MatMul x t"), row{1, 0, 1}, row{4, 10}},
		{"transposed, then reshaped", m(batch, 6).ints("flat", 6).op("t = Transpose w").op("r = Reshape t flat").op("y = Add x r"),
			make(row, 6), row{1, 4, 2, 5, 3, 6}},
		{"C from the input", m(batch, 2).floats("eye", dims{2, 2}, 1, 0, 0, 1).op("y = Gemm x eye x", ir.Float("alpha", 2), ir.Float("beta", 3)),
			row{1, 2}, row{5, 10}},
		{"tokens that are pooled", m(batch, 2, 2).ints("steps", 1).op("h = MatMul x w").op("y = ReduceMax h steps"), row{1, 0, -1, 1}, row{3, 3, 3}},
		{"two computed matrices", m(batch, 2, 2).op("t = Transpose x", ir.Ints("perm", 0, 2, 1)).op("y = MatMul x t"), row{1, 2, 3, 4}, row{5, 11, 11, 25}},
		{"a stack of small weights", m(batch, 2, 1, 2).floats("s", dims{2, 2, 1}, 1, 2, 3, 4).op("y = MatMul x s"), row{1, 1, 1, 10}, row{3, 43}},
		{"a stack of layers", m(batch, 64).floats("s", dims{2, 64, 1}, slices.Concat(slices.Repeat(row{1}, 64), slices.Repeat(row{2}, 64))...).
			op("h = MatMul x s").op("y = Transpose h", ir.Ints("perm", 1, 0, 2)), slices.Repeat(row{1}, 64), row{64, 128}},
		{"Einsum with weights", m(batch, 3).op("y = Einsum x w", ir.Text("equation", "...i, oi")), row{1, 0, 1}, row{4, 10}},
		{"Einsum of three", m(batch, 2).input("z", ir.Float32, batch, 3).op("y = Einsum x w z", ir.Text("equation", "bi,ij,bj->b")), row{1, 1, 1, 0, 2}, row{23}},
		{"an outer product", m(batch, 2).op("y = Einsum x x", ir.Text("equation", "bi,bj->bij")), row{1, 2}, row{1, 2, 2, 4}},
		{"a trace", m(batch, 2, 2).op("y = Einsum x", ir.Text("equation", "bii->b")), row{1, 2, 3, 4}, row{5}},
		{"of no elements", m(batch, 2).floats("down", dims{2, 0}).floats("up", dims{0, 2}).op("h = MatMul x down").op("r = Relu h").
			op("u = MatMul r up").op("y = Add x u"), row{1, 2}, row{1, 2}},
		{"FusedGemm", m(batch, 2).op("y = com.microsoft.FusedGemm x w", ir.Text("activation", "LeakyRelu"), ir.Float("activation_alpha", 0.5)), row{2, -1}, row{-1, -0.5, 0}},
		{"FusedMatMul", m(batch, 3).op("y = com.microsoft.FusedMatMul x w", ir.Int("transB", 1), ir.Float("alpha", 2)), row{1, 0, 1}, row{8, 20}},
		{"BiasGelu", m(batch, 2).op("y = com.microsoft.BiasGelu x v"), row{0, -10}, row{0.8413447, 0}},
		{"bfloat16 weights", model(20, batch, 2).tensor(stored("w", ir.BFloat16, dims{2}, 1.5, -2)).op("y = MatMul x w"), row{2, 1}, row{1}},
	})
}

func TestReductions(t *testing.T) {
	in := row{1, -2, 2, 4, 0, 3}
	var cases []computation
	for op, want := range map[string]row{
		"ReduceSum": {1, 7}, "ReduceMean": {1. / 3, 7. / 3}, "ReduceMax": {2, 4}, "ReduceMin": {-2, 0},
		"ReduceL1": {5, 7}, "ReduceL2": {3, 5}, "ReduceSumSquare": {9, 25}, "ReduceLogSum": {0, math.Log(7)},
	} {
		cases = append(cases,
			computation{op + " 11", model(11, batch, 3).op("y = "+op+" x", ir.Ints("axes", -1)), in[:3], want[:1]},
			computation{op + " 18", model(18, batch, 3).ints("a", 1).op("y = " + op + " x a"), in[3:], want[1:]})
	}
	checkComputations(t, append(cases, []computation{
		{"middle axis", model(13, batch, 2, 3).ints("a", 1).op("y = ReduceSum x a"), in, row{5, -2, 5}},
		{"two axes", model(17, batch, 2, 3).op("y = ReduceMax x", ir.Ints("axes", 2, 1)), in, row{4}},
		{"all of a vector", model(18, 6).op("y = ReduceSum x"), in, row{8}},
		{"no axes", model(18, batch, 2).op("y = ReduceL1 x", ir.Int("noop_with_empty_axes", 1)), row{1, -2}, row{1, 2}},
		{"LogSumExp", model(18, 2).op("y = ReduceLogSumExp x"), row{1000, 1000}, row{1000 + math.Ln2}},
		{"LogSumExp of nothing", model(18, 2).op("y = ReduceLogSumExp x"), row{-inf, -inf}, row{-inf}},
		{"ArgMax", model(13, batch, 4).op("y = ArgMax x", axis(1)), row{1, 3, 3, 2}, row{1}},
		{"last ArgMax", model(13, batch, 4).op("y = ArgMax x", axis(1), ir.Int("select_last_index", 1)), row{1, 3, 3, 2}, row{2}},
		{"ArgMax of NaN", model(13, batch, 2).op("y = ArgMax x", axis(1)), row{1, nan}, row{nan}},
	}...))
}

func TestNormalizations(t *testing.T) {
	m := func(input ...int64) *sketch { return model(23, input...).vector("s", 1, 2).vector("b", 10, 20) }
	exact := ir.Float("epsilon", 0)
	checkComputations(t, []computation{
		{"Softmax of a middle axis", m(batch, 2, 2).op("y = Softmax x", axis(1)), row{0, 5, math.Log(3), 5}, row{0.25, 0.5, 0.75, 0.5}},
		{"LayerNorm of two axes", m(batch, 2, 2).op("y = LayerNormalization x s b", axis(1), exact), row{1, 1, 5, 5}, row{9, 18, 11, 22}},
		{"RMSNorm", m(batch, 2).op("y = RMSNormalization x s", exact), row{1, 7}, row{0.2, 2.8}},
		{"InstanceNorm", m(batch, 2, 2).op("y = InstanceNormalization x s b", exact), row{1, 3, 9, 5}, row{9, 11, 22, 18}},
		{"GroupNorm", m(batch, 2, 2).op("y = GroupNormalization x s b", ir.Int("num_groups", 1), exact), row{1, 5, 5, 1}, row{9, 11, 22, 18}},
		{"BatchNorm of channels", m(batch, 2, 2).vector("v", 1, 4).op("y = BatchNormalization x s b s v", exact), row{1, 2, 3, 4}, row{10, 11, 21, 22}},
		{"LayerNorm as tf2onnx spells it", m(batch, 2).ints("channels", 1, -1, 2, 1).ints("others", 0, 2, 3).ints("back", -1, 2).scalar("k", 1).
			op("r = Reshape x channels").op("n = Shape x", ir.Int("end", 1)).op("ones = Expand k n").op("zeros = ConstantOfShape n").
			op("mean = ReduceMean r others", ir.Int("keepdims", 0)).op("centre = ReduceMean r others").op("d = Sub r centre").op("q = Mul d d").
			op("variance = ReduceMean q others", ir.Int("keepdims", 0)).op("h = BatchNormalization r ones zeros mean variance", exact).
			op("y = Reshape h back"), row{1, 7}, row{-1, 1}},
		{"LpNorm", m(batch, 2).op("y = LpNormalization x"), row{3, -4}, row{0.6, -0.8}},
		{"LpNorm of zero", m(batch, 2).op("y = LpNormalization x", ir.Int("p", 1)), row{0, 0}, row{0, 0}},
		{"Normalizer", m(batch, 2).op("y = ml.Normalizer x"), row{1, 4}, row{0.25, 1}},
		{"Normalizer L1", m(batch, 2).op("y = ml.Normalizer x", ir.Text("norm", "L1")), row{-1, 3}, row{-0.25, 0.75}},
		{"Scaler", m(batch, 2).op("y = ml.Scaler x", floatList("offset", 1), floatList("scale", 2, 3)), row{2, 3}, row{2, 6}},
	})
}

func TestMovement(t *testing.T) {
	in := row{0, 1, 2, 3, 4, 5}
	sliced := func(start, end, step float64) *sketch {
		return model(13, batch, 6).ints("s", 0, start).ints("e", 1<<62, end).ints("k", 1, step).op("y = Slice x s e - k")
	}
	checkComputations(t, []computation{
		{"Slice", sliced(1, -2, 1), in, row{1, 2, 3}},
		{"Slice past the end", sliced(-5, 99, 2), in, row{1, 3, 5}},
		{"Slice backwards", sliced(99, math.MinInt64, -2), in, row{5, 3, 1}},
		{"Slice with the lowest step", sliced(4, -99, math.MinInt64), in, row{4}},
		{"Split by attribute", model(11, batch, 6).op("a b = Split x", axis(1), ir.Ints("split", 2, 4)).returning("b"), in, in[2:]},
		{"Split by input", model(13, batch, 6).ints("n", 4, 2).op("a b = Split x n", axis(-1)).returning("b", "a"), in, row{4, 5, 0, 1, 2, 3}},
		{"Split equally", model(13, batch, 6).op("a b c = Split x", axis(1)).returning("b"), in, row{2, 3}},
		{"Split unequally", model(18, batch, 5).op("a b = Split x", axis(1), ir.Int("num_outputs", 2)).returning("b"), in[:5], row{3, 4}},
		{"Gather", model(13, batch, 3, 2).ints("i", -1, 0).op("y = Gather x i", axis(1)), in, row{4, 5, 0, 1}},
		{"GatherND", model(13, batch, 6).tensor(stored("i", ir.Int64, dims{2, 1}, 3, -1)).
			op("t = Transpose x").op("g = GatherND t i").op("y = Transpose g"), in, row{3, 5}},
		{"columns", model(13, batch, 6).ints("i", 3, 3, 1).op("y = ml.ArrayFeatureExtractor x i"), in, row{3, 3, 1}},
		{"Transpose", model(13, batch, 2, 3).op("y = Transpose x", ir.Ints("perm", 0, 2, 1)), in, row{0, 3, 1, 4, 2, 5}},
		{"Pad", model(13, batch, 2).ints("p", 0, 1, 0, -1).scalar("k", 9).op("y = Pad x p k"), in[1:3], row{9, 1}},
		{"Pad by reflection", model(13, batch, 3).ints("p", 0, 2, 0, 1).op("y = Pad x p", ir.Text("mode", "reflect")), in[:3], row{2, 1, 0, 1, 2, 1}},
		{"Pad by wrapping", model(19, batch, 3).ints("p", 1, 1).ints("a", 1).op("y = Pad x p - a", ir.Text("mode", "wrap")), in[:3], row{2, 0, 1, 2, 0}},
		{"Trilu", model(14, batch, 2, 3).index("k", 1).op("y = Trilu x k"), in, row{0, 1, 2, 0, 0, 5}},
		{"Tile", model(13, batch, 2).ints("r", 1, 2).op("y = Tile x r"), in[:2], row{0, 1, 0, 1}},
		{"Concat of an inner axis", model(13, batch, 4).ints("s", 0, 2, 2).op("r = Reshape x s").op("n = Neg r").op("y = Concat r n", axis(2)),
			in[1:5], row{1, 2, -1, -2, 3, 4, -3, -4}},
		{"Unsqueeze and Squeeze", model(11, batch, 2).op("u = Unsqueeze x", ir.Ints("axes", -1, 0)).op("s = Squeeze u").
			op("f = Flatten s", axis(2)).op("y = Identity f"), in[:2], in[:2]},
	})
}

func TestFolding(t *testing.T) {
	// added returns a model that gives constant c, of three elements, for an input of zeros.
	added := func(s *sketch) *sketch { return s.op("f = CastLike c x").op("y = Add x f") }
	m := func() *sketch {
		return model(20, batch, 3).ints("a", 7, -7, 4).ints("b", 2, 2, -4).vector("v", 3, 0, 4)
	}
	zeros := make(row, 3)
	fill := stored("", ir.Int32, dims{1}, -3)
	checkComputations(t, []computation{
		{"Div", added(m().op("c = Div a b")), zeros, row{3, -3, -1}},
		{"Mod", added(m().op("c = Mod a b")), zeros, row{1, 1, 0}},
		{"fmod", added(m().op("c = Mod a b", ir.Int("fmod", 1))), zeros, row{1, -1, 0}},
		{"integers", added(m().op("n = Neg a").op("p = Abs b").op("s = Sub n p").op("t = Add s b").op("c = Clip t b")), zeros, row{2, 7, -4}},
		{"Where", added(m().op("g = Greater a b").op("c = Where g a b")), zeros, row{7, 2, 4}},
		{"Range", added(m().ints("s", 5).ints("e", 0).ints("d", -2).op("c = Range s e d")), zeros, row{5, 3, 1}},
		{"ReduceProd", added(m().op("c = ReduceProd b")), zeros, row{-16, -16, -16}},
		{"Size", added(m().op("c = Size v")), zeros, row{3, 3, 3}},
		{"ConstantOfShape", added(m().op("s = Shape x").op("c = ConstantOfShape s", ir.TensorAttribute("value", &fill))),
			zeros, row{-3, -3, -3}},
		{"Constant", added(m().op("i = Constant", ir.Ints("value_ints", 1, 2, 3)).op("k = Constant", ir.Int("value_int", 2)).op("c = Mul i k")), zeros, row{2, 4, 6}},
		{"Cast truncates", added(m().op("k = Constant", floatList("value_floats", 1.9, -1.9, 0)).op("c = Cast k", to(ir.Int8))), zeros, row{1, -1, 0}},
		{"Cast rounds", added(m().vector("k", 2049, 2051, 1).op("c = Cast k", to(ir.Float16))), zeros, row{2048, 2052, 1}},
		{"functions", added(m().op("n = ReduceL2 v").op("d = Div v n").op("c = Exp d")), zeros, row{math.Exp(0.6), 1, math.Exp(0.8)}},
		{"low-rank update", m().floats("w", dims{3, 2}, 1, 2, 3, 4, 5, 6).floats("p", dims{3, 1}, 1, 0, -1).floats("q", dims{1, 2}, 10, 20).
			op("u = MatMul p q").op("s = Add w u").op("y = MatMul x s"), row{1, 1, 2}, row{4, -2}},
	})
}

func TestManualListsEveryOperator(t *testing.T) {
	_, table, _ := strings.Cut(string(readFile(t, "../docs/models.md")), "## Operators")
	table, _, _ = strings.Cut(table, "\n## ")
	words := regexp.MustCompile(`\w+`).FindAllString(table, -1)
	for name := range lower.Operators() {
		if !slices.Contains(words, name[strings.LastIndex(name, ".")+1:]) {
			t.Errorf("%s is not in the manual", name)
		}
	}
}

func TestGemmWithoutBetaIgnoresItsAddend(t *testing.T) {
	m := func() *sketch { return model(20, batch, 2).floats("w", dims{2, 1}, 1, 2) }
	checkComputations(t, []computation{
		{"constant", m().vector("c", nan).op("y = Gemm x w c", ir.Float("beta", 0)), row{1, 2}, row{5}},
		{"computed", m().input("c", ir.Float32, batch, 1).op("y = Gemm x w c", ir.Float("beta", 0)), row{1, 2, inf}, row{5}},
	})
}
