package lower

import (
	"cmp"
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// A sequence is a list of tensors whose length is known at load.
type sequence struct {
	items []*tensor
	// carrier is set if the items are what a loop over the rows has added in one
	// row's turns. The whole list has as many items for every row.
	carrier carrier
}

// A carrier is a loop, and which of its carried values is meant.
type carrier struct {
	loop  *loop
	index int
}

func (s sequence) ofOneRow() bool { return s.carrier.loop != nil }

func newSequence(s sequence) *tensor { return &tensor{sequence: &s} }

// sequence returns the node's first input.
func (c *call) sequence() sequence {
	c.onlyFirstIsSpecial()
	if c.in[0].sequence == nil {
		panic(fail.Invalid("its input is not a sequence"))
	}
	c.budget.spend(len(c.in[0].sequence.items), numberBytes)
	return *c.in[0].sequence
}

// all returns the items of a sequence that does not depend on the batch.
func (s sequence) all() []*tensor {
	if s.ofOneRow() {
		panic(sym.MixesRows)
	}
	return s.items
}

func sequenceEmpty(c *call) *tensor {
	c.elementType("dtype", ir.Float32)
	return newSequence(sequence{})
}

func sequenceConstruct(c *call) *tensor { return newSequence(sequence{items: c.in}) }

func sequenceLength(c *call) *tensor { return intConstant(nil, sym.Fixed(len(c.sequence().all()))) }

func sequenceAt(c *call) *tensor {
	items := c.sequence().all()
	c.integer(c.in[1])
	return items[c.resolved(c.in[1], len(items))[0]]
}

func sequenceInsert(c *call) *tensor {
	s := c.sequence()
	at := len(s.items)
	if position := c.optional(2); position != nil && c.integer(position) != sym.Fixed(len(s.all())) {
		at = c.resolved(position, at)[0]
	}
	s.items = slices.Insert(slices.Clone(s.items), at, c.in[1])
	return newSequence(s)
}

func concatFromSequence(c *call) *tensor {
	s, newAxis := c.sequence(), c.flag("new_axis", false)
	if len(s.items) == 0 {
		panic(fail.Invalid("its sequence is empty"))
	}
	parts, rank := slices.Clone(s.items), s.items[0].Rank()
	if newAxis {
		rank++
	}
	axis := sym.Ones(rank).Checked().Axis(c.requiredInt("axis"))
	for i, t := range parts {
		if newAxis && axis <= t.Rank() {
			parts[i] = t.unsqueezed(axis)
		}
	}
	switch joined := c.concat(axis, parts...); {
	case !s.ofOneRow():
		return joined
	case axis == 0:
		return c.forEachRow(joined)
	}
	panic(sym.MixesRows)
}

func splitToSequence(c *call) *tensor {
	x, axis, keep := c.in[0], c.axis(0), c.flag("keepdims", true)
	sizes := cmp.Or(c.optional(1), intConstant(nil, sym.One))
	lengths := c.fixedIntegers(sizes)
	if sizes.Rank() == 0 {
		each, size := lengths[0], int64(x.Length(axis))
		if each < 1 {
			panic(fail.Invalid("it cannot split into parts of %d", each))
		}
		c.budget.spend(int(size/each), numberBytes)
		if lengths = slices.Repeat(lengths, int(size/each)); size%each != 0 {
			lengths = append(lengths, size%each)
		}
	}
	parts := c.split(x, axis, lengths)
	for i, t := range parts {
		if !keep && c.optional(1) == nil {
			parts[i] = t.reshaped(t.Shape.Replaced(axis))
		}
	}
	return newSequence(sequence{items: parts})
}
