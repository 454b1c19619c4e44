package kernel

import (
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

func productReference[T dot.Float](path dot.Path, a, b []T, p matMulShape) (out []T) {
	down, across := p.n, 1
	if p.transposed {
		down, across = 1, p.k
	}
	for ; len(a) > 0; a, b = a[p.m*p.k:], b[p.k*p.n:] {
		for i := range p.m * p.n {
			var sum T
			for l, x := range a[i/p.n*p.k:][:p.k] {
				if z := b[l*down+i%p.n*across]; path == dot.Generic {
					sum += T(x * z)
				} else {
					sum = testkit.FMA(x, z, sum)
				}
			}
			out = append(out, sum)
		}
	}
	return out
}

func TestMatMul(t *testing.T) { testkit.OnEveryPath(t, testMatMul[float32], testMatMul[float64]) }

func testMatMul[T dot.Float](t *testing.T, p dot.Path) {
	const room = 1 << 16
	set, dsts, as, bs := For[T](p), testkit.NewArena[T](t, room), testkit.NewArena[T](t, room), testkit.NewArena[T](t, room)
	shapes := [][4]int{ // with the number of products
		{27, 16, 27, 2}, {1, 5, 1, 70}, {1, 300, 1, 5}, {5, 2*maxStripDepth + 3, 19, 1}, {131, 2, 3, 2}, {1, 300, 7, 2}, {20, 130, 1, 2}, {2, 3, 70, 2},
	}
	for side := 1; side <= 35; side++ {
		shapes = append(shapes, [4]int{1 + side%6, 1 + side*7%19, side, 1 + side%2}, [4]int{side, 3, 1, 2}, [4]int{2, side, 3, 1})
	}
	var w Workspace[T]
	for i, shape := range shapes {
		for _, transposed := range []bool{false, true} {
			m, k, n, count := shape[0], shape[1], shape[2], shape[3]
			a, b := testkit.Values[T](i, count*m*k), testkit.Values[T](-i-1, count*k*n)
			if i%4 == 1 { // they must reach their own outputs, and no others
				a[len(a)/2], b[len(b)/2] = T(inf), testkit.NaNs[T](1)[0]
			}
			want := productReference(p, a, b, matMulShape{m, k, n, transposed})
			for _, offset := range []int{0, testkit.AtEnd} {
				dst := dsts.Place(testkit.NaNs[T](len(want)), offset)
				set.MatMul(dst, as.Place(a, offset), bs.Place(b, offset), m, k, n, transposed, &w)
				if err := testkit.SameBits(dst, want); err != nil || !dsts.Intact() {
					t.Fatalf("shape %v, transposed %t: %v; intact: %t", shape, transposed, err, dsts.Intact())
				}
			}
		}
	}
}
