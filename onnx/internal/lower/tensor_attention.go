package lower

import (
	"math"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// These are the parts that all fused attention operators are made of. Queries, keys
// and values are [batch,heads,steps,size], and scores [batch,heads,queries,keys].

const headAxis, stepAxis, keyAxis = 1, 2, 3

// cutLast returns x with its last axis cut into so many equal parts.
func (x *tensor) cutLast(parts int64) *tensor {
	last := x.Rank() - 1
	size := int64(x.Length(last))
	if parts < 1 || size == 0 || size%parts != 0 {
		panic(fail.Invalid("%d features cannot be cut into %d heads", size, parts))
	}
	return x.reshaped(x.Shape.Replaced(last, sym.Int{N: parts}, sym.Int{N: size / parts}))
}

// splitHeads turns [batch,steps,heads×size] into [batch,heads,steps,size].
func (l *lowerer) splitHeads(x *tensor, heads int64) *tensor {
	checkRank(x, 3, "an input")
	return l.transpose(x.cutLast(heads), []int{0, 2, 1, 3})
}

// joinHeads is the reverse of splitHeads.
func (l *lowerer) joinHeads(x *tensor) *tensor {
	x = l.transpose(x, []int{0, 2, 1, 3})
	return x.reshaped(x.Shape.Merged(1, 2))
}

// afterPast returns keys or values behind those of earlier calls, if there are any.
func (l *lowerer) afterPast(past, x *tensor) *tensor {
	if past == nil {
		return x
	}
	checkRank(past, 4, "the past")
	return l.concat(stepAxis, past, x)
}

// headProducts multiplies each head of x by its head of z, of which each may serve several.
func (l *lowerer) headProducts(x, z *tensor, transposeZ bool) *tensor {
	heads, shared := x.Length(headAxis), z.Length(headAxis)
	if shared == 0 || heads%shared != 0 {
		panic(fail.Invalid("%d heads of queries cannot share %d of keys or values", heads, shared))
	}
	grouped := x.reshaped(x.Shape.Replaced(headAxis, sym.Fixed(shared), sym.Fixed(heads/shared)))
	y := l.product(grouped, z.unsqueezed(headAxis+1), false, transposeZ)
	return y.reshaped(y.Shape.Merged(1, 3, 4))
}

// scores returns the products of queries and keys times a scale, for which 0 stands for 1/√size.
func (l *lowerer) scores(q, k *tensor, scale float32) *tensor {
	y := l.headProducts(q, k, true)
	factor := float64(scale)
	if scale == 0 {
		factor = 1 / math.Sqrt(float64(q.Length(3)))
	}
	if factor == 1 {
		return y
	}
	return l.arithmetic(graph.Mul, y, scalarLike(y, factor))
}

// keyPositions returns the positions along the last axis of scores.
func (l *lowerer) keyPositions(scores *tensor) *tensor {
	return l.positionsUpTo(scores.Shape[keyAxis])
}

// keysAhead returns how far each key lies after each query, if so many keys come before the first query.
func (l *lowerer) keysAhead(scores, before *tensor) *tensor {
	queries := l.positionsUpTo(scores.Shape[stepAxis]).unsqueezed(1)
	if !before.isZero() {
		queries = l.arithmetic(graph.Add, queries, before)
	}
	return l.arithmetic(graph.Sub, l.keyPositions(scores), queries)
}

// pastLength returns the number of earlier keys.
func pastLength(past *tensor) *tensor {
	if past == nil {
		return intConstant(nil, sym.Zero)
	}
	return intConstant(nil, past.Shape[stepAxis])
}

// atMost returns where integers do not exceed a limit.
func (l *lowerer) atMost(x *tensor, limit int64) *tensor {
	return l.compare(graph.IsGreaterOrEqual, intConstant(nil, sym.Int{N: limit}), x)
}

// maskBias returns what to add to scores: 0 where a key is allowed, and a number elsewhere.
func (l *lowerer) maskBias(scores, allowed *tensor, elsewhere float64) *tensor {
	return l.where(allowed, scalarLike(scores, 0), scalarLike(scores, elsewhere))
}

// A rotation turns pairs of the elements of each head by angles that depend on the step.
type rotation struct {
	cos, sin    *tensor // [batch,steps,pairs], where the batch may be 1
	interleaved bool    // a pair is two neighbours, and else an element of each half
}

// rotated takes x as [batch,heads,steps,size]. The elements after the pairs stay as they are.
func (l *lowerer) rotated(x *tensor, r rotation) *tensor {
	checkRank(r.cos, 3, "cosines")
	pairs, size := r.cos.Length(2), x.Length(3)
	if !slices.Equal(r.cos.Shape, r.sin.Shape) || pairs == 0 || 2*pairs > size {
		panic(fail.Invalid("cosines of shape %v and sines of shape %v do not suit heads of %d", r.cos.Shape, r.sin.Shape, size))
	}
	pair, side := func(i int) int { return i % pairs }, func(i int) int { return i / pairs }
	partner := func(i int) int { return (i + pairs) % (2 * pairs) }
	if r.interleaved {
		pair, side, partner = func(i int) int { return i / 2 }, func(i int) int { return i % 2 }, func(i int) int { return i ^ 1 }
	}
	arranged := func(t *tensor, source func(int) int) *tensor {
		return l.take(t, 3, walk{2 * pairs, source}, sym.Fixed(2*pairs))
	}
	// (a, b) becomes (a cos - b sin, b cos + a sin). The signs go with the sines, which all heads share.
	cos, sin := r.cos.unsqueezed(headAxis), r.sin.unsqueezed(headAxis)
	sin = arranged(l.concat(3, l.negate(sin), sin), func(i int) int { return side(i)*pairs + pair(i) })
	y := l.arithmetic(graph.Add, l.adjust(l.part(x, 3, 0, 2*pairs), graph.Mul, arranged(cos, pair)), l.adjust(arranged(x, partner), graph.Mul, sin))
	return l.concat(3, y, l.part(x, 3, 2*pairs, size-2*pairs))
}

// asInt64 returns ids, lengths or a mask in the type of positions.
func (l *lowerer) asInt64(t *tensor) *tensor {
	checkIntegers(t)
	return l.convert(t, ir.Int64)
}
