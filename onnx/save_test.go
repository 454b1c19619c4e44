package onnx

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

var everyActivation = []forward.Activation{
	forward.Identity, forward.Step, forward.StrictStep, forward.Sigmoid, forward.Tanh, forward.ReLU, forward.SELU,
	forward.GELU, forward.GELUTanh, forward.SiLU, forward.Softplus, forward.Mish, forward.Softmax, forward.LogSoftmax,
	forward.HardSwish, forward.Softsign, forward.Exp, forward.Log, forward.Sqrt, forward.Abs, forward.Neg, forward.Erf,
	forward.LeakyReLU(0.3), forward.LeakyReLU(0), forward.ELU(0.7), forward.HardSigmoid(0.1, 0.4),
	forward.Clip(-0.1, 0.6), forward.Clip(0, float32(inf)), forward.Clip(float32(-inf), float32(inf)),
}

func randomValues[T dot.Float](r *rand.Rand, count int, scale float64) []T {
	values := make([]T, count)
	for i := range values {
		values[i] = T(r.NormFloat64() * scale)
	}
	return values
}

func TestSaveLoadsBack(t *testing.T) {
	for _, f := range everyActivation {
		t.Run(f.String(), func(t *testing.T) {
			checkRoundTrip[float32](t, f)
			checkRoundTrip[float64](t, f)
		})
	}
}

func checkRoundTrip[T dot.Float](t *testing.T, f forward.Activation) {
	r := rand.New(rand.NewPCG(1, 2))
	layers := []forward.Layer[T]{
		{In: 3, Out: 5, Weights: randomValues[T](r, 15, 1), Bias: randomValues[T](r, 5, 100), Activation: f},
		{In: 5, Out: 5, Weights: randomValues[T](r, 25, 1)},
		{In: 5, Out: 2, Weights: randomValues[T](r, 10, 1), Bias: make([]T, 2)},
		{In: 2, Out: 1, Weights: randomValues[T](r, 2, 1), Bias: []T{0.5}, Activation: f},
	}
	n, err := forward.New(layers)
	must(t, err)
	path := filepath.Join(t.TempDir(), "model.onnx")
	must(t, Save(path, n))
	m, err := Load[T](path)
	must(t, err)
	if got, err := m.Layers(); err != nil || !reflect.DeepEqual(got, layers) {
		t.Errorf("got layers %v, %v; want %v", got, err, layers)
	}
	in := append(randomValues[T](r, 30, 50), 0, T(nan), 0)
	sameBits := func(a, b T) bool {
		return math.Float64bits(float64(a)) == math.Float64bits(float64(b)) || math.IsNaN(float64(a)) && math.IsNaN(float64(b))
	}
	if got, want := run(t, m.Network, in), run(t, n, in); !slices.EqualFunc(got, want, sameBits) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSaveReplacesOnlyOnSuccess(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "model.onnx")
	must(t, os.WriteFile(path, []byte("old"), 0o600))

	residual, err := Load[float32](samplePath("graph_residual_layernorm"))
	must(t, err)
	checkError(t, Save(path, residual.Network), path, "not a plain stack")
	if got := string(readFile(t, path)); got != "old" {
		t.Errorf("a failed Save left %q", got)
	}

	plain, err := Load[float32](samplePath("keras_dense"))
	must(t, err)
	checkError(t, Save(dir, plain.Network), dir, "not a regular file")
	checkError(t, Save(filepath.Join(dir, "absent", "m.onnx"), plain.Network), "m.onnx")
	must(t, Save(path, plain.Network))
	_, err = Inspect(path)
	must(t, err)
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != 1 {
		t.Errorf("the folder holds %v, %v", entries, err)
	}
}
