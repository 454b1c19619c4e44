package kernel

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

func bestReference[T dot.Float](x []T, k int) []T {
	if slices.ContainsFunc(x, isNaN) {
		return testkit.NaNs[T](2 * k)
	}
	positions := make([]T, len(x))
	for i := range positions {
		positions[i] = T(i)
	}
	slices.SortStableFunc(positions, func(i, j T) int { return cmp.Compare(x[int(j)], x[int(i)]) })
	return append(mapEach(positions[:k], func(i T) T { return x[int(i)] + 0 }), positions[:k]...)
}

// awkwardRuns returns runs that are random, full of ties and zeros of both signs, rising, infinite, and spoiled by NaN.
func awkwardRuns[T dot.Float](group int) (runs []T) {
	random := testkit.Values[T](group, group)
	runs = slices.Concat(
		mapEach(random, func(v T) T { return v - 2 }),
		mapEach(random, func(v T) T { return T(math.Trunc(float64(2 * v))) }),
		mapEach(random, func(v T) T { return 0 * v }),
		slices.Sorted(slices.Values(random)),
		mapEach(random, func(v T) T { return v * T(inf) }),
		slices.Repeat([]T{T(-inf)}, group))
	for _, at := range []int{0, group / 2, group - 1} {
		runs = append(runs, random...)
		runs[len(runs)-group+at] = T(math.NaN())
	}
	return runs
}

func TestTopK(t *testing.T) { testkit.OnEveryPath(t, testTopK[float32], testTopK[float64]) }

func testTopK[T dot.Float](t *testing.T, p dot.Path) {
	set, dsts, srcs := For[T](p), testkit.NewArena[T](t, 20*MaxRowWidth), testkit.NewArena[T](t, 10*MaxRowWidth)
	groups := []int{1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 32, 33, 200}
	if !testing.Short() {
		groups = append(groups, MaxRowWidth+1)
	}
	for _, group := range groups {
		src := awkwardRuns[T](group)
		for _, k := range []int{1, min(group, 2), min(group, 10), min(group, 200)} {
			var want []T
			for run := range slices.Chunk(src, group) {
				want = append(want, bestReference(run, k)...)
			}
			dst := dsts.Place(testkit.NaNs[T](len(want)), testkit.AtEnd)
			set.TopK(dst, srcs.Place(src, testkit.AtEnd), group, k)
			if err := testkit.SameBits(dst, want); err != nil || !dsts.Intact() {
				t.Fatalf("%d of %d: %v; intact: %t", k, group, err, dsts.Intact())
			}
		}
	}
}

func TestKeepBestInPieces(t *testing.T) {
	testkit.OnEveryPath(t, testKeepBestInPieces[float32], testKeepBestInPieces[float64])
}

func testKeepBestInPieces[T dot.Float](t *testing.T, p dot.Path) {
	const group, k = 1000, 5
	set, pieces, best := For[T](p), testkit.NewArena[T](t, group), testkit.NaNs[T](2*k)
	for _, length := range []int{k, 64, 333} {
		for run := range slices.Chunk(awkwardRuns[T](group), group) {
			for first := 0; first < group; first += length {
				set.KeepBest(best, pieces.Place(run[first:min(first+length, group)], testkit.AtEnd), first)
			}
			set.SortBest(best)
			if err := testkit.SameBits(best, bestReference(run, k)); err != nil {
				t.Fatalf("pieces of %d: %v", length, err)
			}
		}
	}
}
