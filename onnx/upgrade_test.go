package onnx

import (
	"fmt"
	"math"
	"path/filepath"
	"testing"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

func TestOldForms(t *testing.T) {
	ln := math.Log
	checkComputations(t, []computation{
		{"softmax over the axes from 1 on", model(9, batch, 2, 2).op("y = Softmax x"), row{0, 0, ln(2), ln(4)}, row{0.125, 0.125, 0.25, 0.5}},
		{"softmax over the last", model(11, batch, 2, 2).op("y = Softmax x", axis(-1)), row{0, ln(3)}, row{0.25, 0.75}},
		{"clip", model(7, batch, 3).op("y = Clip x", ir.Float("min", -1), ir.Float("max", 2)), row{-5, 1, 5}, row{-1, 1, 2}},
		{"clip above", model(10, batch, 2).op("y = Clip x", ir.Float("max", 2)), row{-5, 5}, row{-5, 2}},
		{"slice", model(9, batch, 4).op("y = Slice x", ir.Ints("starts", 1), ir.Ints("ends", -1), ir.Ints("axes", 1)), row{1, 2, 3, 4}, row{2, 3}},
		{"pad", model(10, batch, 1).op("y = Pad x", ir.Ints("pads", 0, 1, 0, 2), ir.Float("value", 7)), row{1}, row{7, 1, 7, 7}},
		{"top", model(9, batch, 3).op("y i = TopK x", ir.Int("k", 2)), row{1, 3, 2}, row{3, 2, 1, 2}},
		{"split", model(11, batch, 3).op("a b = Split x", axis(1), ir.Ints("split", 2, 1)).returning("b", "a"), row{1, 2, 3}, row{3, 1, 2}},
		{"axes", model(12, batch, 2).op("a = Unsqueeze x", ir.Ints("axes", 1)).op("b = ReduceSum a", ir.Ints("axes", 2)).
			op("y = Squeeze b", ir.Ints("axes", 1)), row{1, 2}, row{3}},
		{"mean", model(17, batch, 2, 2).op("y = ReduceMean x", ir.Ints("axes", 1)), row{1, 2, 5, 8}, row{3, 5}},
		{"scatter", model(9, 1, 3).tensor(stored("i", ir.Int64, dims{1, 1}, 2)).floats("u", dims{1, 1}, 9).op("y = Scatter x i u", axis(1)),
			row{1, 2, 3}, row{1, 2, 9}},
		{"dropout", model(6, batch, 1).op("y = Dropout x", ir.Int("is_test", 1), ir.Float("ratio", 0.5)), row{3}, row{3}},
		{"statistics for each element", model(7, batch, 1, 2).floats("a", dims{1, 2}, 1, 4).
			op("y = BatchNormalization x a a a a", ir.Int("spatial", 0), ir.Float("epsilon", 0)), row{3, 8}, row{3, 12}},
		{"a scale for each group", model(18, batch, 4, 1).vector("s", 1, 10).op("y = GroupNormalization x s s", ir.Int("num_groups", 2), ir.Float("epsilon", 0)),
			row{1, 3, 9, 5}, row{0, 2, 20, 0}},
		{"broadcast from an axis", model(6, batch, 2, 2).vector("b", 10, 20).op("y = Add x b", ir.Int("broadcast", 1), axis(1)), row{1, 2, 3, 4}, row{11, 12, 23, 24}},
		{"broadcast at the end", model(6, batch, 2, 2).vector("b", 10, 20).op("y = Add x b", ir.Int("broadcast", 1)), row{1, 2}, row{11, 22}},
		{"the first opset", model(1, batch, 2, 1).op("a = Reshape x", ir.Ints("shape", -1, 2)).op("b = Relu a", ir.Ints("consumed_inputs", 0)).
			op("c = Concat a b").op("y = Cast c", ir.Text("to", "INT32")), row{-1.5, 2.5}, row{-1, 2, 0, 2}},
		{"slopes along the channels", model(6, batch, 2, 2).vector("s", 0.5, 0.25).op("y = PRelu x s"), row{-4, -4, -4, -4}, row{-2, -2, -1, -1}},
		{"slopes that have all the axes", model(6, batch, 2, 1).floats("s", dims{1, 2, 1}, 0.5, 0.25).op("y = PRelu x s"), row{-4, -4}, row{-2, -1}},
		{"the first pad", model(1, batch, 1).op("y = Pad x", ir.Ints("paddings", 0, 1, 0, 2), ir.Float("value", 7)), row{1}, row{7, 1, 7, 7}},
		{"the first tile", model(1, batch, 2).scalar("count", 2).scalar("axis", 1).op("y = Tile x count axis"), row{1, 2}, row{1, 2, 1, 2}},
		{"the first split", model(1, batch, 3).vector("n", 2, 1).op("a b = Split x n", axis(1)).returning("b", "a"), row{1, 2, 3}, row{3, 1, 2}},
		{"affine", model(7, batch, 1).op("y = Affine x", ir.Float("alpha", 2), ir.Float("beta", 3)), row{4}, row{11}},
		{"scaled tanh", model(7, batch, 1).op("y = ScaledTanh x", ir.Float("alpha", 2), ir.Float("beta", 3)), row{0.25}, row{2 * math.Tanh(0.75)}},
	})
	checkRefused(t, model(6, batch, 1).op("y = Dropout x"), "training")
}

func TestNodesOutOfOrder(t *testing.T) {
	checkComputations(t, []computation{
		{"reversed", model(9, batch, 1).op("y = Sub b a").op("b = Mul a a").op("a = Neg x").returning("y"), row{3}, row{12}},
		{"captured", model(20, batch, 1).flag("yes", 1).
			op("y = If yes", body().returning("a").as("then_branch"), body().returning("x").as("else_branch")).op("a = Neg x").returning("y"), row{3}, row{-3}},
	})
	checkLoadFails(t, model(20, batch, 1).op("a = Add x y").op("y = Neg a"), "cycle")
}

func TestFirstLabelEncoder(t *testing.T) {
	classes := textList("classes_strings", "a", "b")
	s := typed(ir.String, batch, 1).op("i = ml.LabelEncoder x", classes, ir.Int("default_int64", 5)).op("y = ml.LabelEncoder i", classes, ir.Text("default_string", "?")).returning("i", "y")
	checkExchanges(t, []exchange{
		{"there and back", s, "b", "1 b"},
		{"an unknown class", s, "c", "5 ?"},
		{"no default", typed(ir.Int64, batch, 2).op("y = ml.LabelEncoder x", classes), "1 2", "b _Unused"},
		{"both defaults", typed(ir.Int64, batch, 2).op("y = ml.LabelEncoder x", classes, ir.Int("default_int64", 5), ir.Text("default_string", "?")), "1 2", "b ?"},
	})
}

// defining adds a function of the standard domain, from a and an optional b to the outputs of body.
func (s *sketch) defining(name string, body *sketch, defaults ...ir.Attribute) *sketch {
	f := ir.Function{Name: name, Opsets: body.Opsets, Inputs: []string{"a", "b"}, Defaults: defaults, Nodes: body.Nodes}
	for _, v := range body.Outputs {
		f.Outputs = append(f.Outputs, v.Name)
	}
	s.Functions = append(s.Functions, f)
	return s
}

func argument(name, of string) ir.Attribute {
	return ir.Attribute{Name: name, Kind: ir.KindFloat, Reference: of}
}

func TestOwnFunctions(t *testing.T) {
	leaky := model(20).op("x = LeakyRelu a", argument("alpha", "slope"))
	calling := func() *sketch { return model(20, batch, 1) }
	choosing := model(9).op("h = Neg a").op("y = If b",
		body().op("r = Clip h", argument("max", "limit")).as("then_branch"), body().op("r = Identity a").as("else_branch"))
	checkComputations(t, []computation{
		{"arguments and defaults", calling().defining("F", leaky, ir.Float("slope", 0.5)).op("h = F x", ir.Float("slope", 3)).op("y = F h"), row{-2}, row{-3}},
		{"no argument", calling().defining("F", leaky).op("y = F x"), row{-100}, row{-1}},
		{"nested", calling().defining("F", leaky).defining("G", model(20).op("x = F a", argument("slope", "outer")).op("y = F x", argument("slope", "outer"))).
			op("y = G x", ir.Float("outer", 3)), row{-1}, row{-9}},
		{"omitted input", calling().defining("F", model(20).op("y = Clip a b")).scalar("low", 1).op("y = F x").op("z = F x low").returning("y", "z"), row{-1}, row{-1, 1}},
		{"returning an input, and twice", calling().defining("F", model(20).op("n = Neg a").returning("a", "n", "n")).op("p q r = F x"), row{2}, row{2, -2, -2}},
		{"its own opset, in a branch", calling().defining("F", choosing).flag("yes", 1).op("y = F x yes", ir.Float("limit", 4)), row{-9}, row{4}},
		{"names like the fresh ones", calling().defining("F", model(20).op("h = Neg a").op("y = Add h h")).scalar("h#1", 5).op("z = F x").op("y = Add z h#1"), row{1}, row{3}},
	})
}

func TestFunctionLimits(t *testing.T) {
	doubling := model(20, batch, 1).defining("F0", model(20).op("y = Neg a"))
	for i := range 28 {
		doubling.defining(fmt.Sprint("F", i+1), model(20).op(fmt.Sprintf("h = F%d a", i)).op(fmt.Sprintf("y = F%d h", i)))
	}
	negating := func() *sketch { return model(20, batch, 1).defining("F", model(20).op("y = Neg a")) }
	for want, s := range map[string]*sketch{
		"expands to more than": doubling.op("y = F28 x"),
		"calls itself":         model(20, batch, 1).defining("F", model(20).op("y = F a")).op("y = F x"),
		"defined twice":        negating().defining("F", model(20).op("y = Abs a")).op("y = F x"),
		"has 3 inputs":         negating().op("y = F x x x"),
		"outside any function": negating().op("y = Elu x", argument("alpha", "a")),
	} {
		if testing.Short() && s == doubling {
			continue
		}
		checkLoadFails(t, s, want)
	}
}

// FuzzRewrites starts from files that are rewritten or restored before any lowering.
func FuzzRewrites(f *testing.F) {
	for _, pattern := range []string{"../testdata/quantized/*.onnx", "../testdata/saved/v2/*classes*.onnx"} {
		paths, err := filepath.Glob(pattern)
		must(f, err)
		for _, path := range paths {
			f.Add(readFile(f, path))
		}
	}
	body := model(6).op("h = LeakyRelu a", argument("alpha", "slope")).op("s = Softmax h").op("y = Add s b", ir.Int("broadcast", 1), axis(1))
	f.Add(model(20, batch, 2).defining("F", body, ir.Float("slope", 2)).vector("v", 1, 2).op("y = F x v").Encode())
	f.Fuzz(loadAndRun)
}
