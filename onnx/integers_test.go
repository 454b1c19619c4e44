package onnx

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

func TestIntegersAreExact(t *testing.T) {
	const big = 1<<60 + 1
	m := func(width int64) *sketch {
		return typed(ir.Int64, batch, width).exact("big", ir.Int64, big).ints("one", 1).ints("two", 2).ints("seven", 7)
	}
	checkExchanges(t, []exchange{
		{"Add", m(1).op("y = Add x big"), "2", "1152921504606846979"},
		{"Mul wraps", m(1).op("y = Mul x big"), "16", "16"},
		{"Div, Mod and fmod", m(1).op("a = Div x seven").op("b = Mod x seven").op("c = Mod x seven", ir.Int("fmod", 1)).returning("a", "b", "c"), "-9", "-1 5 -2"},
		{"division by zero", m(1).op("y = Div seven x"), "0", "error: cannot divide"},
		{"comparisons", m(2).op("a = Equal x big").op("b = Less x big").returning("a", "b"), "1152921504606846976 1152921504606846977", "0 1 1 0"},
		{"Abs, Neg and Sign", m(1).op("a = Abs x").op("b = Neg x").op("c = Sign x").returning("a", "b", "c"), "-16777217", "16777217 16777217 -1"},
		{"Relu and Clip", m(2).op("a = Relu x").op("b = Clip x one seven").returning("a", "b"), "-3 16777217", "0 16777217 1 7"},
		{"Pow", m(1).op("y = Pow x seven"), "-123", "-425927596977747"},
		{"sums and extremes", m(2).op("a = ReduceSum x one").op("b = ReduceMin x one").op("c = ReduceMean x one").op("d = ReduceProd x one").
			returning("a", "b", "c", "d"), "16777217 -2", "16777215 -2 8388607 -33554434"},
		{"the lowest integer", m(2).op("a = ReduceMin x one").op("b = ArgMin x", axis(1)).returning("a", "b"), "0 -9223372036854775808", "-9223372036854775808 1"},
		{"TopK", m(4).op("a b = TopK x two"), "16777216 16777217 3 16777217", "16777217 16777217 1 3"},
		{"CumSum", m(3).op("y = CumSum x one", ir.Int("reverse", 1), ir.Int("exclusive", 1)), "1 16777216 1", "16777217 1 0"},
		{"a position times a large number", model(20, batch, 2).ints("k", 16777217).op("i = ArgMax x", axis(1)).op("y = Mul i k"), "0 1", "16777217"},
		{"a count has no -0", model(20, batch, 2).ints("k", -1).op("i = ArgMax x", axis(1)).op("n = Mul i k").op("y = CastLike n x"), "1 0", "0"},
		{"low bits", m(1).op("y = BitwiseAnd x seven"), "-3", "5"},
		{"shifts", typed(ir.Uint8, batch, 1).exact("n", ir.Uint8, 3).op("a = BitShift x n", ir.Text("direction", "LEFT")).
			op("b = BitShift x n", ir.Text("direction", "RIGHT")).returning("a", "b"), "200", "64 25"},
		{"a signed shift rounds down", m(4).op("y = BitShift x one", ir.Text("direction", "RIGHT")), "-1 -7 7 -9223372036854775807", "-1 -4 3 -4611686018427387904"},
		{"a shift of all but the sign", typed(ir.Int8, batch, 3).exact("n", ir.Int8, 7).op("y = BitShift x n", ir.Text("direction", "RIGHT")), "-128 -1 127", "-1 -1 0"},
		{"a folded signed shift", m(1).ints("k", -7).op("s = BitShift k one", ir.Text("direction", "RIGHT")).op("y = Add x s"), "0", "-4"},
		{"booleans that are added up", typed(ir.Bool, batch, 2).tensor(stored("at", ir.Int64, dims{1, 2}, 0, 0)).op("s = Shape x").op("i = Expand at s").
			op("y = ScatterElements x i x", axis(1), ir.Text("reduction", "add")), "1 0", "1 0"},
		{"int32 overflows", typed(ir.Int32, batch, 1).op("y = Add x x"), "2147483647", "-2"},
		{"folded power", m(1).ints("three", 3).op("p = Pow two three").op("y = Add x p"), "0", "8"},
		{"folded power of floats", m(1).vector("b", 2).vector("e", 7).op("p = Pow b e").op("i = CastLike p x").op("y = Add x i"), "0", "128"},
	})
}

