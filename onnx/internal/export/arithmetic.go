package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// nanGuard is NaN where x has one along its last axis, and else +0: subtracting it
// changes nothing else. ONNX leaves NaN open for operators that compare.
const nanGuard = "ReduceSum(Where(IsNaN(x), x, 0), " + lastAxis + ")"

// lastAxis is that of x, counted from the front. On an empty batch, ONNX Runtime (1.24) does not reduce a negative axis.
const lastAxis = "Sub(Shape(Shape(x)), [1])"

func applyKind[T dot.Float]() kind[T] {
	k := kind[T]{write: func(w *writer[T], n *graph.Node, in []value) value {
		f, x := n.Activation.Function(), in[0]
		if f.OnRows || len(x.dims) == 0 {
			x = w.cut(x, n.Group)
		}
		inputs, labels := []string{x.name}, w.function(f.Name).Attributes
		var attributes []ir.Attribute
		for i, p := range n.Activation.Parameters() {
			if labels != nil {
				attributes = append(attributes, ir.Float(labels[i], p))
			} else {
				inputs = append(inputs, w.number(float64(p)))
			}
		}
		return x.sameShapeAs(w.callWith(f.Name, inputs, attributes...))
	}}
	for _, f := range graph.Functions[1:] { // The identity is never a node.
		header := strings.Join([]string{"x", "a", "b"}[:1+len(f.Defaults)], ", ")
		k.forms = append(k.forms, form[T]{fmt.Sprintf("%s(%s) = %s", f.Name, header, f.ONNX), func(c *call[T]) tensor {
			x, parameters := c.in(0), make([]float32, len(f.Defaults))
			for i := range parameters {
				if len(c.node.Inputs) == 1 {
					parameters[i] = c.attribute([]string{"alpha", "beta"}[i], ir.KindFloat).Floats[0]
				} else {
					parameters[i] = float32(c.number(1 + i))
					require(float64(parameters[i]) == c.number(1+i))
				}
			}
			return c.result(x.frame, c.Apply(graph.Named(f.Name, parameters...), x.value, x.last()), x.dims...)
		}})
	}
	return k
}

// standardizeKind avoids LayerNormalization, whose epsilon is a float32, and whose
// kernel in ONNX Runtime loses the variance of rows that lie far from zero.
func standardizeKind[T dot.Float]() kind[T] {
	return kind[T]{
		func(w *writer[T], n *graph.Node, in []value) value {
			x := w.cut(in[0], n.Group)
			return x.sameShapeAs(w.call("standardize", x.name, w.number(n.Epsilon)))
		},
		[]form[T]{{
			"standardize(x, epsilon) = d = Sub(x, ReduceMean(x, [-1])); Div(d, Sqrt(Add(ReduceMean(Mul(d, d), [-1]), epsilon)))",
			func(c *call[T]) tensor {
				x := c.in(0)
				return c.result(x.frame, c.Standardize(x.value, x.last(), T(c.number(1))), x.dims...)
			},
		}},
	}
}

// onIntegers holds the operators whose spelling for floats does not suit int64.
var onIntegers = map[graph.Operator]graph.Formula{
	graph.Greater:        graph.Operators[graph.IsGreater].ONNX,
	graph.GreaterOrEqual: graph.Operators[graph.IsGreaterOrEqual].ONNX,
	graph.Equal:          graph.Operators[graph.IsEqual].ONNX,
	graph.Remainder:      "Sub(x, Mul(Div(x, z), z))", // ONNX Runtime takes fmod=1 through float64
}

func combineKind[T dot.Float]() kind[T] {
	k := kind[T]{write: func(w *writer[T], n *graph.Node, in []value) value {
		name := graph.Operators[n.Operator].Name
		if in[0].elements == graph.Int && onIntegers[n.Operator] != "" {
			name = "integer_" + name
		}
		operands, y := w.broadcast(in, n.Width)
		return y.sameShapeAs(w.call(name, operands...))
	}}
	add := func(op graph.Operator, name string, f graph.Formula, types ...graph.Type) {
		k.forms = append(k.forms, form[T]{fmt.Sprintf("%s(x, z) = %s", name, f), func(c *call[T]) tensor {
			in, result := c.broadcast(2)
			require(slices.Contains(types, in[0].Type()))
			return result(c.Combine(op, in[0], in[1]))
		}})
	}
	for i, info := range graph.Operators {
		if op := graph.Operator(i); onIntegers[op] == "" {
			add(op, info.Name, info.ONNX, graph.Float, graph.Int)
		} else {
			add(op, info.Name, info.ONNX, graph.Float)
			add(op, "integer_"+info.Name, onIntegers[op], graph.Int)
		}
	}
	return k
}

func selectKind[T dot.Float]() kind[T] {
	read := func(ofFloats bool) func(c *call[T]) tensor {
		return func(c *call[T]) tensor {
			in, result := c.broadcast(3)
			require(ofFloats == (in[1].Type() == graph.Float))
			return result(c.Select(in[0], in[1], in[2]))
		}
	}
	return kind[T]{
		func(w *writer[T], n *graph.Node, in []value) value {
			operands, y := w.broadcast(in, n.Width)
			return y.sameShapeAs(w.call(either(n.Type == graph.Float, "select_or_nan", "select"), operands...))
		},
		[]form[T]{
			{"select(c, x, z) = Where(Cast(c, to=BOOL), x, z)", read(false)},
			{"select_or_nan(c, x, z) = Where(IsNaN(c), c, Where(Cast(c, to=BOOL), x, z))", read(true)},
		},
	}
}

