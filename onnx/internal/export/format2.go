package export

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// The files named format2 are frozen. Format 2 has plain operators on matrices, and an outline
// of the graph in its metadata. The outline counts only if each output of the file is the very
// expression that the release of that format would have written for it.

type outline struct {
	Parameters []outlineParameter `json:"parameters"`
	Nodes      []outlineNode      `json:"nodes"`
	Outputs    []struct {
		Name text `json:"name"`
		Node int  `json:"node"`
	} `json:"outputs"`

	Classes    []text  `json:"classes"`
	Scores     int     `json:"scores"`
	Multilabel bool    `json:"multilabel"`
	Threshold  float64 `json:"threshold"`
	Label      text    `json:"label"`
}

type outlineParameter struct {
	parameterNote
	// These name tensors. Only integer weights have more than the first.
	Values      string `json:"values"`
	Scales      string `json:"scales"`
	ZeroPoints  string `json:"zeroPoints"`
	InputScales string `json:"inputScales"`
}

type outlineNode struct {
	Kind       string `json:"kind"`
	Operands   []int  `json:"of"`
	Parameters []int  `json:"parameters"`
	Name       text   `json:"name"` // of the input, activation, operator, reduction or quantization
	AsFloat    bool   `json:"asFloat"`

	Group      int                 `json:"group"`
	Stride     int                 `json:"stride"`
	K          int                 `json:"k"`
	M          int                 `json:"m"`
	N          int                 `json:"n"`
	Epsilon    float64             `json:"epsilon"`
	Strict     bool                `json:"strict"`
	Transposed bool                `json:"transposed"`
	Scaling    *kernel.FileScaling `json:"scaling"`
	Runs       [][2]int            `json:"runs"` // the first of some neighbouring columns, and their number
}

// An outlineReader builds the graph of an outline, and beside it the terms that the file must have.
type outlineReader[T dot.Float] struct {
	*builder[T]
	*terms
	file       *ir.Model
	parameters []initializers
	nodes      []outlineValue
}

// An outlineValue is a node, and the term of the matrix that holds it.
type outlineValue struct {
	graph.Value
	term     term
	batched  bool // else it is a constant with one row, which ONNX broadcasts
	neverNaN bool // so that format 2 wrote no operators to carry its NaNs
}

func readOutline[T dot.Float](b *builder[T], m *ir.Model, encoded []byte) *graph.Graph[T] {
	var o outline
	require(json.Unmarshal(encoded, &o) == nil && m.Functions == nil && m.Opsets[""] == 20 && cmp.Or(m.Opsets["ai.onnx.ml"], 4) == 4)
	r := &outlineReader[T]{builder: b, terms: newTerms(b.float), file: m}
	r.readParameters(o.Parameters)
	r.readFile(&m.Graph)
	for i := range o.Nodes {
		r.nodes = append(r.nodes, r.node(&o.Nodes[i]))
	}
	declared, c := m.Outputs, graph.Classifier{}
	if len(o.Classes) > 0 {
		require(len(declared) > 0)
		declared, c = declared[1:], graph.Classifier{Output: o.Scores, Multilabel: o.Multilabel, Threshold: o.Threshold, LabelName: string(o.Label)}
	}
	require(len(declared) == len(o.Outputs) && len(r.fields) == len(m.Inputs))
	var outputs []graph.Output
	var results []term
	for i, out := range o.Outputs {
		v, t := r.batch(element(r.nodes, out.Node)), r.fieldType(declared[i].Type)
		if t != v.Type() {
			v.term = r.of("Cast(%v, to=%d)", v.term, declared[i].Type)
		}
		require(r.named[declared[i].Name] == v.term)
		outputs, results = append(outputs, graph.Output{Name: fieldName(declared[i].Name, out.Name), Value: v.Value, Type: t}), append(results, v.term)
	}
	for _, class := range o.Classes {
		c.Classes = append(c.Classes, string(class))
	}
	require(c.Classes == nil || r.named[m.Outputs[0].Name] == r.decision(c, element(results, c.Output), outputs[c.Output].Type))
	return r.finish(outputs, c)
}

func element[E any](list []E, i int) E {
	require(i >= 0 && i < len(list))
	return list[i]
}

func (r *outlineReader[T]) readParameters(list []outlineParameter) {
	tensors := map[string]*ir.Tensor{}
	for _, t := range r.file.Tensors() {
		tensors[t.Name] = t
	}
	take := func(name string) *ir.Tensor {
		t := tensors[name]
		if name == "" {
			return nil
		}
		delete(tensors, name) // No two parameters may have one tensor.
		require(t != nil)
		r.isParameter[t] = true
		return t
	}
	for _, o := range list {
		l := initializers{take(o.Values), take(o.Scales), take(o.ZeroPoints), take(o.InputScales)}
		require(l.values != nil && l.values.Type != ir.Uint8)
		if r.parameters = append(r.parameters, l); l.scales == nil {
			r.parameter(l.values, o.parameterNote)
			continue
		}
		p := emptyParameter[T](l.values, o.parameterNote)
		p.Integer = l.integerWeights(p.Rows)
		r.Parameter(p)
	}
}

func (r *outlineReader[T]) decision(c graph.Classifier, scores term, t graph.Type) term {
	if t != graph.Float {
		scores = r.of("Cast(%v, to=T)", scores)
	}
	switch {
	case !c.Multilabel:
		return r.reshape(r.of("ArrayFeatureExtractor(%v, ArgMax(%v, axis=1))", r.contents(classTensor(c.Classes)), scores))
	case r.float == ir.Float64:
		return r.of("Cast(Greater(%v, %v), to=INT64)", scores, c.Threshold)
	}
	return r.of("Cast(Binarizer(%v, threshold=%v), to=INT64)", scores, c.Threshold)
}

