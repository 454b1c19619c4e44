package export

import (
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// Both products see a step as [shared, each, size], so that ONNX broadcasts an operand that has
// fewer heads. With 8 heads of queries and 2 of keys, these are [2, 4, size] and [2, 1, size].

// withoutOneStep returns the result of a product. It drops the axis of one step that a value for each row was given.
func (w *writer[T]) withoutOneStep(n *graph.Node, hasOneStep bool, name string, dims ...int) value {
	if hasOneStep {
		name = w.call("only_step", name)
	}
	return valueOver(n.Domain, name, dims...)
}

func scoresKind[T dot.Float]() kind[T] {
	const definition = `scores(q, k) = products = MatMul(Transpose(q, perm=[0 2 3 1 4]), Transpose(k, perm=[0 2 3 4 1]));
		Transpose(products, perm=[0 3 4 1 2])`
	return kind[T]{
		func(w *writer[T], n *graph.Node, in []value) value {
			q, k, size := in[0], in[1], n.Group
			shared := min(q.width(), k.width()) / size
			name := w.call("scores", w.asSteps(q, shared, q.width()/size/shared, size), w.asSteps(k, shared, k.width()/size/shared, size))
			return w.withoutOneStep(n, !n.Domain.IsPairs(), name, shared, n.Width/shared)
		},
		[]form[T]{{definition, func(c *call[T]) tensor {
			q, k := c.steps(0, 3), c.steps(1, 3)
			require(q.dims[0] == k.dims[0] && min(q.dims[1], k.dims[1]) == 1 && q.last() == k.last())
			y := c.wholeResult(c.Scores(q.value, k.value, q.last()), q.dims[0], max(q.dims[1], k.dims[1]))
			y.stage = q.stage
			return y
		}}},
	}
}

func softmaxStepsKind[T dot.Float]() kind[T] {
	return alongSteps("softmax_of_steps", "Softmax(x, axis=-2)", (*graph.Builder[T]).SoftmaxSteps)
}

func mixKind[T dot.Float]() kind[T] {
	const definition = `mix(weights, v) = sums = MatMul(Transpose(weights, perm=[0 3 4 1 2]), Transpose(v, perm=[0 2 3 1 4]));
		Transpose(sums, perm=[0 3 1 2 4])`
	return kind[T]{
		func(w *writer[T], n *graph.Node, in []value) value {
			shared := in[1].width() / n.Group
			weights := w.view(in[0], shared, in[0].width()/shared)
			if n.Domain.IsRow() {
				weights.name = w.call("one_step", weights.name)
			}
			name := w.call("mix", weights.name, w.asSteps(in[1], shared, 1, n.Group))
			return w.withoutOneStep(n, n.Domain.IsRow(), name, shared, weights.dims[1], n.Group)
		},
		[]form[T]{{definition, func(c *call[T]) tensor {
			weights, v := c.ofOwnType(0, computed, oneStep), c.steps(1, 3)
			require(weights.isWhole() && len(weights.dims) == 2 && weights.rank > 1 && (weights.stage == oneStep) == (weights.rank == 2))
			require(v.domain == graph.Steps(weights.domain.Inner) && v.dims[0] == weights.dims[0] && v.dims[1] == 1)
			y := c.wholeResult(c.Mix(weights.value, v.value, v.last()), weights.dims[0], weights.dims[1], v.last())
			y.stage = weights.stage
			return y
		}}},
	}
}
