package onnx

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/npy"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

func TestQuantizersForms(t *testing.T) {
	for name, integerLayers := range map[string]int{
		"stack_qdq": 3, "stack_qdq_unsigned": 3, "stack_qdq_symmetric": 3, "stack_qdq_float_weights": 3, "stack_qdq_contrib": 3,
		"stack_qdq_int4": 3, "stack_qdq_int16": 0, "stack_operators": 3, "stack_operators_signed": 3,
		"stack_dynamic": 3, "stack_dynamic_optimized": 3,
		"mixed_qdq": 3, "mixed_qdq_optimized": 3, "mixed_operators": 3, "mixed_dynamic": 2, "mixed_dynamic_optimized": 2,
	} {
		t.Run(name, func(t *testing.T) {
			checkQuantized[float32](t, name, integerLayers)
			checkQuantized[float64](t, name, 0)
		})
	}
}

func checkQuantized[T dot.Float](t *testing.T, name string, integerLayers int) {
	const dir = "../testdata/quantized"
	in, _, err := npy.ReadFile[T](filepath.Join(dir, "input.npy"))
	must(t, err)
	want, _, err := npy.ReadFile[float64](filepath.Join(dir, name+".npy"))
	must(t, err)
	m, err := Load[T](filepath.Join(dir, name+".onnx"))
	must(t, err)
	// No value lies near a tie in 8 bits. In 16 some must, and a step is about 1e-4.
	tolerance := 1e-5
	if strings.HasSuffix(name, "int16") {
		tolerance = 5e-4
	}
	checkClose(t, run(t, m.Network, in), want, tolerance, 0)
	if got := steps(m); strings.Count(got, "dense_int8") != integerLayers {
		t.Errorf("it runs %s, want %d integer layers", got, integerLayers)
	}
}

func TestNothingStandsBetweenIntegerLayers(t *testing.T) {
	const static = "dense_int8 dense_int8 dense_int8 div round clip(%s) mul"
	for name, want := range map[string]string{
		"int8_dynamic":   "dense_int8+relu dense_int8+relu dense_int8",
		"int8_operators": strings.Replace(static, "%s", "-158,97", 1),
		"int8_qdq":       strings.Replace(static, "%s", "-158,97", 1),
		"int8_pytorch":   strings.Replace(static, "%s", "-79,176", 1),
	} {
		m, err := Load[float32](filepath.Join("../testdata/production", name, "model.onnx"))
		must(t, err)
		if got := steps(m); got != want {
			t.Errorf("%s runs %s, want %s", name, got, want)
		}
	}
}

// onGrid has the scale s and the zero point z of one tensor.
func onGrid(width int64, scale float64, elem ir.Type, zero float64) *sketch {
	return model(21, batch, width).scalar("s", scale).tensor(stored("z", elem, nil, zero))
}

func TestQuantizedOperators(t *testing.T) {
	checkComputations(t, []computation{
		{"ties go to even before the zero point", onGrid(6, 2, ir.Uint8, 3).op("y = QuantizeLinear x s z"),
			row{1, 3, -1, 5, -100, inf}, row{3, 5, 3, 5, 0, 255}},
		{"type by attribute", model(21, batch, 2).scalar("s", 0.5).op("y = QuantizeLinear x s", ir.Int("output_dtype", int64(ir.Int4))),
			row{-9, 9}, row{-8, 7}},
		{"negative scale", onGrid(2, -2, ir.Int8, 1).op("r = Relu x").op("y = QuantizeLinear r s z"), row{-4, 6}, row{1, -2}},
		{"per axis", model(21, batch, 2, 2).vector("s", 1, 4).tensor(stored("z", ir.Int8, dims{2}, 0, 126)).
			op("q = QuantizeLinear x s z").op("y = DequantizeLinear q s z"), row{1.4, 2.6, -7, 9}, row{1, 3, -8, 4}},
		{"blocks of weights", model(21, batch, 3).tensor(stored("w", ir.Int8, dims{3, 2}, 1, 2, 3, 4, 5, 6)).floats("s", dims{2, 2}, 1, 2, 10, 20).
			op("d = DequantizeLinear w s", axis(0), ir.Int("block_size", 2)).op("y = MatMul x d"), row{1, 1, 1}, row{54, 132}},
		{"another grid", onGrid(2, 2, ir.Uint8, 3).scalar("t", 5).tensor(stored("u", ir.Uint8, nil, 1)).
			op("q = QuantizeLinear x s z").op("y = DequantizeLinear q t u"), row{0, 4}, row{10, 20}},
		{"dynamic", model(21, batch, 3).op("q s z = DynamicQuantizeLinear x"), row{-102, 5, 408}, row{0, 53, 255, 2, 51}},
		{"dynamic, all zero", model(21, batch, 2).op("q s z = DynamicQuantizeLinear x"), row{0, 0}, row{0, 0, 1, 0}},
		{"integer product", onGrid(2, 1, ir.Uint8, 10).tensor(stored("w", ir.Int8, dims{2, 2}, 1, 2, 3, 4)).tensor(stored("u", ir.Int8, dims{2}, 0, 1)).
			op("q = QuantizeLinear x s z").op("y = MatMulInteger q w z u"), row{5, -2}, row{-1, -1}},
	})
}

