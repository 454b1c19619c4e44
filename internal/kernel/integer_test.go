package kernel

import (
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

func TestIntegerNearFloat(t *testing.T) {
	const in, out = 100, 20
	weights, x, bias := testkit.Values[float32](1, in*out), testkit.Values[float32](2, in), make([]float32, 32)
	want, got := make([]float32, out), make([]float32, out)
	packed(For[float32](dot.Generic), in, weights, nil, false).Run(want, x, 1, 0, out, nil)
	for q, bound := range map[Quantization]float64{Int16: 0.002, Int8: 0.08} {
		w := Quantize(q, weights, in, out, false)
		NewIntegerDense(dot.Generic, w, q, nil).Run(got, x, bias, false, 1, 0, out, new(Workspace[float32]))
		if err := testkit.Within(got, want, testkit.Absolute(bound)); err != nil || w.Check(q, nil) != nil {
			t.Error(q, err)
		}
	}
}
