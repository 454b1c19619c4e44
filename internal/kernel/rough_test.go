package kernel

import (
	"math"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

// roughBound is the error that docs/numerics.md allows. For a function that is x times a gate, it is that of the gate.
const roughBound = 1.1e-5

func TestRoughFunctions(t *testing.T) {
	step := uint32(10007)
	switch {
	case *exhaustive:
		step = 1
	case testing.Short():
		step = 1000003
	}
	for _, c := range accuracyCases {
		for _, p := range testkit.Paths(t) {
			if c.f.Rough() == c.f {
				continue
			}
			set, x, worst := For[float32](p), testkit.Extremes[float32](), 0.0
			for bits := math.Float32bits(0x1p-20); bits < math.Float32bits(64); bits += step {
				if x = append(x, math.Float32frombits(bits), -math.Float32frombits(bits)); len(x) > 4096 {
					worst, x = max(worst, roughError(t, set, &c, x)), x[:0]
				}
			}
			worst = max(worst, roughError(t, set, &c, append(x, 64, -64)))
			if t.Logf("%-12s %-8v %.2e", c.name, p, worst); worst > roughBound {
				t.Errorf("%s on %v is off by %.2e", c.name, p, worst)
			}
			ends := []float32{0, float32(inf), float32(-inf)}
			if err := testkit.SameBits(applied(set, c.f.Rough(), ends[:1]), applied(set, c.f, ends[:1])); err != nil {
				t.Errorf("%s(0) on %v: %v", c.name, p, err)
			}
			if got := applied(set, c.f.Rough(), ends); float64(got[1]) != c.limits[1] || float64(got[2]) != c.limits[0] {
				t.Errorf("%s on %v has the limits %v", c.name, p, got[1:])
			}
			wide := testkit.Values[float64](1, 50)
			if err := testkit.SameBits(applied(For[float64](p), c.f.Rough(), wide), applied(For[float64](p), c.f, wide)); err != nil {
				t.Errorf("%s on %v is rough in float64: %v", c.name, p, err)
			}
		}
	}
}

func roughError(t *testing.T, set *Set[float32], c *accuracyCase, x []float32) (worst float64) {
	want := applied(set, c.f, x)
	for i, y := range applied(set, c.f.Rough(), x) {
		lo, hi, scale := c.limits[0], c.limits[1], 1.0
		if !c.bounded {
			lo, hi, scale = min(float64(x[i]), 0), max(float64(x[i]), 0), max(1, math.Abs(float64(x[i])))
		}
		if isNaN(y) != isNaN(x[i]) || float64(y) < lo || float64(y) > hi {
			t.Fatalf("%s(%v) on %v is %v", c.name, x[i], set.path, y)
		}
		if y != want[i] && !isNaN(y) {
			worst = max(worst, math.Abs(float64(y-want[i]))/scale)
		}
	}
	return worst
}

// Rounding could carry a ramp past its limit only where it is nearly there, so that part is tried whole.
func TestRoughFunctionsNeverOvershoot(t *testing.T) {
	if testing.Short() {
		t.Skip("the SIMD paths have the same bits, so one long run serves")
	}
	set := For[float32](dot.Paths()[0])
	for f, top := range map[Function]float32{Tanh: 6.25, Sigmoid: 12, GELU: 4.5, GELUTanh: 4.25} {
		x := make([]float32, 1<<19)
		for i := range x {
			x[i] = -math.Float32frombits(math.Float32bits(top) - uint32(i))
		}
		for _, c := range accuracyCases {
			if c.f == f {
				roughError(t, set, &c, x)
			}
		}
	}
}
