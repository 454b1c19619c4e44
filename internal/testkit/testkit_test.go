package testkit

import (
	"math"
	"math/big"
	"testing"
)

func TestComparisonsFailOnNaN(t *testing.T) {
	nan, one := NaNs[float32](1), []float32{1}
	for name, err := range map[string]error{
		"SameBits, got NaN":  SameBits(nan, one),
		"SameBits, want NaN": SameBits(one, nan),
		"SameBits, -0":       SameBits([]float64{0}, []float64{math.Copysign(0, -1)}),
		"SameBits, lengths":  SameBits(one, nil),
		"Within, got NaN":    Within(nan, one, Absolute(math.Inf(1))),
		"Within, want NaN":   Within(one, nan, Absolute(math.Inf(1))),
		"Within, both NaN":   Within(nan, nan, Absolute(math.Inf(1))),
		"Within, NaN bound":  Within(one, one, Absolute(math.NaN())),
	} {
		if err == nil {
			t.Errorf("%s: no error", name)
		}
	}
	if err := SameBits(nan, []float32{-nan[0]}); err != nil {
		t.Errorf("two NaNs differ: %v", err)
	}
}

func TestFMARoundsOnce(t *testing.T) {
	// The exact result is just off a tie, which rounding through float64 would land on.
	x, y, z := float32(1+0x1p-12), float32(1+0x1p-12), float32(0x1p-80)
	if twice := float32(math.FMA(float64(x), float64(y), float64(z))); FMA(x, y, z) == twice {
		t.Errorf("FMA gives %v, as rounding twice does", twice)
	}
	wide := func(x float32) *big.Float { return new(big.Float).SetPrec(400).SetFloat64(float64(x)) }
	for v := append(Values[float32](1, 30000), x, y, z); len(v) > 0; v = v[3:] {
		sum := wide(v[0])
		want, _ := sum.Add(sum.Mul(sum, wide(v[1])), wide(v[2])).Float32()
		if got := FMA(v[0], v[1], v[2]); got != want {
			t.Fatalf("FMA(%v) = %v, want %v", v[:3], got, want)
		}
	}
}

func TestArenaSeesAStrayWrite(t *testing.T) {
	a := NewArena[float32](t, 8)
	a.Place(make([]float32, 4), 1)
	if !a.Intact() {
		t.Fatal("an untouched arena is not intact")
	}
	if a.all[5] = float32(math.NaN()); a.Intact() {
		t.Error("a write after the slice went unseen")
	}
}
