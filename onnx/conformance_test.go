package onnx

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"flag"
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

var moreSamples = flag.String("samples", "", "a pattern for further folders of samples, laid out as in testdata")

// A sample is a case.json, as testdata's READMEs describe it.
type sample struct {
	Tier, Refuse, Mention string
	Atol, Rtol            float64
	Outputs               []string
}

func samplePaths(t testing.TB) (paths []string) {
	for _, pattern := range []string{"../testdata/edges/*", "../testdata/models/*", "../testdata/production/*", *moreSamples} {
		found, err := filepath.Glob(filepath.Join(pattern, "model.onnx"))
		if err != nil || len(found) == 0 && pattern != "" {
			t.Fatalf("no samples in %s: %v", pattern, err)
		}
		paths = append(paths, found...)
	}
	return paths
}

func samplePath(name string) string { return filepath.Join("../testdata/models", name, "model.onnx") }

func TestSamples(t *testing.T) {
	for _, path := range samplePaths(t) {
		dir := filepath.Dir(path)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			var s sample
			must(t, json.Unmarshal(readFile(t, filepath.Join(dir, "case.json")), &s))
			var opts []forward.Option
			if s.Outputs != nil {
				opts = append(opts, forward.WithOutputs(s.Outputs...))
			}
			info, inspectErr := Inspect(path, opts...)
			if s.Tier == "refuse" || s.Tier == "damaged" {
				_, err := Load[float32](path)
				checkError(t, err, path, cmp.Or(s.Refuse, s.Mention))
				checkError(t, inspectErr, path, cmp.Or(s.Refuse, s.Mention))
				if s.Tier == "refuse" {
					checkUnsupported(t, err)
				}
				return
			}
			must(t, inspectErr)
			tolerance := map[Precision]float64{Float16: 5e-3, Float32: 1e-5, Float64: 1e-12}[info.Precision]
			if info.Precision != Float64 {
				checkSample[float32](t, dir, s, info, tolerance, opts)
			}
			// This reference depends on how float32 rounds angles in the hundreds.
			if filepath.Base(dir) != "fourier_features" {
				checkSample[float64](t, dir, s, info, tolerance, opts)
			}
		})
	}
}

func checkSample[T dot.Float](t *testing.T, dir string, s sample, info Info, tolerance float64, opts []forward.Option) {
	want, _, err := npy.ReadFile[float64](filepath.Join(dir, "output.npy"))
	must(t, err)
	if s.Tier != "exact" {
		s.Atol = tolerance * max(slices.Max(want), -slices.Min(want))
	}
	wantLabels, _ := os.ReadFile(filepath.Join(dir, "labels.txt")) // only classifiers have one
	for _, path := range dot.Paths() {
		m, err := Load[T](filepath.Join(dir, "model.onnx"), append(opts, forward.WithPath(path))...)
		must(t, err)
		if m.Path() != path || !reflect.DeepEqual(m.Info, info) {
			t.Fatalf("got %v and %+v; want %v and %+v", m.Path(), m.Info, path, info)
		}
		out := runSample(t, m, dir)
		checkClose(t, out, want, s.Atol, s.Rtol)

		var labels strings.Builder
		for outputs := range slices.Chunk(out, m.Outputs()) {
			if m.IsClassifier() {
				labels.WriteString(m.Label(converted[T](outputs)) + "\n")
			}
		}
		if labels.String() != string(wantLabels) {
			t.Errorf("got labels %q, want %q", labels.String(), wantLabels)
		}
	}
}

// runSample runs an array through Run, and a table through RunFields.
func runSample[T dot.Float](t *testing.T, m *Model[T], dir string) row {
	in, shape, err := npy.ReadFile[T](filepath.Join(dir, "input.npy"))
	if err == nil {
		if shape[1] != m.Inputs() {
			t.Fatalf("a row has %d inputs, want %d", m.Inputs(), shape[1])
		}
		return converted[float64](run(t, m.Network, in))
	}
	table, err := csv.NewReader(bytes.NewReader(readFile(t, filepath.Join(dir, "input.csv")))).ReadAll()
	must(t, err)
	out, err := runCells(t, m, table[1:])
	must(t, err)
	var numbers row
	for _, cell := range slices.Concat(out...) {
		numbers = append(numbers, parseFloat(t, cell))
	}
	return numbers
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
		must(t, err)
		if got := steps(m); got != want {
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
		"sklearn_multilabel": {Precision: Float32, Opset: 21, Classes: []string{"0", "1", "2", "3"}, Multilabel: true,
			InputFields: []Field{{Name: "X", Width: 10}}, OutputFields: []Field{{Name: "probabilities", Width: 4}}},
		"torch_half": {Precision: Float16, Opset: 20,
			InputFields: []Field{{Name: "input", Width: 13}}, OutputFields: []Field{{Name: "linear_1", Width: 3}}},
	} {
		if got, err := Inspect(samplePath(name)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, want)
		}
	}
}
