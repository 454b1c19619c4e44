package kernel

import (
	"slices"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

func TestLSTMCellEqualsItsParts(t *testing.T) {
	testkit.OnEveryPath(t, testLSTMCell[float32], testLSTMCell[float64])
}

func testLSTMCell[T dot.Float](t *testing.T, p dot.Path) {
	const rows, widest = 2, maxElements/4 + 3
	set := For[T](p)
	var arenas [4]*testkit.Arena[T]
	for i := range arenas {
		arenas[i] = testkit.NewArena[T](t, rows*4*widest)
	}
	for _, hidden := range []int{1, 3, 4, 8, 15, 16, 17, 31, 32, 33, 57, widest} {
		cell := &LSTMCell{Hidden: hidden, Input: hidden, Output: 3 * hidden, Forget: 0, Candidate: 2 * hidden}
		a, b, state := testkit.Values[T](1, rows*4*hidden), testkit.Values[T](2, rows*4*hidden), testkit.Values[T](3, rows*2*hidden)
		copy(a[3*hidden/2:], testkit.Extremes[T]())
		var want []T
		for r := range rows {
			sums := combined(set, Add, a[r*4*hidden:][:4*hidden], b[r*4*hidden:][:4*hidden])
			gate := func(f Function, start int) []T { return applied(set, f, sums[start:][:hidden]) }
			kept := combined(set, Mul, gate(Sigmoid, cell.Forget), state[(2*r+1)*hidden:][:hidden])
			c := combined(set, Add, kept, combined(set, Mul, gate(Sigmoid, cell.Input), gate(Tanh, cell.Candidate)))
			want = slices.Concat(want, combined(set, Mul, gate(Sigmoid, cell.Output), applied(set, Tanh, c)), c)
		}
		next := arenas[0].Place(testkit.NaNs[T](len(want)), testkit.AtEnd)
		set.StepLSTM(cell, next, arenas[1].Place(state, testkit.AtEnd), arenas[2].Place(a, testkit.AtEnd), arenas[3].Place(b, testkit.AtEnd))
		if err := testkit.SameBits(next, want); err != nil || !arenas[0].Intact() {
			t.Errorf("%d units: %v; intact: %t", hidden, err, arenas[0].Intact())
		}
	}
}
