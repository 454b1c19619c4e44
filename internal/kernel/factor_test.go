package kernel

import (
	"slices"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

func TestFactor(t *testing.T) { testkit.OnEveryPath(t, testFactor[float32], testFactor[float64]) }

// strided returns rows of a width with NaN between them, as one head lies among the others.
func strided[T dot.Float](rows []T, width, stride int) []T {
	spaced := testkit.NaNs[T]((len(rows)/width-1)*stride + width)
	for r := range len(rows) / width {
		copy(spaced[r*stride:], rows[r*width:][:width])
	}
	return spaced
}

func testFactor[T dot.Float](t *testing.T, p dot.Path) {
	const room, gap = 1 << 15, 3
	set, dsts, as, bs := For[T](p), testkit.NewArena[T](t, room), testkit.NewArena[T](t, room), testkit.NewArena[T](t, room)
	var f Factor[T]
	for i, s := range []matMulShape{{m: 13, k: 32, n: 70}, {m: 7, k: maxDepth + 9, n: 5}, {m: 1, k: 1, n: 1}, {m: 1, k: 300, n: 33}, {m: 30, k: 3, n: 17}} {
		for _, s.transposed = range []bool{false, true} {
			a, b, width := testkit.Values[T](i, s.m*s.k), testkit.Values[T](-i-1, s.k*s.n), s.n
			if s.transposed {
				width = s.k
			}
			a[0], b[0] = 0, testkit.NaNs[T](1)[0] // a weight of 0 must not hide NaN
			want := strided(productReference(p, a, b, s), s.n, s.n+gap)
			dst := dsts.Place(slices.Repeat(testkit.NaNs[T](1), len(want)), testkit.AtEnd)
			f.Pack(set, bs.Place(strided(b, width, width+gap), testkit.AtEnd), s.k, s.n, width+gap, s.transposed)
			f.Multiply(dst, as.Place(strided(a, s.k, s.k+gap), testkit.AtEnd), s.m, s.n+gap, s.k+gap)
			if err := testkit.SameBits(dst, want); err != nil || !dsts.Intact() {
				t.Errorf("%+v: %v; intact: %t", s, err, dsts.Intact())
			}
		}
	}
}
