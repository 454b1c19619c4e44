package onnx

import (
	"bytes"
	"encoding/json"
	"flag"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/testkit"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

var signalCases = flag.String("signals", "../testdata/signals/cases.jsonl", "cases that testdata/signals/make.py has written")

// A signalCase is one layer with some attributes, and what ONNX Runtime gives for a few rows.
type signalCase struct {
	About           string
	Model           []byte
	Inputs, Outputs []record
}

func TestSignalLayers(t *testing.T) {
	for i, line := range bytes.Split(bytes.TrimSpace(readFile(t, *signalCases)), []byte("\n")) {
		var c signalCase
		must(t, json.Unmarshal(line, &c))
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			t.Log(c.About)
			checkSignalCase[float32](t, c)
			if !t.Failed() {
				checkSignalCase[float64](t, c)
			}
		})
	}
}

// checkSignalCase compares a batch with the reference, and with that its first row at a fixed length, and the saved network.
func checkSignalCase[T dot.Float](t *testing.T, c signalCase) {
	m, err := LoadBytes[T](c.Model)
	must(t, err)
	var lengths []forward.Option
	for _, f := range m.InputFields {
		if size := len(c.Inputs[0][f.Name]); f.Axis != "" {
			lengths = append(lengths, forward.WithLength(f.Name, size/f.Width))
		} else if size != f.Width {
			t.Fatalf("a row of %s has %d elements, want %d", f.Name, f.Width, size)
		}
	}
	fixed, err := LoadBytes[T](c.Model, lengths...)
	must(t, err)
	batch, first := mustRunRecords(t, m.Network, c.Inputs...), mustRunRecords(t, fixed.Network, c.Inputs[0])
	var file bytes.Buffer
	must(t, Write(&file, m.Network))
	reloaded, err := LoadBytes[T](file.Bytes())
	must(t, err)
	saved := mustRunRecords(t, reloaded.Network, c.Inputs...)
	for name, wantFirst := range c.Outputs[0] {
		var want row
		for _, r := range c.Outputs {
			want = append(want, r[name]...)
		}
		checkClose(t, batch[name], want, 2e-6, 2e-6)
		if err := testkit.SameBits(first[name], batch[name][:len(wantFirst)]); err != nil {
			t.Errorf("%s at a fixed length: %v", name, err)
		}
		if err := testkit.SameBits(saved[name], batch[name]); err != nil {
			t.Errorf("%s after saving: %v", name, err)
		}
	}
}

func ones(n int) row { return slices.Repeat(row{1}, n) }

// summing is an RNN that adds up its steps, as long as they are positive.
func summing(s *sketch, node string, attributes ...ir.Attribute) *sketch {
	relu := textList("activations", "Relu")
	return s.floats("w", dims{1, 1, 1}, 1).op(node, append(attributes, relu)...)
}

func TestSignalsByDefinition(t *testing.T) {
	taps := func(s *sketch) *sketch { return s.floats("w", dims{1, 1, 2}, 1, 10) }
	same := ir.Text("auto_pad", "SAME_UPPER")
	checkComputations(t, []computation{
		{"batch first", summing(model(14, batch, 3, 1), "y h = RNN x w w", ir.Int("layout", 1)), row{1, 2, 4}, row{1, 3, 7, 7}},
		{"first opset", summing(model(1, 3, 1, 1), "y h = RNN x w w", ir.Int("output_sequence", 1)), row{1, 2, 4}, row{1, 3, 7, 7}},
		{"same padding with dilation", taps(model(19, batch, 1, 3)).op("y = Conv x w", same, ir.Ints("dilations", 2)), row{1, 2, 3}, row{20, 31, 2}},
		{"a residual", taps(model(19, batch, 1, 3)).op("c = Conv x w", same).op("y = Add c x"), row{1, 2, 3}, row{22, 34, 6}},
		{"a slice to tf2onnx's end", model(15, batch, 2).ints("from", 0).ints("to", 1e9).op("y = Slice x from to"), row{1, 2}, row{1, 2}},
	})
}

func TestQuantizedLSTMHasItsWeightsWidened(t *testing.T) {
	levels, weights := row{-3, 1, 4, 2, 0, 5, -1, 3}, make(row, 8)
	for i, level := range levels {
		weights[i%4*2+i/4] = (level - 1) / 4
	}
	plain := model(19, 1, 1, 2).floats("w", dims{1, 4, 2}, weights...).floats("r", dims{1, 4, 1}, 0, 0, 0, 0).op("y = LSTM x w r")
	quantized := model(19, 1, 1, 2).tensor(stored("w", ir.Int8, dims{1, 2, 4}, levels...)).tensor(stored("r", ir.Int8, dims{1, 1, 4}, ones(4)...)).
		vector("scale", 0.25).tensor(stored("zero", ir.Int8, dims{1}, 1)).op("y = com.microsoft.DynamicQuantizeLSTM x w r - - - - - scale zero scale zero")
	quantized.Opsets["com.microsoft"] = 1
	in := row{0.5, 2}
	checkClose(t, run(t, load[float64](t, quantized).Network, in), run(t, load[float64](t, plain).Network, in), 0, 0)
}

