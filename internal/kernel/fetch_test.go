package kernel

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

func TestFetcher(t *testing.T) { testkit.OnEveryPath(t, testFetcher[float32], testFetcher[float64]) }

func testFetcher[T dot.Float](t *testing.T, p dot.Path) {
	const tableRows = 3
	dsts, tables := testkit.NewArena[T](t, 3*maxElements), testkit.NewArena[T](t, tableRows*MaxFetchLength)
	r, set := rand.New(rand.NewPCG(1, 1)), For[T](p)
	for _, length := range []int{1, 2, 3, 8, 10, 16, 21, MaxFetchLength} {
		for _, count := range []int{1, fetchBatch, fetchBatch + 1, 2*fetchBatch + 7} {
			table := tables.Place(anyBits[T](r, tableRows*length), testkit.AtEnd)
			dst, f := dsts.Place(make([]T, count*length), testkit.AtEnd), Fetcher[T]{Set: set}
			var want []T
			list := f.Send(nil)
			for i := range count {
				from := table[r.IntN(tableRows)*length:][:length]
				want, list = append(want, from...), append(list, Fetch[T]{&dst[i*length], unsafe.Pointer(&from[0]), nil, &RowShape{Unchanged, length, length * sizeOf[T]()}})
				if len(list) == cap(list) {
					list = f.Send(list)
				}
			}
			if f.Finish(list); !bytes.Equal(bytesOf(dst), bytesOf(want)) || !dsts.Intact() {
				t.Fatalf("%d rows of %d; intact: %t", count, length, dsts.Intact())
			}
		}
	}
}
