package dot_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/race"
	"github.com/fastforward/fastforward/internal/testkit"
)

// lengths covers every tail after zero to three rounds of the main loop, and the ends of blocks.
func lengths() []int {
	all := []int{1000, 32767, 32768, 32769, 2*32768 + 77}
	for n := range 200 {
		all = append(all, n)
	}
	return all
}

func TestProduct(t *testing.T) { testkit.OnEveryPath(t, testProduct[float32], testProduct[float64]) }

func testProduct[T dot.Float](t *testing.T, p dot.Path) {
	longest := slices.Max(lengths())
	arenaA, arenaB := testkit.NewArena[T](t, longest), testkit.NewArena[T](t, longest)
	for _, n := range lengths() {
		a, b := testkit.Values[T](n, n), testkit.Values[T](-n, n)
		want, bound := []T{testkit.Product(a, b)}, testkit.Absolute(testkit.SumBound(a, b, 0))
		for offset := testkit.AtEnd; offset < 16 && (n <= 1000 || offset < 2); offset++ {
			got := dot.ProductOn(p, arenaA.Place(a, offset), arenaB.Place(b, max(offset*3%16, testkit.AtEnd)))
			if err := testkit.Agree(p, []T{got}, want, bound); err != nil {
				t.Fatalf("length %d, offset %d: %v", n, offset, err)
			}
		}
	}
}

func TestProductOfExtremes(t *testing.T) {
	testkit.OnEveryPath(t, testProductOfExtremes[float32], testProductOfExtremes[float64])
}

func testProductOfExtremes[T dot.Float](t *testing.T, p dot.Path) {
	for _, n := range []int{1, 3, 16, 17, 64, 95} {
		for i := range n {
			for _, x := range testkit.Extremes[T]() {
				a, b := make([]T, n), slices.Repeat([]T{-1}, n)
				a[i] = x
				if err := testkit.SameBits([]T{dot.ProductOn(p, a, b)}, []T{-x + 0}); err != nil {
					t.Fatalf("%v at %d of %d: %v", x, i, n, err)
				}
			}
		}
		_, smallest, _ := testkit.Limits[T]()
		tiny := T(smallest)
		if got := dot.ProductOn(p, slices.Repeat([]T{tiny}, n), slices.Repeat([]T{-tiny}, n)); got != 0 || math.Signbit(float64(got)) {
			t.Errorf("%d products that underflow give %v, want +0", n, got)
		}
	}
}

func TestRows(t *testing.T) { testkit.OnEveryPath(t, testRows[float32], testRows[float64]) }

func testRows[T dot.Float](t *testing.T, p dot.Path) {
	shapes := [][2]int{{0, 0}, {0, 5}, {2000, 3}, {5, 20000}, {2, 32769}}
	for n := range 140 {
		shapes = append(shapes, [2]int{1 + n%11, n})
	}
	outs, ws, xs := testkit.NewArena[T](t, 2000), testkit.NewArena[T](t, 100000), testkit.NewArena[T](t, 40000)
	for _, shape := range shapes {
		count, n := shape[0], shape[1]
		w, x, want := testkit.Values[T](n, count*n), testkit.Values[T](-n, n), make([]T, count)
		for i := range want {
			want[i] = dot.ProductOn(p, w[i*n:][:n], x)
		}
		for _, offset := range []int{0, 1, testkit.AtEnd} {
			out := outs.Place(testkit.NaNs[T](count), offset)
			dot.RowsOn(p, out, ws.Place(w, offset), xs.Place(x, offset))
			if err := testkit.SameBits(out, want); err != nil || !outs.Intact() {
				t.Fatalf("%d rows of %d, offset %d: %v; intact: %t", count, n, offset, err, outs.Intact())
			}
		}
	}
}

func TestDefaultIsTheBestPath(t *testing.T) {
	t.Run("float32", testDefaultIsTheBestPath[float32])
	t.Run("float64", testDefaultIsTheBestPath[float64])
}

// Product has routes of its own for short input.
func testDefaultIsTheBestPath[T dot.Float](t *testing.T) {
	check := func(a, b []T) {
		t.Helper()
		got, want := []T{dot.Product(a, b), 0}, dot.ProductOn(testkit.Paths(t)[0], a, b)
		dot.Rows(got[1:], a, b)
		if err := testkit.SameBits(got, []T{want, want}); err != nil {
			t.Fatalf("Product and Rows of length %d: %v", len(a), err)
		}
	}
	for _, n := range lengths() {
		check(testkit.Values[T](n, n), testkit.Values[T](-n, n))
	}
	for n := 1; n <= 8; n++ {
		for seed := range 100 {
			check(testkit.Values[T](seed, n), testkit.Values[T](100+seed, n))
		}
		for _, x := range testkit.Extremes[T]() {
			for _, y := range testkit.Extremes[T]() {
				check(slices.Repeat([]T{x}, n), slices.Repeat([]T{y}, n))
			}
		}
	}
}

func TestPanics(t *testing.T) {
	three, four := make([]float32, 3), make([]float32, 4)
	lacking := dot.NEON
	if lacking.Check() == nil {
		lacking = dot.AVX2
	}
	for message, f := range map[string]func(){
		"lengths 3 and 4 differ":          func() { dot.Product(three, four) },
		"lengths 9 and 4 differ":          func() { dot.Product(make([]float32, 9), four) },
		"lengths 0 and 4 differ":          func() { dot.Product(nil, four) },
		"4 elements, not 3 rows of 3":     func() { dot.Rows(three, four, three) },
		lacking.String() + " needs a":     func() { dot.ProductOn(lacking, three, three) },
		"dot: " + lacking.String() + " n": func() { dot.RowsOn(lacking, nil, nil, three) },
		"Path(9) is not a path":           func() { dot.ProductOn(9, three, three) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, message) {
					t.Errorf("panic %q, want one with %q", got, message)
				}
			}()
			f()
		}()
	}
}

func TestNothingAllocatesOrEscapes(t *testing.T) {
	if race.Enabled {
		t.Skip("slices escape when the race detector is told of them")
	}
	if n := testkit.Allocations(100, func() {
		var w, x, out [6]float32
		out[5] = dot.Product(w[:], x[:])
		dot.Rows(out[:2], w[:], x[:3])
	}); n > 0 {
		t.Errorf("%d allocations", n)
	}
}
