package ir

import (
	"maps"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// version is the IR version written: the one that came with opset 20.
const version = 9

// Encode returns the model as a file, with every tensor inside it.
func (m *Model) Encode() []byte { return slices.Concat(m.Parts()...) }

// Parts returns the file in pieces, which share the data of the initializers.
func (m *Model) Parts() [][]byte {
	e := encoder{}.int(modelIRVersion, version).strings(modelProducer, m.Producer).opsets(modelOpset, m.Opsets)
	for _, key := range slices.Sorted(maps.Keys(m.Metadata)) {
		e = e.bytes(modelMetadata, encoder{}.strings(entryKey, key).strings(entryValue, m.Metadata[key]))
	}
	for _, f := range m.Functions {
		e = e.bytes(modelFunction, f.encode())
	}
	return e.followedBy(modelGraph, m.parts()...)
}

// followedBy ends e with a field whose value is in pieces, and copies none of them.
func (e encoder) followedBy(number protowire.Number, parts ...[]byte) [][]byte {
	var size uint64
	for _, part := range parts {
		size += uint64(len(part))
	}
	head := protowire.AppendVarint(protowire.AppendTag(e, number, protowire.BytesType), size)
	return append([][]byte{head}, parts...)
}

func (e encoder) opsets(number protowire.Number, opsets map[string]int64) encoder {
	for _, domain := range slices.Sorted(maps.Keys(opsets)) {
		e = e.bytes(number, encoder{}.strings(opsetDomain, domain).int(opsetVersion, opsets[domain]))
	}
	return e
}

func (f *Function) encode() encoder {
	e := encoder{}.strings(functionName, f.Name).strings(functionDomain, f.Domain).strings(functionOverload, f.Overload)
	e = e.opsets(functionOpset, f.Opsets).strings(functionInput, f.Inputs...).strings(functionOutput, f.Outputs...)
	e = e.strings(functionAttribute, f.Attributes...)
	for _, a := range f.Defaults {
		e = e.bytes(functionDefault, a.encode())
	}
	for _, n := range f.Nodes {
		e = e.bytes(functionNode, n.encode())
	}
	return e
}

func (g *Graph) parts() [][]byte {
	e := encoder{}.strings(graphName, "network")
	for _, n := range g.Nodes {
		e = e.bytes(graphNode, n.encode())
	}
	for _, v := range g.Inputs {
		e = e.bytes(graphInput, v.encode())
	}
	for _, v := range g.Outputs {
		e = e.bytes(graphOutput, v.encode())
	}
	parts := [][]byte{e}
	for _, t := range g.Initializers {
		parts = append(parts, encoder{}.followedBy(graphInitializer, t.parts()...)...)
	}
	return parts
}

func (n *Node) encode() encoder {
	e := encoder{}.strings(nodeInput, n.Inputs...).strings(nodeOutput, n.Outputs...)
	e = e.strings(nodeName, n.Name).strings(nodeOp, n.Op).strings(nodeDomain, n.Domain)
	if n.Overload != "" {
		e = e.strings(nodeOverload, n.Overload)
	}
	for _, a := range n.Attributes {
		e = e.bytes(nodeAttribute, a.encode())
	}
	return e
}

func (a *Attribute) encode() encoder {
	e := encoder{}.strings(attributeName, a.Name).int(attributeKind, int64(a.Kind))
	if a.Reference != "" {
		return e.strings(attributeReference, a.Reference)
	}
	switch a.Kind {
	case KindFloat:
		e = e.fixed32(attributeFloat, math.Float32bits(a.Floats[0]))
	case KindInt:
		e = e.int(attributeInt, a.Ints[0])
	case KindString:
		e = e.strings(attributeString, a.Strings[0])
	case KindTensor:
		e = e.bytes(attributeTensor, slices.Concat(a.Tensor.parts()...))
	case KindGraph:
		e = e.bytes(attributeGraph, slices.Concat(a.Graph.parts()...))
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

func (t *Tensor) parts() [][]byte {
	e := encoder{}.strings(tensorName, t.Name).int(tensorType, int64(t.Type))
	for _, d := range t.Dims {
		e = e.int(tensorDims, d)
	}
	if t.Type == String {
		return [][]byte{e.strings(tensorStrings, t.Strings...)}
	}
	return e.followedBy(tensorRaw, t.Data)
}

func (v *ValueInfo) encode() encoder {
	var shape encoder
	for axis, d := range v.Dims {
		dimension := encoder{}.int(dimensionValue, d)
		if d == Dynamic {
			name := "batch"
			if v.DimNames != nil {
				name = v.DimNames[axis]
			}
			dimension = encoder{}.strings(dimensionName, name)
		}
		shape = shape.bytes(shapeDimension, dimension)
	}
	tensor := encoder{}.int(typeElement, int64(v.Type))
	if v.Dims != nil {
		tensor = tensor.bytes(typeShape, shape)
	}
	return encoder{}.strings(valueName, v.Name).bytes(valueType, encoder{}.bytes(typeTensor, tensor))
}
