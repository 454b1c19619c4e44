package kernel

import (
	"math"
	"math/big"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/exact"
	"github.com/fastforward/fastforward/internal/testkit"
)

// powerSamples returns bases of every size and next to 1, with exponents that take the results through the whole range.
func powerSamples[T dot.Float](n int) (x, y []T) {
	_, smallest, _ := testkit.Limits[T]()
	octaves, spread, reach := -math.Logb(smallest), testkit.Values[float64](2, n), testkit.Values[float64](3, n)
	for i, v := range testkit.Values[float64](1, n) {
		base := T([]float64{
			math.Ldexp(1+v/2, int(spread[i]*(octaves+10)-10)), 1 + math.Ldexp(v, -int(math.Abs(spread[i])*22)),
			math.Sqrt2 + v/64, math.Sqrt2/2 + v/64, 10 * math.Abs(v),
		}[i%5])
		// The logarithm is cut short, so that the samples are the same on every architecture.
		if size := toFormat(math.Log2(float64(base)), 7, 127); size != 0 {
			x, y = append(x, base), append(y, T(reach[i]*[]float64{1.2 * octaves, 3}[i%2]/size))
		}
	}
	return x, y
}

func TestPowAccuracy(t *testing.T) {
	t.Run("float32", testPowAccuracy[float32])
	t.Run("float64", testPowAccuracy[float64])
}

func testPowAccuracy[T dot.Float](t *testing.T) {
	n := 2000
	switch {
	case testing.Short():
		n = 50
	case *exhaustive:
		n *= 50
	}
	x, y := powerSamples[T](n)
	high, low := make([]float64, len(x)), make([]float64, len(x))
	for i := range x {
		high[i], low[i] = inTwoParts(exact.Of(float64(x[i])).Log().Mul(exact.Of(float64(y[i]))).Exp())
	}
	for _, p := range testkit.Paths(t) {
		var w worst[T]
		for i, got := range combined(For[T](p), Pow, x, y) {
			w.see(x[i], got, errorInULPs(&accuracyCase{}, x[i], got, high[i], low[i]))
		}
		w.report(t, &accuracyCase{name: "pow", ulps: 2}, p)
	}
}

func TestPowIsExactWhereItCanBe(t *testing.T) {
	testkit.OnEveryPath(t, testPowIsExactWhereItCanBe[float32], testPowIsExactWhereItCanBe[float64])
}

func testPowIsExactWhereItCanBe[T dot.Float](t *testing.T, p dot.Path) {
	n := 5000
	switch {
	case testing.Short():
		n = 100
	case *exhaustive:
		n *= 100
	}
	var x, y, want []T
	add := func(base, exponent, result T) {
		x, y, want = append(x, base), append(y, exponent), append(want, result)
	}
	bases, _ := powerSamples[T](10 * n)
	for _, v := range append(bases, testkit.Extremes[T]()...) {
		add(v, 1, v)
	}
	epsilon, smallest, largest := testkit.Limits[T]()
	for k := math.Logb(smallest * epsilon); k <= math.Logb(largest); k++ {
		add(2, T(k), T(math.Ldexp(1, int(k))))
		add(0.25, T(-k/2), T(math.Ldexp(1, int(k))))
	}
	for root := 3.0; root < float64(n); root++ {
		for k, power := 2, root*root; power < 2/epsilon; k, power = k+1, power*root {
			shift := int(root)%31 - 15 // moves the base, and not the digits
			if scaled := math.Ldexp(power, k*shift); scaled > smallest && scaled < largest {
				add(T(-math.Ldexp(root, shift)), T(k), T(scaled)*T(1-k%2*2))
			}
			add(T(root*root), T(k)/2, T(power))
			if k&(k-1) == 0 {
				add(T(power), 1/T(k), T(root))
			}
		}
	}
	for i, got := range combined(For[T](p), Pow, x, y) {
		if testkit.Bits(got) != testkit.Bits(want[i]) {
			t.Fatalf("%v to the power of %v is %v, want %v", x[i], y[i], got, want[i])
		}
	}
}

func TestPowSpecialCases(t *testing.T) {
	testkit.OnEveryPath(t, testPowSpecialCases[float32], testPowSpecialCases[float64])
}

func testPowSpecialCases[T dot.Float](t *testing.T, p dot.Path) {
	epsilon, _, _ := testkit.Limits[T]()
	values := testkit.Extremes[T]()
	for _, v := range []T{0.5, 2, 2.5, 3, T(2/epsilon - 1), T(2 / epsilon)} {
		values = append(values, v, -v)
	}
	for _, x := range values {
		for _, y := range values {
			// math.Pow has IEEE's special cases, but is too inexact to judge the others.
			got, want := combined(For[T](p), Pow, []T{x}, []T{y})[0], T(math.Pow(float64(x), float64(y)))
			if size := math.Abs(float64(want)); size > 0 && size < inf && size != 1 {
				got, want = T(math.Copysign(1, float64(got)))+0*got, T(math.Copysign(1, float64(want)))
			}
			if testkit.Bits(got) != testkit.Bits(want) {
				t.Errorf("%v to the power of %v is %v, want %v", x, y, got, want)
			}
		}
	}
}

func TestRemainderIsExact(t *testing.T) {
	x, y := samples[float64](300), testkit.Values[float64](4, 300)
	for i, divisor := range y {
		whole := divisor * float64(int64(1)<<(i%60)+3) // next to this, the quotient rounds the wrong way
		for _, dividend := range []float64{x[i], whole, next(whole, 0)} {
			want := math.NaN()
			if !math.IsNaN(dividend * 0) {
				a, b := new(big.Rat).SetFloat64(dividend), new(big.Rat).SetFloat64(divisor)
				ratio := new(big.Rat).Quo(a, b)
				want, _ = a.Sub(a, b.Mul(b, ratio.SetInt(new(big.Int).Quo(ratio.Num(), ratio.Denom())))).Float64()
			}
			if got := remainder(dividend, divisor); testkit.Bits(got) != testkit.Bits(math.Copysign(want, dividend)) {
				t.Fatalf("the remainder of %v by %v is %v, want %v", dividend, divisor, got, want)
			}
		}
	}
	if got := []float64{remainder(1, 0), remainder(-3, inf)}; testkit.SameBits(got, []float64{math.NaN(), -3}) != nil {
		t.Errorf("the remainders by 0 and ∞ are %v", got)
	}
}
