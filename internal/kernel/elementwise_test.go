package kernel

import (
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

func TestApplyInEveryLane(t *testing.T) {
	testkit.OnEveryPath(t, testApplyInEveryLane[float32], testApplyInEveryLane[float64])
}

// An element must give what it gives by itself, wherever it is. The accuracy test judges that value.
func testApplyInEveryLane[T dot.Float](t *testing.T, p dot.Path) {
	set, dsts, srcs := For[T](p), testkit.NewArena[T](t, 2*maxElements), testkit.NewArena[T](t, 2*maxElements)
	values := append(testkit.Extremes[T](), -90, -3, -0.25, 0.5, 7, 90, 1e12)
	lengths := []int{maxElements + 19}
	for n := range 100 {
		lengths = append(lengths, n)
	}
	for f := Identity + 1; f < functionCount; f++ {
		alone := make([]T, len(values))
		for i := range values {
			set.Apply(f, alone[i:i+1], values[i:], -0.25, 0.5)
		}
		for _, n := range lengths {
			if testing.Short() && n > 35 && f != Tanh {
				continue
			}
			src, want := make([]T, n), make([]T, n)
			for i := range src {
				src[i], want[i] = values[(i+2*n)%len(values)], alone[(i+2*n)%len(values)]
			}
			for _, offset := range []int{n % 2, testkit.AtEnd} {
				dst := dsts.Place(testkit.NaNs[T](n), offset)
				set.Apply(f, dst, srcs.Place(src, offset), -0.25, 0.5)
				if err := testkit.SameBits(dst, want); err != nil || !dsts.Intact() {
					t.Fatalf("function %d, offset %d: %v; intact: %t", f, offset, err, dsts.Intact())
				}
			}
		}
	}
}

func TestCombine(t *testing.T) { testkit.OnEveryPath(t, testCombine[float32], testCombine[float64]) }

func testCombine[T dot.Float](t *testing.T, p dot.Path) {
	set := For[T](p)
	values := append(testkit.Extremes[T](), testkit.Values[T](1, 4)...)
	var arenas [4]*testkit.Arena[T]
	for i := range arenas {
		arenas[i] = testkit.NewArena[T](t, 3*maxElements)
	}
	shapes := [][2]int{{len(values), len(values)}, {maxElements + 3, 2}, {3, maxElements / 4}}
	for width := 1; width <= 35; width++ {
		shapes = append(shapes, [2]int{width, 1 + width%3}, [2]int{width, minJoinedRows + width%19})
	}
	for op, twin := range operatorTwins {
		for i, shape := range shapes {
			width, n := shape[0], shape[0]*shape[1]
			if testing.Short() && n > 200 && (Operator(op) != Select || i%3 != 1) { // the cutting and joining is the same for all
				continue
			}
			var operands [3][]T
			for k := range operands {
				operand := make([]T, n)
				if (i+op)%4 == k && i > 0 {
					operand = operand[:width]
				}
				for j := range operand { // the first shape pairs every value with every other
					operand[j] = values[(j+k*(j/width+i))%len(values)]
				}
				operands[k] = arenas[k].Place(operand, testkit.AtEnd)
			}
			at := func(k, j int) float64 { return float64(operands[k][j%len(operands[k])]) }
			dst, want := arenas[3].Place(testkit.NaNs[T](n), -(i%2)), make([]T, n)
			for j := range want {
				want[j] = T(twin(at(0, j), at(1, j), at(2, j)))
			}
			if Operator(op) == Pow { // it is not exact, so an element must give what it gives by itself
				for j := range want {
					want[j] = combined(set, Pow, []T{T(at(0, j))}, []T{T(at(1, j))})[0]
				}
			}
			set.Combine(Operator(op), dst, operands[0], operands[1], operands[2], width)
			if err := testkit.SameBits(dst, want); err != nil || !arenas[3].Intact() {
				t.Fatalf("operator %d, shape %v: %v; intact: %t", op, shape, err, arenas[3].Intact())
			}
		}
	}
}

func TestAffine(t *testing.T) { testkit.OnEveryPath(t, testAffine[float32], testAffine[float64]) }

func testAffine[T dot.Float](t *testing.T, p dot.Path) {
	const room = 4 * maxElements
	dsts, srcs, constants := testkit.NewArena[T](t, room), testkit.NewArena[T](t, room), testkit.NewArena[T](t, room)
	shapes := [][2]int{{maxElements + 3, 2}, {3, maxElements / 4}}
	for width := 1; width <= 35; width++ {
		shapes = append(shapes, [2]int{width, 3}, [2]int{width, 1}, [2]int{width, minJoinedRows + width%19})
	}
	for i, shape := range shapes {
		width, relu := shape[0], i%4 < 2
		src, terms := testkit.Values[T](i, width*shape[1]), testkit.Values[T](-i, 3*width)
		copy(src[len(src)/2:], testkit.Extremes[T]())
		want := make([]T, len(src))
		for j, x := range src {
			if want[j] = T((x+terms[j%width])*terms[width+j%width]) + terms[2*width+j%width]; relu {
				want[j] = max(want[j], 0)
			}
		}
		dst := dsts.Place(testkit.NaNs[T](len(src)), -(i % 2))
		For[T](p).Affine(dst, srcs.Place(src, testkit.AtEnd), constants.Place(terms, testkit.AtEnd), relu)
		if err := testkit.SameBits(dst, want); err != nil || !dsts.Intact() {
			t.Fatalf("shape %v: %v; intact: %t", shape, err, dsts.Intact())
		}
	}
}
