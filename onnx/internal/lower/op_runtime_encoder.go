package lower

import (
	"cmp"
	"math"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// ONNX Runtime's optimiser writes these operators into a transformer. Package upgrade has spelled out the simpler ones.

func embedLayerNorm(c *call) *tensor {
	ids, segments, words, places, kinds := c.in[0], c.optional(1), c.optional(2), c.optional(3), c.optional(4)
	if words == nil || places == nil || c.optional(5) == nil || (segments == nil) != (kinds == nil) {
		panic(fail.Invalid("a table, the segment ids or the scale is missing"))
	}
	checkRank(ids, 2, "ids")
	c.int("mask_index_type", 0) // It serves only to infer shapes.
	embedded := func(table, ids *tensor) *tensor {
		checkRank(table, 2, "a table")
		checkIntegers(ids)
		return c.gather(table, 0, ids)
	}
	sum := embedded(words, ids)
	if positions := c.optional(8); positions != nil {
		sum = c.adjust(sum, graph.Add, embedded(places, positions))
	} else {
		checkRank(places, 2, "a table")
		if steps := ids.Shape[1]; steps.IsFixed() && steps.N > places.Shape[0].N {
			panic(fail.Invalid("%v steps have only %v positions", steps, places.Shape[0]))
		}
		sum = c.adjust(sum, graph.Add, c.sliceAxis(places, 0, sym.Zero, ids.Shape[1], 1))
	}
	if segments != nil {
		sum = c.adjust(sum, graph.Add, embedded(kinds, segments))
	}
	lengths := c.filled(intConstant(nil, sym.Zero), ids.Shape[:1])
	if mask := c.optional(7); mask != nil {
		checkRank(mask, 2, "a mask")
		lengths = c.reduce(graph.Sum, c.compare(graph.IsEqual, mask, scalarLike(mask, 1)).typed(ir.Int64), []int{1}).reshaped(mask.Shape[:1])
	}
	c.moreResults = []*tensor{lengths.typed(ir.Int32), sum}
	return c.scaleAndShift(c.standardized(sum, 2, float64(c.float("epsilon", 1e-12))), c.in[5], c.optional(6))
}

// projectingAttention is com.microsoft's Attention, which begins with one layer for queries, keys and values.
func projectingAttention(c *call) *tensor {
	if c.flag("do_rotary", false) || c.flag("past_present_share_buffer", false) || c.optional(6) != nil {
		panic(fail.Unsupported("do_rotary and a buffer that past and present share are not supported"))
	}
	c.int("rotary_embedding_dim", 0)
	checkRank(c.in[0], 3, "an input")
	checkRank(c.in[1], 2, "weights")
	all := c.adjust(c.product(c.in[0], c.in[1], false, false), graph.Add, c.optional(2).as(graph.Trained))
	sizes := c.intList("qkv_hidden_sizes")
	if third := int64(all.Length(2) / 3); sizes == nil {
		sizes = []int64{third, third, third}
	}
	if len(sizes) != 3 {
		panic(fail.Invalid("qkv_hidden_sizes has %d sizes", len(sizes)))
	}
	parts, heads := c.split(all, 2, sizes), c.requiredInt("num_heads")
	q, k, v := c.splitHeads(parts[0], heads), c.splitHeads(parts[1], heads), c.splitHeads(parts[2], heads)
	var pastKeys *tensor
	if past := c.optional(4); past != nil {
		checkRank(past, 5, "the past")
		both := c.split(past, 0, []int64{1, 1})
		pastKeys = both[0].reshaped(past.Shape[1:])
		k, v = c.afterPast(pastKeys, k), c.afterPast(both[1].reshaped(past.Shape[1:]), v)
	}
	if c.results() > 1 {
		c.moreResults = []*tensor{c.concat(0, k.unsqueezed(0), v.unsqueezed(0))}
	}
	return c.runtimeAttention(q, k, v, pastKeys, c.optional(3), c.optional(5))
}

func multiHeadAttention(c *call) *tensor {
	if c.optional(1) == nil || c.optional(2) == nil || c.optional(8) != nil || c.optional(9) != nil || c.results() > 3 {
		panic(fail.Unsupported("packed keys and values, a buffer that past and present share, and the output qk are not supported"))
	}
	heads, bias, start := c.requiredInt("num_heads"), c.optional(3), 0
	var parts [3]*tensor
	for i, x := range c.in[:3] {
		if i > 0 && x.Rank() == 4 { // They come from an earlier call, and have their bias.
			parts[i] = x
			continue
		}
		checkRank(x, 3, "an input")
		if bias != nil {
			if checkRank(bias, 1, "a bias"); start+x.Length(2) > bias.Length(0) {
				panic(fail.Invalid("a bias of shape %v is too short", bias.Shape))
			}
			x, start = c.adjust(x, graph.Add, c.part(bias, 0, start, x.Length(2)).as(graph.Trained)), start+x.Length(2)
		}
		parts[i] = c.splitHeads(x, heads)
	}
	k, v := c.afterPast(c.optional(6), parts[1]), c.afterPast(c.optional(7), parts[2])
	c.moreResults = []*tensor{k, v}
	return c.runtimeAttention(parts[0], k, v, c.optional(6), c.optional(4), c.optional(5))
}

// runtimeAttention is what Attention and MultiHeadAttention share.
func (c *call) runtimeAttention(q, k, v, past, mask, bias *tensor) *tensor {
	scores := c.scores(q, k, c.float("scale", 0))
	var masks *tensor
	if hidden := float64(c.anyFloat("mask_filter_value", -10000)); mask != nil {
		masks = c.maskBias(scores, c.allowedKeys(c.asInt64(mask), scores), hidden)
	}
	if c.flag("unidirectional", false) {
		isEarlier := c.atMost(c.keysAhead(scores, pastLength(past)), 0)
		masks = c.where(isEarlier, cmp.Or(masks, scalarLike(scores, 0)), scalarLike(scores, -math.MaxFloat32))
	}
	scores = c.adjust(c.adjust(scores, graph.Add, bias), graph.Add, masks)
	return c.joinHeads(c.headProducts(c.softmax(graph.Softmax, scores, keyAxis), v, false))
}

// allowedKeys reads a mask of keys or of pairs, or the position at which each row's keys end, or end and begin.
func (l *lowerer) allowedKeys(mask, scores *tensor) *tensor {
	rows := scores.Shape[0]
	switch {
	case mask.Rank() == 2:
		return l.compare(graph.IsGreater, mask.unsqueezed(1).unsqueezed(1), scalarLike(mask, 0))
	case mask.Rank() == 3:
		return l.compare(graph.IsGreater, mask.unsqueezed(1), scalarLike(mask, 0))
	case mask.Rank() == 1 && mask.Shape[0] == rows:
		return l.compare(graph.IsGreater, mask.column(4), l.keyPositions(scores))
	case mask.Rank() == 1 && rows == sym.One && mask.Shape[0] == sym.Fixed(2):
		end, start, keys := l.part(mask, 0, 0, 1).column(4), l.part(mask, 0, 1, 1).column(4), l.keyPositions(scores)
		return l.arithmetic(graph.Min, l.compare(graph.IsGreater, end, keys), l.compare(graph.IsGreaterOrEqual, keys, start))
	}
	panic(fail.Unsupported("a mask of shape %v is not supported for scores of shape %v", mask.Shape, scores.Shape))
}

// runtimeRotaryEmbedding has its inputs in another order than the standard one, and may give only the first position.
func runtimeRotaryEmbedding(c *call) *tensor {
	x, positions, cos := c.in[0], c.asInt64(c.in[1]), c.in[2]
	if c.flag("is_packed_batching", false) || c.float("scale", 1) != 1 {
		panic(fail.Unsupported("is_packed_batching and a scale are not supported"))
	}
	checkRank(cos, 2, "cosines")
	if x.Rank() < 3 || cos.IsEmpty() {
		panic(fail.Invalid("shape %v cannot be turned by cosines of shape %v", x.Shape, cos.Shape))
	}
	if positions.Rank() < 2 {
		if positions.Shape.Size() != sym.One {
			panic(fail.Invalid("the first position has shape %v", positions.Shape))
		}
		positions = c.arithmetic(graph.Add, c.positionsUpTo(x.Shape[x.Rank()-2]).unsqueezed(0), positions)
	}
	heads := cmp.Or(c.int("num_heads", 0), int64(x.Length(x.Rank()-1)/(2*cos.Length(1))))
	return c.rotaryEmbedding(cos, c.in[3], positions, heads)
}
