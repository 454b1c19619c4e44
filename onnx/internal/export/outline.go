package export

import (
	"strconv"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

const (
	outlineKey = "fastforward.graph"
	// format changes with the outline, and with the spelling of any node.
	// Format 1 was a plain stack, and had no outline.
	format = 2
)

// An outline is a graph without the elements of its parameters. It goes by
// names, which stay when the tables of package graph are reordered.
type outline struct {
	Format     int                `json:"format"`
	Float64    bool               `json:"float64,omitempty"`
	Parameters []outlineParameter `json:"parameters,omitempty"`
	Nodes      []outlineNode      `json:"nodes"`
	Outputs    []outlineOutput    `json:"outputs"`

	Classes    []text  `json:"classes,omitempty"`
	Scores     int     `json:"scores,omitempty"`
	Multilabel bool    `json:"multilabel,omitempty"`
	Threshold  float64 `json:"threshold,omitempty"`
	Label      text    `json:"label,omitempty"`
}

type outlineParameter struct {
	Name    text   `json:"name,omitempty"`
	Role    string `json:"role"`
	Rows    int    `json:"rows"`
	Columns int    `json:"columns"`
	tensorNames
}

type outlineOutput struct {
	Name text   `json:"name"`
	Type string `json:"type"`
	Node int    `json:"node"`
}

type outlineNode struct {
	Kind       string `json:"kind"`
	Operands   []int  `json:"of,omitempty"`
	Parameters []int  `json:"parameters,omitempty"`
	// Name is that of the input, activation, operator, reduction or quantization.
	Name text `json:"name,omitempty"`

	Type    string `json:"type,omitempty"` // of an input's field, or of a conversion
	Width   int    `json:"width,omitempty"`
	AsFloat bool   `json:"asFloat,omitempty"` // an input of integers that no node needs exactly

	Group      int             `json:"group,omitempty"`
	Stride     int             `json:"stride,omitempty"`
	K          int             `json:"k,omitempty"`
	M          int             `json:"m,omitempty"`
	N          int             `json:"n,omitempty"`
	Epsilon    float64         `json:"epsilon,omitempty"`
	Strict     bool            `json:"strict,omitempty"`
	Transposed bool            `json:"transposed,omitempty"`
	Scaling    *outlineScaling `json:"scaling,omitempty"`
	Runs       []run           `json:"runs,omitempty"`
}

type outlineScaling struct {
	Dynamic   bool    `json:"dynamic,omitempty"`
	Scale     float32 `json:"scale,omitempty"`
	ZeroPoint uint8   `json:"zeroPoint,omitempty"`
	Lowest    uint8   `json:"lowest,omitempty"`
	Highest   uint8   `json:"highest,omitempty"`
}

var (
	kindNames = [graph.Kinds]string{
		graph.Input: "input", graph.Constant: "constant", graph.Dense: "dense", graph.Apply: "apply",
		graph.Standardize: "standardize", graph.Combine: "combine", graph.Select: "select", graph.Reduce: "reduce",
		graph.Gather: "gather", graph.Convert: "convert", graph.Lookup: "lookup", graph.Encode: "encode",
		graph.MatMul: "matmul", graph.TopK: "topk", graph.Pick: "pick", graph.Scatter: "scatter", graph.KeepWinner: "keep_winner",
	}
	roleNames         = []string{graph.Literal: "literal", graph.Fixed: "fixed", graph.Trained: "trained"}
	typeNames         = []string{graph.Float: "float", graph.Int: "int", graph.Bool: "bool", graph.Text: "text"}
	quantizationNames = []string{kernel.Int16: "int16", kernel.Int8: "int8"}
)

// A text keeps bytes that are not UTF-8, which JSON alone would replace.
type text string

func (t text) MarshalText() ([]byte, error) {
	quoted := strconv.QuoteToASCII(string(t))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

func (t *text) UnmarshalText(escaped []byte) error {
	s, err := strconv.Unquote(`"` + string(escaped) + `"`)
	*t = text(s)
	return err
}

func (w *writer[T]) outline() *outline {
	c := w.g.Classifier
	o := &outline{
		Format: format, Float64: w.float == ir.Float64,
		Scores: c.Output, Multilabel: c.Multilabel, Threshold: c.Threshold, Label: text(c.LabelName),
	}
	for _, class := range c.Classes {
		o.Classes = append(o.Classes, text(class))
	}
	for i, p := range w.g.Parameters {
		o.Parameters = append(o.Parameters, outlineParameter{text(p.Name), roleNames[p.Role], p.Rows, p.Columns, w.stored[i].tensorNames})
	}
	for i := range w.g.Nodes {
		o.Nodes = append(o.Nodes, w.outlineNode(i))
	}
	for _, p := range w.g.Outputs {
		o.Outputs = append(o.Outputs, outlineOutput{text(p.Name), typeNames[p.Type], p.Node})
	}
	return o
}

func (w *writer[T]) outlineNode(i int) outlineNode {
	n := &w.g.Nodes[i]
	o := outlineNode{
		Kind: kindNames[n.Kind], Operands: n.Operands, Group: n.Group, Stride: n.Stride, K: n.K,
		Epsilon: n.Epsilon, Strict: n.Strict, Transposed: n.Transposed, Scaling: (*outlineScaling)(n.Scaling),
	}
	for _, p := range n.Parameters() {
		o.Parameters = append(o.Parameters, *p)
	}
	switch n.Kind {
	case graph.Input:
		f := w.g.Inputs[w.inputNames[i]]
		o.Name, o.Type, o.Width = text(f.Name), typeNames[f.Type], f.Width
		o.AsFloat = f.Type == graph.Int && n.Type == graph.Float
	case graph.Dense:
		o.Name = text(quantizationNames[n.Quantization])
	case graph.Apply:
		o.Name = text(n.Activation.String())
	case graph.Combine:
		o.Name = text(graph.Operators[n.Operator].Name)
	case graph.Reduce:
		o.Name = text(graph.Reductions[n.Reduction].Name)
	case graph.Gather:
		o.Runs = runsOf(w.g, n)
	case graph.Convert:
		o.Type = typeNames[n.Type]
	case graph.MatMul:
		o.M, o.K, o.N, o.Transposed = n.Product.M, n.Product.K, n.Product.N, n.Product.Transposed
	case graph.Scatter:
		if n.Accumulate {
			o.Name = text(graph.Operators[n.Operator].Name)
		}
	}
	return o
}
