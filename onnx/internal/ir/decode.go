package ir

import (
	"encoding/binary"
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
)

// Decode reads a model. Its tensors may be slices of data, which is never written.
func Decode(data []byte) (*Model, error) {
	var d decoder
	m := &Model{Opsets: map[string]int64{}}
	graphs := 0
	for f := range d.fields(data) {
		switch f.number {
		case modelGraph:
			graphs++
			d.graph(f, m)
		case modelOpset:
			d.opset(f, m)
		}
	}
	if graphs != 1 {
		d.fail(fmt.Errorf("the file is damaged, or is not an ONNX model: it holds %d graphs", graphs))
	}
	if d.err != nil {
		return nil, d.err
	}
	return m, nil
}

// CheckStart returns an error if a file of the given size that starts with head
// cannot be a model, or is shorter than its graph. It spares reading the rest.
func CheckStart(head []byte, size int64) error {
	const longestPrefix = 2 * binary.MaxVarintLen64 // a tag and a length
	var d decoder
	for rest := head; len(rest) >= longestPrefix && d.err == nil; _, rest = d.next(rest) {
		_, wire, n := protowire.ConsumeTag(rest)
		if wire != protowire.BytesType {
			continue
		}
		length, m := protowire.ConsumeVarint(rest[n:])
		if !d.parsed(m) {
			break
		}
		if length > uint64(size-int64(len(head)-len(rest)+n+m)) {
			return errTruncated
		}
		if length > uint64(len(rest)-n-m) {
			break
		}
	}
	return d.err
}

func (d *decoder) opset(message field, m *Model) {
	var domain string
	var version int64
	for f := range d.message(message) {
		switch f.number {
		case opsetDomain:
			domain = d.domain(f)
		case opsetVersion:
			version = d.int(f)
		}
	}
	// Of several imports of one domain, the specification binds nodes to the highest.
	m.Opsets[domain] = max(m.Opsets[domain], version)
}

func (d *decoder) domain(f field) string {
	if name := d.string(f); name != "ai.onnx" {
		return name
	}
	return ""
}

func (d *decoder) graph(message field, m *Model) {
	for f := range d.message(message) {
		switch f.number {
		case graphNode:
			m.Nodes = append(m.Nodes, d.node(f))
		case graphInitializer:
			m.Initializers = append(m.Initializers, d.tensor(f))
		case graphInput:
			m.Inputs = append(m.Inputs, d.valueInfo(f))
		case graphOutput:
			m.Outputs = append(m.Outputs, d.valueInfo(f))
		case graphSparseInitializer:
			d.fail(errors.New("sparse initializers are not supported"))
		}
		if max(len(m.Nodes), len(m.Initializers), len(m.Inputs), len(m.Outputs)) > MaxNodes {
			d.fail(fmt.Errorf("the graph has more than %d nodes or tensors", MaxNodes))
		}
	}
}

func (d *decoder) node(message field) (n Node) {
	const maxAttributes = 64 // three times what any standard operator has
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
		case nodeDomain:
			n.Domain = d.domain(f)
		case nodeAttribute:
			if n.Attributes = append(n.Attributes, d.attribute(f)); len(n.Attributes) > maxAttributes {
				d.fail(fmt.Errorf("a node has more than %d attributes", maxAttributes))
			}
		}
	}
	if n.Op == "" {
		d.fail(errors.New("a node names no operator"))
	}
	return n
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
		}
	}
	// Writers built on proto3 leave out a value that is zero.
	switch {
	case a.Name == "":
		d.fail(errors.New("an attribute has no name"))
	case a.Kind == KindFloat && a.Floats == nil:
		a.Floats = []float32{0}
	case a.Kind == KindInt && a.Ints == nil:
		a.Ints = []int64{0}
	case a.Kind == KindString && a.Strings == nil:
		a.Strings = []string{""}
	case a.Kind == KindTensor && a.Tensor == nil:
		d.fail(fmt.Errorf("attribute %.80q holds no tensor", a.Name))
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
			v.Dims = []int64{}
			for axis := range d.message(f) {
				if axis.number == shapeDimension {
					v.Dims = append(v.Dims, d.dimension(axis))
				}
			}
		}
	}
}

// dimension also takes 0 and -1, which some converters write, for any size.
func (d *decoder) dimension(message field) int64 {
	for f := range d.message(message) {
		if f.number == dimensionValue && d.int(f) > 0 {
			return d.int(f)
		}
	}
	return Dynamic
}
