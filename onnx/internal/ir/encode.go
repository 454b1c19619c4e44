package ir

import (
	"maps"
	"math"
	"slices"
)

// version is the IR version written: the one that came with opset 20.
const version = 9

// Encode returns the model as a file, with every tensor inside it.
func (m *Model) Encode() []byte {
	graph := encoder{}.strings(graphName, "network")
	for _, n := range m.Nodes {
		graph = graph.bytes(graphNode, n.encode())
	}
	for _, t := range m.Initializers {
		graph = graph.bytes(graphInitializer, t.encode())
	}
	for _, v := range m.Inputs {
		graph = graph.bytes(graphInput, v.encode())
	}
	for _, v := range m.Outputs {
		graph = graph.bytes(graphOutput, v.encode())
	}
	e := encoder{}.int(modelIRVersion, version).strings(modelProducer, "fastforward")
	for _, domain := range slices.Sorted(maps.Keys(m.Opsets)) {
		e = e.bytes(modelOpset, encoder{}.strings(opsetDomain, domain).int(opsetVersion, m.Opsets[domain]))
	}
	return e.bytes(modelGraph, graph)
}

func (n *Node) encode() encoder {
	e := encoder{}.strings(nodeInput, n.Inputs...).strings(nodeOutput, n.Outputs...)
	e = e.strings(nodeName, n.Name).strings(nodeOp, n.Op).strings(nodeDomain, n.Domain)
	for _, a := range n.Attributes {
		e = e.bytes(nodeAttribute, a.encode())
	}
	return e
}

func (a *Attribute) encode() encoder {
	e := encoder{}.strings(attributeName, a.Name).int(attributeKind, int64(a.Kind))
	switch a.Kind {
	case KindFloat:
		e = e.fixed32(attributeFloat, math.Float32bits(a.Floats[0]))
	case KindInt:
		e = e.int(attributeInt, a.Ints[0])
	case KindString:
		e = e.strings(attributeString, a.Strings[0])
	case KindTensor:
		e = e.bytes(attributeTensor, a.Tensor.encode())
	case KindFloats:
		for _, v := range a.Floats {
			e = e.fixed32(attributeFloats, math.Float32bits(v))
		}
	case KindInts:
		for _, v := range a.Ints {
			e = e.int(attributeInts, v)
		}
	case KindStrings:
		e = e.strings(attributeStrings, a.Strings...)
	}
	return e
}

func (t *Tensor) encode() encoder {
	e := encoder{}.strings(tensorName, t.Name).int(tensorType, int64(t.Type))
	for _, d := range t.Dims {
		e = e.int(tensorDims, d)
	}
	if t.Type == String {
		return e.strings(tensorStrings, t.Strings...)
	}
	return e.bytes(tensorRaw, t.Data)
}

func (v *ValueInfo) encode() encoder {
	var shape encoder
	for _, d := range v.Dims {
		dimension := encoder{}.int(dimensionValue, d)
		if d == Dynamic {
			dimension = encoder{}.strings(dimensionName, "batch")
		}
		shape = shape.bytes(shapeDimension, dimension)
	}
	tensor := encoder{}.int(typeElement, int64(v.Type))
	if v.Dims != nil {
		tensor = tensor.bytes(typeShape, shape)
	}
	return encoder{}.strings(valueName, v.Name).bytes(valueType, encoder{}.bytes(typeTensor, tensor))
}