func TestCasts(t *testing.T) {
	through := func(from ir.Type, types ...ir.Type) *sketch {
		s, name := typed(from, batch, 2), "x"
		for _, elem := range types {
			s.op(name+"c = Cast "+name, to(elem))
			name += "c"
		}
		return s
	}
	unsigned := func() *sketch { return typed(ir.Uint64, batch, 1).exact("top", ir.Uint64, math.MinInt64) }
	checkExchanges(t, []exchange{
		{"to int32", through(ir.Int64, ir.Int32), "4294967301 2147483648", "5 -2147483648"},
		{"to uint8", through(ir.Int64, ir.Uint8), "-1 256", "255 0"},
		{"floats to int8", through(ir.Float32, ir.Int8), "-2.9 200", "-2 -56"},
		{"floats there and back", through(ir.Float32, ir.Int64, ir.Float32), "-0.5 2.9", "0 2"},
		{"to bool", through(ir.Int64, ir.Bool), "4294967296 0", "1 0"},
		{"to float16", through(ir.Int64, ir.Float16), "2049 70000", "2048 +Inf"},
		{"to bfloat16", through(ir.Float32, ir.BFloat16), "257 259", "256 260"},
		{"to float32", through(ir.Int64, ir.Float32), "16777217 3", "1.6777216e+07 3"},
		{"float64 to float32", through(ir.Float64, ir.Float32), "16777217 3", "1.6777216e+07 3"},
		{"ids through float64", through(ir.Int64, ir.Float64, ir.Int64), "16777217 -3", "16777217 -3"},
		{"a large uint64 constant", unsigned().op("y = Cast top", to(ir.Float32)), "0", "9.223372036854776e+18"},
		{"a large uint64 sum", unsigned().op("s = Add x top").op("y = Cast s", to(ir.Float32)), "0", "9.223372036854776e+18"},
		{"the order of uint64", unsigned().op("a = Less x top").op("m = Min x top").op("b = Equal m x").returning("a", "b"), "5", "1 1"},
		{"zeros like NaN", model(13, batch, 2).exact("zero", ir.Int32, 0).op("i = Cast x", to(ir.Int32)).op("z = Mul i zero").op("f = CastLike z x").
			op("gap = IsNaN x").op("y = Where gap f x"), "NaN 3", "0 3"},
	})
}

func TestIntegersInFloat64NeedFloat64(t *testing.T) {
	s := typed(ir.Int64, batch, 2).op("f = Cast x", to(ir.Float64)).op("a b = Split f", axis(1), ir.Int("num_outputs", 2)).op("y = Sub a b")
	checkRefused(t, s, "load the model as float64")
	checkExchange[float64](t, exchange{"", s, "1700000001 1700000000", "1"})

	path := filepath.Join(t.TempDir(), "model.onnx")
	must(t, os.WriteFile(path, s.Encode(), 0o600))
	if info, err := Inspect(path); err != nil || info.Precision != Float64 {
		t.Errorf("Inspect gives %v, %v", info.Precision, err)
	}
}

func TestCastForIsInfKeepsPrecision(t *testing.T) {
	cast := func() *sketch { return model(17, batch, 2).op("wide = Cast x", to(ir.Float64)) }
	for want, s := range map[Precision]*sketch{
		Float32: cast().op("y = IsInf wide"),
		Float64: cast().op("square = Mul wide wide").op("y = IsInf square"),
	} {
		if got := load[float32](t, s).Precision; got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestOneHotOfManyBytesIgnoresLargeIntegers(t *testing.T) {
	const count, depth = 128, 256
	all := make(row, depth)
	for i := range all {
		all[i] = float64(i)
	}
	s := typed(ir.Int64, batch, count, 1).ints("all", all...).op("e = Equal x all").op("f = Cast e", to(ir.Float32)).op("y = Flatten f")
	ids, got := slices.Repeat([]int64{7, 1<<32 + 7, math.MinInt64, 255}, count/4), make([]float32, count*depth)
	must(t, load[float32](t, s.op("z = Softmax y").returning("y", "z")).RunFields(
		[]forward.Data{forward.Floats("y", got), forward.Floats("z", slices.Clone(got))}, []forward.Data{forward.Ints("x", ids)}))
	for i, v := range got {
		if (v == 1) != (ids[i/depth] == int64(i%depth)) {
			t.Fatalf("id %d at position %d gives %v", ids[i/depth], i%depth, v)
		}
	}
}
