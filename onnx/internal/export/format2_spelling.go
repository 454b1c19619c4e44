package export

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// format2Functions spells each function of $x, with the parameters $a and $b. What follows a bar is for float64.
var format2Functions = map[string]string{
	"sigmoid": "Sigmoid($x)", "tanh": "Tanh($x)", "relu": "Relu($x)", "softmax": "Softmax($x)", "log_softmax": "LogSoftmax($x)",
	"exp": "Exp($x)", "log": "Log($x)", "sqrt": "Sqrt($x)", "abs": "Abs($x)", "neg": "Neg($x)", "erf": "Erf($x)",
	"floor": "Floor($x)", "ceil": "Ceil($x)", "round": "Round($x)", "sin": "Sin($x)", "clip": "Clip($x, $a, $b)",
	"gelu_tanh": "Gelu($x, approximate=tanh)", "silu": "Mul($x, Sigmoid($x))", "trunc": "Where(Less($x, 0), Ceil($x), Floor($x))",

	"step":         "Where(Equal($x, $x), Cast(GreaterOrEqual($x, 0), to=T), $x)",
	"strict_step":  "Where(Equal($x, $x), Cast(Greater($x, 0), to=T), $x)",
	"to_float16":   "Cast(Cast($x, to=FLOAT16), to=T)",
	"to_bfloat16":  "Cast(Cast($x, to=BFLOAT16), to=T)",
	"to_float32":   "Cast(Cast($x, to=FLOAT), to=T)",
	"leaky_relu":   "LeakyRelu($x, alpha=$a)|Where(Less($x, 0), Mul($x, $a), $x)",
	"elu":          "Elu($x, alpha=$a)|Where(Less($x, 0), Mul(Sub(Exp($x), 1), $a), $x)",
	"selu":         "Selu($x)|Mul(Where(Less($x, 0), Mul(Sub(Exp($x), 1), 1.6732632423543772), $x), 1.0507009873554805)",
	"gelu":         "Gelu($x)|Mul(Mul($x, 0.5), Add(Erf(Div($x, 1.4142135623730951)), 1))",
	"softplus":     "Softplus($x)|Add(Relu($x), Log(Add(Exp(Neg(Abs($x))), 1)))",
	"mish":         "Mish($x)|Mul($x, Tanh(Add(Relu($x), Log(Add(Exp(Neg(Abs($x))), 1)))))",
	"hard_sigmoid": "HardSigmoid($x, alpha=$a, beta=$b)|Clip(Add(Mul($x, $a), $b), 0, 1)",
	"hard_swish":   "HardSwish($x)|Mul($x, Clip(Add(Div($x, 6), 0.5), 0, 1))",
	"softsign":     "Softsign($x)|Div($x, Add(Abs($x), 1))",
	"cos":          "Cos($x)|Sub(1, Mul(Pow(Sin(Mul($x, 0.5)), 2), 2))",
}

var (
	format2Comparisons = map[string]string{"greater": "Greater", "greater_or_equal": "GreaterOrEqual", "equal": "Equal"}
	format2Operators   = map[string]string{"add": "Add", "sub": "Sub", "mul": "Mul", "div": "Div", "min": "Min", "max": "Max", "pow": "Pow", "mod": "Mod"}
	format2Reductions  = map[string]string{"sum": "ReduceSum", "mean": "ReduceMean", "largest": "ReduceMax", "product": "ReduceProd"}
)

