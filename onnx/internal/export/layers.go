package export

import (
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

func denseKind[T dot.Float]() kind[T] {
	read := func(inMatrix, transposed bool) func(c *call[T]) tensor {
		return func(c *call[T]) tensor {
			x, weights := c.ofOwnType(0, computed, rounded), c.operand(1, stored, dequantized)
			require(len(x.dims) > 0 && (!inMatrix || x.rank+len(x.dims) == 2) && (x.stage == rounded) == (weights.stage == dequantized))
			l := graph.Layer{Transposed: transposed}
			if x.stage == rounded {
				require(!transposed)
				l = c.integerLayer(x, weights)
			} else {
				l.Matrix = c.matrix(weights)
			}
			in, out := weights.dims[1], weights.dims[0]
			if transposed {
				in, out = out, in
			}
			if l.Bias = graph.None; len(c.node.Inputs) > 2 {
				l.Bias = c.row(c.operand(2, stored))
			}
			require(x.last() == in)
			return c.result(x.frame, c.layer(x.value, l), withLast(x.dims, out)...)
		}
	}
	return kind[T]{(*writer[T]).dense, []form[T]{
		{"gemm(x, weights) = Gemm(x, weights, transB=1)", read(true, false)},
		{"gemm_transposed(x, weights) = Gemm(x, weights)", read(true, true)},
		{"linear(x, weights) = MatMul(x, Transpose(weights, perm=[1 0]))", read(false, false)},
		{"linear_with_bias(x, weights, bias) = Add(MatMul(x, Transpose(weights, perm=[1 0])), bias)", read(false, false)},
		{"LinearTransposed(x, weights) = MatMul(x, weights)", read(false, true)},
		{"linear_transposed_with_bias(x, weights, bias) = Add(MatMul(x, weights), bias)", read(false, true)},
	}}
}

func (w *writer[T]) dense(n *graph.Node, in []value) value {
	p, transposed := &w.g.Parameters[n.Parameter], n.Transposed && !n.IsInteger()
	inputs, out := w.g.LayerShape(n)
	x := in[0]
	if x.rank == 0 { // As a MatMul of quantised constants, ONNX Runtime would round the row a second time.
		x = w.view(x, x.width()/inputs, inputs)
	} else {
		x = w.cut(x, inputs)
	}
	operands := []string{x.name, ""}
	if n.IsInteger() {
		operands[0], operands[1] = w.integerOperands(n, x.name)
	} else {
		operands[1] = w.parameter(n.Parameter, p.Rows, p.Columns)
	}
	name := either(transposed, "LinearTransposed", "linear")
	if n.Bias != graph.None {
		name, operands = either(transposed, "linear_transposed_with_bias", "linear_with_bias"), append(operands, w.parameter(n.Bias, out))
	}
	if x.rank+len(x.dims) == 2 {
		name = either(transposed, "gemm_transposed", "gemm")
	}
	return x.reshapedAs(w.call(name, operands...), withLast(x.dims, out)...)
}
