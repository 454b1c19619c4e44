package lower

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// An integer is a dimension, or an element of an integer constant. It is n
// times some unknowns, plus a number. So shape arithmetic can be folded without
// knowing the batch size.
type integer struct {
	n, plus  int64  // plus is 0 if there are no unknowns
	unknowns uint16 // bit i stands for the size of the input's axis i
}

// rowNumber is the unknown that counts the rows of the batch from 0. It is
// never multiplied by another.
const rowNumber = 1 << ir.MaxRank

var zero, one = fixed(0), fixed(1)

func fixed(n int) integer { return integer{n: int64(n)} }

func (a integer) isFixed() bool { return a.unknowns == 0 }

// terms returns the factor of a's unknowns, and the rest.
func (a integer) terms() (factor, rest int64) {
	if a.isFixed() {
		return 0, a.n
	}
	return a.n, a.plus
}

func linear(factor int64, unknowns uint16, rest int64) integer {
	if factor == 0 || unknowns == 0 {
		return integer{n: factor + rest}
	}
	return integer{factor, rest, unknowns}
}

// over returns a/b, if that is a whole number whatever the unknowns are.
func (a integer) over(b integer) (quotient integer, ok bool) {
	if b.n == 0 || a.n%b.n != 0 || a.plus != 0 || b.plus != 0 || b.unknowns&^a.unknowns != 0 {
		return integer{}, false
	}
	return linear(a.n/b.n, a.unknowns&^b.unknowns, 0), true
}

// add returns a + times·b.
func (a integer) add(times int64, b integer) integer {
	if !a.isFixed() && !b.isFixed() && a.unknowns != b.unknowns {
		panic(usesBatchSize)
	}
	factorA, restA := a.terms()
	factorB, restB := b.terms()
	return linear(factorA+times*factorB, a.unknowns|b.unknowns, restA+times*restB)
}

func (a integer) times(b integer) integer {
	switch {
	case a.isFixed():
		return zero.add(a.n, b)
	case b.isFixed():
		return zero.add(b.n, a)
	case a.plus != 0 || b.plus != 0 || a.unknowns&b.unknowns != 0 || (a.unknowns|b.unknowns)&rowNumber != 0:
		panic(usesBatchSize)
	}
	return linear(a.n*b.n, a.unknowns|b.unknowns, 0)
}

// compare is cmp.Compare for integers whose order does not depend on the unknowns.
func (a integer) compare(b integer) int {
	if a.isFixed() && b.isFixed() {
		return cmp.Compare(a.n, b.n)
	}
	difference := a.add(-1, b)
	factor, least := difference.terms()
	if difference.unknowns != rowNumber {
		least += factor // A size is at least 1.
	}
	if factor != 0 && cmp.Compare(factor, 0) != cmp.Compare(least, 0) {
		panic(usesBatchSize)
	}
	return cmp.Compare(least, 0)
}

func (a integer) String() string {
	switch {
	case a.isFixed():
		return strconv.FormatInt(a.n, 10)
	case a.plus != 0:
		return fmt.Sprintf("%dN%+d", a.n, a.plus)
	case a.n == 1:
		return "N"
	default:
		return fmt.Sprintf("%dN", a.n)
	}
}

// combineIntegers returns a op b for elements of type elem, before any wrapping.
func combineIntegers(op graph.Operator, elem ir.Type, a, b integer) integer {
	switch op {
	case graph.Add:
		return a.add(1, b)
	case graph.Sub:
		return a.add(-1, b)
	case graph.Mul:
		return a.times(b)
	case graph.Div, graph.Mod, graph.Remainder:
		return divideIntegers(op, elem, a, b)
	}
	order := a.compare(b)
	if elem == ir.Uint64 && a.isFixed() && b.isFixed() {
		order = cmp.Compare(uint64(a.n), uint64(b.n))
	}
	switch {
	case op == graph.Min && order < 0, op == graph.Max && order > 0:
		return a
	case op == graph.Min, op == graph.Max:
		return b
	case op != graph.IsEqual && order > 0, op != graph.IsGreater && order == 0:
		return one
	default:
		return zero
	}
}

func divideIntegers(op graph.Operator, elem ir.Type, a, b integer) integer {
	if b == zero {
		panic(invalid("it divides by zero"))
	}
	quotient, exact := a.over(b)
	switch {
	case a.isFixed() && b.isFixed() && elem == ir.Uint64:
		quotient = integer{n: int64(uint64(a.n) / uint64(b.n))}
	case a.isFixed() && b.isFixed():
		quotient = integer{n: a.n / b.n}
	case !exact:
		panic(usesBatchSize)
	}
	if op == graph.Div {
		return quotient
	}
	remainder := a.add(-1, quotient.times(b))
	if op == graph.Mod && elem != ir.Uint64 && remainder != zero && (remainder.n < 0) != (b.n < 0) {
		return remainder.add(1, b)
	}
	return remainder
}

// stepsBetween counts start, start+step, … up to but not including limit.
func stepsBetween(start, limit, step int64) int64 {
	if start == limit || (limit > start) != (step > 0) {
		return 0
	}
	// As unsigned numbers, the distances are right even where int64 wraps.
	distance, each := uint64(limit-start), uint64(step)
	if step < 0 {
		distance, each = -distance, -each
	}
	return int64(min((distance-1)/each, math.MaxInt64-1)) + 1
}
