package lower

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

func gather(c *call) (*tensor, error) {
	axis, err := c.in[0].shape.axis(c.int("axis", 0))
	if err != nil {
		return nil, err
	}
	return c.gather(c.in[0], axis, c.in[1])
}

// gatherND is how PyTorch picks a list of columns: from the first axis of the transposed batch.
func gatherND(c *call) (*tensor, error) {
	x := c.in[0]
	indices, err := c.inOrder(c.in[1])
	if err != nil {
		return nil, err
	}
	last := indices.rank() - 1
	if c.opset >= 12 && c.int("batch_dims", 0) != 0 || x.rank() == 0 || last < 0 || indices.shape[last] != one {
		return nil, errors.New("it is supported only for indices into the first axis")
	}
	indices = indices.reshaped(indices.shape[:last])
	if !x.transposed || indices.rank() > 1 {
		if x, err = c.inOrder(x); err != nil {
			return nil, err
		}
		return c.gather(x, 0, indices)
	}
	if x, err = c.swapLastAxes(x); err != nil {
		return nil, err
	}
	if x, err = c.gather(x, 1, indices); err != nil {
		return nil, err
	}
	return c.swapLastAxes(x)
}

func (l *lowerer) gather(x *tensor, axis int, indices *tensor) (*tensor, error) {
	list, err := indices.fixedIntegers()
	if err != nil {
		return nil, err
	}
	size, err := x.length(axis)
	if err != nil {
		return nil, err
	}
	for _, index := range list {
		if index < -size || index >= size {
			return nil, fmt.Errorf("index %d is outside axis %d of shape %v", index, axis, x.shape)
		}
	}
	return l.take(x, axis, walk{len(list), func(i int) int { return int((list[i] + size) % size) }}, indices.shape...)
}

// length is the size of an axis along which elements are chosen.
func (t *tensor) length(axis int) (int64, error) {
	if !t.shape[axis].isFixed() {
		return 0, ErrMixesRows
	}
	return t.shape[axis].n, nil
}

// clampIndex resolves an index that counts from the end when it is negative, and keeps it within lo and hi.
func clampIndex(index, size, lo, hi int64) int64 {
	if index < 0 {
		index += size
	}
	return min(max(index, lo), hi)
}

func slice(c *call) (*tensor, error) {
	x := c.in[0]
	starts, err := c.in[1].fixedIntegers()
	if err != nil {
		return nil, err
	}
	ends, err := c.in[2].integers()
	if err != nil {
		return nil, err
	}
	list, steps := make([]int64, len(starts)), slices.Repeat([]int64{1}, len(starts))
	for i := range list {
		list[i] = int64(i)
	}
	for i, given := range []*[]int64{&list, &steps} {
		if t := c.optional(3 + i); t != nil {
			if *given, err = t.fixedIntegers(); err != nil {
				return nil, err
			}
		}
	}
	if len(ends) != len(starts) || len(list) != len(starts) || len(steps) != len(starts) {
		return nil, errors.New("its starts, ends, axes and steps differ in length")
	}
	axes, err := x.shape.axes(list)
	for i := 0; i < len(axes) && err == nil; i++ {
		x, err = c.sliceAxis(x, axes[i], starts[i], ends[i], steps[i])
	}
	return x, err
}

func (l *lowerer) sliceAxis(x *tensor, axis int, start int64, end integer, step int64) (*tensor, error) {
	d := x.shape[axis]
	toTheEnd := end == d || end.isFixed() && (end.n >= math.MaxInt32 || d.isFixed() && end.n > d.n)
	if d.n == 0 || start == 0 && step == 1 && toTheEnd {
		return x, nil
	}
	size, err := x.length(axis)
	switch {
	case err != nil:
		return nil, err
	case !end.isFixed():
		return nil, errUsesBatchSize
	case step == 0:
		return nil, errors.New("its step is 0")
	case step > 0:
		start, end.n = clampIndex(start, size, 0, size), clampIndex(end.n, size, 0, size)
	default:
		start, end.n = clampIndex(start, size, 0, size-1), clampIndex(end.n, size, -1, size-1)
	}
	count := int(stepsBetween(start, end.n, step))
	return l.take(x, axis, walk{count, func(i int) int { return int(start + int64(i)*step) }}, fixed(count))
}

func split(c *call) (*tensor, error) {
	x := c.in[0]
	axis, err := x.shape.axis(c.int("axis", 0))
	if err != nil {
		return nil, err
	}
	size, err := x.length(axis)
	if err != nil {
		return nil, err
	}
	lengths, err := c.splitLengths(size)
	if err != nil {
		return nil, err
	}
	var parts []*tensor
	start := int64(0)
	for _, length := range lengths {
		if length < 0 || length > size-start {
			break
		}
		part, err := c.sliceAxis(x, axis, start, integer{n: start + length}, 1)
		if err != nil {
			return nil, err
		}
		parts, start = append(parts, part), start+length
	}
	if start != size || len(parts) != len(lengths) || len(parts) != c.results {
		return nil, fmt.Errorf("its parts do not divide %d elements among %d outputs", size, c.results)
	}
	c.moreResults = parts[1:]
	return parts[0], nil
}

func (c *call) splitLengths(size int64) ([]int64, error) {
	lengths, err := c.movedList("split", 13)
	if err != nil || len(lengths) > 0 {
		return lengths, err
	}
	parts := int64(c.results)
	if c.opset < 18 {
		return slices.Repeat([]int64{size / parts}, c.results), nil
	}
	if c.requiredInt("num_outputs") != parts {
		return nil, fmt.Errorf("num_outputs is not the number of its outputs, %d", parts)
	}
	each := (size + parts - 1) / parts
	return append(slices.Repeat([]int64{each}, c.results-1), size-each*(parts-1)), nil
}
