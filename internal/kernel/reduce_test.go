package kernel

import (
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

func TestReduceAcross(t *testing.T) {
	testkit.OnEveryPath(t, testReduceAcross[float32], testReduceAcross[float64])
}

func testReduceAcross[T dot.Float](t *testing.T, p dot.Path) {
	const blocks = 2
	set, dsts, srcs := For[T](p), testkit.NewArena[T](t, MaxRowWidth), testkit.NewArena[T](t, 16*MaxRowWidth)
	shapes := [][2]int{{26, 16}, {600, 35}, {2*MaxRowWidth + 3, 2}}
	for n := 1; n <= 35; n++ {
		shapes = append(shapes, [2]int{n, 1 + n*5%36}, [2]int{19, n})
	}
	for i, shape := range shapes {
		group, stride := shape[0], shape[1]
		src := mapped(testkit.Values[T](i, blocks*group*stride), func(v T) T { return v - 1 })
		for j, x := range testkit.Extremes[T]()[:i%14] {
			src[j*7%len(src)] = x
		}
		if i%5 == 4 {
			src = mapped(src, func(v T) T { return 0 * v })
		}
		transposed := make([]T, len(src))
		for j, x := range src {
			transposed[(j/(group*stride)*stride+j%stride)*group+j/stride%group] = x
		}
		for _, f := range []RowFunction{Sum, Largest} {
			want := make([]T, blocks*stride)
			set.Reduce(f, want, transposed, group, 3)
			dst := dsts.Place(testkit.NaNs[T](len(want)), testkit.AtEnd)
			set.ReduceAcross(f, dst, srcs.Place(src, testkit.AtEnd), group, stride, 3)
			if err := testkit.SameBits(dst, want); err != nil || !dsts.Intact() {
				t.Fatalf("function %d, shape %v: %v; intact: %t", f, shape, err, dsts.Intact())
			}
		}
	}
}
