package main

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/advancedclimatesystems/gonnx/onnx"
	"google.golang.org/protobuf/proto"
)

const (
	irVersion = 9
	opset     = 20 // the first with Gelu
	mlDomain  = "ai.onnx.ml"
)

// A graph is an ONNX file being written. Its methods return the names of the values that they add.
type graph struct {
	*onnx.GraphProto
	int8 bool // whether to write layers as ONNX Runtime's quantize_dynamic does
}

// A dialect is the form of a model's file that a peer needs.
type dialect struct {
	opset int64
	int8  bool
}

// file returns the ONNX file whose nodes are added by write.
func (m model) file(write writer, d dialect) ([]byte, error) {
	g := graph{&onnx.GraphProto{Name: "peers"}, d.int8}
	for _, in := range m.inputs {
		g.Input = append(g.Input, in.declaration())
	}
	for i, value := range write(g) {
		g.rename(value, m.outputs[i].name)
		g.Output = append(g.Output, m.outputs[i].declaration())
	}
	return g.marshal(d.opset)
}

func (g graph) marshal(opset int64) ([]byte, error) {
	opsets := []*onnx.OperatorSetIdProto{{Version: opset}}
	if slices.ContainsFunc(g.Node, func(n *onnx.NodeProto) bool { return n.Domain == mlDomain }) {
		opsets = append(opsets, &onnx.OperatorSetIdProto{Domain: mlDomain, Version: 1})
	}
	return proto.Marshal(&onnx.ModelProto{IrVersion: irVersion, OpsetImport: opsets, Graph: g.GraphProto})
}

func (p port) declaration() *onnx.ValueInfoProto {
	rows := &onnx.TensorShapeProto_Dimension{Value: &onnx.TensorShapeProto_Dimension_DimParam{DimParam: "batch"}}
	if p.shared {
		rows.Value = &onnx.TensorShapeProto_Dimension_DimValue{DimValue: 1}
	}
	columns := &onnx.TensorShapeProto_Dimension{Value: &onnx.TensorShapeProto_Dimension_DimValue{DimValue: int64(p.width)}}
	if p.open {
		columns.Value = &onnx.TensorShapeProto_Dimension_DimParam{DimParam: "steps"}
	}
	tensor := &onnx.TypeProto_Tensor{
		ElemType: int32(p.element),
		Shape:    &onnx.TensorShapeProto{Dim: []*onnx.TensorShapeProto_Dimension{rows, columns}},
	}
	return &onnx.ValueInfoProto{Name: p.name, Type: &onnx.TypeProto{Value: &onnx.TypeProto_TensorType{TensorType: tensor}}}
}

// rename is for a value that no node reads.
func (g graph) rename(value, name string) {
	for _, n := range g.Node {
		if i := slices.Index(n.Output, value); i >= 0 {
			n.Output[i] = name
		}
	}
}

type attributes = []*onnx.AttributeProto

// several adds an operator that has count outputs.
func (g graph) several(count int, operator string, with attributes, inputs ...string) []string {
	n := &onnx.NodeProto{OpType: operator, Input: inputs, Attribute: with}
	for i := range count {
		n.Output = append(n.Output, fmt.Sprintf("value%d_%d", len(g.Node), i))
	}
	g.Node = append(g.Node, n)
	return slices.Clone(n.Output)
}

func (g graph) node(operator string, with attributes, inputs ...string) string {
	return g.several(1, operator, with, inputs...)[0]
}

func (g graph) op(operator string, inputs ...string) string { return g.node(operator, nil, inputs...) }

func (g graph) mlNode(operator string, with attributes, inputs ...string) string {
	defer func() { g.Node[len(g.Node)-1].Domain = mlDomain }()
	return g.node(operator, with, inputs...)
}

func integer(name string, value int64) attributes {
	return attributes{{Name: name, Type: onnx.AttributeProto_INT, I: value}}
}

func integers(name string, values ...int64) attributes {
	return attributes{{Name: name, Type: onnx.AttributeProto_INTS, Ints: values}}
}

func number(name string, value float32) attributes {
	return attributes{{Name: name, Type: onnx.AttributeProto_FLOAT, F: value}}
}

func numbers(name string, values []float32) attributes {
	return attributes{{Name: name, Type: onnx.AttributeProto_FLOATS, Floats: values}}
}

func axis(a int64) attributes { return integer("axis", a) }

func constant[E float32 | int64 | int8](g graph, element onnx.TensorProto_DataType, values []E, shape []int) string {
	t := &onnx.TensorProto{Name: fmt.Sprint("constant", len(g.Initializer)), DataType: int32(element)}
	t.RawData, _ = binary.Append(nil, binary.LittleEndian, values) // fails only for types of no fixed size
	for _, n := range shape {
		t.Dims = append(t.Dims, int64(n))
	}
	g.Initializer = append(g.Initializer, t)
	return t.Name
}

func (g graph) floats(values []float32, shape ...int) string {
	return constant(g, onnx.TensorProto_FLOAT, values, shape)
}

func (g graph) scalar(value float32) string { return g.floats([]float32{value}) }

func (g graph) index(i int64) string { return constant(g, onnx.TensorProto_INT64, []int64{i}, nil) }

func (g graph) list(values ...int64) string {
	return constant(g, onnx.TensorProto_INT64, values, []int{len(values)})
}

// product multiplies x by weights that hold the given number of inputs for each output.
func (g graph) product(x string, weights []float32, inputs int) string {
	outputs := len(weights) / inputs
	transposed := make([]float32, len(weights))
	for i, w := range weights {
		transposed[i%inputs*outputs+i/inputs] = w
	}
	if !g.int8 {
		return g.op("MatMul", x, g.floats(transposed, inputs, outputs))
	}
	// The defaults of quantize_dynamic: signed weights with one scale, and the range of the whole batch.
	scale := max(slices.Max(weights), -slices.Min(weights)) / math.MaxInt8
	rounded := make([]int8, len(weights))
	for i, w := range transposed {
		rounded[i] = int8(math.RoundToEven(float64(w / scale)))
	}
	quantized := g.several(3, "DynamicQuantizeLinear", nil, x)
	scales := g.op("Mul", quantized[1], g.scalar(scale))
	sums := g.op("MatMulInteger", quantized[0], constant(g, onnx.TensorProto_INT8, rounded, []int{inputs, outputs}),
		quantized[2], constant(g, onnx.TensorProto_INT8, []int8{0}, nil))
	return g.op("Mul", g.node("Cast", integer("to", int64(onnx.TensorProto_FLOAT)), sums), scales)
}
