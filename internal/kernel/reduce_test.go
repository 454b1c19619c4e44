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
		src := mapEach(testkit.Values[T](i, blocks*group*stride), func(v T) T { return v - 1 })
		for j, x := range testkit.Extremes[T]()[:i%14] {
			src[j*7%len(src)] = x
		}
		if i%5 == 4 {
			src = mapEach(src, func(v T) T { return 0 * v })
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

func TestProductSums(t *testing.T) {
	testkit.OnEveryPath(t, testProductSums[float32], testProductSums[float64])
}

// gridStarts pairs each of m runs with each of n.
func gridStarts(m, n, length int) (aStarts, bStarts []int) {
	for i := range m * n {
		aStarts, bStarts = append(aStarts, i/n*length), append(bStarts, i%n*length)
	}
	return aStarts, bStarts
}

func testProductSums[T dot.Float](t *testing.T, p dot.Path) {
	const rows, room = 2, 16 * MaxRunLength
	set, dsts, as, bs := For[T](p), testkit.NewArena[T](t, room), testkit.NewArena[T](t, room), testkit.NewArena[T](t, room)
	shapes := [][3]int{{2, 3, MaxRunLength}, {67, 8, maxStripDepth - 1}}
	for _, length := range []int{1, 2, 3, 4, 5, 7, 8, 10, 15, 16, 17, 24, 32, 45} {
		shapes = append(shapes, [3]int{4, 7 + length%14, length})
	}
	var w Workspace[T]
	for i, shape := range shapes {
		for _, isGrid := range []bool{true, false} {
			m, n, length, offset := shape[0], shape[1], shape[2], -(i % 2)
			aStarts, bStarts := gridStarts(m, n, length)
			if !isGrid {
				aStarts, bStarts = aStarts[1:], bStarts[1:]
			}
			a, b := testkit.Values[T](1, (1+i%rows)*m*length), testkit.Values[T](2, rows*n*length)
			clear(a[:length])
			a[length], b[len(b)-1] = T(inf), testkit.NaNs[T](1)[0]
			var products []T
			for r := range rows {
				for j := range aStarts {
					products = append(products, combined(set, Mul, a[r*m*length%len(a)+aStarts[j]:][:length], b[r*n*length+bStarts[j]:][:length])...)
				}
			}
			want := make([]T, rows*len(aStarts))
			dst := dsts.Place(want, offset)
			set.Reduce(Sum, want, products, length, 1)
			set.NewProductSums(aStarts, bStarts, length, m*length, n*length).Run(dst, as.Place(a, offset), bs.Place(b, offset), &w)
			if err := testkit.SameBits(dst, want); err != nil || !dsts.Intact() {
				t.Fatalf("shape %v, grid %t: %v; intact: %t", shape, isGrid, err, dsts.Intact())
			}
		}
	}
}
