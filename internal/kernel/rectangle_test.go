package kernel

import (
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

func TestRectangles(t *testing.T) {
	testkit.OnEveryPath(t, testRectangles[float32], testRectangles[float64])
}

func testRectangles[T dot.Float](t *testing.T, p dot.Path) {
	set, dsts, srcs := For[T](p), testkit.NewArena[T](t, 8*maxElements), testkit.NewArena[T](t, 8*maxElements)
	shapes := [][2]int{{2, maxElements + 3}, {maxElements / 4, 3}, {70, 131}}
	for n := 1; n <= 35; n++ {
		shapes = append(shapes, [2]int{n, 1 + n*7%35})
	}
	for i, shape := range shapes {
		rows, columns := shape[0], shape[1]
		for _, transposes := range []bool{false, true} {
			move, rowStride, columnStride, dstStride, srcStride := set.CopyRows, columns+1, 1, columns+1, max(columns-i%3, 1)
			if transposes {
				move, rowStride, columnStride, dstStride = set.Transpose, 1, rows+1, rows+1
			}
			src, want := testkit.Values[T](i, (rows-1)*srcStride+columns), make([]T, (rows-1)*rowStride+(columns-1)*columnStride+1)
			copy(src, testkit.Extremes[T]())
			dst := dsts.Place(want, testkit.AtEnd)
			for r := range rows {
				for c := range columns {
					want[r*rowStride+c*columnStride] = src[r*srcStride+c]
				}
			}
			move(dst, srcs.Place(src, testkit.AtEnd), rows, columns, dstStride, srcStride)
			if err := testkit.SameBits(dst, want); err != nil || !dsts.Intact() {
				t.Fatalf("shape %v, transposed %t: %v; intact: %t", shape, transposes, err, dsts.Intact())
			}
		}
	}
}
