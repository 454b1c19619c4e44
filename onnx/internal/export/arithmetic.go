package export

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// neverNaN spares the guards for NaN where the reason is plain.
func neverNaN(n *graph.Node, operands []value) bool {
	switch {
	case n.Type != graph.Float, n.Kind == graph.Encode, n.Kind == graph.Convert:
		return true
	case n.Kind == graph.Combine && slices.Contains([]graph.Operator{graph.IsGreater, graph.IsGreaterOrEqual, graph.IsEqual}, n.Operator):
		return true
	case n.Kind == graph.Gather, n.Kind == graph.Combine && graph.Operators[n.Operator].Compares:
		return !slices.ContainsFunc(operands, func(v value) bool { return !v.neverNaN })
	}
	return false
}

func (w *writer[T]) apply(n *graph.Node, x value) string {
	a, b := n.Activation.Arguments()
	v := variables{map[string]string{"x": w.regroup(x.name, x.width, n.Group)}, map[string]float32{"a": a, "b": b}, n.Group}
	return w.regroup(w.formula(n.Activation.Function().ONNX, v), n.Group, n.Width)
}

// standardize avoids LayerNormalization, whose epsilon is a float32, and whose
// kernel in ONNX Runtime loses the variance of rows that lie far from zero.
func (w *writer[T]) standardize(n *graph.Node, x value) string {
	groups := w.regroup(x.name, x.width, n.Group)
	centered := w.of("Sub(x, ReduceMean(x, z))", groups, w.list(1))
	variance := w.of("ReduceMean(Mul(x, x), z)", centered, w.list(1))
	return w.regroup(w.op("Div", centered, w.of("Sqrt(Add(x, z))", variance, w.number(n.Epsilon))), n.Group, n.Width)
}

// onIntegers holds the operators whose spelling for floats does not suit int64.
var onIntegers = map[graph.Operator]graph.Formula{
	graph.Greater:        graph.Operators[graph.IsGreater].ONNX,
	graph.GreaterOrEqual: graph.Operators[graph.IsGreaterOrEqual].ONNX,
	graph.Equal:          graph.Operators[graph.IsEqual].ONNX,
	graph.Remainder:      "Sub(x, Mul(Div(x, z), z))", // ONNX Runtime takes fmod=1 through float64
}

func (w *writer[T]) combine(n *graph.Node, x, z value) string {
	f, special := onIntegers[n.Operator]
	if !special || x.elements != graph.Int {
		f = graph.Operators[n.Operator].ONNX
	}
	return w.of(f, w.stretched(x, n.Width), w.stretched(z, n.Width))
}

func (w *writer[T]) choose(n *graph.Node, condition, x, z value) string {
	c := w.stretched(condition, n.Width)
	chosen := w.op("Where", w.cast(c, ir.Bool), w.stretched(x, n.Width), w.stretched(z, n.Width))
	if condition.neverNaN || n.Type != graph.Float {
		return chosen
	}
	return w.of("Where(IsNaN(x), x, z)", c, chosen)
}

func (w *writer[T]) reduce(n *graph.Node, x value) string {
	if n.Type == graph.Int && n.Reduction == graph.Mean {
		sum := *n
		sum.Reduction = graph.Sum
		return w.op("Div", w.reduce(&sum, x), w.list(n.Group))
	}
	var groups string
	if n.Stride == 1 {
		groups = w.regroup(x.name, x.width, n.Group)
	} else {
		groups = w.reshape(x.name, n.Group, n.Stride)
	}
	result := w.op(graph.Reductions[n.Reduction].ONNX, groups, w.list(1))
	if n.Reduction == graph.Largest && !x.neverNaN {
		result = w.keepingNaN(result, groups)
	}
	if n.Width == 1 {
		return result
	}
	return w.reshape(result, n.Width)
}

func (w *writer[T]) matMul(n *graph.Node, x, z string) string {
	p := n.Product
	if p.Transposed {
		// Next to the MatMul, ONNX Runtime would fuse this into an operator that it lacks for float64.
		z = w.node("Transpose", []string{w.reshape(z, p.N, p.K)}, ir.Ints("perm", 0, 2, 1))
	}
	return w.reshape(w.op("MatMul", w.reshape(x, p.M, p.K), w.reshape(z, p.K, p.N)), n.Width)
}
