package lower

import (
	"cmp"
	"fmt"
	"math"
	"slices"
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
		panic(invalid("its starts, ends, axes and steps differ in length"))
	}
	for i, axis := range x.shape.axes(list) {
		if x.progression != nil {
			x = trimmed(x, starts[i], ends[i], integer{n: steps[i]})
		} else {
			x = c.sliceAxis(x, axis, starts[i], ends[i], steps[i])
		}
	}
	return x
}

func (l *lowerer) sliceAxis(x *tensor, axis int, start, end integer, step int64) *tensor {
	d := x.shape[axis]
	toTheEnd := end == d || end.isFixed() && (end.n >= math.MaxInt32 || d.isFixed() && end.n > d.n)
	switch {
	case d == zero || start == zero && step == 1 && toTheEnd:
		return x
	case step == 0:
		panic(invalid("its step is 0"))
	case start.unknowns == rowNumber && step > 0:
		return l.sliceAxis(x.ownRow(), axis, fixed(inOwnRow(x, axis, start)), fixed(inOwnRow(x, axis, end)), step)
	case d.isFixed() && !end.isFixed() && step > 0 && end.add(1, one).compare(d) > 0:
		return l.sliceAxis(x, axis, start, d, step)
	case !start.isFixed() || !end.isFixed():
		panic(usesBatchSize)
	}
	size := int64(x.length(axis))
	from, to := clampIndex(start.n, size, 0, size), clampIndex(end.n, size, 0, size)
	if step < 0 {
		from, to = clampIndex(start.n, size, 0, size-1), clampIndex(end.n, size, -1, size-1)
	}
	count := int(stepsBetween(from, to, step))
	return l.take(x, axis, walk{count, func(i int) int { return int(from + int64(i)*step) }}, fixed(count))
}

func split(c *call) *tensor {
	x, axis := c.in[0], c.axis(0)
	lengths := c.fixedIntegers(c.optional(1))
	if n := c.int("num_outputs", int64(c.results)); n != int64(c.results) {
		panic(invalid("num_outputs is not the number of its outputs, %d", c.results))
	}
	if len(lengths) == 0 {
		size, parts := int64(x.length(axis)), int64(c.results)
		each := (size + parts - 1) / parts
		lengths = append(slices.Repeat([]int64{each}, c.results-1), size-each*(parts-1))
	}
	if len(lengths) != c.results {
		panic(invalid("it has %d parts for %d outputs", len(lengths), c.results))
	}
	parts := c.split(x, axis, lengths)
	c.moreResults = parts[1:]
	return parts[0]
}

func (l *lowerer) split(x *tensor, axis int, lengths []int64) (parts []*tensor) {
	l.budget.spend(len(lengths), stepBytes)
	size, start := x.length(axis), 0
	for _, length := range lengths {
		if length < 0 || length > int64(size-start) {
			break
		}
		parts, start = append(parts, l.part(x, axis, start, int(length))), start+int(length)
	}
	if start != size || len(parts) != len(lengths) {
		panic(invalid("parts of %.60v do not divide %d elements", fmt.Sprint(lengths), size))
	}
	return parts
}
