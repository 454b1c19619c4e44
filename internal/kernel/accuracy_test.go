package kernel

import (
	"flag"
	"math"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

var exhaustive = flag.Bool("exhaustive", false, "sweep all 2³² float32 inputs, and a hundred times as many float64 ones")

// errorInULPs measures got against high+low, the true value at x, by the rules
// of docs/numerics.md. A wrong NaN or a value out of range is infinitely wrong.
func errorInULPs[T dot.Float](c *accuracyCase, x, got T, high, low float64) float64 {
	epsilon, smallest, _ := testkit.Limits[T]()
	y, size := float64(got), math.Abs(high)
	flushed := smallest
	if c.f == SiLU || c.f == Mish || c.f == GELU || c.f == GELUTanh {
		flushed *= 1024 // x times a gate that was flushed
	}
	switch {
	case math.IsNaN(y) && math.IsNaN(high), math.IsInf(y, 0) && got == T(high):
		return 0
	case math.IsNaN(y - high), c.bounded && (y < c.limits[0] || y > c.limits[1]), c.periodic && math.Abs(y) > 1:
		return inf
	case c.ulps > 0 && size < flushed && math.Abs(y) <= flushed:
		return 0
	case c.f == GELUTanh && x < -1: // the cubic's rounding is magnified in the tail
		size = 0.125
	}
	power := math.Float64frombits(math.Float64bits(max(size, smallest)) &^ (1<<52 - 1))
	return math.Abs(y-high-low) / power / epsilon
}

// samples returns the extremes, inputs of every magnitude, and more where the functions bend or overflow.
func samples[T dot.Float](n int) []T {
	x := testkit.Extremes[T]()
	_, smallest, largest := testkit.Limits[T]()
	for i, v := range testkit.Values[float64](1, n) {
		switch scales := []float64{0.5, 1, 2, 4, 10, 40, math.Log(largest) + 2}; i % 10 {
		case 7:
			v = math.Ldexp(v, int(v*1e6)%int(math.Log2(largest)))
		case 8:
			v += math.Log(largest)
		case 9:
			v += math.Log(smallest*0x1p60) - 60*math.Ln2
		default:
			v *= scales[i%10]
		}
		x = append(x, T(v))
	}
	return x
}

func TestAccuracy(t *testing.T) {
	t.Run("float32", testAccuracy[float32])
	t.Run("float64", testAccuracy[float64])
}

func testAccuracy[T dot.Float](t *testing.T) {
	n := 1000
	switch {
	case testing.Short():
		n = 20
	case *exhaustive && !testkit.Is32[T]():
		n *= 100
	}
	x := samples[T](n)
	for k := range n / 10 { // the sine or the cosine is nearly 0 at these
		x = append(x, T(math.Pi/2*float64(k)), T(math.Pi/2*math.Round(math.Exp(float64(k)*300/float64(n)))))
	}
	if !testkit.Is32[T]() { // and at no float64 more nearly than here
		x = append(x, T(math.Ldexp(6381956970095103, 797)))
	}
	high, low, got := make([]float64, len(x)), make([]float64, len(x)), make([]T, len(x))
	for _, c := range accuracyCases {
		for i, v := range x {
			high[i], low[i] = c.exactValue(float64(v))
		}
		for _, p := range testkit.Paths(t) {
			For[T](p).Apply(c.f, got, x, T(c.a), T(c.b))
			var w worst[T]
			for i := range x {
				w.see(x[i], got[i], errorInULPs(&c, x[i], got[i], high[i], low[i]))
			}
			w.report(t, &c, p)
		}
	}
}

// TestFloat32Sweep steps through the float32 values, against float64 kernels
// that TestAccuracy has checked: the generic ones, or for speed the best.
func TestFloat32Sweep(t *testing.T) {
	paths, step, wide := testkit.Paths(t), uint64(40009), For[float64](dot.Generic)
	switch {
	case *exhaustive:
		paths, step, wide = paths[:1], 1, For[float64](paths[0])
	case testing.Short():
		step = 1000003
	}
	const block = 4096
	x, got, want := make([]float32, block), make([]float32, block), make([]float64, block)
	for _, c := range accuracyCases {
		for _, p := range paths {
			var w worst[float32]
			set := For[float32](p)
			for bits := uint64(0); bits < 1<<32; {
				for i := range x {
					x[i] = math.Float32frombits(uint32(bits))
					want[i] = float64(x[i])
					bits += step
				}
				set.Apply(c.f, got, x, float32(c.a), float32(c.b))
				wide.Apply(c.f, want, want, c.a, c.b)
				for i := range x {
					if float64(got[i]) != want[i] {
						w.see(x[i], got[i], errorInULPs(&c, x[i], got[i], want[i], 0))
					}
				}
			}
			w.report(t, &c, p)
		}
	}
}

type worst[T dot.Float] struct {
	x, got T
	ulps   float64
}

func (w *worst[T]) see(x, got T, ulps float64) {
	if ulps > w.ulps {
		*w = worst[T]{x, got, ulps}
	}
}

func (w *worst[T]) report(t *testing.T, c *accuracyCase, p dot.Path) {
	if testing.Verbose() {
		t.Logf("%-12s %-8v %5.2f ULP at %v", c.name, p, w.ulps, w.x)
	}
	if w.ulps > c.ulps {
		t.Errorf("%s(%v) on %v is %v: off by %.2f ULP, more than %v", c.name, w.x, p, w.got, w.ulps, c.ulps)
	}
}

func TestEveryFunctionHasADefinition(t *testing.T) {
	defined := map[Function]bool{Identity: true}
	for _, c := range accuracyCases {
		defined[c.f] = true
	}
	for f := range functionCount {
		if _, isFormat := formats[f]; isFormat || wholeRoundings[f] != nil || defined[f] {
			defined[f], defined[f.Rough()] = true, true
		}
	}
	if len(defined) != int(functionCount) {
		t.Errorf("%d of %d functions are defined", len(defined), functionCount)
	}
}
