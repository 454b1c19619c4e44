package lower

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
)

func matMul(c *call) *tensor { return c.product(c.in[0], c.in[1], false, false) }

// gemm leaves it to fusion to make one layer of alpha·A·B + beta·C.
func gemm(c *call) *tensor {
	for _, factor := range c.in[:2] {
		if factor.rank() != 2 {
			panic(invalid("it takes matrices, not shape %v", factor.shape))
		}
	}
	y := c.scaled(c.product(c.in[0], c.in[1], c.flag("transA", false), c.flag("transB", false)), c.float("alpha", 1))
	beta, addend := c.float("beta", 1), c.optional(2)
	if addend == nil {
		return y
	}
	return c.adjust(y, graph.Add, c.scaled(c.inOrder(addend), beta).as(graph.Trained))
}

func (l *lowerer) scaled(t *tensor, factor float32) *tensor {
	checkFloats(t)
	if factor == 1 {
		return t
	}
	if !t.isConstant() {
		return l.each(t, func(x graph.Value) graph.Value { return l.by(graph.Mul, x, float64(factor)) })
	}
	values := l.numbers(t)
	for i := range values {
		values[i] *= float64(factor)
	}
	return t.withNumbers(values)
}

// product is NumPy's matmul, of a and b or of their transposes.
func (l *lowerer) product(a, b *tensor, transposeA, transposeB bool) *tensor {
	if a.rank() == 0 || b.rank() == 0 {
		panic(invalid("a factor is a scalar"))
	}
	const row, inner, column = 'i', 'k', 'j'
	labelled := func(t *tensor, matrix []label, transposed bool) factor {
		if transposed {
			slices.Reverse(matrix)
		}
		if t.rank() == 1 {
			return factor{t, []label{inner}}
		}
		return factor{t, append(stackLabels(t.rank()-2), matrix...)}
	}
	x, z := labelled(a, []label{row, inner}, transposeA), labelled(b, []label{inner, column}, transposeB)
	if have, want := x.size(inner), z.size(inner); have != want {
		if !have.isFixed() || !want.isFixed() {
			panic(failure{onlyForOneBatch{errMixesRows}})
		}
		panic(invalid("weights for %v inputs follow %v values", want, have))
	}
	out := stackLabels(max(a.rank(), b.rank()) - 2)
	if a.rank() > 1 {
		out = append(out, row)
	}
	if b.rank() > 1 {
		out = append(out, column)
	}
	return l.contract(x, z, out)
}

// A layer is a Dense of the graph that has no bias yet.
type layer struct {
	graph.Layer
	input   graph.Value
	outputs int
}

// dense multiplies each run of x by one matrix, which is In×Out unless it is upright.
func (l *lowerer) dense(x graph.Value, matrix *tensor, in, out int, upright bool) graph.Value {
	l.budget.spend(1, stepBytes)
	if y, ok := l.integerLayer(x, matrix, in, out, upright); ok {
		return y
	}
	rows := in
	if upright || in == 1 || out == 1 {
		rows, upright = out, true
	}
	return l.layer(x, graph.Layer{Matrix: l.parameter(matrix, graph.Float, graph.Trained, rows), Transposed: !upright, Bias: graph.None}, out)
}

// layer adds a Dense, and notes that it can take a bias if it has none.
func (l *lowerer) layer(x graph.Value, parameters graph.Layer, outputs int) graph.Value {
	y := l.Dense(x, parameters)
	if parameters.Bias == graph.None {
		l.layers[y] = layer{parameters, x, outputs}
	}
	return y
}

// withBias returns y + bias if y is the result of a layer and bias has a constant
// for each of its outputs, and else nil. Such a constant is a weight even if it
// is one number, and is not repeated for each step of a row.
func (l *lowerer) withBias(y, bias *tensor) *tensor {
	source, isLayer := l.layers[y.value]
	if !isLayer || y.value.Width() != y.width || !bias.isConstant() || bias.hasRows() || !bias.isFinite() {
		return nil
	}
	endsWithOutputs := func(t *tensor) bool { return t.rank() > 0 && t.shape[t.rank()-1] == fixed(source.outputs) }
	isWeight := bias.role == graph.Trained || bias.role == graph.Literal && bias.stored.origin == initializer
	if !isWeight || bias.width != source.outputs || !endsWithOutputs(bias) || !endsWithOutputs(y) || y.view().crossesRows(y.rank()-1) {
		return nil
	}
	y = y.reshaped(y.shape.padded(bias.rank()))
	source.Bias = l.parameter(bias, graph.Float, graph.Trained, 1)
	if y.width == bias.width {
		// Fusion knows whether anything else needs the layer without its bias.
		return l.with(y, l.Combine(graph.Add, y.value, l.Constant(source.Bias)))
	}
	return l.with(y, l.Dense(source.input, source.Layer))
}
