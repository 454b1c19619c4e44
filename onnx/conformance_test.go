package onnx

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/npy"
)

// A sample is a case.json, as testdata's READMEs describe it.
type sample struct {
	Tier, Refuse, Mention string
	Atol, Rtol            float64
}

func samplePaths(t testing.TB) []string {
	paths, err := filepath.Glob("../testdata/[em]*/*/model.onnx")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no samples: %v", err)
	}
	return paths
}

func samplePath(name string) string { return filepath.Join("../testdata/models", name, "model.onnx") }

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestSamples(t *testing.T) {
	// What the error must name for each model of the tier that is not supported yet.
	later := map[string]string{
		"later_embedding": "Gather", "later_int8_dynamic": "DynamicQuantizeLinear, MatMulInteger",
		"later_int8_qdq": "DequantizeLinear, QuantizeLinear",
	}
	for _, path := range samplePaths(t) {
		dir := filepath.Dir(path)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			var s sample
			if err := json.Unmarshal(readFile(t, filepath.Join(dir, "case.json")), &s); err != nil {
				t.Fatal(err)
			}
			info, inspectErr := Inspect(path)
			switch {
			case s.Tier == "refuse" || s.Tier == "later" || s.Tier == "damaged":
				_, err := Load[float32](path)
				cause := cmp.Or(s.Refuse, s.Mention, later[filepath.Base(dir)])
				checkError(t, err, path, cause)
				checkError(t, inspectErr, path, cause)
			case inspectErr != nil:
				t.Fatal(inspectErr)
			case info.Precision == Float64:
				checkSample[float64](t, dir, s, info, 1e-12)
			default:
				tolerance := map[Precision]float64{Float16: 5e-3, Float32: 1e-5}[info.Precision]
				checkSample[float32](t, dir, s, info, tolerance)
				checkSample[float64](t, dir, s, info, tolerance)
			}
		})
	}
}

func checkSample[T dot.Float](t *testing.T, dir string, s sample, info Info, tolerance float64) {
	in, shape, inErr := npy.ReadFile[T](filepath.Join(dir, "input.npy"))
	want, _, outErr := npy.ReadFile[float64](filepath.Join(dir, "output.npy"))
	if err := cmp.Or(inErr, outErr); err != nil {
		t.Fatal(err)
	}
	if s.Tier != "exact" {
		s.Atol = tolerance * max(slices.Max(want), -slices.Min(want))
	}
	for _, path := range dot.Paths() {
		m, err := Load[T](filepath.Join(dir, "model.onnx"), forward.WithPath(path))
		if err != nil {
			t.Fatal(err)
		}
		if m.Path() != path || m.Inputs() != shape[1] || !reflect.DeepEqual(m.Info, info) {
			t.Fatalf("got %v, %d inputs and %+v; want %v, %d and %+v", m.Path(), m.Inputs(), m.Info, path, shape[1], info)
		}
		out := run(t, m.Network, in)
		checkClose(t, out, want, s.Atol, s.Rtol)

		wantLabels, _ := os.ReadFile(filepath.Join(dir, "labels.txt")) // only classifiers have one
		var labels strings.Builder
		for scores := range slices.Chunk(out, m.Outputs()) {
			if m.IsClassifier() {
				labels.WriteString(m.Label(scores) + "\n")
			}
		}
		if labels.String() != string(wantLabels) {
			t.Errorf("got labels %q, want %q", labels.String(), wantLabels)
		}
	}
}

func TestSamplesAreFused(t *testing.T) {
	for name, want := range map[string]string{
		"keras_dense":                "dense+relu dense+tanh dense+softmax",
		"keras_normalization":        "sub div dense affine+relu dense+sigmoid",
		"sklearn_digits":             "dense+relu dense+softmax",
		"torch_gelu_decomposed":      "dense+gelu dense+gelu_tanh dense",
		"torch_batchnorm_opset15":    "sub div dense affine+relu dense+relu affine dense",
		"graph_layernorm_decomposed": "dense standardize affine+relu dense",
		"graph_swiglu":               "dense+silu dense mul dense",
		"torch_activations":          "dense greater mul select dense+silu dense+softplus dense+mish dense+clip(0,6) dense+clip(-2,2) dense",
	} {
		m, err := Load[float32](samplePath(name))
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, op := range m.Operations() {
			names = append(names, op.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s runs %s, want %s", name, got, want)
		}
	}
}

func TestInspect(t *testing.T) {
	for name, want := range map[string]Info{
		"graph_policy": {Precision: Float32, Opset: 20,
			InputFields: []Field{{Name: "input", Width: 8}}, OutputFields: []Field{{Name: "action", Width: 4}, {Name: "value", Offset: 4, Width: 1}}},
		"graph_two_inputs": {Precision: Float32, Opset: 18,
			InputFields: []Field{{Name: "input", Width: 11}, {Name: "other", Offset: 11, Width: 3}}, OutputFields: []Field{{Name: "9", Width: 1}}},
		"sklearn_double": {Precision: Float64, Opset: 21, Classes: []string{"0", "1", "2"},
			InputFields: []Field{{Name: "X", Width: 13}}, OutputFields: []Field{{Name: "probabilities", Width: 3}}},
		"sklearn_multilabel": {Precision: Float32, Opset: 21, Classes: []string{"0", "1", "2", "3"}, Multilabel: true, threshold: 0.5,
			InputFields: []Field{{Name: "X", Width: 10}}, OutputFields: []Field{{Name: "probabilities", Width: 4}}},
		"torch_half": {Precision: Float16, Opset: 20,
			InputFields: []Field{{Name: "input", Width: 13}}, OutputFields: []Field{{Name: "linear_1", Width: 3}}},
	} {
		if got, err := Inspect(samplePath(name)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, want)
		}
	}
}
