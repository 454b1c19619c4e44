package lower

import (
	"cmp"
	"math"
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// clampIndex resolves an index that counts from the end when it is negative, and keeps it within lo and hi.
func clampIndex(index, size, lo, hi int64) int64 {
	if index < 0 {
		index += size
	}
	return min(max(index, lo), hi)
}

func slice(c *call) *tensor {
	c.onlyFirstIsSpecial()
	x, starts, ends := c.in[0], c.integers(c.in[1]), c.integers(c.in[2])
	list := c.fixedIntegers(cmp.Or(c.optional(3), c.counting(len(starts), 0, 1)))
	steps := c.fixedIntegers(cmp.Or(c.optional(4), c.counting(len(starts), 1, 0)))
	if len(ends) != len(starts) || len(list) != len(starts) || len(steps) != len(starts) {
		panic(fail.Invalid("its starts, ends, axes and steps differ in length"))
	}
	for i, axis := range x.Shape.Axes(list) {
		if x.arange != nil {
			x = trimmed(x, starts[i], ends[i], sym.Int{N: steps[i]})
		} else {
			x = c.sliceAxis(x, axis, starts[i], ends[i], steps[i])
		}
	}
	return x
}

func (l *lowerer) sliceAxis(x *tensor, axis int, start, end sym.Int, step int64) *tensor {
	d := x.Shape[axis]
	const noEnd = 1e9 // as tf2onnx spells it; other exporters write more
	toTheEnd := end == d || end.IsFixed() && (end.N >= noEnd || d.IsFixed() && end.N > d.N)
	switch {
	case d == sym.Zero || start == sym.Zero && step == 1 && toTheEnd:
		return x
	case step == 0:
		panic(fail.Invalid("its step is 0"))
	case d.HasAxes() || start.HasAxes() || end.HasAxes():
		return l.sliceSteps(x, axis, start, end, step)
	case start.Unknowns == sym.RowNumber && step > 0:
		return l.sliceAxis(x.ownRow(), axis, sym.Fixed(inOwnRow(x, axis, start)), sym.Fixed(inOwnRow(x, axis, end)), step)
	case d.IsFixed() && !end.IsFixed() && step > 0 && end.Add(1, sym.One).Compare(d) > 0:
		return l.sliceAxis(x, axis, start, d, step)
	case !start.IsFixed() || !end.IsFixed():
		panic(sym.UsesBatchSize)
	}
	size := int64(x.Length(axis))
	from, to := clampIndex(start.N, size, 0, size), clampIndex(end.N, size, 0, size)
	if step < 0 {
		from, to = clampIndex(start.N, size, 0, size-1), clampIndex(end.N, size, -1, size-1)
	}
	count := int(rangeLength(from, to, step))
	return l.take(x, axis, walk{count, func(i int) int { return int(from + int64(i)*step) }}, sym.Fixed(count))
}

func split(c *call) *tensor {
	x, axis := c.in[0], c.axis(0)
	lengths := c.fixedIntegers(c.optional(1))
	if n := c.int("num_outputs", int64(c.results())); n != int64(c.results()) {
		panic(fail.Invalid("num_outputs is not the number of its outputs, %d", c.results()))
	}
	if len(lengths) == 0 {
		size, parts := int64(x.Length(axis)), int64(c.results())
		each := (size + parts - 1) / parts
		lengths = append(slices.Repeat([]int64{each}, c.results()-1), size-each*(parts-1))
	}
	if len(lengths) != c.results() {
		panic(fail.Invalid("it has %d parts for %d outputs", len(lengths), c.results()))
	}
	return c.returning(c.split(x, axis, lengths))
}

// rangeLength counts start, start+step, … up to but not including limit.
func rangeLength(start, limit, step int64) int64 {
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
