package forward

import (
	"errors"
	"math"

	"github.com/fastforward/fastforward/internal/graph"
)

// Attention is scaled dot-product attention, whose heads have size elements:
//
//	Mix(SoftmaxSteps(Scores(queries, keys) / √size + biases…), values)
//
// A bias is a value for each key, such as a mask of 0 and -Inf, or one for each
// pair, made with [Graph.Pairs]. It has one element, or one for each head.
// However it is spelled, attention takes memory in proportion to the length, not to its square.
func (g *Graph[T]) Attention(queries, keys, values Value, size int, biases ...Value) Value {
	b := g.builder()
	scores := g.Combine(Mul, g.Scores(queries, keys, size), Value(b.Literal(T(1/math.Sqrt(float64(size))))))
	for _, bias := range biases {
		scores = g.Combine(Add, scores, Value(b.Spread(bias.inner(), scores.inner().Domain())))
	}
	return g.Mix(g.SoftmaxSteps(scores), values, size)
}

// Pairs returns a and b, which are for each step of two axes or of the same one, as values for each pair of a
// step of a and a step of b. With the [Graph.Positions] of queries and keys, that gives a causal mask or a bias by distance.
func (g *Graph[T]) Pairs(a, b Value) (first, second Value) {
	builder, d := g.builder(), graph.Domain{Outer: a.inner().Domain().Inner, Inner: b.inner().Domain().Inner}
	if builder.Accepts(a.inner(), b.inner()) && (d.Outer == 0 || d.Inner == 0 || a.inner().Domain().IsPairs() || b.inner().Domain().IsPairs()) {
		builder.Fail(errors.New("pairs are made of two values for each step"))
	}
	return Value(builder.SpreadOuter(a.inner(), d)), Value(builder.Spread(b.inner(), d))
}

// Scores sees queries and keys as heads of size elements, and returns the dot product
// of each head, for each pair of a query and a key. If there are fewer heads of keys,
// each serves a run of the queries'. One query for each row gives a value for each key.
func (g *Graph[T]) Scores(queries, keys Value, size int) Value {
	return Value(g.builder().Scores(queries.inner(), keys.inner(), size))
}

// SoftmaxSteps returns the softmax of each element of x over the steps of a row, or over the second steps of its pairs.
func (g *Graph[T]) SoftmaxSteps(x Value) Value { return Value(g.builder().SoftmaxSteps(x.inner())) }

// Mix returns, for each element of weights, the sum over the steps of that weight times a
// head of size elements of values. The weights are for each step, or for each pair as [Graph.Scores] gives them.
func (g *Graph[T]) Mix(weights, values Value, size int) Value {
	return Value(g.builder().Mix(weights.inner(), values.inner(), size))
}
