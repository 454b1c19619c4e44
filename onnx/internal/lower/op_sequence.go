package lower

import (
	"cmp"
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A sequence is a list of tensors whose length is known at load.
type sequence struct {
	items []*tensor
	// ofOneRow marks what a loop over the rows has added in one row's turns.
	// The whole list has as many items for every row.
	ofOneRow bool
}

func newSequence(s sequence) *tensor { return &tensor{sequence: &s} }

// sequence returns the node's first input.
func (c *call) sequence() sequence {
	c.onlyFirstIsSpecial()
	if c.in[0].sequence == nil {
		panic(invalid("its input is not a sequence"))
	}
	c.budget.spend(len(c.in[0].sequence.items), numberBytes)
	return *c.in[0].sequence
}

// all returns the items of a sequence that does not depend on the batch.
func (s sequence) all() []*tensor {
	if s.ofOneRow {
		panic(mixesRows)
	}
	return s.items
}

func sequenceEmpty(c *call) *tensor {
	c.elementType("dtype", ir.Float32)
	return newSequence(sequence{})
}

func sequenceConstruct(c *call) *tensor { return newSequence(sequence{items: c.in}) }

func sequenceLength(c *call) *tensor { return intConstant(nil, fixed(len(c.sequence().all()))) }

func sequenceAt(c *call) *tensor {
	items := c.sequence().all()
	c.integer(c.in[1])
	return items[c.resolved(c.in[1], len(items))[0]]
}

func sequenceInsert(c *call) *tensor {
	s := c.sequence()
	at := len(s.items)
	if position := c.optional(2); position != nil && c.integer(position) != fixed(len(s.all())) {
		at = c.resolved(position, at)[0]
	}
	s.items = slices.Insert(slices.Clone(s.items), at, c.in[1])
	return newSequence(s)
}

func concatFromSequence(c *call) *tensor {
	s, newAxis := c.sequence(), c.flag("new_axis", false)
	if len(s.items) == 0 {
		panic(invalid("its sequence is empty"))
	}
	parts, rank := slices.Clone(s.items), s.items[0].rank()
	if newAxis {
		rank++
	}
	axis := shape{}.padded(rank).checked().axis(c.requiredInt("axis"))
	for i, t := range parts {
		if newAxis && axis <= t.rank() {
			parts[i] = t.unsqueezed(axis)
		}
	}
	switch joined := c.concat(axis, parts...); {
	case !s.ofOneRow:
		return joined
	case axis == 0:
		return c.forEachRow(joined)
	}
	panic(mixesRows)
}

func splitToSequence(c *call) *tensor {
	x, axis, keep := c.in[0], c.axis(0), c.flag("keepdims", true)
	sizes := cmp.Or(c.optional(1), intConstant(nil, one))
	lengths := c.fixedIntegers(sizes)
	if sizes.rank() == 0 {
		each, size := lengths[0], int64(x.length(axis))
		if each < 1 {
			panic(invalid("it cannot split into parts of %d", each))
		}
		c.budget.spend(int(size/each), numberBytes)
		if lengths = slices.Repeat(lengths, int(size/each)); size%each != 0 {
			lengths = append(lengths, size%each)
		}
	}
	parts := c.split(x, axis, lengths)
	for i, t := range parts {
		if !keep && c.optional(1) == nil {
			parts[i] = t.reshaped(t.shape.replaced(axis))
		}
	}
	return newSequence(sequence{items: parts})
}
