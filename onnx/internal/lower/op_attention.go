package lower

import (
	"math"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

func attention(c *call) *tensor {
	q, k, v, pastKeys, pastValues := c.in[0], c.in[1], c.in[2], c.optional(4), c.optional(5)
	heads, keyHeads, isJoined := c.int("q_num_heads", 0), c.int("kv_num_heads", 0), q.Rank() == 3
	if isJoined {
		q, k, v = c.splitHeads(q, heads), c.splitHeads(k, keyHeads), c.splitHeads(v, keyHeads)
	}
	for _, t := range []*tensor{q, k, v} {
		checkRank(t, 4, "an input")
	}
	if (pastKeys == nil) != (pastValues == nil) || pastKeys != nil && c.optional(6) != nil {
		panic(fail.Invalid("it takes past_key and past_value together, and then no nonpad_kv_seqlen"))
	}
	k, v = c.afterPast(pastKeys, k), c.afterPast(pastValues, v)
	if c.find("softmax_precision", ir.KindInt) != nil {
		c.elementType("softmax_precision", ir.Undefined) // The softmax is in the network's precision.
	}

	raw := c.scores(q, k, c.float("scale", 0))
	capped := raw
	if limit := float64(c.float("softcap", 0)); limit > 0 {
		capped = c.each(raw, func(x graph.Value) graph.Value {
			return c.by(graph.Mul, c.apply(graph.Named("tanh"), c.by(graph.Div, x, limit)), limit)
		})
	}
	bias, mayHideAll := c.attentionBias(raw)
	biased := c.adjust(capped, graph.Add, bias)
	weights := c.softmax(graph.Softmax, biased, keyAxis)
	y := c.headProducts(weights, v, false)

	mode := c.int("qk_matmul_output_mode", 0)
	if mode < 0 || mode > 3 {
		panic(fail.Invalid("qk_matmul_output_mode is %d", mode))
	}
	if mayHideAll {
		// A query that may see no key gives zeros, where the softmax has given NaN.
		bias = bias.reshaped(bias.Shape.Padded(4))
		isBlind := c.compare(graph.IsEqual, c.reduce(graph.Largest, bias, []int{keyAxis}), scalarLike(bias, math.Inf(-1)))
		if y = c.where(isBlind, scalarLike(y, 0), y); c.results() > 3 {
			weights = c.where(isBlind, scalarLike(y, 0), weights)
		}
	}
	c.moreResults = []*tensor{k, v, []*tensor{raw, capped, biased, weights}[mode]}
	if isJoined {
		return c.joinHeads(y)
	}
	return y
}

// attentionBias returns the sum of an Attention's masks, or nil, and whether it may hide all keys from a query.
func (c *call) attentionBias(scores *tensor) (bias *tensor, mayHideAll bool) {
	add := func(t *tensor) {
		if t.elem == ir.Bool {
			t = c.maskBias(scores, t, math.Inf(-1))
		}
		if bias != nil {
			t = c.arithmetic(graph.Add, bias, t)
		}
		bias = t
	}
	if mask := c.optional(3); mask != nil {
		add(c.forAllKeys(mask, scores))
	}
	before := pastLength(c.optional(4))
	if lengths := c.optional(6); lengths != nil {
		checkRank(lengths, 1, "nonpad_kv_seqlen")
		lengths = c.asInt64(lengths).column(4)
		add(c.compare(graph.IsGreater, lengths, c.keyPositions(scores)))
		before = c.arithmetic(graph.Sub, lengths, intConstant(nil, scores.Shape[stepAxis]))
	}
	left, right := c.int("left_window_size", -1), c.int("right_window_size", -1)
	if min(left, right) < -1 {
		panic(fail.Invalid("its window is from %d to %d", left, right))
	}
	mayHideAll = bias != nil || left >= 0
	if c.flag("is_causal", false) {
		right = 0
	}
	if max(left, right) < 0 {
		return bias, mayHideAll
	}
	ahead := c.keysAhead(scores, before)
	if right >= 0 {
		add(c.atMost(ahead, right))
	}
	if left >= 0 {
		add(c.compare(graph.IsGreaterOrEqual, ahead, intConstant(nil, sym.Int{N: -left})))
	}
	return bias, mayHideAll
}

// forAllKeys returns an Attention's mask as a bias. From opset 24 on, one that is too short hides the last keys.
func (c *call) forAllKeys(mask, scores *tensor) *tensor {
	mask = mask.reshaped(mask.Shape.Padded(4))
	if mask.elem == ir.Bool {
		mask = c.maskBias(scores, mask, math.Inf(-1))
	}
	mask = c.convert(mask, scores.elem)
	have, want := mask.Shape[keyAxis], scores.Shape[keyAxis]
	switch pads := c.model.Opsets[""] >= 24; {
	case pads && have == sym.One && want != sym.One:
		return c.where(c.atMost(c.keyPositions(scores), 0), mask, scalarLike(mask, math.Inf(-1)))
	case !pads || !have.IsFixed() || !want.IsFixed() || have.N >= want.N:
		return mask
	}
	mask = c.materialize(mask, graph.Float) // Weights and infinities cannot be one constant.
	return c.concat(keyAxis, mask, c.broadcast(scalarLike(mask, math.Inf(-1)), mask.Replaced(keyAxis, want.Add(-1, have))))
}

func rotaryEmbedding(c *call) *tensor {
	return c.rotaryEmbedding(c.in[1], c.in[2], c.optional(3), c.int("num_heads", 0))
}

// rotaryEmbedding takes tables of cosines and sines by position or, without positions, those of each step.
func (c *call) rotaryEmbedding(cos, sin, positions *tensor, heads int64) *tensor {
	x, isJoined := c.in[0], c.in[0].Rank() == 3
	if isJoined {
		x = c.splitHeads(x, heads)
	}
	checkRank(x, 4, "an input")
	if positions != nil {
		checkIntegers(positions)
		checkRank(cos, 2, "cosines")
		checkRank(sin, 2, "sines")
		cos, sin = c.gather(cos.as(graph.Fixed), 0, positions), c.gather(sin.as(graph.Fixed), 0, positions)
	}
	checkRank(cos, 3, "cosines")
	turned := c.int("rotary_embedding_dim", 0)
	if turned == 0 {
		turned = int64(x.Length(3))
	}
	if turned != 2*int64(cos.Length(2)) {
		panic(fail.Invalid("%d angles do not turn %d elements", cos.Length(2), turned))
	}
	y := c.rotated(x, rotation{cos, sin, c.flag("interleaved", false)})
	if isJoined {
		return c.joinHeads(y)
	}
	return y
}
