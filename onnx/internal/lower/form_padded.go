package lower

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// This file follows the loop that PyTorch writes for an EmbeddingBag with a
// padding index. It lists the positions in a bag that are not padding, gathers
// their embeddings and reduces those. Such a list is kept at its full length,
// with a condition for each position: tensor.present.

var varyingLength = fail.Unsupported("a shape depends on the input's values")

func (t *tensor) keeping(present *tensor) *tensor {
	if present == nil {
		return t
	}
	u := *t
	u.present = present
	return &u
}

// presence returns, for each position of a list, whether it exists.
func (l *lowerer) presence(list *tensor) *tensor {
	if list.present != nil {
		return list.present
	}
	return l.filled(intConstant(nil, sym.One).typed(ir.Bool), list.Shape[:1])
}

// appendPresent is Concat for a list with conditions.
func (l *lowerer) appendPresent(list, more *tensor) *tensor {
	joined := l.concat(0, list, more)
	return joined.keeping(l.concat(0, list.present, l.presence(more)))
}

// perhapsLonger returns long if the condition holds, and else short, which must be long without its last element.
func (l *lowerer) perhapsLonger(condition, long, short *tensor) *tensor {
	if !allConstant(long, short) || long.Rank() != 1 || short.Rank() != 1 || !long.elem.IsInteger() || long.Width != short.Width+1 ||
		!slices.Equal(l.integers(long)[:short.Width], l.integers(short)) {
		panic(varyingLength)
	}
	before := l.concat(0, l.presence(short), intConstant(sym.Shape{sym.One}, sym.Zero).typed(ir.Bool))
	return long.keeping(l.where(condition, l.presence(long), before))
}

func (l *lowerer) countPresent(x *tensor) *tensor {
	return l.reduce(graph.Sum, x.present.typed(ir.Int64), []int{0}).reshaped(nil)
}

// reducePresent reduces the positions of the first axis that exist.
func (l *lowerer) reducePresent(r graph.Reduction, x *tensor, axes []int) *tensor {
	if !slices.Equal(axes, []int{0}) {
		panic(varyingLength)
	}
	present := x.present.reshaped(append(sym.Shape{x.Shape[0]}, sym.Shape{}.Padded(x.Rank()-1)...))
	filled := l.where(present, x, neutral(r, x))
	if r != graph.Mean {
		return l.reduce(r, filled, axes)
	}
	return l.arithmetic(graph.Div, l.reduce(graph.Sum, filled, axes), l.convert(l.countPresent(x), x.elem))
}