func TestIntegerProductIsExact(t *testing.T) {
	const inputs = 1001
	weights := stored("w", ir.Uint8, dims{inputs, 1}, slices.Repeat(row{255}, inputs)...)
	m := load[float32](t, onGrid(inputs, 1, ir.Uint8, 0).tensor(weights).op("q = QuantizeLinear x s z").op("y = MatMulInteger q w"))
	got, err := runCells(t, m, [][]string{slices.Repeat([]string{"255"}, inputs)})
	if err != nil || got[0][0] != "65090025" {
		t.Errorf("got %v, %v", got, err)
	}
}

// With these numbers both types are exact.
func TestFusedLayersFollowTheDefinition(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...float64) float64 { return choices[r.IntN(len(choices))] }
	for trial := range 200 {
		s := model(21, batch, 2).tensor(stored("w", ir.Uint8, dims{2, 2}, 0, 255, 131, 7)).vector("ws", 0.5, 2).
			tensor(stored("wz", ir.Uint8, dims{2}, 128, 3)).op("a = Identity x")
		last, rounded := "a", false
		for _, name := range []string{"b", "c", "d", "e"}[:1+trial%4] {
			switch rounded = r.IntN(2) == 0; {
			case rounded:
				elem := []ir.Type{ir.Uint8, ir.Int8}[r.IntN(2)]
				s.scalar(name+"s", pick(0.5, 0.5, 2)).tensor(stored(name+"z", elem, nil, pick(0, 3, 127, 128, 255)))
				s.op(strings.ReplaceAll("@q = QuantizeLinear "+last+" @s @z", "@", name)).op(strings.ReplaceAll("@ = DequantizeLinear @q @s @z", "@", name))
			case r.IntN(2) == 0:
				s.op(name + " = Relu " + last)
			default:
				s.scalar(name+"lo", pick(-300, -2.25, 0.75)).scalar(name+"hi", pick(1.25, 6, 900)).op(strings.ReplaceAll("@ = Clip "+last+" @lo @hi", "@", name))
			}
			last = name
		}
		s.op("m = DequantizeLinear w ws wz").op("y = MatMul " + last + " m")

		in := row{-1000, 1000, -70, 70, -2.25, 0.25, 0.75, 5, nan, 1, 3, -3}
		fused := load[float32](t, s)
		checkClose(t, run(t, fused.Network, converted[float32](in)), byDefinition(t, s, in), 0, 0)
		if rounded && !strings.Contains(steps(fused), "dense_int8") {
			t.Errorf("trial %d runs %s", trial, steps(fused))
		}
	}
}

// byDefinition runs a chain of operators one at a time, so that the lowering cannot look back past any.
func byDefinition(t *testing.T, s *sketch, in row) row {
	for i := 0; i < len(s.Nodes); i++ {
		part := &sketch{s.Model}
		part.Nodes = s.Nodes[i : i+1]
		if n := s.Nodes[i]; n.Op == "QuantizeLinear" || n.Inputs[0] == "w" {
			part.Nodes, i = s.Nodes[i:i+2], i+1
		}
		part.Inputs = nil
		source := part.Nodes[0].Inputs[0]
		if source == "w" {
			source = part.Nodes[1].Inputs[0]
		}
		in = run(t, load[float64](t, part.input(source, ir.Float32, batch, 2).returning(s.Nodes[i].Outputs[0])).Network, in)
	}
	return in
}

func TestQuantizedRefusals(t *testing.T) {
	for want, s := range map[string]*sketch{
		"do not fit axis 1":     model(21, batch, 2).vector("s", 1, 2, 3).op("y = QuantizeLinear x s"),
		"do not match":          model(21, batch, 2).vector("s", 1, 2).ints("z", 1, 2, 3).op("y = QuantizeLinear x s z"),
		`"s" holds NaN`:         onGrid(2, nan, ir.Uint8, 0).op("y = QuantizeLinear x s z"),
		"quantising to int32":   onGrid(2, 1, ir.Int32, 0).op("y = QuantizeLinear x s z"),
		"not float32 into":      onGrid(2, 1, ir.Uint8, 0).op("y = DequantizeLinear x s z"),
		"of 8-bit integers":     model(21, batch, 2).op("y = MatMulInteger x x"),
		"output_dtype=17 is no": onGrid(2, 1, ir.Uint8, 0).op("y = QuantizeLinear x s", ir.Int("output_dtype", 17)),
	} {
		checkLoadFails(t, s, want)
	}
}