// spell returns the term of a node, whose value v has been built from the operands.
func (r *outlineReader[T]) spell(n *outlineNode, in []outlineValue, v graph.Value) term {
	width := v.Width()
	groups := func() term { return r.regroup(in[0].term, in[0].Width(), n.Group) }
	switch n.Kind {
	case "input":
		declared := r.file.Inputs[len(r.fields)-1]
		if declared.Type == elementTypes(r.float)[v.Type()] {
			return r.named[declared.Name]
		}
		return r.of("Cast(%v, to=T)", r.named[declared.Name])
	case "constant":
		return r.stored(r.parameters[n.Parameters[0]].values, 1, width)
	case "dense":
		return r.dense(n, in[0], v)
	case "apply":
		activation := r.Node(v).Activation
		a, b := activation.Arguments()
		spelling, inFloat64, differs := strings.Cut(format2Functions[activation.Function().Name], "|")
		names := strings.NewReplacer("$x", string(groups()), "$a", fmt.Sprint(float64(a)), "$b", fmt.Sprint(float64(b)))
		return r.regroup(r.evaluate(graph.Formula(names.Replace(either(differs && r.float == ir.Float64, inFloat64, spelling))), n.Group), n.Group, width)
	case "standardize":
		centered := r.of("Sub(%[1]v, ReduceMean(%[1]v, [1]))", groups())
		return r.regroup(r.of("Div(%[1]v, Sqrt(Add(ReduceMean(Mul(%[1]v, %[1]v), [1]), %v)))", centered, n.Epsilon), n.Group, width)
	case "combine":
		return r.of(format2Combination(string(n.Name), in[0].Type()), r.stretch(in[0], width), r.stretch(in[1], width))
	case "select":
		condition := r.stretch(in[0], width)
		chosen := r.of("Where(Cast(%v, to=BOOL), %v, %v)", condition, r.stretch(in[1], width), r.stretch(in[2], width))
		if in[0].neverNaN || v.Type() != graph.Float {
			return chosen
		}
		return r.of("Where(IsNaN(%[1]v), %[1]v, %v)", condition, chosen)
	case "reduce":
		return r.reduce(n, string(n.Name), in[0], width)
	case "gather":
		return r.gather(in, r.columns(n))
	case "convert":
		return r.of("Cast(%v, to=%d)", in[0].term, elementTypes(r.float)[v.Type()])
	case "lookup":
		return r.lookUp(n.Parameters[0], in[0], v)
	case "encode":
		return r.encode(*r.parameters[n.Parameters[0]].values, in[0].term, n.Strict)
	case "matmul":
		z := in[1].term
		if n.Transposed {
			z = r.of("Transpose(%v, perm=[0 2 1])", r.reshape(z, n.N, n.K))
		}
		return r.reshape(r.of("MatMul(%v, %v)", r.reshape(in[0].term, n.M, n.K), r.reshape(z, n.K, n.N)), width)
	case "topk":
		best := r.of("TopK(%v, [%d])", groups(), n.K)
		return r.regroup(r.keepingNaN(r.of("Concat(%v, Cast(%v, to=T), axis=1)", best, r.second(best)), groups()), 2*n.K, width)
	case "keep_winner":
		return r.keepWinner(in[0].term, in[1].term, width)
	}
	each := in[1].Width() / (in[0].Width() / n.Group)
	at, gaps := r.indices(in[1], each, v.Type())
	if n.Kind == "pick" {
		return r.regroup(r.less(r.of("GatherElements(%v, %v, axis=1)", groups(), at), "%v", gaps), each, width)
	}
	updates, reduction := r.regroup(in[2].term, in[2].Width(), each), either(n.Name == "", "", ", reduction="+string(n.Name))
	return r.regroup(r.less(r.of("ScatterElements(%v, %v, %v, axis=1%s)", groups(), at, updates, reduction), "ReduceSum(%v, [1])", gaps), n.Group, width)
}

// stored returns a parameter with the given axes.
func (r *outlineReader[T]) stored(t *ir.Tensor, dims ...int) term {
	if slices.Equal(t.Dims, int64s(dims...)) {
		return r.intern("named " + t.Name)
	}
	return r.of("Reshape(%v, %v)", r.intern("named "+t.Name), dims)
}

// batch returns v with a row for each row of the batch.
func (r *outlineReader[T]) batch(v outlineValue) outlineValue {
	if !v.batched {
		v.term, v.batched = r.of("Expand(%v, Concat(Shape(%v, end=1), [%d], axis=0))", v.term, r.named[element(r.file.Inputs, 0).Name], v.Width()), true
	}
	return v
}

func (s *terms) stretch(v outlineValue, width int) term {
	if v.Width() == 1 || v.Width() == width {
		return v.term
	}
	return s.reshape(s.of("Expand(%v, [1 %d %d])", s.reshape(v.term, v.Width(), 1), v.Width(), width/v.Width()), width)
}

func format2Combination(name string, t graph.Type) string {
	plain, isPlain := strings.CutPrefix(name, "is_")
	switch compared := "Cast(" + format2Comparisons[plain] + "(%[1]v, %[2]v), to=T)"; {
	case format2Comparisons[plain] != "":
		return either(isPlain || t == graph.Int, compared, "Where(Or(IsNaN(%[1]v), IsNaN(%[2]v)), Add(%[1]v, %[2]v), "+compared+")")
	case name == "remainder":
		return either(t == graph.Int, "Sub(%[1]v, Mul(Div(%[1]v, %[2]v), %[2]v))", "Mod(%v, %v, fmod=1)")
	}
	require(format2Operators[name] != "")
	return format2Operators[name] + "(%v, %v)"
}

func (s *terms) keepingNaN(result, x term) term {
	return s.of("Sub(%v, ReduceSum(Where(IsNaN(%[2]v), %[2]v, 0), [1]))", result, x)
}

