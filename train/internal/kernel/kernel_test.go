package kernel

import (
	"math"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/testkit"
)

func TestOuter(t *testing.T) { testkit.OnEveryPath(t, testOuter[float32], testOuter[float64]) }

func testOuter[T dot.Float](t *testing.T, p dot.Path) {
	s, strip := For[T](p), Strip[T]()
	arenaA, arenaB := testkit.NewArena[T](t, 1<<15), testkit.NewArena[T](t, 1<<15)
	for _, c := range []struct{ n, height, width int }{
		{1, 1, 1}, {2, 5, strip}, {3, tileRows, strip - 1}, {7, BlockRows, strip / 2}, {9, BlockRows - 1, strip}, {maxDepth + 1, tileRows + 1, 3},
	} {
		aStride, bStride := c.height, kernel.Padded[T](c.width)
		a := Rows[T]{arenaA.Place(testkit.Values[T](1, c.n*aStride), testkit.AtEnd), aStride}
		b := Rows[T]{arenaB.Place(testkit.Values[T](2, c.n*bStride), testkit.AtEnd), bStride}
		got := Block[T](testkit.NaNs[T](BlockRows * strip))
		s.Outer(got, a, b, c.n, c.height, c.width, false)
		s.Outer(got, a, b, c.n, c.height, c.width, true)
		for i := range c.height {
			want := make([]T, c.width)
			for j := range want {
				for k := range 2 * c.n {
					x, y := a.Values[k%c.n*aStride+i], b.Values[k%c.n*bStride+j]
					if p == dot.Generic {
						want[j] += T(x * y)
					} else {
						want[j] = testkit.FMA(x, y, want[j])
					}
				}
			}
			if err := testkit.SameBits(got[i*strip:][:c.width], want); err != nil {
				t.Fatalf("%+v, row %d: %v", c, i, err)
			}
		}
	}
}

func TestUpdate(t *testing.T) { testkit.OnEveryPath(t, testUpdate[float32], testUpdate[float64]) }

func testUpdate[T dot.Float](t *testing.T, p dot.Path) {
	const rows, gap = 3, 2
	epsilon, _, _ := testkit.Limits[T]()
	g := testkit.Values[T](1, rows*Strip[T]())
	for _, adam := range []bool{false, true} {
		u := Update[T]{Adam: adam, Scale: 0.3, Rate: -0.2, Decay: 0.7, Beta1: 0.9, Beta2: 0.8, SquareScale: 0.4, Epsilon: 0.1}
		for width := 1; width <= Strip[T](); width++ {
			stride := width + gap
			size := rows*stride - gap
			old := State[T]{testkit.Values[T](2, size), testkit.Values[T](3, size), slices.Repeat([]T{0.25}, size)}
			got := State[T]{slices.Clone(old.W), slices.Clone(old.M), slices.Clone(old.V)}
			For[T](p).Apply(&u, &got, 0, stride, g, rows, width)
			for i := range size {
				w, m, v := old.W[i], old.M[i], old.V[i]
				switch at := i/stride*Strip[T]() + i%stride; {
				case i%stride >= width:
				case adam:
					m, v = u.Beta1*m+u.Scale*g[at], u.Beta2*v+u.SquareScale*g[at]*g[at]
					w = u.Decay*w + u.Rate*m/(T(math.Sqrt(float64(v)))+u.Epsilon)
				default:
					m = u.Beta1*m + u.Scale*g[at] + u.Decay*w
					w += u.Rate * m
				}
				if err := testkit.Within([]T{got.W[i], got.M[i], got.V[i]}, []T{w, m, v}, testkit.Absolute(4*epsilon)); err != nil {
					t.Fatalf("adam %v, width %d, weight %d: %v", adam, width, i, err)
				}
			}
		}
	}
}

// With these coefficients a weight of zero becomes 1/√v.
func TestAdamRootIsWithinAMillionth(t *testing.T) {
	for _, p := range testkit.Paths(t) {
		for _, v := range append(testkit.Values[float32](1, 2000), 1e-14, 1e19) {
			state := State[float32]{[]float32{0}, []float32{1}, []float32{v * v}}
			For[float32](p).Apply(&Update[float32]{Adam: true, Rate: 1, Beta1: 1, Beta2: 1}, &state, 0, 1, []float32{0}, 1, 1)
			if off := float64(state.W[0])*math.Sqrt(float64(v*v)) - 1; !(math.Abs(off) < 1e-6) {
				t.Fatalf("%v: the root of %v is off by %v", p, v*v, off)
			}
		}
	}
}

func TestNothingDecaysToSubnormal(t *testing.T) {
	testkit.OnEveryPath(t, testNothingDecaysToSubnormal[float32], testNothingDecaysToSubnormal[float64])
}

func testNothingDecaysToSubnormal[T dot.Float](t *testing.T, p dot.Path) {
	_, smallest, _ := testkit.Limits[T]()
	for _, u := range []Update[T]{{Adam: true, Decay: 0.5, Beta1: 0.5, Beta2: 0.5, Epsilon: 1}, {Beta1: 0.5}, {Decay: 0.5, Rate: -1}} {
		state := State[T]{[]T{-1}, []T{-1}, []T{1}}
		for step := range 1100 {
			For[T](p).Apply(&u, &state, 0, 1, []T{0}, 1, 1)
			for _, x := range []float64{float64(state.W[0]), float64(state.M[0]), float64(state.V[0])} {
				if math.Abs(x) < smallest && math.Float64bits(x) != 0 {
					t.Fatalf("%+v gives %v at step %d", u, state, step)
				}
			}
		}
	}
}