func (r *outlineReader[T]) node(n *outlineNode) outlineValue {
	for _, size := range []int{n.Group, n.Stride, n.K, n.M, n.N} {
		require(size >= 0 && size <= graph.MaxWidth)
	}
	in := make([]outlineValue, len(n.Operands))
	for i, operand := range n.Operands {
		in[i] = element(r.nodes, operand)
	}
	for i, p := range n.Parameters {
		require(element(r.parameters, p).scales == nil || n.Kind == "dense" && i == 0)
	}
	v := r.build(n, in)
	for i := range in {
		if v.Type() == graph.Text || n.Kind == "matmul" {
			in[i] = r.batch(in[i])
		}
	}
	y := outlineValue{Value: v, batched: n.Kind == "input" || slices.ContainsFunc(in, func(x outlineValue) bool { return x.batched })}
	for i := 0; y.batched && i < len(in) && slices.Contains([]string{"gather", "pick", "scatter", "keep_winner"}, n.Kind); i++ {
		in[i] = r.batch(in[i])
	}
	operator := either(n.Kind == "combine", string(n.Name), "")
	y.neverNaN = v.Type() != graph.Float || n.Kind == "encode" || n.Kind == "convert" || strings.HasPrefix(operator, "is_") ||
		(n.Kind == "gather" || format2Comparisons[operator] != "") && !slices.ContainsFunc(in, func(x outlineValue) bool { return !x.neverNaN })
	y.term = r.spell(n, in, v)
	return y
}

func (r *outlineReader[T]) build(n *outlineNode, operands []outlineValue) graph.Value {
	in := func(i int) graph.Value { return element(operands, i).Value }
	var v graph.Value
	switch name := string(n.Name); n.Kind {
	case "input":
		declared := element(r.file.Inputs, len(r.fields))
		require(len(declared.Dims) == 2 && declared.Dims[1] <= graph.MaxWidth)
		v = r.input(declared, fieldNote{Name: n.Name, AsFloat: n.AsFloat}, int(declared.Dims[1]))
	case "constant":
		v = r.Constant(element(n.Parameters, 0))
	case "dense":
		l := graph.Layer{Matrix: element(n.Parameters, 0), Bias: graph.None, Transposed: n.Transposed, Scaling: n.Scaling}
		if l.Quantization = graph.Quantization(indexOf([]string{kernel.Int16: "int16", kernel.Int8: "int8"}, name)); len(n.Parameters) > 1 {
			l.Bias = n.Parameters[1]
		}
		v = r.layer(in(0), l)
	case "apply":
		v = r.Apply(format2Activation(name), in(0), n.Group)
	case "standardize":
		v = r.Standardize(in(0), n.Group, T(n.Epsilon))
	case "combine":
		v = r.Combine(operatorNamed(name), in(0), in(1))
	case "select":
		v = r.Select(in(0), in(1), in(2))
	case "reduce":
		i := slices.IndexFunc(graph.Reductions, func(info graph.ReductionInfo) bool { return info.Name == name })
		v = r.Reduce(graph.Reduction(i), in(0), n.Group, n.Stride)
	case "gather":
		parts := []graph.Value{in(0)}
		for _, part := range operands[1:] {
			parts = append(parts, part.Value)
		}
		v = r.Gather(r.Concat(parts...), r.columns(n))
	case "convert":
		r.castsIntegers()
		v = r.Convert(in(0), graph.Float+graph.Int-in(0).Type())
	case "lookup":
		v = r.Lookup(element(n.Parameters, 0), in(0))
	case "encode":
		v = r.Encode(element(n.Parameters, 0), in(0), n.Strict)
	case "matmul":
		v = r.MatMul(in(0), in(1), graph.Product{M: n.M, K: n.K, N: n.N, Transposed: n.Transposed})
	case "topk":
		v = r.TopK(in(0), n.Group, n.K)
	case "pick":
		v = r.Pick(in(0), in(1), n.Group)
	case "scatter":
		if name == "" {
			return r.accepted(r.Scatter(in(0), in(1), in(2), n.Group))
		}
		v = r.ScatterWith(operatorNamed(name), in(0), in(1), in(2), n.Group)
	case "keep_winner":
		v = r.KeepWinner(in(0), in(1))
	}
	require(r.Accepts(v))
	return v
}

func (r *outlineReader[T]) columns(n *outlineNode) (columns []int) {
	for _, run := range n.Runs {
		require(run[1] > 0 && run[1] <= graph.MaxWidth)
		r.spend(int64(run[1]) / 2) // It runs twice for a node: to build it, and to spell it.
		for i := range run[1] {
			columns = append(columns, run[0]+i)
		}
	}
	return columns
}

func operatorNamed(name string) graph.Operator {
	i := slices.IndexFunc(graph.Operators, func(info graph.OperatorInfo) bool { return info.Name == name })
	require(i >= 0)
	return graph.Operator(i)
}

// format2Activation reads text such as "clip(0,6)".
func format2Activation(source string) graph.Activation {
	name, arguments := graph.Formula(source).Split()
	var parameters []float32
	for _, argument := range arguments {
		p, err := strconv.ParseFloat(string(argument), 32)
		require(err == nil)
		parameters = append(parameters, float32(p))
	}
	require(format2Functions[name] != "")
	return graph.Named(name, parameters...)
}