func (s *terms) reduce(n *outlineNode, name string, x outlineValue, width int) term {
	if x.Type() == graph.Int && name == "mean" {
		return s.of("Div(%v, [%d])", s.reduce(n, "sum", x, width), n.Group)
	}
	groups := s.regroup(x.term, x.Width(), n.Group)
	if n.Stride > 1 {
		groups = s.reshape(x.term, n.Group, n.Stride)
	}
	require(format2Reductions[name] != "")
	result := s.of("%s(%v, [1])", format2Reductions[name], groups)
	if name == "largest" && !x.neverNaN {
		result = s.keepingNaN(result, groups)
	}
	return s.regroup(result, 1, width)
}

func (s *terms) gather(in []outlineValue, columns []int) term {
	x, parts, width := in[0].term, []string{}, 0
	for _, part := range in {
		parts, width = append(parts, string(part.term)), width+part.Width()
	}
	if len(in) > 1 {
		x = s.of("Concat(%s, axis=1)", strings.Join(parts, ", "))
	}
	for i, column := range columns {
		if column != columns[0]+i {
			return s.of("Gather(%v, %v, axis=1)", x, s.list(columns...))
		}
	}
	if len(columns) == width {
		return x
	}
	return s.of("Slice(%v, [%d], [%d], [1])", x, columns[0], columns[0]+len(columns))
}

// indices returns positions as integers, in rows of the width. Gaps, if any, is NaN where a position is, and else 0.
func (s *terms) indices(at outlineValue, width int, result graph.Type) (indices, gaps term) {
	x := s.regroup(at.term, at.Width(), width)
	if at.Type() == graph.Int {
		return x, ""
	}
	if !at.neverNaN && result == graph.Float {
		gaps, x = s.of("Sub(%v, %v)", x, x), s.of("Where(IsNaN(%v), 0, %v)", x, x)
	}
	return s.of("Cast(%v, to=INT64)", x), gaps
}

// less subtracts formula(gaps) from x, unless there are no gaps.
func (s *terms) less(x term, formula string, gaps term) term {
	if gaps == "" {
		return x
	}
	return s.of("Sub(%v, "+formula+")", x, gaps)
}

func (r *outlineReader[T]) lookUp(table int, ids outlineValue, v graph.Value) term {
	p, t := &r.Parameters()[table], r.parameters[table].values
	at, gaps := r.indices(ids, ids.Width(), v.Type())
	if v.Type() == graph.Text && p.Columns > 1 {
		return r.reshape(r.of("Gather(%v, Add(Mul(%v, [%d]), %v))", r.stored(t, p.Size()), r.reshape(at, 1), p.Columns, r.list(upTo(p.Columns)...)), v.Width())
	}
	return r.reshape(r.less(r.of("Gather(%v, %v)", r.stored(t, p.Rows, p.Columns), at), fmt.Sprintf("Reshape(%%v, [-1 %d 1])", ids.Width()), gaps), v.Width())
}

func (r *outlineReader[T]) encode(keys ir.Tensor, x term, strict bool) term {
	r.spend(keys.Elements())
	size, unknown := int(keys.Elements()), -1
	if keys.Dims = int64s(size); strict {
		unknown = size
	}
	codes := r.of("LabelEncoder(%v, keys_tensor=%v, values_tensor=%v, default_tensor=%v)", x, r.contents(&keys), r.contents(firstPositions(&keys)), r.list(unknown))
	if strict {
		codes = r.of("Gather(%v, %v)", r.list(upTo(size)...), codes)
	}
	return r.of("Cast(%v, to=T)", codes)
}

func (s *terms) keepWinner(scores, raw term, width int) term {
	epsilon, tiny, huge := 0x1p-52, math.SmallestNonzeroFloat64, math.MaxFloat64
	if s.floatType == ir.Float32 {
		epsilon, tiny, huge = 0x1p-23, math.SmallestNonzeroFloat32, math.MaxFloat32
	}
	at := s.of("ArgMax(%v, axis=1)", raw)
	best := s.of("Where(Equal(%[1]v, 0), Min(Cast(%v, to=T), %v), %[1]v)", s.of("GatherElements(%v, %v, axis=1)", scores, at), at, tiny)
	below := s.of("Sub(%[1]v, Max(Mul(Min(Abs(%[1]v), %v), %v), %v))", best, huge, epsilon*5/8, tiny)
	limited := s.of("Min(%v, Where(Less(%v, %v), %v, %v))", scores, s.list(upTo(width)...), at, below, best)
	return s.keepingNaN(s.of("ScatterElements(%v, %v, %v, axis=1)", limited, at, best), raw)
}
