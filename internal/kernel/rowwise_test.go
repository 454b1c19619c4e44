package kernel

import (
	"math"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

// rowSum states the order in which the SIMD paths add up a row.
func rowSum[T dot.Float](x []T) (total T) {
	for block := range slices.Chunk(x, MaxRowWidth) {
		sums := make([]T, Padded[T](1))
		for i, v := range block {
			sums[i%len(sums)] += v
		}
		total += testkit.Fold(sums)
	}
	return total
}

// rowReference states each row function in terms of rowSum and the functions of one element.
func rowReference[T dot.Float](set *Set[T], f RowFunction, x []T, a T) []T {
	largest := slices.Max(x) + 0
	shifted := mapEach(x, func(v T) T { return v - largest })
	switch f {
	case Sum:
		return []T{rowSum(x) / a}
	case Largest:
		return []T{largest}
	case Softmax:
		e := applied(set, Exp, shifted)
		total := rowSum(e)
		return mapEach(e, func(v T) T { return v / total })
	case LogSoftmax:
		logTotal := applied(set, Log, []T{rowSum(applied(set, Exp, shifted))})[0]
		return mapEach(shifted, func(v T) T { return v - logTotal + 0 })
	default:
		return standardizeReference(x, a, true)
	}
}

func standardizeReference[T dot.Float](x []T, epsilon T, mayShrink bool) []T {
	centred, n := x, T(len(x))
	for range 2 {
		mean := rowSum(centred) / n
		centred = mapEach(centred, func(v T) T { return v - mean })
	}
	deviation := T(math.Sqrt(float64(rowSum(mapEach(centred, func(v T) T { return v * v }))/n + epsilon)))
	switch _, _, largest := testkit.Limits[T](); {
	case mayShrink && isNaN(0*deviation):
		shrink := T(math.Ldexp(1, -int(math.Logb(largest))/2-10))
		return standardizeReference(mapEach(x, func(v T) T { return v * shrink }), epsilon*shrink*shrink, false)
	case len(x) > MaxRowWidth:
		return mapEach(centred, func(v T) T { return v / deviation })
	}
	return mapEach(centred, func(v T) T { return v * (1 / deviation) })
}

func runRows[T dot.Float](set *Set[T], f RowFunction, dst, src []T, width int, a T) {
	if f == Sum || f == Largest {
		set.Reduce(f, dst, src, width, a)
	} else {
		set.Normalize(f, dst, src, width, len(src)/width, a)
	}
}

func TestRowFunctions(t *testing.T) {
	testkit.OnEveryPath(t, testRowFunctions[float32], testRowFunctions[float64])
}

func testRowFunctions[T dot.Float](t *testing.T, p dot.Path) {
	set, dsts, srcs := For[T](p), testkit.NewArena[T](t, 5*MaxRowWidth), testkit.NewArena[T](t, 5*MaxRowWidth)
	epsilon, _, _ := testkit.Limits[T]()
	shapes := [][2]int{{3, 1000}, {MaxRowWidth, 2}, {2*MaxRowWidth + 5, 2}}
	for width := 1; width <= 70; width++ {
		shapes = append(shapes, [2]int{width, 1}, [2]int{width, 4}, [2]int{width, 37})
	}
	for f := range Largest + 1 {
		for i, shape := range shapes {
			width := shape[0]
			if testing.Short() && shape[1] == 37 && width > 20 {
				continue
			}
			// All negative, so that a padding of zeros would win the maximum.
			src := mapEach(testkit.Values[T](i, width*shape[1]), func(v T) T { return 4*v - 5 })
			var want []T
			for x := range slices.Chunk(src, width) {
				want = append(want, rowReference(set, f, x, 0.5)...)
			}
			// A sum is off by at most its number of roundings, and no value is above 9.
			bound := func(j int) float64 { return float64(width/8+16) * epsilon * (math.Abs(float64(want[j])) + 9) }
			for _, offset := range []int{i % 2, testkit.AtEnd} {
				dst := dsts.Place(testkit.NaNs[T](len(want)), offset)
				from := srcs.Place(src, offset)
				if offset != testkit.AtEnd && len(dst) == len(src) {
					from = dst[:copy(dst, src)]
				}
				runRows(set, f, dst, from, width, 0.5)
				if err := testkit.Agree(p, dst, want, bound); err != nil || !dsts.Intact() {
					t.Fatalf("function %d, shape %v: %v; intact: %t", f, shape, err, dsts.Intact())
				}
			}
		}
	}
}

func TestRowFunctionsOfExtremes(t *testing.T) {
	testkit.OnEveryPath(t, testRowFunctionsOfExtremes[float32], testRowFunctionsOfExtremes[float64])
}

func testRowFunctionsOfExtremes[T dot.Float](t *testing.T, p dot.Path) {
	set := For[T](p)
	for f := range Largest + 1 {
		for _, width := range []int{1, 3, 7, 16, 21} {
			for i := range width {
				if testing.Short() && i < width-1 {
					continue
				}
				for _, x := range testkit.Extremes[T]() {
					src := make([]T, width)
					src[i] = x
					// The rows around it must not notice.
					plain := testkit.Values[T](i, width)
					around := slices.Repeat(rowReference(set, f, plain, 1), 17)
					want := slices.Concat(around, rowReference(set, f, src, 1), around)
					got := make([]T, len(want))
					runRows(set, f, got, slices.Concat(slices.Repeat(plain, 17), src, slices.Repeat(plain, 17)), width, 1)
					if p == dot.Generic { // its sums are wider, so only NaN can be compared
						isNaN := func(v T) T { return v*0 + 0 }
						got, want = mapEach(got, isNaN), mapEach(want, isNaN)
					}
					if err := testkit.SameBits(got, want); err != nil {
						t.Fatalf("function %d, %v at %d of %d: %v", f, x, i, width, err)
					}
				}
			}
		}
	}
}

func TestStandardizeHugeRows(t *testing.T) {
	testkit.OnEveryPath(t, testStandardizeHugeRows[float32], testStandardizeHugeRows[float64])
}

// Without epsilon, a row's size does not matter: whether its squares overflow, or its sum, or its differences.
func testStandardizeHugeRows[T dot.Float](t *testing.T, p dot.Path) {
	set := For[T](p)
	_, _, largest := testkit.Limits[T]()
	for _, width := range []int{2, 5, 16, 37, MaxRowWidth + 3} {
		small := mapEach(testkit.Values[T](width, width), func(v T) T { return 1.5 + v/4 })
		small[width/2] = -1.75
		want := make([]T, width)
		set.Normalize(Standardize, want, small, width, 1, 0)
		for _, exponent := range []int{math.Ilogb(largest)/2 + 2, math.Ilogb(largest)} {
			huge := mapEach(small, func(v T) T { return T(math.Ldexp(float64(v), exponent)) })
			rows := slices.Concat(huge, small, huge, huge, small)
			set.Normalize(Standardize, rows, rows, width, 5, 0)
			if err := testkit.SameBits(rows, slices.Repeat(want, 5)); err != nil {
				t.Errorf("width %d, times 2^%d: %v", width, exponent, err)
			}
		}
		constant := slices.Repeat([]T{T(largest)}, width)
		set.Normalize(Standardize, constant, constant, width, 1, 1e-5)
		if err := testkit.SameBits(constant, make([]T, width)); err != nil {
			t.Errorf("a constant row of %d: %v", width, err)
		}
	}
}

func TestReduceKeepsNaNBetweenBlocks(t *testing.T) {
	for _, p := range testkit.Paths(t) {
		for _, f := range []RowFunction{Sum, Largest} {
			for block := range 3 {
				x, got := make([]float32, 2*MaxRowWidth+1), []float32{0}
				x[block*MaxRowWidth] = float32(math.NaN())
				For[float32](p).Reduce(f, got, x, len(x), 1)
				if err := testkit.SameBits(got, testkit.NaNs[float32](1)); err != nil {
					t.Errorf("%v, function %d, block %d: %v", p, f, block, err)
				}
			}
		}
	}
}
