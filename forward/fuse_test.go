package forward

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

// A formula is a graph in postfix notation, with its value for one row worked out alongside in float64.
//
// Its words are x, numbers, "row" (a constant whose elements differ), the
// names of operators and activations, "dense", "mean" (of the whole row),
// "pairs" (the mean of each two), "select", and ":name", which names the top of
// the stack. A name alone uses that value again.
type formula[T dot.Float] struct {
	*Graph[T]
	stack []term
	named map[string]term
}

type term struct {
	Value
	row []float64
}

var (
	formulaInput    = []float64{-1.5, 0, 0.75, 2}
	formulaConstant = []float64{0.5, -2, 3, 1.25}
	formulaWeights  = []float64{1, 0.5, 0, -1, 0, 2, 1, 0, -0.25, 0, 1, 0.5, 1, 1, 1, -0.5}
)

func converted[T dot.Float](values []float64) (out []T) {
	for _, v := range values {
		out = append(out, T(v))
	}
	return out
}

func (f *formula[T]) pop() term {
	top := f.stack[len(f.stack)-1]
	f.stack = f.stack[:len(f.stack)-1]
	return top
}

// push records v, whose element i is at(i). Narrow values are kept stretched.
func (f *formula[T]) push(v Value, at func(i int) float64) {
	t := term{Value: v}
	for i := range formulaInput {
		t.row = append(t.row, at(i))
	}
	f.stack = append(f.stack, t)
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

var formulaOperators = map[string]struct {
	op Operator
	f  func(a, b float64) float64
}{
	"+":  {Add, func(a, b float64) float64 { return a + b }},
	"-":  {Sub, func(a, b float64) float64 { return a - b }},
	"*":  {Mul, func(a, b float64) float64 { return a * b }},
	"/":  {Div, func(a, b float64) float64 { return a / b }},
	">":  {Greater, func(a, b float64) float64 { return truth(a > b) }},
	">=": {GreaterOrEqual, func(a, b float64) float64 { return truth(a >= b) }},
	"==": {Equal, func(a, b float64) float64 { return truth(a == b) }},
}

var formulaFunctions = map[string]func(float64) float64{
	"erf": math.Erf, "tanh": math.Tanh, "sqrt": math.Sqrt,
	"neg":          func(x float64) float64 { return -x },
	"relu":         func(x float64) float64 { return max(x, 0) },
	"sigmoid":      func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
	"softplus":     func(x float64) float64 { return math.Log1p(math.Exp(x)) },
	"hard_sigmoid": func(x float64) float64 { return min(max(x/6+0.5, 0), 1) },
}

func (f *formula[T]) word(w string) {
	if k, err := strconv.ParseFloat(w, 64); err == nil {
		f.push(f.Constant(T(k)), func(int) float64 { return k })
	} else if t, ok := f.named[w]; ok {
		f.stack = append(f.stack, t)
	} else if o, ok := formulaOperators[w]; ok {
		b, a := f.pop(), f.pop()
		f.push(f.Combine(o.op, a.Value, b.Value), func(i int) float64 { return o.f(a.row[i], b.row[i]) })
	} else if name, ok := strings.CutPrefix(w, ":"); ok {
		f.named[name] = f.stack[len(f.stack)-1]
	} else {
		f.function(w, f.pop())
	}
}

func (f *formula[T]) function(w string, x term) {
	switch w {
	case "dense":
		layer := Layer[T]{In: 4, Out: 4, Weights: converted[T](formulaWeights)}
		f.push(f.Dense(x.Value, layer), func(i int) float64 { return dot.Product(formulaWeights[4*i:][:4], x.row) })
	case "mean":
		f.push(f.Reduce(Mean, x.Value, 4), func(int) float64 { return (x.row[0] + x.row[1] + x.row[2] + x.row[3]) / 4 })
	case "pairs":
		f.push(f.Reduce(Mean, x.Value, 2), func(i int) float64 { return (x.row[i] + x.row[i^1]) / 2 })
	case "select":
		a, condition := f.pop(), f.pop()
		f.push(f.Select(condition.Value, a.Value, x.Value), func(i int) float64 {
			return condition.row[i]*a.row[i] + (1-condition.row[i])*x.row[i]
		})
	default:
		a, _ := ParseActivation(w)
		f.push(f.Apply(a, x.Value), func(i int) float64 { return formulaFunctions[w](x.row[i]) })
	}
}

// fusedFormula checks the value of a formula, and returns the names of the operations that it became.
func fusedFormula[T dot.Float](t *testing.T, text string) string {
	t.Helper()
	f := formula[T]{Graph: NewGraph[T](4)}
	f.named = map[string]term{"x": {f.Input(), formulaInput}, "row": {f.Constant(converted[T](formulaConstant)...), formulaConstant}}
	text = strings.NewReplacer("√2", "1.4142135623730951", "√½", "0.7071067811865476", "√(2/π)", "0.7978845608028654").Replace(text)
	for w := range strings.FieldsSeq(text) {
		f.word(w)
	}
	want := f.pop()
	n, err := f.Build(want.Value)
	if err != nil {
		t.Fatal(err)
	}
	got := make([]T, 4)
	if err := n.Run(got, converted[T](formulaInput)); err != nil {
		t.Fatal(err)
	}
	for i, w := range want.row {
		if g := float64(got[i]); g != w && !(math.Abs(g-w) <= 1e-6*max(1, math.Abs(w))) {
			t.Errorf("%T: got %v, want %v", got, got, want.row)
			break
		}
	}
	var names []string
	for _, op := range n.Operations() {
		names = append(names, op.Name)
	}
	return strings.Join(names, " ")
}

func TestFusion(t *testing.T) {
	for text, want := range map[string]string{
		"x dense row + relu":             "dense+relu",
		"row x dense + relu":             "dense+relu",
		"x dense 1 + row - row * 2 +":    "dense affine",
		"x dense 1 + row * 2 + relu":     "dense affine+relu",
		"x dense row * relu":             "dense affine+relu",
		"x dense row / relu":             "dense div relu",
		"x row - row * dense":            "affine dense",
		"x row - row / dense":            "sub div dense",
		"x 1 + 2 + 3 + 4 * 5 * relu 6 +": "affine affine affine+relu add",
		"x row - :d 2 * d +":             "sub mul add",
		"x mean 2 * row + relu":          "mean mul add relu",
		"x dense relu row +":             "dense+relu add",
		"row x dense -":                  "dense sub",
		"x dense x +":                    "dense add",
		"x dense :h 1 + h *":             "dense add mul",
		"x dense :h relu h +":            "dense relu add",
		"x dense 1000 - 0.5 +":           "dense add",
		"x dense inf +":                  "dense add",
		"x dense :h h sigmoid *":         "dense+silu",
		"x sigmoid x *":                  "silu",
		"x x hard_sigmoid *":             "hard_swish",
		"x x softplus tanh *":            "mish",
		"x x √2 / erf 1 + * 0.5 *":       "gelu",
		"0.5 x * 1 √½ x * erf + *":       "gelu",
		"x x √½ * erf 2 / 0.5 + *":       "gelu",
		"0.5 x * 1 x neg √½ * erf - *":   "gelu",
		"x 40 > x x softplus select":     "softplus",
		"x dense :h 0 >=":                "dense+step",
		"x x == x 0 >= x select":         "step",
		"x x == x 0 > x select":          "strict_step",

		"0.5 x 1 √(2/π) x 0.044715 x x x * * * + * tanh + * *":  "gelu_tanh",
		"x 0.5 * x √(2/π) * 1 0.044715 x * x * + * tanh 1 + *":  "gelu_tanh",
		"x x x 40 > x x softplus select tanh * *":               "mish mul",
		"x x mean - :d d d * mean 1e-5 + sqrt /":                "standardize",
		"x x pairs - :d 1 0.1 d d * pairs + sqrt / *":           "standardize",
		"x x mean - x x mean - :d d * mean 1e-5 + sqrt / row *": "standardize mul",
	} {
		t.Run(text, func(t *testing.T) {
			for _, got := range []string{fusedFormula[float32](t, text), fusedFormula[float64](t, text)} {
				if got != want {
					t.Errorf("got %s, want %s", got, want)
				}
			}
		})
	}
}

func TestFusionLeavesOtherFormulas(t *testing.T) {
	for text, absent := range map[string]string{
		"x x 1.702 * sigmoid *":                              "silu",
		"x x sigmoid :s * s +":                               "silu",
		"x relu x sigmoid *":                                 "silu",
		"x x softplus :s tanh * s +":                         "mish",
		"x x softplus tanh +":                                "mish",
		"x x 1.4142 / erf 1 + * 0.5 *":                       "gelu",
		"x x √2 / erf row + * 0.5 *":                         "gelu",
		"x x √2 / erf 1 + * 0.6 *":                           "gelu",
		"x x √2 / erf 1 + :g * 0.5 * g +":                    "gelu",
		"0.5 x 1 √(2/π) x 0.0447 x x x * * * + * tanh + * *": "gelu_tanh",
		"0.5 x 1 √(2/π) x 0.044715 x x * * + * tanh + * *":   "gelu_tanh",
		"x 0.5 >=": "step",
		"0 x >=":   "step",
		"x x mean - :d d d * mean 1e-5 + sqrt / d +":    "standardize",
		"x x mean :m - :d d d * mean 1e-5 + sqrt / m +": "standardize",
		"x x mean - :d d d * pairs 1e-5 + sqrt /":       "standardize",
		"x x mean - :d d d * mean sqrt 1e-5 + /":        "standardize",
		"x x mean - :d d d * mean -0.1 + sqrt /":        "standardize",
		"x x mean - x x * mean 1e-5 + sqrt /":           "standardize",
		"x x mean - :d 2 d d * mean 1e-5 + sqrt / *":    "standardize",
		"x x relu mean - :d d d * mean 1e-5 + sqrt /":   "standardize",
	} {
		t.Run(text, func(t *testing.T) {
			if got := fusedFormula[float32](t, text); slices.Contains(strings.Fields(got), absent) {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestFusionDependsOnPrecision(t *testing.T) {
	const unfused = "greater softplus select"
	for _, c := range []struct{ text, narrow, wide string }{
		{"x 20 > x x softplus select", "softplus", unfused},
		{"x 1 > x x softplus select", unfused, unfused},
		{"x 40 > x x softplus :s select s +", unfused + " add", unfused + " add"},
		{"x x 1.4142135381698608 / erf 1 + * 0.5 *", "gelu", "div erf add mul mul"},
	} {
		if narrow, wide := fusedFormula[float32](t, c.text), fusedFormula[float64](t, c.text); narrow != c.narrow || wide != c.wide {
			t.Errorf("%s: got %s and %s, want %s and %s", c.text, narrow, wide, c.narrow, c.wide)
		}
	}
}

func TestFusionKeepsSumsThatCancel(t *testing.T) {
	for _, p := range testkit.Paths(t) {
		after := func(bias []float32, op Operator, k float32, in ...float32) []float32 {
			return outputOf(t, networkOf(t, 2, p, func(g *Graph[float32], x Value) Value {
				return g.Combine(op, g.Dense(x, Layer[float32]{In: 2, Out: 1, Weights: []float32{1, -1}, Bias: bias}), g.Constant(k))
			}), in)
		}
		wantSameBits(t, "scaled", after(nil, Mul, 0.1, 3, 3), []float32{0})
		wantSameBits(t, "divided", after(nil, Div, 60, 1700000128, 1700000000), []float32{128.0 / 60})
		wantSameBits(t, "shifted", after([]float32{-1}, Add, 1e-8, 1, 0), []float32{1e-8})
	}
}

func TestGathersBecomeOneCopy(t *testing.T) {
	n := networkOf(t, 4, dot.Generic, func(g *Graph[float32], x Value) Value {
		inner := g.Concat(g.Slice(x, 2, 4), g.Constant(8, 9), g.Gather(x, []int{1, 0}))
		return g.Concat(g.Gather(inner, []int{1, 2, 3, 4, 0}), x)
	})
	if wantSameBits(t, "copy", outputOf(t, n, []float32{0, 1, 2, 3}), []float32{3, 8, 9, 1, 2, 0, 1, 2, 3}); len(n.Operations()) != 1 {
		t.Errorf("got %v", n.Operations())
	}
}
