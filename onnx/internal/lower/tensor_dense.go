package lower

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// product is NumPy's matmul, of a and b or of their transposes.
func (l *lowerer) product(a, b *tensor, transposeA, transposeB bool) *tensor {
	if a.Rank() == 0 || b.Rank() == 0 {
		panic(fail.Invalid("a factor is a scalar"))
	}
	const row, inner, column = 'i', 'k', 'j'
	labelled := func(t *tensor, matrix []label, transposed bool) factor {
		if transposed {
			slices.Reverse(matrix)
		}
		if t.Rank() == 1 {
			return factor{t, []label{inner}}
		}
		return factor{t, append(stackLabels(t.Rank()-2), matrix...)}
	}
	x, z := labelled(a, []label{row, inner}, transposeA), labelled(b, []label{inner, column}, transposeB)
	if have, want := x.size(inner), z.size(inner); have != want {
		if !have.IsFixed() || !want.IsFixed() {
			panic(fail.With(onlyForOneBatch{sym.ErrMixesRows}))
		}
		panic(fail.Invalid("weights for %v inputs follow %v values", want, have))
	}
	out := stackLabels(max(a.Rank(), b.Rank()) - 2)
	if a.Rank() > 1 {
		out = append(out, row)
	}
	if b.Rank() > 1 {
		out = append(out, column)
	}
	return l.contract(x, z, out)
}

// dense multiplies each run of x by one matrix, which is Out×In if it is upright, and else In×Out.
func (l *lowerer) dense(x graph.Value, matrix *tensor, in, out int, upright bool) graph.Value {
	l.budget.spend(1, partBytes)
	if y, ok := l.integerLayer(x, matrix, in, out, upright); ok {
		return y
	}
	rows := in
	if upright || in == 1 || out == 1 {
		rows, upright = out, true
	}
	return l.Dense(x, graph.Layer{Matrix: l.parameter(matrix, graph.Float, graph.Trained, rows), Transposed: !upright, Bias: graph.None})
}

// withBias returns y + bias if y is the result of a layer and bias has a constant
// for each of its outputs, and else nil. Such a constant is a weight even if it
// is one number, and is not repeated for each step of a row.
func (l *lowerer) withBias(y, bias *tensor) *tensor {
	if y.isConstant() {
		return nil
	}
	n := *l.Node(y.value)
	if n.Kind != graph.Dense || n.Bias != graph.None || y.value.Width() != y.Width || !bias.isConstant() || bias.HasRows() || !bias.isFinite() {
		return nil
	}
	outputs := l.layerOutputs(&n)
	endsWithOutputs := func(t *tensor) bool { return t.Rank() > 0 && t.Shape[t.Rank()-1] == sym.Fixed(outputs) }
	isWeight := bias.role == graph.Trained || bias.role == graph.Literal && bias.stored.origin == initializer
	if !isWeight || bias.Width != outputs || !endsWithOutputs(bias) || !endsWithOutputs(y) || y.View().CrossesRows(y.Rank()-1) {
		return nil
	}
	y = y.reshaped(y.Shape.Padded(bias.Rank()))
	layer := graph.Layer{Matrix: n.Parameter, Transposed: n.Transposed, Scaling: n.Scaling, Bias: l.parameter(bias, graph.Float, graph.Trained, 1)}
	if y.Width == bias.Width {
		// Fusion knows whether anything else needs the layer without its bias.
		return l.with(y, l.Combine(graph.Add, y.value, l.Constant(layer.Bias)))
	}
	return l.with(y, l.Dense(l.Value(n.Operands[0]), layer))
}
