package forward

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

// seededLayers returns a stack whose values stay near 1 from layer to layer.
func seededLayers[T dot.Float](widths []int, hidden, output Activation) []Layer[T] {
	layers := make([]Layer[T], len(widths)-1)
	for i := range layers {
		in, out := widths[i], widths[i+1]
		layers[i] = Layer[T]{In: in, Out: out, Weights: testkit.Values[T](i, in*out), Bias: testkit.Values[T](-i-1, out), Activation: hidden}
		for j := range layers[i].Weights {
			layers[i].Weights[j] *= T(2 / math.Sqrt(float64(in)))
		}
	}
	layers[len(layers)-1].Activation = output
	return layers
}

func newStack[T dot.Float](t rapid.TB, layers []Layer[T], opts ...Option) *Network[T] {
	t.Helper()
	n, err := New(layers, opts...)
	if err != nil {
		t.Fatalf("New: %v", err)
	}
	return n
}

// outputOf runs n into a slice that is prefilled with NaN.
func outputOf[T dot.Float](t rapid.TB, n *Network[T], in []T) []T {
	t.Helper()
	out := testkit.NaNs[T](len(in) / n.Inputs() * n.Outputs())
	if err := n.Run(out, in); err != nil {
		t.Fatalf("Run: %v", err)
	}
	return out
}

func wantSameBits[T dot.Float](t rapid.TB, what string, got, want []T) {
	t.Helper()
	if err := testkit.SameBits(got, want); err != nil {
		t.Fatalf("%s: %v", what, err)
	}
}

func wantNear[T dot.Float](t *testing.T, what string, got, want []T, bound float64) {
	t.Helper()
	if err := testkit.Within(got, want, testkit.Absolute(bound)); err != nil {
		t.Errorf("%s: %v", what, err)
	}
}

func wantMention(t *testing.T, err error, message string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), message) {
		t.Errorf("got error %v, want one with %q", err, message)
	}
}