// reductionName is that of a reduction's form. Two of them are spelled otherwise for integers.
func reductionName(r graph.Reduction, t graph.Type) string {
	return either(t == graph.Int && (r == graph.Mean || r == graph.Largest), "integer_", "") + graph.Reductions[r].Name
}

// reductionReader returns a function that gives the forms of reductions their readers.
func reductionReader[T dot.Float](read func(c *call[T], r graph.Reduction) tensor) func(graph.Reduction, ...graph.Type) func(*call[T]) tensor {
	return func(r graph.Reduction, types ...graph.Type) func(*call[T]) tensor {
		return func(c *call[T]) tensor {
			require(slices.Contains(types, c.in(0).value.Type()))
			return read(c, r)
		}
	}
}

func reduceKind[T dot.Float]() kind[T] {
	read := reductionReader(func(c *call[T], r graph.Reduction) tensor {
		x, axis := c.in(0), c.integer(1)
		axis -= x.rank
		require(axis >= 0 && axis < len(x.dims))
		dims := slices.Clone(x.dims)
		dims[axis] = 1
		return c.result(x.frame, c.Reduce(r, x.value, x.dims[axis], product(x.dims[axis+1:])), dims...)
	})
	return kind[T]{
		func(w *writer[T], n *graph.Node, in []value) value {
			name := reductionName(n.Reduction, n.Type)
			if n.Stride == 1 {
				x := w.cut(in[0], n.Group)
				return x.reshapedAs(w.call(name, x.name, w.list(x.lastAxis())), withLast(x.dims, 1)...)
			}
			x := w.view(in[0], n.Width/n.Stride, n.Group, n.Stride)
			return x.reshapedAs(w.call(name, x.name, w.list(x.lastAxis()-1)), n.Width/n.Stride, 1, n.Stride)
		},
		[]form[T]{
			{"sum(x, axis) = ReduceSum(x, axis)", read(graph.Sum, graph.Float, graph.Int)},
			{"product(x, axis) = ReduceProd(x, axis)", read(graph.ProductOf, graph.Float, graph.Int)},
			{"mean(x, axis) = ReduceMean(x, axis)", read(graph.Mean, graph.Float)},
			{"integer_mean(x, axis) = Div(ReduceSum(x, axis), Gather(Shape(x), axis))", read(graph.Mean, graph.Int)},
			{"largest(x, axis) = Sub(ReduceMax(x, axis), ReduceSum(Where(IsNaN(x), x, 0), axis))", read(graph.Largest, graph.Float)},
			{"integer_largest(x, axis) = ReduceMax(x, axis)", read(graph.Largest, graph.Int)},
		},
	}
}

func convertKind[T dot.Float]() kind[T] {
	read := func(from, to graph.Type) func(c *call[T]) tensor {
		return func(c *call[T]) tensor {
			x := c.in(0).typed(from)
			c.castsIntegers()
			return c.result(x.frame, c.Convert(x.value, to), x.dims...)
		}
	}
	return kind[T]{
		func(w *writer[T], n *graph.Node, in []value) value {
			return in[0].sameShapeAs(w.call(either(n.Type == graph.Int, "to_integers", "to_floats"), in[0].name))
		},
		[]form[T]{
			{"to_integers(x) = Cast(x, to=INT64)", read(graph.Float, graph.Int)},
			{"to_floats(x) = Cast(x, to=T)", read(graph.Int, graph.Float)},
		},
	}
}

func matMulKind[T dot.Float]() kind[T] {
	read := func(transposed bool) func(c *call[T]) tensor {
		return func(c *call[T]) tensor {
			x, z := c.shaped(0, 3), c.shaped(1, 3)
			p, k := graph.Product{M: x.dims[1], K: x.dims[2], N: z.dims[2], Transposed: transposed}, z.dims[1]
			if transposed {
				c.hasList("perm", swappingLast(z.rank+3)...)
				k, p.N = p.N, k
			}
			require(x.frame == z.frame && x.dims[0] == z.dims[0] && k == p.K)
			return c.result(x.frame, c.MatMul(x.value, z.value, p), x.dims[0], p.M, p.N)
		}
	}
	return kind[T]{
		func(w *writer[T], n *graph.Node, in []value) value {
			p, in := n.Product, w.alike(in)
			count := n.Width / (p.M * p.N)
			x := w.view(in[0], count, p.M, p.K)
			if !p.Transposed {
				return x.reshapedAs(w.call("matmul", x.name, w.view(in[1], count, p.K, p.N).name), count, p.M, p.N)
			}
			operands := []string{x.name, w.view(in[1], count, p.N, p.K).name}
			return x.reshapedAs(w.callWith("matmul_transposed", operands, ir.Ints("perm", swappingLast(x.rank+3)...)), count, p.M, p.N)
		},
		[]form[T]{
			{"matmul(x, z) = MatMul(x, z)", read(false)},
			// Next to the MatMul, ONNX Runtime (1.24) would fuse the Transpose into an operator that it lacks for float64.
			{"matmul_transposed(x, z) = t = Transpose(z, perm=@); MatMul(x, Reshape(t, Shape(t), allowzero=1))", read(true)},
		},
	}
}
