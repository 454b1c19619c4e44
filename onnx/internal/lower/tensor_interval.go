package lower

import (
	"math"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// An interval holds all the values that the elements of an integer tensor can
// take. It tells where floats are exact enough, and where a type can overflow.
// A uint64 counts as the int64 with the same bits.
type interval struct{ lo, hi int64 }

var (
	anyInteger = interval{math.MinInt64, math.MaxInt64}
	truth      = interval{0, 1}
	// small integers are exact in either precision, and so are their neighbours.
	small = interval{1 - 1<<24, 1<<24 - 1}
)

// rangeOf returns the values of a type. An input cannot hold a uint64 from 2⁶³ on.
func rangeOf(elem ir.Type) interval {
	size := elem.Bits()
	switch elem {
	case ir.Bool:
		return truth
	case ir.Uint4, ir.Uint8, ir.Uint16, ir.Uint32:
		return interval{0, 1<<size - 1}
	case ir.Int4, ir.Int8, ir.Int16, ir.Int32:
		return interval{-1 << (size - 1), 1<<(size-1) - 1}
	case ir.Uint64:
		return interval{0, math.MaxInt64}
	}
	return anyInteger
}

func (a interval) within(b interval) bool { return a.lo >= b.lo && a.hi <= b.hi }

func (a interval) union(b interval) interval { return interval{min(a.lo, b.lo), max(a.hi, b.hi)} }

// combined returns the values of x op z, for x in a and z in b.
func (a interval) combined(op graph.Operator, b interval) interval {
	switch op {
	case graph.Min:
		return interval{min(a.lo, b.lo), min(a.hi, b.hi)}
	case graph.Max:
		return interval{max(a.lo, b.lo), max(a.hi, b.hi)}
	case graph.Mod:
		return b.union(interval{})
	case graph.Remainder:
		return a.union(interval{})
	case graph.Div:
		return a.combined(graph.Mul, interval{max(min(b.lo, 0), -1), 1})
	}
	result := interval{math.MaxInt64, math.MinInt64}
	for _, x := range []int64{a.lo, a.hi} {
		for _, z := range []int64{b.lo, b.hi} {
			corner, fits := withoutOverflow(op, x, z)
			if !fits {
				return anyInteger
			}
			result = result.union(interval{corner, corner})
		}
	}
	return result
}

// withoutOverflow adds, subtracts or multiplies, and reports whether int64 holds the result.
func withoutOverflow(op graph.Operator, x, z int64) (result int64, fits bool) {
	switch op {
	case graph.Add:
		return x + z, (x+z > x) == (z > 0)
	case graph.Sub:
		return x - z, (x-z < x) == (z > 0)
	default:
		return x * z, x == 0 || x*z/x == z && (x != -1 || z != math.MinInt64)
	}
}

// repeated returns the values that op can make of up to count values in a.
func (a interval) repeated(op graph.Operator, count int) interval {
	switch {
	case op == graph.Add:
		return a.combined(graph.Mul, interval{1, int64(count)})
	case op == graph.Mul && !a.within(truth):
		return anyInteger
	}
	return a
}

// limitedBy returns the values of a after they are clipped to b.
func (a interval) limitedBy(b interval) interval {
	return interval{min(max(a.lo, b.lo), b.hi), min(max(a.hi, b.lo), b.hi)}
}

// span returns the values that the elements of an integer or boolean tensor can take, and anyInteger for any other.
func (t *tensor) span() interval {
	switch {
	case !t.isWhole():
		return anyInteger
	case !t.isConstant() || t.IsEmpty():
		return t.bounds
	}
	return t.summary().span
}

// spanOf returns the values that any of the tensors can take, if they are integers.
func spanOf(tensors ...*tensor) interval {
	span := tensors[0].span()
	for _, t := range tensors[1:] {
		span = span.union(t.span())
	}
	return span
}

func (t *tensor) bounded(span interval) *tensor {
	u := *t
	u.bounds = span
	return &u
}

// mayExceedInt64 reports whether t can hold a uint64 that reads as negative.
func (t *tensor) mayExceedInt64() bool { return t.elem == ir.Uint64 && t.span().lo < 0 }

var exceedsInt64 = fail.Unsupported("a uint64 may reach 2⁶³ here, and integers are exact only within int64")
