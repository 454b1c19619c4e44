package export

import (
	"errors"
	"slices"
	"strconv"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A rebuilder follows an outline through a builder, which checks most of it.
type rebuilder[T dot.Float] struct {
	*graph.Builder[T]
	values    []graph.Value
	tensors   map[string]*ir.Tensor    // those that no parameter has taken yet
	integers  []*kernel.IntegerWeights // for each parameter, or nil
	allowance int64
}

// errOutline is never shown: a file whose outline is wrong is lowered like any other.
var errOutline = errors.New("the outline is not that of the file")

func (r *rebuilder[T]) require(condition bool) bool {
	if !condition {
		r.Fail(errOutline)
	}
	return r.Err() == nil
}

// rebuild returns the graph of an outline and the data of each parameter, or nil.
func rebuild[T dot.Float](m *ir.Model, o *outline, allowance int64) (*graph.Graph[T], [][]byte) {
	r := &rebuilder[T]{Builder: graph.NewBuilder[T](), tensors: map[string]*ir.Tensor{}, allowance: allowance}
	for _, t := range m.Tensors() {
		r.tensors[t.Name] = t
	}
	var data [][]byte
	for _, p := range o.Parameters {
		data = append(data, r.parameter(p, o.Float64))
	}
	for i := range o.Nodes {
		r.values = append(r.values, r.node(&o.Nodes[i]))
	}
	var outputs []graph.Output
	for _, out := range o.Outputs {
		outputs = append(outputs, graph.Output{Name: string(out.Name), Value: r.value(out.Node), Type: graph.Type(r.index(typeNames, out.Type))})
	}
	c := graph.Classifier{Output: o.Scores, Multilabel: o.Multilabel, Threshold: o.Threshold, LabelName: string(o.Label)}
	for _, class := range o.Classes {
		c.Classes = append(c.Classes, string(class))
	}
	if c.Classes == nil {
		c = graph.Classifier{}
	}
	if !r.require(c.Output >= 0) {
		return nil, nil
	}
	g, err := r.Finish(outputs, c)
	if err != nil {
		return nil, nil
	}
	inputs := g.Inputs
	for _, n := range o.Nodes {
		if n.Kind == kindNames[graph.Input] {
			inputs[0].Type = graph.Type(slices.Index(typeNames, n.Type)) // It may have been built as a float.
			inputs = inputs[1:]
		}
	}
	g.Fused = true
	return g, data
}

// index returns the position of a name, or 0 after failing.
func (r *rebuilder[T]) index(names []string, name string) int {
	i := slices.Index(names, name)
	r.require(i >= 0)
	return max(i, 0)
}

func (r *rebuilder[T]) value(node int) graph.Value {
	if !r.require(node >= 0 && node < len(r.values)) {
		return graph.Value{}
	}
	return r.values[node]
}

func (r *rebuilder[T]) node(n *outlineNode) graph.Value {
	kind := graph.Kind(r.index(kindNames[:], n.Kind))
	// The builder refuses the zero value, which stands for a missing operand.
	in := make([]graph.Value, max(len(n.Operands), 3))
	for i, operand := range n.Operands {
		in[i] = r.value(operand)
	}
	for i, p := range n.Parameters {
		r.require(p >= 0 && p < len(r.integers) && (r.integers[p] == nil || kind == graph.Dense && i == 0))
	}
	for _, size := range []int{n.Group, n.Stride, n.K, n.M, n.N} {
		r.require(size >= 0 && size <= graph.MaxWidth) // so that no product of two overflows
	}
	readsParameter := (&graph.Node{Kind: kind}).Parameters() != nil
	if !r.require(readsParameter == (len(n.Parameters) > 0)) {
		return graph.Value{}
	}
	switch kind {
	case graph.Input:
		t := graph.Type(r.index(typeNames, n.Type))
		if n.AsFloat && t == graph.Int {
			t = graph.Float
		}
		return r.Input(string(n.Name), t, n.Width)
	case graph.Constant:
		return r.Constant(n.Parameters[0])
	case graph.Dense:
		return r.dense(n, in[0])
	case graph.Apply:
		return r.Apply(r.activation(graph.Formula(n.Name)), in[0], n.Group)
	case graph.Standardize:
		return r.Standardize(in[0], n.Group, T(n.Epsilon))
	case graph.Combine:
		return r.Combine(r.operator(n.Name), in[0], in[1])
	case graph.Select:
		return r.Select(in[0], in[1], in[2])
	case graph.Reduce:
		i := slices.IndexFunc(graph.Reductions, func(info graph.ReductionInfo) bool { return info.Name == string(n.Name) })
		r.require(i >= 0)
		return r.Reduce(graph.Reduction(i), in[0], n.Group, n.Stride)
	case graph.Gather:
		return r.gather(r.Concat(in[:len(n.Operands)]...), n.Runs)
	case graph.Convert:
		return r.Convert(in[0], graph.Type(r.index(typeNames, n.Type)))
	case graph.Lookup:
		return r.Lookup(n.Parameters[0], in[0])
	case graph.Encode:
		return r.Encode(n.Parameters[0], in[0], n.Strict)
	case graph.MatMul:
		return r.MatMul(in[0], in[1], graph.Product{M: n.M, K: n.K, N: n.N, Transposed: n.Transposed})
	case graph.TopK:
		return r.TopK(in[0], n.Group, n.K)
	case graph.Pick:
		return r.Pick(in[0], in[1], n.Group)
	case graph.Scatter:
		if n.Name != "" {
			return r.ScatterWith(r.operator(n.Name), in[0], in[1], in[2], n.Group)
		}
		return r.Scatter(in[0], in[1], in[2], n.Group)
	case graph.KeepWinner:
		return r.KeepWinner(in[0], in[1])
	}
	return r.Fail(errOutline)
}

func (r *rebuilder[T]) dense(n *outlineNode, x graph.Value) graph.Value {
	l := graph.Layer{
		Matrix: n.Parameters[0], Bias: graph.None, Transposed: n.Transposed,
		Quantization: graph.Quantization(r.index(quantizationNames, string(n.Name))), Scaling: (*kernel.FileScaling)(n.Scaling),
	}
	if len(n.Parameters) > 1 {
		l.Bias = n.Parameters[1]
	}
	r.require(ir.FloatType[T]() == ir.Float32 || l.Quantization == 0 && l.Scaling == nil)
	if w := r.integers[l.Matrix]; w != nil && r.spend(w.In*w.Out) {
		r.require(w.Check(l.Quantization, l.Scaling) == nil)
	}
	return r.Dense(x, l)
}

// spend bounds the work that is done before the whole graph can be measured.
func (r *rebuilder[T]) spend(elements int) bool {
	r.allowance -= int64(elements) * elementBytes
	return r.require(r.allowance >= 0)
}

func (r *rebuilder[T]) gather(x graph.Value, runs []run) graph.Value {
	for _, run := range runs {
		if !r.require(run[1] > 0 && run[1] <= x.Width()) || !r.spend(run[1]) {
			return graph.Value{}
		}
	}
	return r.Gather(x, columnsOf(runs))
}

func (r *rebuilder[T]) operator(name text) graph.Operator {
	i := slices.IndexFunc(graph.Operators, func(info graph.OperatorInfo) bool { return info.Name == string(name) })
	r.require(i >= 0)
	return graph.Operator(max(i, 0))
}

func (r *rebuilder[T]) activation(f graph.Formula) graph.Activation {
	name, arguments := f.Split()
	var parameters []float32
	for _, argument := range arguments {
		p, err := strconv.ParseFloat(string(argument), 32)
		r.require(err == nil)
		parameters = append(parameters, float32(p))
	}
	if !r.require(slices.ContainsFunc(graph.Functions, func(f graph.Function) bool { return f.Name == name && len(f.Defaults) == len(parameters) })) {
		return graph.Identity
	}
	return graph.Named(name, parameters...)
}
