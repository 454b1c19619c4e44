package sym

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// An Int is the size of an axis, or an element of an integer constant: N times a product of
// unknowns, plus a number. So shape arithmetic is folded without knowing the batch size. For an
// input [batch, 4], twice its size less one is Int{N: 8, Plus: -1, Unknowns: 1}.
type Int struct {
	N, Plus  int64  // Plus is 0 if there are no unknowns
	Unknowns uint16 // bit i stands for the size of the input's axis i
	Axes     Axes   // the open axes among the unknowns
}

// RowNumber is the unknown that counts the rows of the batch from 0. It is
// never multiplied by another.
const RowNumber = 1 << ir.MaxRank

// Zero and One are the commonest sizes.
var Zero, One = Fixed(0), Fixed(1)

// Fixed returns n as an Int.
func Fixed(n int) Int { return Int{N: int64(n)} }

// IsFixed reports whether a is the same for every batch.
func (a Int) IsFixed() bool { return a.Unknowns == 0 && !a.HasAxes() }

// terms returns the factor of a's unknowns, and the rest.
func (a Int) terms() (factor, rest int64) {
	if a.IsFixed() {
		return 0, a.N
	}
	return a.N, a.Plus
}

func linear(factor int64, unknowns uint16, axes Axes, rest int64) Int {
	if factor == 0 || unknowns == 0 && axes[0] == 0 {
		return Int{N: factor + rest}
	}
	return Int{factor, rest, unknowns, axes}
}

// Over returns a/b, if that is a whole number whatever the unknowns are.
func (a Int) Over(b Int) (quotient Int, ok bool) {
	axes, divides := a.Axes.over(b.Axes)
	if !divides || b.N == 0 || a.N%b.N != 0 || a.Plus != 0 || b.Plus != 0 || b.Unknowns&^a.Unknowns != 0 {
		return Int{}, false
	}
	return linear(a.N/b.N, a.Unknowns&^b.Unknowns, axes, 0), true
}

// Add returns a + times·b.
func (a Int) Add(times int64, b Int) Int {
	if !a.IsFixed() && !b.IsFixed() && (a.Unknowns != b.Unknowns || a.Axes != b.Axes) {
		panic(UsesBatchSize)
	}
	factorA, restA := a.terms()
	factorB, restB := b.terms()
	return linear(factorA+times*factorB, a.Unknowns|b.Unknowns, cmp.Or(a.Axes, b.Axes), restA+times*restB)
}

// Times returns a·b.
func (a Int) Times(b Int) Int {
	switch {
	case a.IsFixed():
		return Zero.Add(a.N, b)
	case b.IsFixed():
		return Zero.Add(b.N, a)
	case a.Plus != 0 || b.Plus != 0 || a.Unknowns&b.Unknowns != 0 || (a.Unknowns|b.Unknowns)&RowNumber != 0:
		panic(UsesBatchSize)
	}
	return linear(a.N*b.N, a.Unknowns|b.Unknowns, a.Axes.times(b.Axes), 0)
}

// Compare is cmp.Compare for integers whose order does not depend on the unknowns.
func (a Int) Compare(b Int) int {
	if a.IsFixed() && b.IsFixed() {
		return cmp.Compare(a.N, b.N)
	}
	difference := a.Add(-1, b)
	factor, least := difference.terms()
	if difference.Unknowns != RowNumber && !difference.HasAxes() {
		least += factor // A batch has at least one row, but a row may have no steps.
	}
	if factor != 0 && cmp.Compare(factor, 0) != cmp.Compare(least, 0) {
		panic(UsesBatchSize)
	}
	return cmp.Compare(least, 0)
}

func (a Int) String() string {
	unknowns := "N"
	if a.HasAxes() {
		unknowns = strings.TrimSuffix(fmt.Sprintf("L%d·L%d", a.Axes[0], a.Axes[1]), "·L0")
	}
	switch {
	case a.IsFixed():
		return strconv.FormatInt(a.N, 10)
	case a.Plus != 0:
		return fmt.Sprintf("%d%s%+d", a.N, unknowns, a.Plus)
	case a.N == 1:
		return unknowns
	default:
		return fmt.Sprintf("%d%s", a.N, unknowns)
	}
}

// Combine returns a op b for elements of type elem, before any wrapping.
func Combine(op graph.Operator, elem ir.Type, a, b Int) Int {
	switch op {
	case graph.Add:
		return a.Add(1, b)
	case graph.Sub:
		return a.Add(-1, b)
	case graph.Mul:
		return a.Times(b)
	case graph.Div, graph.Mod, graph.Remainder:
		return divideIntegers(op, elem, a, b)
	}
	order := a.Compare(b)
	if elem == ir.Uint64 && a.IsFixed() && b.IsFixed() {
		order = cmp.Compare(uint64(a.N), uint64(b.N))
	}
	switch {
	case op == graph.Min && order < 0, op == graph.Max && order > 0:
		return a
	case op == graph.Min, op == graph.Max:
		return b
	case op != graph.IsEqual && order > 0, op != graph.IsGreater && order == 0:
		return One
	default:
		return Zero
	}
}

func divideIntegers(op graph.Operator, elem ir.Type, a, b Int) Int {
	if b == Zero {
		panic(fail.With(ErrDividesByZero))
	}
	quotient, exact := a.Over(b)
	switch {
	case a.IsFixed() && b.IsFixed() && elem == ir.Uint64:
		quotient = Int{N: int64(uint64(a.N) / uint64(b.N))}
	case a.IsFixed() && b.IsFixed():
		quotient = Int{N: a.N / b.N}
	case !exact:
		panic(UsesBatchSize)
	}
	if op == graph.Div {
		return quotient
	}
	remainder := a.Add(-1, quotient.Times(b))
	if op == graph.Mod && elem != ir.Uint64 && remainder != Zero && (remainder.N < 0) != (b.N < 0) {
		return remainder.Add(1, b)
	}
	return remainder
}
