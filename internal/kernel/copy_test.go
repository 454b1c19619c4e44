package kernel

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

func TestCopy(t *testing.T) { testkit.OnEveryPath(t, testCopy[float32], testCopy[float64]) }

func testCopy[T dot.Float](t *testing.T, p dot.Path) {
	const room = 16 * maxElements
	dsts, srcs, r := testkit.NewArena[T](t, room), testkit.NewArena[T](t, room), rand.New(rand.NewPCG(1, 1))
	layouts := [][][2]int{ // the Length and Repeat of each span
		{{maxElements + 5, 1}, {3, 1}}, {{2, maxElements + 5}}, {{maxElements / 8, 3}, {1, 1}},
		slices.Repeat([][2]int{{1, 1}}, 50), slices.Repeat([][2]int{{5, 1}, {2, 1}}, 40), {{maxShortSpan + 1, 1}, {1, 2}, {4, 16}},
	}
	for n := 1; n <= 35; n++ {
		layouts = append(layouts, [][2]int{{n, 1}}, [][2]int{{1 + n%3, n}, {n, 1}})
	}
	for i, layout := range layouts {
		var spans []Span
		dstWidth, srcWidth := 0, slices.MaxFunc(layout, func(a, b [2]int) int { return a[0] - b[0] })[0]+i%3
		for _, s := range layout {
			spans = append(spans, Span{From: r.IntN(srcWidth - s[0] + 1), To: dstWidth + r.IntN(2), Length: s[0], Repeat: s[1]})
			dstWidth = spans[len(spans)-1].To + s[0]*s[1]
		}
		c := For[T](p).NewCopy(spans, dstWidth, srcWidth)
		for _, rows := range []int{1, min(c.rowsPerCall+5, 41, max(3, 2*maxElements/dstWidth))} {
			for _, srcRows := range []int{rows, 1} {
				src, want := anyBits[T](r, srcRows*srcWidth), anyBits[T](r, rows*dstWidth)
				dst := dsts.Place(want, -(i % 2))
				for row := range rows {
					for _, s := range spans {
						for j := range s.Length * s.Repeat {
							copy(want[row*dstWidth+s.To+j:][:1], src[row%srcRows*srcWidth+s.From+j/s.Repeat:])
						}
					}
				}
				c.Run(dst, srcs.Place(src, -(i%2)), rows)
				if !bytes.Equal(bytesOf(dst), bytesOf(want)) || !dsts.Intact() {
					t.Fatalf("layout %d, %d rows from %d; intact: %t", i, rows, srcRows, dsts.Intact())
				}
			}
		}
	}
}
