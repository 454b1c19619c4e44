package main

import (
	"fmt"

	"github.com/advancedclimatesystems/gonnx/onnx"
	"google.golang.org/protobuf/proto"

	"github.com/fastforward/fastforward/forward"
)

const (
	inputName  = "input"
	outputName = "output"
	irVersion  = 9
)

// activationOperators gives each activation's ONNX operator.
var activationOperators = map[forward.Activation]string{
	forward.ReLU:    "Relu",
	forward.Tanh:    "Tanh",
	forward.Sigmoid: "Sigmoid",
	forward.Softmax: "Softmax",
	forward.GELU:    "Gelu",
}

// onnxFile writes m the way PyTorch exports it: a Gemm with transposed weights
// for each layer, and a batch of any size.
func (m model) onnxFile(opset int64) ([]byte, error) {
	g := graph{&onnx.GraphProto{
		Name:   "peers",
		Input:  []*onnx.ValueInfoProto{batchOf(inputName, m.inputs())},
		Output: []*onnx.ValueInfoProto{batchOf(outputName, m.outputs())},
	}}
	values := []string{inputName}
	for i, l := range m.layers {
		y := g.node("Gemm", []string{values[i], g.constant(l.Weights, l.Out, l.In), g.constant(l.Bias, l.Out)},
			&onnx.AttributeProto{Name: "transB", Type: onnx.AttributeProto_INT, I: 1})
		if l.Activation != forward.Identity {
			y = g.node(activationOperators[l.Activation], []string{y})
		}
		if l.closesBlock() {
			y = g.node("Add", []string{y, values[i-1]})
			y = g.node("LayerNormalization", []string{y, g.constant(l.gain, l.Out), g.constant(l.shift, l.Out)},
				&onnx.AttributeProto{Name: "epsilon", Type: onnx.AttributeProto_FLOAT, F: normEpsilon})
		}
		values = append(values, y)
	}
	g.Node[len(g.Node)-1].Output[0] = outputName
	return proto.Marshal(&onnx.ModelProto{
		IrVersion:   irVersion,
		OpsetImport: []*onnx.OperatorSetIdProto{{Version: opset}},
		Graph:       g.GraphProto,
	})
}

type graph struct{ *onnx.GraphProto }

// node adds an operator and returns the name of its output.
func (g graph) node(operator string, inputs []string, attributes ...*onnx.AttributeProto) string {
	name := fmt.Sprint("value", len(g.Node))
	g.Node = append(g.Node, &onnx.NodeProto{OpType: operator, Input: inputs, Output: []string{name}, Attribute: attributes})
	return name
}

// constant adds a tensor and returns its name.
func (g graph) constant(values []float32, shape ...int) string {
	t := &onnx.TensorProto{
		Name:      fmt.Sprint("constant", len(g.Initializer)),
		DataType:  int32(onnx.TensorProto_FLOAT),
		FloatData: values,
	}
	for _, n := range shape {
		t.Dims = append(t.Dims, int64(n))
	}
	g.Initializer = append(g.Initializer, t)
	return t.Name
}

func batchOf(name string, width int) *onnx.ValueInfoProto {
	shape := &onnx.TensorShapeProto{Dim: []*onnx.TensorShapeProto_Dimension{
		{Value: &onnx.TensorShapeProto_Dimension_DimParam{DimParam: "rows"}},
		{Value: &onnx.TensorShapeProto_Dimension_DimValue{DimValue: int64(width)}},
	}}
	tensor := &onnx.TypeProto_Tensor{ElemType: int32(onnx.TensorProto_FLOAT), Shape: shape}
	return &onnx.ValueInfoProto{Name: name, Type: &onnx.TypeProto{Value: &onnx.TypeProto_TensorType{TensorType: tensor}}}
}
