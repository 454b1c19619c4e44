package ir

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
)

func (d *decoder) graph(message field) (g Graph) {
	if d.depth++; d.depth > MaxDepth {
		d.fail(fmt.Errorf("graphs are nested more than %d deep", MaxDepth))
	}
	for f := range d.message(message) {
		switch f.number {
		case graphNode:
			g.Nodes = append(g.Nodes, d.node(f))
		case graphInitializer:
			g.Initializers = append(g.Initializers, d.tensor(f))
		case graphSparseInitializer:
			g.Initializers = append(g.Initializers, d.sparseTensor(f))
		case graphInput:
			g.Inputs = append(g.Inputs, d.valueInfo(f))
		case graphOutput:
			g.Outputs = append(g.Outputs, d.valueInfo(f))
		}
		if max(len(g.Initializers), len(g.Inputs), len(g.Outputs)) > MaxNodes {
			d.fail(errTooManyNodes)
		}
	}
	d.depth--
	return g
}

var errTooManyNodes = fmt.Errorf("the graph has more than %d nodes or tensors", MaxNodes)

func (d *decoder) node(message field) (n Node) {
	if d.nodes++; d.nodes > MaxNodes {
		d.fail(errTooManyNodes)
	}
	for f := range d.message(message) {
		switch f.number {
		case nodeInput:
			n.Inputs = append(n.Inputs, d.string(f))
		case nodeOutput:
			n.Outputs = append(n.Outputs, d.string(f))
		case nodeName:
			n.Name = d.string(f)
		case nodeOp:
			n.Op = d.string(f)
		case nodeOverload:
			n.Overload = d.string(f)
		case nodeDomain:
			n.Domain = d.domain(f)
		case nodeAttribute:
			n.Attributes = d.appendAttribute(n.Attributes, f)
		}
	}
	if n.Op == "" {
		d.fail(errors.New("a node names no operator"))
	}
	return n
}

func (d *decoder) appendAttribute(list []Attribute, message field) []Attribute {
	const maxAttributes = 64 // three times what any standard operator has
	if len(list) == maxAttributes {
		d.fail(fmt.Errorf("a node has more than %d attributes", maxAttributes))
	}
	return append(list, d.attribute(message))
}

func (d *decoder) attribute(message field) (a Attribute) {
	for f := range d.message(message) {
		switch f.number {
		case attributeName:
			a.Name = d.string(f)
		case attributeKind:
			a.Kind = Kind(d.enum(f))
		case attributeFloat, attributeFloats:
			a.Floats = d.appendFloats(a.Floats, f)
		case attributeInt, attributeInts:
			a.Ints = d.appendInts(a.Ints, f)
		case attributeString, attributeStrings:
			a.Strings = append(a.Strings, d.string(f))
		case attributeTensor:
			a.Tensor = new(d.tensor(f))
		case attributeSparse:
			a.Tensor = new(d.sparseTensor(f))
		case attributeGraph:
			a.Graph = new(d.graph(f))
		case attributeReference:
			a.Reference = d.string(f)
		}
	}
	// Writers built on proto3 leave out a value that is zero.
	switch {
	case a.Name == "":
		d.fail(errors.New("an attribute has no name"))
	case a.Reference != "":
		return Attribute{Name: a.Name, Kind: a.Kind, Reference: a.Reference}
	case a.Kind == KindFloat && a.Floats == nil:
		a.Floats = []float32{0}
	case a.Kind == KindInt && a.Ints == nil:
		a.Ints = []int64{0}
	case a.Kind == KindString && a.Strings == nil:
		a.Strings = []string{""}
	case a.Kind == kindSparse && a.Name == "sparse_value" && a.Tensor != nil:
		a.Kind, a.Name = KindTensor, "value"
	case a.Kind == KindTensor && a.Tensor == nil:
		d.fail(fmt.Errorf("attribute %.80q holds no tensor", a.Name))
	case a.Kind == KindGraph && a.Graph == nil:
		d.fail(fmt.Errorf("attribute %.80q holds no graph", a.Name))
	}
	return a
}

func (d *decoder) appendFloats(list []float32, f field) []float32 {
	data := d.packed(f, protowire.Fixed32Type)
	if len(data)%4 != 0 {
		d.fail(errMalformed)
	}
	for i := range len(data) / 4 {
		list = append(list, float32(Float32.Float(data, i)))
	}
	return list
}

func (d *decoder) valueInfo(message field) (v ValueInfo) {
	for f := range d.message(message) {
		switch f.number {
		case valueName:
			v.Name = d.string(f)
		case valueType:
			for kind := range d.message(f) {
				if kind.number == typeTensor {
					d.tensorType(kind, &v)
				}
			}
		}
	}
	if v.Name == "" {
		d.fail(errors.New("an input or output has no name"))
	}
	return v
}

func (d *decoder) tensorType(message field, v *ValueInfo) {
	for f := range d.message(message) {
		switch f.number {
		case typeElement:
			v.Type = Type(d.enum(f))
		case typeShape:
			v.Dims, v.DimNames = []int64{}, nil
			for axis := range d.message(f) {
				if axis.number == shapeDimension {
					size, name := d.dimension(axis)
					v.Dims, v.DimNames = append(v.Dims, size), append(v.DimNames, name)
				}
			}
			// Some converters write 0 for any size. Only features, on the last of several axes, can really be absent.
			for i, size := range v.Dims {
				if size == 0 && (i == 0 || i < len(v.Dims)-1) {
					v.Dims[i] = Dynamic
				}
			}
		}
	}
}

// dimension returns Dynamic for a name, for no size, and for the -1 that some converters write.
func (d *decoder) dimension(message field) (size int64, name string) {
	for f := range d.message(message) {
		switch {
		case f.number == dimensionValue && d.int(f) >= 0:
			return d.int(f), ""
		case f.number == dimensionName:
			name = d.string(f)
		}
	}
	return Dynamic, name
}
