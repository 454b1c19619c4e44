package onnx_test

import (
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx"
)

// firstFormat names the files in testdata/saved/v1 by their activation.
var firstFormat = map[string]forward.Activation{
	"identity": forward.Identity, "step": forward.Step, "strict_step": forward.StrictStep,
	"sigmoid": forward.Sigmoid, "tanh": forward.Tanh, "relu": forward.ReLU, "selu": forward.SELU,
	"gelu": forward.GELU, "gelu_tanh": forward.GELUTanh, "silu": forward.SiLU,
	"softplus": forward.Softplus, "mish": forward.Mish, "softmax": forward.Softmax, "log_softmax": forward.LogSoftmax,
	"hard_swish": forward.HardSwish, "softsign": forward.Softsign, "exp": forward.Exp, "log": forward.Log,
	"sqrt": forward.Sqrt, "abs": forward.Abs, "neg": forward.Neg, "erf": forward.Erf,
	"leaky_relu": forward.LeakyReLU(0.3), "leaky_relu_flat": forward.LeakyReLU(0), "elu": forward.ELU(0.7),
	"hard_sigmoid": forward.HardSigmoid(0.1, 0.4), "clip": forward.Clip(-0.1, 0.6),
	"clip_below": forward.Clip(0, float32(math.Inf(1))), "clip_open": forward.Clip(float32(math.Inf(-1)), float32(math.Inf(1))),
}

// firstFormatLayers are what the files hold. Sevenths need every bit of T.
func firstFormatLayers[T dot.Float](f forward.Activation) []forward.Layer[T] {
	next := 0
	sevenths := func(count int) []T {
		values := make([]T, count)
		for i := range values {
			next++
			values[i] = T(next*5%23-11) / 7
		}
		return values
	}
	return []forward.Layer[T]{
		{In: 3, Out: 4, Weights: sevenths(12), Bias: sevenths(4), Activation: f},
		{In: 4, Out: 2, Weights: sevenths(8)},
		{In: 2, Out: 2, Weights: sevenths(4), Bias: make([]T, 2)},
		{In: 2, Out: 1, Weights: sevenths(2), Bias: sevenths(1), Activation: f},
		{In: 1, Out: 2, Weights: sevenths(2), Activation: f},
	}
}

func TestFirstFormatLoads(t *testing.T) {
	for name, f := range firstFormat {
		t.Run(name, func(t *testing.T) {
			checkFirstFormat[float32](t, name, f)
			checkFirstFormat[float64](t, name, f)
		})
	}
}

func checkFirstFormat[T dot.Float](t *testing.T, name string, f forward.Activation) {
	m, err := onnx.Load[T](filepath.Join("..", "testdata", "saved", "v1", fmt.Sprintf("%s.%T.onnx", name, T(0))))
	if err != nil {
		t.Fatal(err)
	}
	want := firstFormatLayers[T](f)
	if got, err := m.Layers(); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got layers %v, %v; want %v", got, err, want)
	}
	if in, out := m.InputFields, m.OutputFields; len(in) != 1 || in[0].Name != "input" || len(out) != 1 || out[0].Name != "output" {
		t.Errorf("got fields %v and %v", in, out)
	}
}