func TestWeightsOfSignalLayers(t *testing.T) {
	m := load[float64](t, model(19, batch, 2, 3).floats("k", dims{1, 2, 2}, 1, 2, 3, 4).op("c = Conv x k").op("s = Transpose c", ir.Ints("perm", 2, 0, 1)).
		floats("w", dims{1, 1, 1}, 5).floats("r", dims{1, 1, 1}, 6).floats("b", dims{1, 2}, 7, 8).op("y = RNN s w r b"))
	weights, err := m.Weights()
	must(t, err)
	checkClose(t, weights, row{1, 3, 2, 4, 5, 7, 6, 8}, 0, 0)
	must(t, m.SetWeights(row{0, 1, 0, 0, 0.5, 0, 1, 0}))
	checkClose(t, run(t, m.Network, row{9, 9, 9, 1, 2, 9}), row{math.Tanh(0.5), math.Tanh(1 + math.Tanh(0.5))}, 1e-15, 0)
}

func TestSignalRefusals(t *testing.T) {
	kernel := func(s *sketch, d ...int64) *sketch { return s.floats("w", d, ones(4)...).op("y = Conv x w") }
	checkRefused(t, kernel(model(19, batch, 1, 3, 3), 1, 1, 2, 2), "Conv", "as over an image")
	checkRefused(t, model(19, batch, 1, 4).op("y at = MaxPool x", ir.Ints("kernel_shape", 2)), "indices of a MaxPool")
	checkRefused(t, kernel(model(19, batch, 1, 5), 1, 1, 4).op("m = Softmax y", axis(0)), "mix rows")
	for mention, s := range map[string]*sketch{
		"spans 4 steps, but there are only 3": kernel(model(19, batch, 1, 3), 1, 1, 4),
		"do not suit":                         kernel(model(19, batch, 3, 5), 1, 2, 2),
		"but must have [1,1,2]":               summing(model(19, 3, batch, 2), "y = RNN x w w"),
	} {
		checkLoadFails(t, s, mention)
	}
}

// checkRowFails wants the very text of the error, also once the model has been saved.
func checkRowFails(t *testing.T, m *Model[float32], in []float32, want string) {
	t.Helper()
	var file bytes.Buffer
	must(t, Write(&file, m.Network))
	saved, err := LoadBytes[float32](file.Bytes())
	must(t, err)
	for _, m := range []*Model[float32]{m, saved} {
		if err := m.Run(make([]float32, m.Outputs()), in); err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got error %v, want %s", err, want)
		}
	}
}

func TestSequenceLengthsAreChecked(t *testing.T) {
	const cause = " leads to a sequence_lens below 0 or above the number of steps"
	start := func() *sketch { return model(19, 2, 1, 1).input("n", ir.Int32, 1) }
	m := load[float32](t, summing(start(), "y h = RNN x w w - n"))
	checkClose(t, run(t, m.Network, []float32{1, 2, 1, 1, 2, 0, 1, 2, 2}), row{1, 0, 1, 0, 0, 0, 1, 3, 3}, 0, 0)
	checkRowFails(t, m, []float32{1, 2, 3}, "row 0, n[0]: 3"+cause)
	checkRowFails(t, m, []float32{1, 2, -1}, "row 0, n[0]: -1"+cause)
	m = load[float32](t, summing(start().input("k", ir.Int32, 1).op("sum = Add n k"), "y h = RNN x w w - sum"))
	checkRowFails(t, m, []float32{1, 2, 2, 2}, "row 0: the input"+cause)
}

func TestFirstAxisOfARecurrenceIsItsSteps(t *testing.T) {
	m := load[float32](t, summing(model(19, batch, 1, 1), "y = RNN x w w"))
	checkClose(t, mustRunRecords(t, m.Network, record{"x": {1, 2, 4}})["y"], row{1, 3, 7}, 0, 0)
}

func TestTransposesAroundConvolutionsCancel(t *testing.T) {
	channels := ir.Ints("perm", 0, 2, 1)
	m := load[float32](t, model(19, batch, 6, 2).floats("w", dims{2, 2, 3}, ones(12)...).op("t = Transpose x", channels).
		op("a = Conv t w", ir.Ints("pads", 1, 1)).op("r = Add a t").op("b = Conv r w").op("y = Transpose b", channels))
	for _, op := range m.Operations() {
		if op.Name == "gather" {
			t.Errorf("the elements are moved: %v", m.Operations())
		}
	}
}

// The state's batch has no name here, as in Silero's file, and only one branch suits the length.
func TestBranchThatDoesNotSuitTheLength(t *testing.T) {
	branch := func(name, weights string) ir.Attribute { return body().op("z = Conv x " + weights).as(name) }
	s := model(19, batch, 1, ir.Dynamic).input("state", ir.Float32, 2, batch, 1).input("short", ir.Bool, 1).
		floats("two", dims{1, 1, 2}, 1, 10).floats("three", dims{1, 1, 3}, ones(3)...).
		op("c = If short", branch("then_branch", "two"), branch("else_branch", "three")).op("y = Add c state")
	m, err := LoadBytes[float32](s.Encode(), forward.WithLength("x", 2))
	must(t, err)
	checkClose(t, run(t, m.Network, []float32{1, 2, 100, 200, 1}), row{121, 221}, 0, 0)
	checkRowFails(t, m, []float32{1, 2, 100, 200, 0}, "short[0]: 0 leads to a branch of the model that needs another length than WithLength or --length gave")
}
