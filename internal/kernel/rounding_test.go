package kernel

import (
	"math"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

var wholeRoundings = map[Function]func(float64) float64{Floor: math.Floor, Ceil: math.Ceil, Round: math.RoundToEven, Trunc: math.Trunc}

func TestRoundingToWholeNumbers(t *testing.T) {
	testkit.OnEveryPath(t, testRoundingToWholeNumbers[float32], testRoundingToWholeNumbers[float64])
}

func testRoundingToWholeNumbers[T dot.Float](t *testing.T, p dot.Path) {
	x := samples[T](200)
	for _, v := range []T{0.5, 1, 1.5, 2.5, 1<<23 - 0.5, 1 << 24, 1 << 31, 1<<52 - 0.5, 1 << 63} {
		x = append(x, v, -v, next(v, 0), next(-v, 0), next(v, 2*v), next(-v, -2*v))
	}
	for f, round := range wholeRoundings {
		if err := testkit.SameBits(applied(For[T](p), f, x), mapEach(x, func(v T) T { return T(round(float64(v))) })); err != nil {
			t.Errorf("function %d: %v", f, err)
		}
	}
}

var formats = map[Function]struct{ fractionBits, bias int }{ToFloat16: {10, 15}, ToBFloat16: {7, 127}, ToFloat32: {23, 127}}

func TestRoundingToFormats(t *testing.T) {
	testkit.OnEveryPath(t, testRoundingToFormats[float32], testRoundingToFormats[float64])
}

// The test walks through the numbers of each format, and tries the tie after each and both its neighbours.
func testRoundingToFormats[T dot.Float](t *testing.T, p dot.Path) {
	_, _, largest := testkit.Limits[T]()
	for f, format := range formats {
		one := int64(1) << format.fractionBits
		infinite := int64(2*format.bias+1) * one
		decode := func(code int64) float64 {
			exponent := max(code/one, 1)
			return math.Ldexp(float64(code-(exponent-1)*one), int(exponent)-format.bias-format.fractionBits)
		}
		codes, step := []int64{1, one - 1, one, infinite - 2, infinite - 1}, infinite>>15|1
		if testing.Short() {
			step *= 101
		}
		for code := int64(0); code < infinite; code += step {
			codes = append(codes, code)
		}
		x, want := []T{T(math.NaN()), T(inf)}, []T{T(math.NaN()), T(inf)}
		for _, code := range codes {
			below, above := T(decode(code)), T(inf)
			if code+1 < infinite {
				above = T(decode(code + 1))
			}
			x, want = append(x, below), append(want, below)
			if f == ToFloat32 && testkit.Is32[T]() {
				continue
			}
			tie := T((decode(code) + decode(code+1)) / 2)
			x, want = append(x, next(tie, 0), tie, next(tie, T(inf))), append(want, below, []T{below, above}[code%2], above)
			if code == 1 {
				x, want = append(x, next[T](0, 1), T(largest)), append(want, 0, T(inf))
			}
		}
		for _, sign := range []T{1, -1} {
			signed := func(v T) T { return sign * v }
			if err := testkit.SameBits(applied(For[T](p), f, mapEach(x, signed)), mapEach(want, signed)); err != nil {
				t.Errorf("function %d, sign %v: %v", f, sign, err)
			}
		}
	}
}
